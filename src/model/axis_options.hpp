// The options that name an axis.
#pragma once

#include <algorithm>

#include <gridcache/description.hpp>
#include <gridcache/options.hpp>

namespace gridcache::detail {

/// The entry of a map for the axis, by its name or its dimension's; else null.
inline const auto* entry_for(const auto& map, const Axis& axis) {
  auto found = map.find(axis.name);
  if (found == map.end()) found = map.find(axis.dimension);
  return found == map.end() ? nullptr : &found->second;
}

/// Its item of the option `axes`, or null.
inline const AxisChoice* choice_for(const Axis& axis, const Options& options) {
  auto found = std::ranges::find(options.axes, axis.name, &AxisChoice::name);
  if (found == options.axes.end()) found = std::ranges::find(options.axes, axis.dimension, &AxisChoice::name);
  return found == options.axes.end() ? nullptr : &*found;
}

inline Outside outside_along(const Axis& axis, const Options& options) {
  const Outside* own = entry_for(options.outside_along, axis);
  return own != nullptr ? *own : options.outside;
}

inline Interpolation interpolation_along(const Axis& axis, const Options& options) {
  const Interpolation* own = entry_for(options.interpolation_along, axis);
  return own != nullptr ? *own : options.interpolation;
}

/// The method that a grid's lookups run: the one with the most taps that any axis needs.
inline Interpolation method_of(const GridDescription& grid, const Options& options) {
  Interpolation widest = Interpolation::nearest;
  if (std::ranges::all_of(grid.fields, &Field::categorical)) return widest;
  for (const Axis& axis : grid.axes) widest = std::max(widest, interpolation_along(axis, options));
  return widest;
}

}  // namespace gridcache::detail
