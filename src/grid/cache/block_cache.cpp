#include "grid/cache/block_cache.hpp"

#include <algorithm>

#include "grid/report/live_counters.hpp"
#include "numa/memory_limit.hpp"

namespace gridcache::detail {

std::int64_t BlockCache::room() const noexcept {
  const std::int64_t allowed = std::min(budget_.most_for_each - std::ssize(frames_), budget_.left.load());
  return std::ssize(unused_) + std::max({allowed, budget_.least_for_each - std::ssize(frames_), std::int64_t{0}});
}

bool BlockCache::add_slab(bool within_minimum) {
  // Slabs grow fast, to get huge pages early; their first touch by this thread puts them on its domain.
  const auto in_largest = static_cast<std::int64_t>((std::size_t{32} << 20) / budget_.block_bytes);
  const std::int64_t count =
      std::min({8 * std::ssize(frames_), in_largest, budget_.most_for_each - std::ssize(frames_)});
  const std::size_t bytes = static_cast<std::size_t>(std::max<std::int64_t>(count, 1)) * budget_.block_bytes;
  // The budgets of many grids can add up to more than the simulation has left.
  if (!within_minimum && bytes >= kHugePage / 2)
    if (const NodeMemory memory = node_memory(); memory.free_bytes < memory.limit_bytes / 64 + 4 * bytes) return false;
  slabs_.emplace_back(bytes);
  slab_used_bytes_ = slab_committed_bytes_ = 0;
  return true;
}

bool BlockCache::secure_room() {
  if (!unused_.empty()) return true;
  if (room() == 0) return false;
  const bool within_minimum = std::ssize(frames_) < budget_.least_for_each;
  if ((slabs_.empty() || slab_used_bytes_ == slabs_.back().size()) && !add_slab(within_minimum)) {
    budget_.left = 0;
    return false;
  }
  if (budget_.left-- <= 0 && !within_minimum) {
    ++budget_.left;
    return false;
  }
  frames_.push_back({.data = slabs_.back().data() + slab_used_bytes_});
  slab_used_bytes_ += budget_.block_bytes;
  while (slab_committed_bytes_ < slab_used_bytes_) {
    Pages& slab = slabs_.back();
    const std::size_t bytes = std::min(kHugePage, slab.size() - slab_committed_bytes_);
    slab.commit({slab.data() + std::exchange(slab_committed_bytes_, slab_committed_bytes_ + bytes), bytes});
  }
  unused_.push_back(&frames_.back());
  return true;
}

Frame* BlockCache::take(std::int64_t block) {
  if (!secure_room()) {
    const std::size_t start = random_();
    for (std::size_t i = 0; i < frames_.size() && unused_.empty(); ++i) {
      Frame& victim = frames_[(start + i) % frames_.size()];
      if (victim.held) continue;
      give_back(victim);
      increment(counters_.evictions);
    }
    if (unused_.empty()) return nullptr;
  }
  Frame* frame = unused_.back();
  unused_.pop_back();
  frame->block = block;
  frame->held = true;
  return frame;
}

void BlockCache::give_back(Frame& frame) {
  if (siblings_ != nullptr) siblings_->withdraw(frame);
  if (find(frame.block) != nullptr) index_.erase(frame.block);
  frame.block = -1;
  frame.held = false;
  unused_.push_back(&frame);
}

}  // namespace gridcache::detail
