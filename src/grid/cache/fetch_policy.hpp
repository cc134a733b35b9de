#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace gridcache::detail {

/// Who is asking for missed cells.
struct Demand {
  bool single = false;     ///< one lookup, as opposed to a round of a batch
  double rounds_left = 0;  ///< how many more like this one the batch has
};

/// Decides for one thread whether a miss fetches and keeps the block, or fetches only the cells.
class FetchPolicy {
public:
  /// A single lookup keeps the block, unless the cache is full and thrashing. `accesses` is the thread's counter.
  bool single_keeps(std::int64_t block, bool has_room, std::uint64_t accesses);

  /// How many neighbouring blocks a single lookup should take in one round trip, while there is room: the more blocks a
  /// thread has needed, the likelier it is to need those too.
  static std::int64_t read_ahead(std::size_t blocks_cached) {
    return blocks_cached < 64 ? 1 : (blocks_cached < 512 ? 4 : 8);
  }

  /// A batch pays for cells until that has cost as much as the block would, or will by the batch's end.
  bool batch_keeps(std::int64_t block, double cells_cost, double block_cost, double rounds_left);

private:
  struct Paid {
    std::int64_t block = -1;
    double nanoseconds = 0;
  };

  std::array<std::int64_t, 8> recent_{-1, -1, -1, -1, -1, -1, -1, -1};
  std::size_t next_recent_ = 0;
  std::uint64_t accesses_at_last_miss_ = 0;
  double miss_gap_ = 64;  ///< a moving mean of the accesses from one miss to the next
  std::vector<Paid> paid_;
};

}  // namespace gridcache::detail
