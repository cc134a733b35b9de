#pragma once

#include <gridcache/grid.hpp>

namespace gridcache::cli {

/// One axis of a picture or a copy of a grid that may have levels.
struct LevelAxis {
  Axis axis;  ///< of the finest level that covers all that is asked for
  /// The region, or else the outer nodes of the widest levels.
  double least = 0;
  double most = 0;
  bool has_least = false;  ///< whether the region gives it
  bool has_most = false;
  bool spans_levels = false;  ///< the axis's nodes reach over only a part of that
  double finest_step = 0;     ///< of the levels that reach into it
};

/// `region` may leave sides and later axes open.
std::vector<LevelAxis> level_axes(const Grid& grid, const Box& region);

}  // namespace gridcache::cli
