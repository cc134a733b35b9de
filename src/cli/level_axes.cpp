#include "cli/level_axes.hpp"

#include <algorithm>
#include <cmath>

#include "base/number_type.hpp"

namespace gridcache::cli {
namespace {

using detail::kInfinity;

/// Level 0's, unless that has one node, as a background has. Then it is that of all the other levels together.
LevelAxis extent_of(const Grid& grid, std::size_t d) {
  LevelAxis extent{.axis = grid.axes()[d], .least = kInfinity, .most = -kInfinity, .finest_step = kInfinity};
  for (std::size_t n = 0; n < grid.levels() && (n == 0 || grid.axes()[d].size == 1); ++n) {
    const Axis axis = grid.level(n).axes()[d];
    if (axis.size == 1) continue;
    extent.spans_levels = extent.axis.size > 1 && n > 0;
    if (extent.axis.size == 1) extent.axis = axis;
    extent.least = std::min({extent.least, axis.node(0), axis.node(axis.size - 1)});
    extent.most = std::max({extent.most, axis.node(0), axis.node(axis.size - 1)});
  }
  if (extent.axis.size == 1) extent.least = extent.most = extent.axis.node(0);
  return extent;
}

}  // namespace

std::vector<LevelAxis> level_axes(const Grid& grid, const Box& region) {
  std::vector<LevelAxis> axes;
  Box box;
  for (std::size_t d = 0; d < grid.dimensions(); ++d) {
    LevelAxis& each = axes.emplace_back(extent_of(grid, d));
    each.has_least = d < region.lower.size() && std::isfinite(region.lower[d]);
    each.has_most = d < region.upper.size() && std::isfinite(region.upper[d]);
    if (each.has_least) each.least = region.lower[d];
    if (each.has_most) each.most = region.upper[d];
    if (each.axis.longitude && each.least > each.most) each.most += kFullCircle;
    box.lower.push_back(each.least);
    box.upper.push_back(std::max(each.most, each.least));
  }

  for (std::size_t n = 0; n < grid.levels(); ++n) {
    const Grid level = grid.level(n);
    if (level.cells_in(box).cells() == 0) continue;
    bool covers_all = n > 0;
    for (std::size_t d = 0; d < axes.size(); ++d) {
      const Axis& axis = level.axes()[d];
      const bool is_wide_enough =
          axis.period > 0 || axis.upper - axis.lower + axis.step >= axes[d].most - axes[d].least;
      covers_all &= axis.covers(axes[d].least) && axis.covers(axes[d].most) && is_wide_enough;
      axes[d].finest_step = std::min(axes[d].finest_step, axis.step);
    }
    for (std::size_t d = 0; d < axes.size() && covers_all; ++d) {
      if (level.axes()[d].size == 1) continue;
      axes[d].axis = level.axes()[d];
      axes[d].spans_levels = false;
    }
  }
  return axes;
}

}  // namespace gridcache::cli
