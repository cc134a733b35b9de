#pragma once

#include <functional>
#include <optional>

#include "grid/cache/cost_meter.hpp"
#include "grid/cache/distinct_count.hpp"
#include "grid/cache/shared_block_state.hpp"
#include "grid/cache/sweep_watch.hpp"

namespace gridcache::detail {

/// What the loads of one call by the user have in common.
struct LoadSpan {
  std::optional<std::uint64_t> began_at{};  ///< by the pool's clock
  std::int64_t blocks_loaded = 0;
};

/// One thread's way of bringing blocks into the pool and into its index, and of reading ahead. Calls need a
/// `ForkDelay`.
class BlockLoader {
public:
  BlockLoader(SharedBlockState& shared, ThreadIndex& index, Counters& counters)
      : shared_{shared}, index_{index}, counters_{counters} {}

  [[nodiscard]] const BlockSource& source_of(std::int64_t block) const;
  /// The reference lasts as long as this.
  [[nodiscard]] CostMeter& meter_of(const BlockSource& source);
  [[nodiscard]] int domain() const;
  /// Counts a block that this thread had to fetch, whole or not.
  void note_miss(std::int64_t block);

  /// `is_miss` is false for a block that this thread had only been made to forget.
  using Arrival = std::function<void(std::size_t which, const std::byte* cells, bool is_miss)>;
  /// Blocks that the pool has should come first, before the others can evict them.
  void load(std::span<const std::int64_t> blocks, LoadSpan& span, const Arrival& arrived);
  /// So that all are in the cache together. False if they do not fit.
  bool load_together(std::span<const std::int64_t> blocks);
  /// At the end of a call that has loaded: reads ahead what needs evictions too.
  void end_span(const LoadSpan& span);

private:
  /// Releases its frames when it ends.
  class Holding;

  [[nodiscard]] BlockPool::Asker asker(const LoadSpan& span) const;
  [[nodiscard]] bool is_slow(const BlockSource& source);
  void fill(std::span<const BlockPool::Held> wave, bool has_help);
  void fetch(std::span<Frame* const> claimed);
  bool ask_for_help(std::span<const BlockPool::Held> wave);
  void foresee(std::int64_t block, const Directions& cached);
  /// Of the blocks that are foreseen, from the `first` on.
  void read_ahead(std::size_t first, const LoadSpan& span, bool may_evict);

  SharedBlockState& shared_;
  ThreadIndex& index_;
  Counters& counters_;
  std::map<const BlockSource*, CostMeter> meters_;
  DistinctCount missed_blocks_;
  SweepWatch sweep_;
  bool has_loaded_ = false;
  std::vector<std::int64_t> foreseen_;  ///< and not yet on their way
};

}  // namespace gridcache::detail
