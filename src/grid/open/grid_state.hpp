#pragma once

#include <memory>
#include <vector>

#include <gridcache/grid.hpp>
#include "grid/lookup/level.hpp"
#include "grid/open/participants.hpp"

namespace gridcache::detail {

/// A level, and what its end involves.
struct GRIDCACHE_PRIVATE_API OpenLevel {
  OpenLevel(GridDescription grid, const Options& options, std::unique_ptr<SharedBlockState> blocks,
            std::shared_ptr<Recorder> recorder)
      : level{std::move(grid), options, std::move(blocks), std::move(recorder)} {}

  /// Collective if the open was.
  void close();

  Level level;
  LevelEnding ending;
  bool bars_threads = false;  ///< whether only the main thread can fetch from other nodes
};

/// What the copies of a `Grid` share.
struct GRIDCACHE_PRIVATE_API GridState {
  /// Joins levels, coarse to fine. Throws unless they match; see `require_match`.
  static Grid make_grid(std::vector<std::shared_ptr<OpenLevel>> levels);
  static const GridState& of(const Grid& grid) { return *grid.state_; }

  [[nodiscard]] const Level& coarsest() const { return levels.front()->level; }
  [[nodiscard]] const Lookup& lookup() const {
    if (nested) return *nested;
    return coarsest();
  }

  std::vector<std::shared_ptr<OpenLevel>> levels;  ///< never empty
  std::unique_ptr<Lookup> nested;                  ///< null for one level, which needs no wrapper
};

}  // namespace gridcache::detail
