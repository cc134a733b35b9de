// What the options do to an axis. `source` names the grid in messages.
#pragma once

#include <string>

#include <gridcache/description.hpp>
#include <gridcache/options.hpp>
#include <gridcache/units.hpp>

namespace gridcache::detail {

/// As the option `axes` asks. It forgets what the axis's attributes no longer say truly.
void rescale(Axis& axis, const AxisChoice& choice, const std::string& source);

void convert(Axis& axis, UnitConversion conversion, const std::string& units, const std::string& source);

/// Makes a longitude that has a hole begin at the node after it, and run on across the seam.
void begin_at(Axis& axis, std::int64_t first, const std::string& source);

/// Keeps the nodes that lookups from `lower` to `upper` need. Returns the index of the first.
std::int64_t crop(Axis& axis, double lower, double upper, Interpolation interpolation, const std::string& source);

}  // namespace gridcache::detail
