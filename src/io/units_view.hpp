#pragma once

#include <gridcache/options.hpp>
#include "io/cell_view.hpp"

namespace gridcache::detail {

/// The units that the levels before have, by position, and into which a finer level is converted.
class LevelUnits {
public:
  struct Named {
    std::string name;
    std::string units;
    std::string source;
  };

  /// From coarse to fine. The first level that has units for an axis or field sets them.
  void add(const GridDescription& level);

  std::vector<Named> axes;
  std::vector<Named> fields;
};

/// Converts an axis as the option `units` asks.
void convert_axis(Axis& axis, const Options& options, const std::string& source);
/// Converts each axis to the units of the levels before.
void convert_axes(GridDescription& grid, const LevelUnits& before);
/// Converts the fields by both. Floating-point cells are converted as they are read, so that a lookup has nothing to
/// do.
SharedReader convert_fields(SharedReader inner, const Options& options, const LevelUnits& before);

}  // namespace gridcache::detail
