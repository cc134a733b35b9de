#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include <gridcache/description.hpp>
#include <gridcache/options.hpp>

namespace gridcache::detail {

inline constexpr double kFullCircle = 360;

/// What to add to a longitude, in whole turns, to bring it nearest to `target`.
inline double turns_towards(double target, double longitude) {
  return kFullCircle * std::floor((target - longitude) / kFullCircle + 0.5);
}

/// For a coordinate outside: says so if the axis seems to be a longitude that is not marked as one, and else nothing.
std::string hint_at_unmarked_longitude(const Axis& axis, double coordinate);

/// Half a unit in the last place of float32 coordinates as large as the axis has.
double float32_rounding(const Axis& axis);

/// Derives direction, spacing, bounds and period from the axis's size, nodes, rounding, registration and whether it
/// is a longitude. Throws if the nodes are not strictly monotonic. `registration` overrides the axis's own.
void derive_geometry(Axis& axis, std::string_view source, Registration registration = Registration::automatic);

}  // namespace gridcache::detail
