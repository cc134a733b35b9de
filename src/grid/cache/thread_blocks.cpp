#include "grid/cache/thread_blocks.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "grid/report/live_counters.hpp"
#include "numa/fork.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

constexpr std::size_t kBlocksInFlight = 64;
constexpr std::size_t kRoundCells = 1 << 17;

SiblingDirectory* directory_of(SharedBlockState& shared, int domain) {
  if (!shared.siblings_share) return nullptr;
  const std::lock_guard lock{shared.directories_mutex};
  return &shared.directories[domain];
}

void timed(Counters& counters, auto&& wait) {
  const Stopwatch watch;
  wait();
  increment(counters.nanoseconds_waited, static_cast<std::uint64_t>(watch.elapsed().count()));
}

/// Counts a lookup as one miss, however many of its cells set off a fetch.
class MissedPoints {
public:
  void add(const WantedCell& cell) {
    if (cell.point == MissList::kCounted) return;
    if (cell.point >= seen_.size()) seen_.resize(2 * std::size_t{cell.point} + 1);
    count_ += 1 - std::exchange(seen_[cell.point], 1);
  }
  [[nodiscard]] std::uint64_t count() const { return count_; }

private:
  std::vector<std::uint8_t> seen_;
  std::uint64_t count_ = 0;
};

}  // namespace

ThreadBlocks::ThreadBlocks(SharedBlockState& shared, Counters& counters)
    : cell_bytes_{static_cast<std::int64_t>(shared.cell_bytes)},
      domain_{numa::current_domain()},
      siblings_{directory_of(shared, domain_)},
      cache_{shared.budget, siblings_, counters},
      shared_{shared},
      counters_{counters} {
  if (!shared.other_domains) {
    in_place_ = shared.store->range;
    in_place_data_ = shared.store->pages.data();
  }
  if (shared.remote_or_file && !shared.uncached) {
    const FetchCosts costs = shared.remote_or_file->costs();
    loads_at_once_ = costs.cell >= costs.block && costs.round_trip == 0;
  }
}

const BlockSource& ThreadBlocks::source_of(std::int64_t block) const {
  const bool stored = shared_.other_domains && shared_.store->range.contains(shared_.layout.position_of(block));
  return stored ? *shared_.other_domains : shared_.remote_or_file->for_this_thread();
}

bool ThreadBlocks::adopt_share(std::int64_t position) {
  if (!shared_.other_domains || !shared_.store->range.contains(position)) return false;
  const DomainShare& share = shared_.store->share_of(position);
  if (share.domain != domain_) return false;
  in_place_ = share.range;
  in_place_data_ = shared_.store->at(share.range.first);
  return true;
}

const std::byte* ThreadBlocks::find_block(std::int64_t block) {
  const CellPlace start{block, shared_.layout.position_of(block), 0, 1};
  adopt_share(start.block_position);
  return find(start);
}

const std::byte* ThreadBlocks::find_or_load(const CellPlace& place, bool& waited) {
  if (!adopt_share(place.block_position) && loads_at_once_ && find(place) == nullptr && cache_.secure_room()) {
    load({&place.block, 1}, [](std::size_t, Frame& frame) { frame.held = false; });
    waited = true;
  }
  return find(place);
}

std::size_t ThreadBlocks::round_cells() const {
  const bool rereads = shared_.remote_or_file && shared_.remote_or_file->for_this_thread().costs().rereads;
  const std::size_t bytes = rereads ? shared_.round_bytes : 0;
  const std::size_t cell_cost = shared_.cell_bytes + 3 * sizeof(WantedCell);
  return std::max(bytes, std::min(kRoundCells * cell_cost, std::size_t{8} << 20)) / cell_cost;
}

