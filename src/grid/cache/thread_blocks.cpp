#include "grid/cache/thread_blocks.hpp"

#include <algorithm>

#include "grid/report/live_counters.hpp"
#include "numa/fork.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

constexpr std::size_t kRoundCells = 1 << 17;
constexpr std::size_t kRoundBytes = 8 << 20;
/// A thread that is inside its lock keeps those waiting that want to evict.
constexpr std::int64_t kMostCellsInsideLock = 1 << 14;

/// How many of its own blocks a batch can count on a full pool to keep.
std::int64_t safe_from_eviction(const BlockPool::Room& room) {
  return room.capacity <= BlockPool::kSampledFrames ? room.capacity : room.capacity / 2;
}

}  // namespace

ThreadBlocks::ThreadBlocks(SharedBlockState& shared, Counters& counters)
    : cell_bytes_{static_cast<std::int64_t>(shared.cell_bytes)},
      shared_{shared},
      counters_{counters},
      loader_{shared, index_, counters},
      policy_{shared.payments, shared.share_at_hand} {
  if (!shared.other_domains) {
    in_place_ = shared.store->range;
    in_place_data_ = shared.store->pages.data();
  }
  shared.pool.enrol(index_);
}

bool ThreadBlocks::adopt_share(std::int64_t position) noexcept {
  if (!shared_.other_domains || !shared_.store->range.contains(position)) return false;
  const DomainShare& share = shared_.store->share_of(position);
  if (share.domain != numa::current_domain()) return false;
  in_place_ = share.range;
  in_place_data_ = shared_.store->at(share.range.first);
  return true;
}

const std::byte* ThreadBlocks::stored_block(std::int64_t block) {
  const std::int64_t position = shared_.layout.position_of(block);
  return in_place_.contains(position) || adopt_share(position) ? shared_.store->at(position) : nullptr;
}

std::size_t ThreadBlocks::round_cells(const MissList& misses, std::size_t cells_left, const Demand& demand) {
  const ForkDelay delay;
  std::int64_t absent = 0;
  const BlockPool::Room room = shared_.pool.survey(
      [&](auto has) { misses.for_each_block([&](std::int64_t block) { absent += has(block) ? 0 : 1; }); });
  if (absent == 0) return 0;
  const std::size_t cell_cost =
      shared_.cell_bytes + 2 * sizeof(WantedCell);  // a list may have twice the room that it uses
  const std::size_t usual = std::min(kRoundCells, kRoundBytes / cell_cost);
  if (!shared_.remote_or_file || !shared_.remote_or_file->for_this_thread().inflates()) return usual;

  // Chunks that can stay until the batch ends gain nothing by waiting. The others wait for all that is wanted of them.
  if (absent <= room.free || demand.loads.blocks_loaded + misses.block_count() <= safe_from_eviction(room)) return 0;
  if (cells_left <= usual) return usual;
  const std::uint64_t affordable = node_memory().free_bytes / 4 / launched_ranks_on_node() / room.threads / cell_cost;
  return std::clamp<std::uint64_t>(affordable, usual, std::uint64_t{1} << 31);
}

bool ThreadBlocks::keeps_block(const WantedCells& group, const BlockSource& source, CostMeter& meter, bool has_room,
                               std::size_t round_cells, const Demand& demand) {
  if (shared_.uncached) return false;
  if (source.inflates() || meter.is_time_to_try_block()) return true;
  if (demand.single) return policy_.single_keeps(group, meter.costs(), has_room, counters_.hits());
  return policy_.batch_keeps(group, meter.costs(), has_room, round_cells, demand.rounds_left);
}

void ThreadBlocks::fetch_cells(const BlockSource& source, std::byte* buffer) {
  if (picked_.empty()) return;
  std::size_t cells = 0;
  for (const WantedCells& group : picked_) cells += group.cells.size();
  CostMeter& meter = loader_.meter_of(source);
  const Stopwatch watch;
  source.fetch(picked_, buffer, meter.costs(), counters_);
  const auto nanoseconds = static_cast<std::uint64_t>(watch.elapsed().count());
  meter.note_cells(cells, static_cast<double>(nanoseconds));
  increment(counters_.nanoseconds_waited, nanoseconds);
  picked_.clear();
}

