#include "grid/cache/fetch_policy.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gridcache::detail {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
/// So that what other blocks have paid into an entry stays an eighth of a price.
constexpr std::int64_t kEntriesPerCachedBlock = 8;
constexpr std::int64_t kMostEntries = 1 << 20;

}  // namespace

Payments::Payments(std::int64_t blocks_in_grid, std::int64_t blocks_in_cache) {
  const std::int64_t counted = std::clamp<std::int64_t>(blocks_in_cache, 1, kMostEntries / kEntriesPerCachedBlock);
  paid_ = std::vector<std::atomic<float>>(std::min(blocks_in_grid, kEntriesPerCachedBlock * counted + 1));
  forgotten_at_ = static_cast<double>(counted);
}

bool Payments::pay(std::int64_t block, double share) {
  std::atomic<float>& entry = paid_[static_cast<std::size_t>(block) % paid_.size()];
  const double paid = entry.load(kRelaxed) + share, total = total_.load(kRelaxed) + share;
  entry.store(paid >= 1 ? 0 : static_cast<float>(paid), kRelaxed);
  total_.store(total > forgotten_at_ ? 0 : total, kRelaxed);
  if (total > forgotten_at_)
    for (std::atomic<float>& each : paid_) each.store(0, kRelaxed);
  return paid >= 1;
}

bool FetchPolicy::single_keeps(const WantedCells& group, const FetchCosts& costs, bool has_room, std::uint64_t hits) {
  const double share =
      (costs.round_trip + costs.cell * static_cast<double>(group.cells.size())) / (costs.round_trip + costs.block);
  // A lookup on a block's corner misses several in a row, so one good block must make up for some that seem bad.
  constexpr double kMostReturn = 16;
  const double served = earned_share_of_hits_ * static_cast<double>(1 + hits - std::exchange(hits_at_last_miss_, hits));
  if (kept_last_) return_on_blocks_ += (std::min(served * share, kMostReturn) - return_on_blocks_) / 8;
  // Where two or three misses cost as much as the block, chance alone would bring them.
  return kept_last_ = has_room || return_on_blocks_ >= 1 || payments_.pay(group.block, share / (1 + 2 * share));
}

bool FetchPolicy::batch_keeps(const WantedCells& group, const FetchCosts& costs, bool has_room, std::size_t round_cells,
                              double rounds_left) {
  const double each = costs.cell + costs.round_trip / static_cast<double>(round_cells);
  const double share = each * static_cast<double>(group.cells.size()) / costs.block;
  return share * (has_room ? 1 + rounds_left : 1) >= 1 || payments_.pay(group.block, share);
}

std::int64_t FetchPolicy::blocks_per_trip(const FetchCosts& costs, std::uint64_t blocks_missed) {
  const double boldness = blocks_missed < 8 ? 0 : (blocks_missed < 64 ? 4 : 8);
  const double blocks = std::clamp(boldness * costs.round_trip / costs.block, 1.0, std::max(boldness, 1.0));
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::lround(blocks))));
}

}  // namespace gridcache::detail