bool ThreadBlocks::keeps_block(const WantedCells& group, const FetchCosts& costs, const MissList& misses,
                               std::int64_t room, const Demand& demand) {
  if (shared_.uncached) return false;
  if (costs.cell >= costs.block) return true;
  const double cells_cost =
      (costs.cell + costs.round_trip / static_cast<double>(misses.size())) * static_cast<double>(group.cells.size());
  bool worth_it = cells_cost >= costs.block;
  if (demand.single)
    worth_it = policy_.single_keeps(group.block, room > 0, counters_.accesses);
  else if (room > 0)
    worth_it = policy_.batch_keeps(group.block, cells_cost, costs.block, demand.rounds_left);
  else if (2 * misses.block_count() <= cache_.frames().size())  // else the block would be evicted before it pays
    worth_it = policy_.batch_keeps(group.block, cells_cost, costs.block, 0);
  return worth_it || (room > 0 && siblings_ != nullptr && siblings_->has(group.block));
}

void ThreadBlocks::resolve(MissList& misses, std::byte* buffer, const Demand& demand) {
  const ForkDelay delay;
  MissedPoints missed;
  std::vector<std::int64_t> kept_blocks;
  std::vector<const WantedCells*> kept;
  std::vector<WantedCells> picked;
  const BlockSource* source = nullptr;
  FetchCosts costs;
  const auto fetch_picked = [&] {
    if (source != nullptr && !picked.empty()) timed(counters_, [&] { source->fetch(picked, buffer, counters_); });
    picked.clear();
  };

  const std::int64_t room = cache_.room();
  for (const WantedCells& group : misses.by_block()) {
    if (const std::byte* arrived = cache_.find(group.block)) {
      pick_cells(arrived, group.cells, buffer, shared_.cell_bytes);
      continue;
    }
    if (const BlockSource* next = source != nullptr && !shared_.other_domains ? source : &source_of(group.block);
        next != source) {
      fetch_picked();
      source = next;
      costs = source->costs();
    }
    if (keeps_block(group, costs, misses, room - std::ssize(kept), demand)) {
      kept_blocks.push_back(group.block);
      kept.push_back(&group);
      missed.add(group.cells.front());
    } else {
      picked.push_back(group);
      note_miss(group.block);
      for (const WantedCell& cell : group.cells) missed.add(cell);
    }
  }
  increment(counters_.misses, missed.count());
  fetch_picked();
  if (demand.single && kept.size() == 1 && costs.round_trip > 0) add_neighbours(kept_blocks, room);
  load(kept_blocks, [&](std::size_t which, Frame& frame) {
    if (which < kept.size()) pick_cells(frame.data, kept[which]->cells, buffer, shared_.cell_bytes);
    frame.held = false;
  });
  misses.clear();
}

void ThreadBlocks::note_miss(std::int64_t block) {
  missed_blocks_.add(block);
  increment(counters_.distinct_blocks, missed_blocks_.estimate() - counters_.distinct_blocks);
}

void ThreadBlocks::add_neighbours(std::vector<std::int64_t>& blocks, std::int64_t room) {
  const std::int64_t missed = blocks.front(), count = FetchPolicy::read_ahead(cache_.frames().size());
  const std::int64_t first = missed / count * count;
  for (std::int64_t block = first; count < room && block < std::min(first + count, shared_.layout.block_count());
       ++block)
    if (block != missed && cache_.find(block) == nullptr &&
        !shared_.store->range.contains(shared_.layout.position_of(block)))
      blocks.push_back(block);
}

std::size_t ThreadBlocks::load(std::span<const std::int64_t> blocks, const Arrival& arrived) {
  const ForkDelay delay;
  std::size_t done = 0;
  std::vector<Frame*> wave;
  for (; done < blocks.size(); done += wave.size()) {
    wave.clear();
    try {
      while (wave.size() < kBlocksInFlight && done + wave.size() < blocks.size()) {
        Frame* frame = cache_.take(blocks[done + wave.size()]);
        if (frame == nullptr) break;
        wave.push_back(frame);
        note_miss(frame->block);
      }
      if (wave.empty()) break;
      timed(counters_, [&] { fill(wave); });
      for (Frame* frame : wave) cache_.keep(*frame);
      for (std::size_t i = 0; i < wave.size(); ++i) arrived(done + i, *wave[i]);
    } catch (...) {
      for (Frame* frame : wave) cache_.give_back(*frame);
      throw;
    }
  }
  return done;
}