void ThreadBlocks::resolve(MissList& misses, std::byte* buffer, Demand& demand) {
  const ForkDelay delay;
  absent_.clear(), kept_.clear(), kept_blocks_.clear(), picked_.clear();
  const std::span groups = misses.by_block();
  std::int64_t room = shared_.pool
                          .survey([&](auto has) {
                            for (const WantedCells& group : groups)
                              (has(group.block) ? kept_ : absent_).push_back(&group);
                          })
                          .free;

  const BlockSource* source = nullptr;
  CostMeter* meter = nullptr;
  for (const WantedCells* group : absent_) {
    if (source == nullptr || (shared_.other_domains && source != &loader_.source_of(group->block))) {
      if (source != nullptr) fetch_cells(*source, buffer);
      source = &loader_.source_of(group->block);
      meter = &loader_.meter_of(*source);
    }
    if (keeps_block(*group, *source, *meter, room > 0, misses.size(), demand)) {
      kept_.push_back(group);
      --room;
    } else {
      picked_.push_back(*group);
      loader_.note_miss(group->block);
      increment(counters_.misses, misses.count_new_points(group->cells));
    }
  }
  if (source != nullptr) fetch_cells(*source, buffer);

  for (const WantedCells* group : kept_) kept_blocks_.push_back(group->block);
  if (demand.single && kept_.size() == 1 && absent_.size() == 1 && kept_.front() == absent_.front())
    add_neighbours(room);
  loader_.load(kept_blocks_, demand.loads, [&](std::size_t which, const std::byte* cells, bool is_miss) {
    if (which >= kept_.size()) return;
    pick_cells(cells, kept_[which]->cells, buffer, shared_.cell_bytes);
    if (is_miss) increment(counters_.misses, misses.count_new_points(kept_[which]->cells.first(1)));
  });
  if (demand.single) loader_.end_span(demand.loads);
  misses.clear();
}

void ThreadBlocks::end_batch(const Demand& demand) {
  if (!demand.loads.began_at) return;
  const ForkDelay delay;
  loader_.end_span(demand.loads);
}

void ThreadBlocks::add_neighbours(std::int64_t room) {
  const std::int64_t missed = kept_blocks_.front();
  const FetchCosts& costs = loader_.meter_of(loader_.source_of(missed)).costs();
  const std::int64_t count = FetchPolicy::blocks_per_trip(costs, counters_.distinct_blocks);
  if (count == 1 || count > room) return;
  const std::int64_t first = missed / count * count, end = std::min(first + count, shared_.layout.block_count());
  shared_.pool.survey([&](auto has) {
    for (std::int64_t block = first; block < end; ++block)
      if (block != missed && !has(block) && !shared_.store->range.contains(shared_.layout.position_of(block)))
        kept_blocks_.push_back(block);
  });
}

void ThreadBlocks::order_for_loading(std::vector<std::int64_t>& blocks) {
  shared_.pool.survey([&](auto has) { std::ranges::stable_partition(blocks, has); });
}

void ThreadBlocks::visit_uncached(const IndexBox& box, const BlockVisitor& visitor) {
  const ForkDelay delay;
  Scratch scratch;
  const auto slab_cells = static_cast<std::int64_t>((std::size_t{4} << 20) / shared_.cell_bytes);
  for_each_tile({.count = box.count}, slab_edges(kOnes, box.count, slab_cells), [&](IndexBox slab) {
    std::ranges::transform(slab.first, box.first, slab.first.begin(), std::plus{});
    const std::size_t bytes = static_cast<std::size_t>(slab.cells()) * shared_.cell_bytes;
    std::byte* cells = scratch.of(bytes, "");
    const Stopwatch watch;
    shared_.uncached->use([&](const CellReader& reader) { reader.read(slab, cells); });
    increment(counters_.nanoseconds_waited, static_cast<std::uint64_t>(watch.elapsed().count()));
    increment(counters_.misses);
    increment(counters_.file_loads);
    increment(counters_.file_bytes, bytes);
    visitor(cells, slab);
  });
}

void ThreadBlocks::visit(const IndexBox& box, const BlockVisitor& visitor) {
  if (shared_.uncached) return visit_uncached(box, visitor);
  const BlockLayout& layout = shared_.layout;
  std::vector<std::int64_t> others;
  layout.for_each_block(box, [&](std::int64_t block) {
    const IndexBox block_box = layout.box_of(block);
    if (const std::byte* cells = stored_block(block)) return visitor(cells, block_box);
    if (intersect(box, block_box).cells() <= kMostCellsInsideLock) {
      const InsideLock inside{lock()};
      if (const std::byte* cells = find_cached({block, 0, 0, 1})) return visitor(cells, block_box);
    }
    others.push_back(block);
  });
  if (others.empty()) return;
  const ForkDelay delay;
  order_for_loading(others);
  LoadSpan span;
  loader_.load(others, span, [&](std::size_t which, const std::byte* cells, bool is_miss) {
    if (is_miss) increment(counters_.misses);
    visitor(cells, layout.box_of(others[which]));
  });
  loader_.end_span(span);
}

bool ThreadBlocks::prefetch(std::span<const IndexBox> boxes) {
  if (shared_.uncached) return false;
  const ForkDelay delay;
  // No more than one block past what the cache could hold, however large the box.
  const auto most = static_cast<std::size_t>(shared_.pool.survey([](auto) {}).capacity);
  std::vector<std::int64_t> blocks;
  for (const IndexBox& box : boxes)
    shared_.layout.for_each_block(box, [&](std::int64_t block) {
      if (blocks.size() <= most * boxes.size() && stored_block(block) == nullptr) blocks.push_back(block);
    });
  std::ranges::sort(blocks);
  blocks.erase(std::ranges::unique(blocks).begin(), blocks.end());
  order_for_loading(blocks);
  return loader_.load_together(blocks);
}

}  // namespace gridcache::detail
