#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include <gridcache/description.hpp>
#include "model/segment_table.hpp"

namespace gridcache::detail {

/// A grid's axes as the rules read them. It owns the tables that its views point to.
class Geometry {
public:
  Geometry(const std::vector<Axis>& axes, const Options& options);
  Geometry(const Geometry&) = delete;
  Geometry& operator=(const Geometry&) = delete;

  [[nodiscard]] const AxisView& axis(std::size_t d) const noexcept { return views_[d]; }
  [[nodiscard]] std::span<const AxisView> axes() const noexcept { return {views_.data(), dimensions_}; }
  [[nodiscard]] bool covers(const double* point) const noexcept {
    bool inside = true;
    for (std::size_t d = 0; d < dimensions_; ++d) inside &= rules::covers<ScalarOps>(views_[d], point[d]);
    return inside;
  }

private:
  AxisView make_view(const Axis& axis, Interpolation interpolation);

  std::array<AxisView, kMaxDimensions> views_;
  std::size_t dimensions_;
  std::vector<SegmentTable> tables_;
};

/// Names the coordinates that put a point outside.
std::string outside_message(const GridDescription& grid, const double* point);

}  // namespace gridcache::detail