void ThreadBlocks::fill(std::span<Frame* const> frames) {
  using Outcome = SiblingDirectory::Outcome;
  const auto ask_siblings = [&](Frame& frame, bool wait) {
    if (siblings_ == nullptr) return Outcome::claimed;
    const std::size_t bytes = static_cast<std::size_t>(shared_.layout.box_of(frame.block).cells()) * shared_.cell_bytes;
    const Outcome outcome = siblings_->fill(frame, bytes, wait);
    if (outcome == Outcome::copied) {
      increment(counters_.sibling_copies);
      increment(counters_.copied_bytes, bytes);
    }
    return outcome;
  };
  const auto fetch = [&](std::span<Frame* const> claimed) {
    std::vector<WantedBlock> wanted;
    for (std::size_t i = 0; i < claimed.size(); ++i) {
      wanted.push_back({claimed[i]->block, claimed[i]->data});
      const BlockSource& source = source_of(claimed[i]->block);
      if (i + 1 == claimed.size() || &source_of(claimed[i + 1]->block) != &source)
        source.fetch(std::exchange(wanted, {}), counters_);
    }
    if (siblings_ != nullptr)
      for (Frame* frame : claimed) siblings_->publish(*frame);
  };

  std::vector<Frame*> claimed;
  std::vector<Frame*> busy;
  for (Frame* frame : frames)
    if (const Outcome outcome = ask_siblings(*frame, false); outcome != Outcome::copied)
      (outcome == Outcome::claimed ? claimed : busy).push_back(frame);
  fetch(claimed);
  for (Frame* frame : busy)
    if (ask_siblings(*frame, true) == Outcome::claimed) fetch({&frame, 1});
}

void ThreadBlocks::visit(const IndexBox& box, const BlockVisitor& visitor) {
  const BlockLayout& layout = shared_.layout;
  if (shared_.uncached) {
    std::vector<std::byte> cells;
    for_each_tile(box, load_edges(shared_.uncached->description()), [&](const IndexBox& slab) {
      cells.resize(static_cast<std::size_t>(slab.cells()) * shared_.cell_bytes);
      timed(counters_, [&] { shared_.uncached->read(slab, cells.data()); });
      increment(counters_.misses);
      increment(counters_.file_loads);
      increment(counters_.file_bytes, cells.size());
      visitor(cells.data(), slab);
    });
    return;
  }
  std::vector<std::int64_t> absent;
  layout.for_each_block(box, [&](std::int64_t block) {
    if (const std::byte* cells = find_block(block))
      visitor(cells, layout.box_of(block));
    else
      absent.push_back(block);
  });
  increment(counters_.misses, absent.size());
  load(absent, [&](std::size_t, Frame& frame) {
    visitor(frame.data, layout.box_of(frame.block));
    frame.held = false;
  });
}

bool ThreadBlocks::prefetch(std::span<const IndexBox> boxes) {
  if (shared_.uncached) return false;
  // No more than one block past what the cache could ever hold, however large the box.
  const auto most = static_cast<std::size_t>(std::max(shared_.budget.most_for_each, shared_.budget.least_for_each));
  std::vector<std::int64_t> absent;
  for (const IndexBox& box : boxes)
    shared_.layout.for_each_block(box, [&](std::int64_t block) {
      if (absent.size() <= most && find_block(block) == nullptr) absent.push_back(block);
    });
  const bool listed_all = absent.size() <= most;
  std::ranges::sort(absent);
  absent.erase(std::unique(absent.begin(), absent.end()), absent.end());

  const auto release = [](BlockCache* cache) {
    for (Frame& frame : cache->frames()) frame.held = false;
  };
  const std::unique_ptr<BlockCache, decltype(release)> holding{&cache_, release};
  for (Frame& frame : cache_.frames())
    frame.held = frame.block >= 0 && std::ranges::any_of(boxes, [&](const IndexBox& box) {
                   return intersect(box, shared_.layout.box_of(frame.block)).cells() > 0;
                 });
  return load(absent, [](std::size_t, Frame&) {}) == absent.size() && listed_all;
}

}  // namespace gridcache::detail
