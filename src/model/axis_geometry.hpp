#pragma once

#include <string_view>

#include <gridcache/description.hpp>
#include <gridcache/options.hpp>

namespace gridcache::detail {

/// Half a unit in the last place of float32 coordinates as large as the axis has.
double float32_rounding(const Axis& axis);

/// Derives direction, spacing, bounds and period from the axis's size, nodes, rounding, registration and whether it
/// is a longitude. Throws if the nodes are not strictly monotonic. `registration` overrides the axis's own.
void derive_geometry(Axis& axis, std::string_view source, Registration registration = Registration::automatic);

}  // namespace gridcache::detail
