#pragma once

#include <gridcache/options.hpp>
#include "io/cell_view.hpp"

namespace gridcache::detail {

/// Where the option `slice` cuts an axis.
struct Cut {
  Axis fixed;              ///< with the one coordinate as its node
  std::int64_t first = 0;  ///< of the one or two nodes that it reads
  double weight = 0;       ///< of the second
  double class_weight = 0;
  bool inside = true;  ///< if not, it is clamped

  Cut(const Axis& axis, double coordinate, const Options& options);
  [[nodiscard]] std::int64_t count() const { return weight > 0 || class_weight > 0 ? 2 : 1; }
};

/// Drops the last axes of `inner`, which hold only the nodes that each cut reads. If any lies between two nodes, the
/// cells become decoded doubles.
SharedReader slice_view(SharedReader inner, const std::vector<Cut>& cuts);

}  // namespace gridcache::detail
