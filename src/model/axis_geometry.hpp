#pragma once

#include <span>
#include <string_view>

#include <gridcache/description.hpp>
#include <gridcache/options.hpp>

namespace gridcache::detail {

/// Whether float32 holds each exactly.
bool are_floats(std::span<const double> numbers);

/// Lets longitudes that jump at the seam, as in 179, 180, -179, run on.
void unwrap_longitudes(Axis& axis);
/// Moves longitudes that have been made to run on by a turn, if that keeps them from passing -180 or 360.
void turn_into_usual_range(Axis& axis);

/// Half a unit in the last place of float32 coordinates up to that size.
double float32_rounding(double largest);

/// Derives direction, spacing, bounds and period from the axis's size, nodes, edges, rounding, registration and
/// whether it is a longitude. Throws if the nodes are not monotonic. `registration` overrides the axis's own.
void derive_geometry(Axis& axis, std::string_view source, Registration registration = Registration::automatic);

}  // namespace gridcache::detail
