#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <random>
#include <vector>

#include <gridcache/counters.hpp>
#include "grid/cache/block_map.hpp"
#include "grid/cache/sibling_directory.hpp"
#include "numa/pages.hpp"

namespace gridcache::detail {

/// What the caches of one grid on one rank may take, in blocks.
struct CacheBudget {
  std::size_t block_bytes = 0;
  std::int64_t least_for_each = 0;  ///< one stencil; granted even past the budget
  std::int64_t most_for_each = 0;
  std::atomic<std::int64_t> left = 0;
};

/// One thread's blocks. The victim of an eviction is random: hits then record nothing, and a sweep a little larger
/// than the cache mostly hits, where LRU would always miss.
class BlockCache {
public:
  /// `siblings` may be null.
  BlockCache(CacheBudget& budget, SiblingDirectory* siblings, Counters& counters)
      : budget_{budget}, siblings_{siblings}, counters_{counters} {}

  [[nodiscard]] const std::byte* find(std::int64_t block) const noexcept {
    return reinterpret_cast<const std::byte*>(index_.find(block));  // NOLINT(performance-no-int-to-ptr)
  }
  /// See `BlockMap::probe_first_slot`.
  [[nodiscard]] std::uintptr_t probe_first_slot(std::int64_t block) const noexcept {
    return index_.probe_first_slot(block);
  }

  /// How many more blocks fit without an eviction, unless other threads take the budget first.
  [[nodiscard]] std::int64_t room() const noexcept;
  /// Whether the next `take` will evict nothing.
  bool secure_room();

  /// A held frame for `block`, or null if all are held. Follow with `keep` or `give_back`.
  Frame* take(std::int64_t block);
  void keep(Frame& frame) { index_.insert(frame.block, reinterpret_cast<std::uintptr_t>(frame.data)); }
  void give_back(Frame& frame);

  [[nodiscard]] std::deque<Frame>& frames() noexcept { return frames_; }

private:
  /// False if memory is scarce, unless the next frame `within_minimum` to this thread.
  bool add_slab(bool within_minimum);

  BlockMap<std::uintptr_t> index_;
  CacheBudget& budget_;
  SiblingDirectory* siblings_;
  Counters& counters_;
  std::deque<Frame> frames_;
  std::vector<Frame*> unused_;
  std::vector<Pages> slabs_;
  std::size_t slab_used_bytes_ = 0;
  std::size_t slab_committed_bytes_ = 0;
  std::minstd_rand random_{1};
};

}  // namespace gridcache::detail
