// Which coordinates are longitudes and latitudes, and whether those of the Earth.
#pragma once

#include <string>
#include <vector>

#include <gridcache/description.hpp>

namespace gridcache::detail {

enum class Direction { none, east, north };

struct Geography {
  Direction direction = Direction::none;  ///< if it is in degrees
  bool by_name = false;                   ///< only its name says so, which holds if its values fit
  bool projected = false;
};

/// From the axis's name, units and attributes.
Geography geography_of(const Axis& axis);

/// By the name alone, as for "lon_rho" or "XLAT".
Direction direction_by_name(std::string_view name);

bool fits_degrees(Direction direction, double coordinate);

/// Marks the horizontal axes of a grid that has a projection or a rotated pole.
void mark_projected(std::vector<Axis>& axes, const std::vector<Attribute>& grid_mapping);

}  // namespace gridcache::detail
