#pragma once

#include <bitset>
#include <condition_variable>
#include <mutex>
#include <random>
#include <string>

#include <gridcache/counters.hpp>
#include "base/stopwatch.hpp"
#include "grid/cache/block_map.hpp"
#include "grid/cache/cache_ledger.hpp"
#include "grid/cache/frame_slabs.hpp"
#include "grid/storage/block_layout.hpp"
#include "numa/biased_lock.hpp"

namespace gridcache::detail {

/// What the cache of one level on one rank may take.
struct CacheBudget {
  std::int64_t blocks = 0;
  std::int64_t blocks_of_lookup = 1;     ///< the most that one lookup touches; granted even past the budget
  std::uint64_t shared_limit_bytes = 0;  ///< see `LedgerMember`
};

/// The blocks of a pool that one thread reads without asking. The thread reads it inside `lock`; the pool changes it.
struct ThreadIndex {
  BiasedLock lock;
  BlockMap<std::uintptr_t> addresses;
  std::uint64_t bit = 0;
};

using Directions = std::bitset<BlockLayout::kDirections>;

/// The cached blocks of one level on one rank, for all its threads: each once, or while there is room, once on each
/// NUMA domain. Thread-safe; calls need a `ForkDelay`, and must not come from inside a `ThreadIndex`'s lock.
///
/// Hits record nothing. To learn which blocks are idle, it takes a few at random out of all indexes. One that is still
/// needed comes back at the price of a lock, and the others are evicted in time.
class BlockPool final : public LedgerMember {
public:
  /// How many frames are considered for each eviction.
  static constexpr std::int64_t kSampledFrames = 16;

  /// `source` names the grid in messages.
  BlockPool(const BlockLayout& layout, std::size_t cell_bytes, const CacheBudget& budget, std::string source);
  ~BlockPool();

  /// The index must outlive the pool, or at least all calls to it.
  void enrol(ThreadIndex& index);

  struct Room {
    std::int64_t capacity = 0;
    std::int64_t free = 0;  ///< how many more blocks fit without an eviction
    std::uint64_t clock = 0;
    std::size_t threads = 1;  ///< that have looked up
  };
  /// Also calls `visit(has)`, where `has(block)` says whether the block is here or on its way.
  Room survey(auto&& visit) {
    const std::scoped_lock lock{mutex_};
    visit([&](std::int64_t block) { return find(block) != nullptr; });
    return room();
  }
  /// Spares the neighbours of blocks that are about to be loaded, which lookups at their borders need. Returns for each
  /// where it has one.
  std::vector<Directions> spare_neighbours(std::span<const std::int64_t> blocks);

  enum class Found { absent, read_ahead, with_sibling, idle };
  struct Held {
    Frame* frame;
    Found found;
  };
  struct Asker {
    ThreadIndex& index;
    int domain;
    std::uint64_t batch_began_at;  ///< blocks that came in since are evicted last
    Counters& counters;
  };
  /// Holds frames for as many of the first blocks as it can. If it `must`, that is one at least, or it throws.
  void hold(std::span<const std::int64_t> blocks, const Asker& asker, bool must, std::vector<Held>& held);
  /// Gives the caller the right to fill up to `most` of those that nobody is filling. It waits if there are none, and
  /// gives none once all are ready.
  void claim(std::span<const Held> held, std::size_t most, std::vector<Frame*>& claimed);
  void finish(std::span<Frame* const> claimed, bool were_filled);
  /// Puts ready frames into the asker's index, or copies of them on its domain.
  void index(std::span<const Held> held, const Asker& asker);
  void release(std::span<const Held> held);

  /// Sets a frame aside for a block that no lookup has asked for, if one is free, or else idle and it `may_evict`.
  bool want_ahead(std::int64_t block, const Asker& asker, bool may_evict);
  /// As `claim`, for a background thread. Null if the block is no longer wanted.
  Frame* claim_if_wanted(std::int64_t block);

private:
  [[nodiscard]] static std::int64_t key_of(std::int64_t block, int domain_of_copy = -1);
  [[nodiscard]] Frame* find(std::int64_t block, int domain_of_copy = -1) const;
  [[nodiscard]] std::int64_t least_frames() const;
  [[nodiscard]] Room room() const;
  [[nodiscard]] bool is_spared(const Frame& frame) const;

  Frame* free_frame(int domain);
  void grow(int domain, bool for_copy);
  Frame* evict(const Asker& asker, bool only_idle);
  void assign(Frame& frame, std::int64_t block, bool is_copy);
  void forget(Frame& frame);
  void withdraw(std::span<Frame* const> frames, const ThreadIndex* own);
  Frame* local_copy(Frame& original, const Asker& asker, std::unique_lock<std::mutex>& lock);

  bool try_shrink(bool is_vital) override;
  void forget_other_threads() override;

  const BlockLayout layout_;
  const std::size_t cell_bytes_;
  const std::size_t block_bytes_;
  const CacheBudget budget_;
  const std::string source_;

  std::mutex mutex_;
  std::condition_variable changed_;
  FrameSlabs slabs_;
  BlockMap<Frame*> frames_;  ///< by `key_of`
  std::vector<Frame*> copies_;
  std::vector<ThreadIndex*> indexes_;
  std::uint64_t clock_ = 1;
  std::optional<Stopwatch> since_refusal_;  ///< of more memory
  std::minstd_rand random_{1};
};

}  // namespace gridcache::detail
