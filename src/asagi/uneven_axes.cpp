#include "asagi/uneven_axes.hpp"

#include <algorithm>
#include <cmath>

#include "base/number_type.hpp"

namespace gridcache::compat {

bool interpolate_along_uneven_axes(const GridDescription& grid, Options& options) {
  const auto is_whole = [](const Field& field) {
    return field.categorical || (!detail::is_floating(field.type) && field.scale_factor == 1 && field.add_offset == 0);
  };
  if (!options.decode) return false;  // a raw fill value would be blended with its neighbours
  if (std::ranges::all_of(grid.axes, &Axis::even) || std::ranges::all_of(grid.fields, is_whole)) return false;
  for (const Axis& axis : grid.axes)
    if (!axis.even) options.interpolation_along[axis.name] = Interpolation::linear;
  for (const Field& field : grid.fields)
    if (is_whole(field)) options.interpolation_along.try_emplace(field.name, Interpolation::nearest);
  return true;
}

double sampling_step(const Axis& axis) {
  // Samples that meet every node leave no error. Others cut the corner at a node, by at most a quarter of this part
  // of the change in slope there.
  constexpr double kPart = 0x1p-16;
  if (const double common = axis.common_step(64); common > 0) return common;
  const double width = axis.upper - axis.lower;
  return width / std::ceil(width / (axis.step * kPart));
}

}  // namespace gridcache::compat
