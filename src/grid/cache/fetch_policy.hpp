#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "base/export.hpp"
#include "grid/storage/block_source.hpp"

namespace gridcache::detail {

/// What the threads of a rank have lately paid for the cells of blocks that they did not keep. Thread-safe; a payment
/// that is lost in a race only delays a choice.
class GRIDCACHE_PRIVATE_API Payments {
public:
  Payments(std::int64_t blocks_in_grid, std::int64_t blocks_in_cache);

  /// `share` is of the block's price. True if the block is now paid for, in less time than it would stay in the cache.
  bool pay(std::int64_t block, double share);

private:
  std::vector<std::atomic<float>> paid_;  ///< where blocks share an entry, they add up
  std::atomic<double> total_ = 0;
  double forgotten_at_;
};

/// Decides for one thread whether a miss fetches and keeps the block, or fetches only the cells.
class GRIDCACHE_PRIVATE_API FetchPolicy {
public:
  /// `share_at_hand` is how much of the grid the store and a full cache hold.
  FetchPolicy(Payments& payments, double share_at_hand)
      : payments_{payments}, earned_share_of_hits_{std::max(1 - share_at_hand, 0.05)} {}

  /// A single lookup keeps the block while there is room, or while kept blocks go on to serve enough lookups. `hits` is
  /// the thread's counter.
  bool single_keeps(const WantedCells& group, const FetchCosts& costs, bool has_room, std::uint64_t hits);
  /// A batch pays for cells until that has cost as much as the block, or will by its end. `round_cells` share the round
  /// trip, and `rounds_left` like this one follow.
  bool batch_keeps(const WantedCells& group, const FetchCosts& costs, bool has_room, std::size_t round_cells,
                   double rounds_left);

  /// How many neighbouring blocks a single lookup should take in one round trip: as many as take as long as that does,
  /// and more as a thread goes on to need many.
  [[nodiscard]] static std::int64_t blocks_per_trip(const FetchCosts& costs, std::uint64_t blocks_missed);

private:
  Payments& payments_;
  double earned_share_of_hits_;  ///< the others would come by chance, whichever blocks were kept
  bool kept_last_ = false;
  std::uint64_t hits_at_last_miss_ = 0;
  double return_on_blocks_ = 2;  ///< a moving mean of what the hits after a kept block saved, over what it cost
};

}  // namespace gridcache::detail
