#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "grid/cache/block_pool.hpp"

namespace gridcache::detail {

/// Finds the direction in which a thread's lookups move through the blocks: the one from which each new block is
/// reached. Time wins a tie, as the slowest dimension.
class SweepWatch {
public:
  /// `cached` says on which sides a block that is needed for the first time has a neighbour in the cache.
  void observe(const Directions& cached) {
    observations_ = std::min(observations_ + 1, 8);
    for (std::size_t direction = 0; direction < scores_.size(); ++direction)
      scores_[direction] += ((cached[direction ^ 1] ? 1.0 : 0.0) - scores_[direction]) / observations_;
  }

  /// Nothing, unless reading ahead that way would have been right three times in four.
  [[nodiscard]] std::optional<std::size_t> direction() const {
    const double best = std::ranges::max(scores_);
    if (best < 0.75) return std::nullopt;
    std::size_t direction = scores_.size() - 1;
    while (scores_[direction] < best - 0.02) --direction;
    return direction;
  }

private:
  std::array<double, BlockLayout::kDirections> scores_{};
  int observations_ = 0;
};

}  // namespace gridcache::detail
