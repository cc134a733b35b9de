#include "grid/cache/fetch_policy.hpp"

#include <algorithm>

namespace gridcache::detail {

bool FetchPolicy::single_keeps(std::int64_t block, bool has_room, std::uint64_t accesses) {
  constexpr double kThrashingGap = 8;
  const auto gap = static_cast<double>(std::min<std::uint64_t>(accesses - accesses_at_last_miss_, 64));
  if (!has_room && gap > 0) miss_gap_ += (gap - miss_gap_) / 8;
  accesses_at_last_miss_ = accesses;
  // A block that misses twice in a short while shows that the lookups have settled there.
  const bool settled = std::ranges::find(recent_, block) != recent_.end();
  recent_[next_recent_++ % recent_.size()] = block;
  return has_room || settled || miss_gap_ > kThrashingGap;
}

bool FetchPolicy::batch_keeps(std::int64_t block, double cells_cost, double block_cost, double rounds_left) {
  constexpr std::size_t kRemembered = 4093;
  if (cells_cost * (1 + rounds_left) >= block_cost) return true;
  paid_.resize(kRemembered);
  Paid& paid = paid_[static_cast<std::size_t>(block) % kRemembered];
  if (paid.block != block) paid = {block, 0};
  paid.nanoseconds += cells_cost;
  if (paid.nanoseconds < block_cost) return false;
  paid = {};
  return true;
}

}  // namespace gridcache::detail
