#include "grid/cache/block_loader.hpp"

#include <algorithm>

#include "grid/report/live_counters.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

using Found = BlockPool::Found;
using Held = BlockPool::Held;

constexpr std::size_t kBlocksInFlight = 64;
/// Handing a block to another thread, and reading it from that one's cache, takes some tens of microseconds.
constexpr double kWorthAThreadNanoseconds = 150'000;

bool is_new(const Held& held) { return held.found == Found::absent || held.found == Found::read_ahead; }

}  // namespace

class BlockLoader::Holding {
public:
  explicit Holding(BlockPool& pool) : pool_{pool} {}
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;
  ~Holding() { pool_.release(frames); }

  std::vector<Held> frames;

private:
  BlockPool& pool_;
};

const BlockSource& BlockLoader::source_of(std::int64_t block) const {
  const bool stored = shared_.other_domains && shared_.store->range.contains(shared_.layout.position_of(block));
  return stored ? *shared_.other_domains : shared_.remote_or_file->for_this_thread();
}

CostMeter& BlockLoader::meter_of(const BlockSource& source) {
  const auto known = meters_.find(&source);
  return (known != meters_.end() ? known : meters_.emplace(&source, source.guess_costs()).first)->second;
}

int BlockLoader::domain() const { return shared_.tells_domains_apart ? numa::current_domain() : -1; }

void BlockLoader::note_miss(std::int64_t block) {
  missed_blocks_.add(block);
  increment(counters_.distinct_blocks, missed_blocks_.estimate() - counters_.distinct_blocks);
}

BlockPool::Asker BlockLoader::asker(const LoadSpan& span) const {
  return {index_, domain(), span.began_at.value_or(0), counters_};
}

bool BlockLoader::is_slow(const BlockSource& source) {
  return meter_of(source).costs().block >= kWorthAThreadNanoseconds;
}

void BlockLoader::load(std::span<const std::int64_t> blocks, LoadSpan& span, const Arrival& arrived) {
  if (blocks.empty()) return;
  if (!span.began_at) span.began_at = shared_.pool.survey([](auto) {}).clock;
  const std::vector<Directions> cached_neighbours = shared_.pool.spare_neighbours(blocks);
  const bool is_first = !std::exchange(has_loaded_, true);  // and so has come from no direction
  const BlockPool::Asker me = asker(span);
  const std::size_t foreseen_before = foreseen_.size();
  std::optional<Scratch::Reuse> reuse;
  if (blocks.size() > 1) reuse.emplace();
  for (std::size_t done = 0; done < blocks.size();) {
    Holding wave{shared_.pool};
    shared_.pool.hold(blocks.subspan(done, std::min(kBlocksInFlight, blocks.size() - done)), me, true, wave.frames);
    for (std::size_t i = 0; i < wave.frames.size(); ++i) {
      if (wave.frames[i].found == Found::with_sibling) increment(counters_.sibling_copies);
      if (!is_new(wave.frames[i])) continue;
      note_miss(blocks[done + i]);
      ++span.blocks_loaded;
      if (!is_first) foresee(blocks[done + i], cached_neighbours[done + i]);
    }
    const bool has_help = ask_for_help(wave.frames);
    if (done + wave.frames.size() == blocks.size()) read_ahead(foreseen_before, span, false);
    fill(wave.frames, has_help);
    shared_.pool.index(wave.frames, me);
    for (const auto& [frame, found] : wave.frames) arrived(done++, frame->data, found != Found::idle);
  }
}

bool BlockLoader::load_together(std::span<const std::int64_t> blocks) {
  const BlockPool::Asker me = asker({.began_at = ~std::uint64_t{0}});
  Holding all{shared_.pool};
  shared_.pool.hold(blocks, me, false, all.frames);
  for (std::span<const Held> left{all.frames}; !left.empty();) {
    const std::span wave = left.first(std::min(kBlocksInFlight, left.size()));
    for (const Held& held : wave)
      if (is_new(held)) note_miss(held.frame->block);
    fill(wave, ask_for_help(wave));
    shared_.pool.index(wave, me);
    left = left.subspan(wave.size());
  }
  return all.frames.size() == blocks.size();
}

/// For all but the first that is absent, which this thread will fetch; from the last, so that they meet in the middle.
bool BlockLoader::ask_for_help(std::span<const Held> wave) {
  const auto first = std::ranges::find(wave, Found::absent, &Held::found);
  bool has_help = false;
  for (auto held = wave.end(); first != wave.end() && --held != first;) {
    if (held->found != Found::absent) continue;
    const BlockSource& source = source_of(held->frame->block);
    if (!is_slow(source) || !shared_.fetch_in_background(held->frame->block, source)) break;
    has_help = true;
  }
  return has_help;
}

void BlockLoader::fill(std::span<const Held> wave, bool has_help) {
  const Stopwatch watch;
  for (std::vector<Frame*> claimed;;) {
    shared_.pool.claim(wave, has_help ? 1 : wave.size(), claimed);
    if (claimed.empty()) break;
    try {
      fetch(claimed);
    } catch (...) {
      shared_.pool.finish(claimed, false);
      throw;
    }
    shared_.pool.finish(claimed, true);
  }
  increment(counters_.nanoseconds_waited, static_cast<std::uint64_t>(watch.elapsed().count()));
}

void BlockLoader::fetch(std::span<Frame* const> claimed) {
  std::vector<WantedBlock> wanted;
  for (std::size_t i = 0; i < claimed.size(); ++i) {
    claimed[i]->commit();
    wanted.push_back({claimed[i]->block, claimed[i]->data});
    const BlockSource& source = source_of(claimed[i]->block);
    if (i + 1 < claimed.size() && &source_of(claimed[i + 1]->block) == &source) continue;
    const Stopwatch watch;
    source.fetch(wanted, counters_);
    meter_of(source).note_blocks(wanted.size(), static_cast<double>(watch.elapsed().count()));
    wanted.clear();
  }
}

void BlockLoader::foresee(std::int64_t block, const Directions& cached) {
  sweep_.observe(cached);
  const std::optional<std::size_t> direction = sweep_.direction();
  const std::int64_t next = direction ? shared_.layout.neighbour(block, *direction) : -1;
  if (next >= 0 && !shared_.store->range.contains(shared_.layout.position_of(next)) && is_slow(source_of(next)))
    foreseen_.push_back(next);
}

void BlockLoader::read_ahead(std::size_t first, const LoadSpan& span, bool may_evict) {
  const auto is_dealt_with = [&](std::int64_t block) {
    const BlockSource& source = source_of(block);
    if (!source.can_fetch_in_background()) return true;
    if (!shared_.pool.want_ahead(block, asker(span), may_evict)) return may_evict;
    shared_.fetch_in_background(block, source);
    return true;
  };
  foreseen_.erase(std::remove_if(foreseen_.begin() + first, foreseen_.end(), is_dealt_with), foreseen_.end());
}

void BlockLoader::end_span(const LoadSpan& span) {
  if (span.began_at) read_ahead(0, span, true);
}

}  // namespace gridcache::detail
