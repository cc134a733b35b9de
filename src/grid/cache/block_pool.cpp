#include "grid/cache/block_pool.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <ranges>
#include <tuple>

#include "grid/report/live_counters.hpp"
#include "numa/fork.hpp"

namespace gridcache::detail {
namespace {

using State = Frame::State;

constexpr std::int64_t kMostDomains = 1024;  // as many as Linux can have
/// Each thread gets the blocks of one lookup even past the budget, as long as those are no more than this together.
constexpr std::size_t kMostGrantedBytes = 64 << 20;
/// After memory was refused, for how long a pool does not ask again.
constexpr double kRefusalSeconds = 0.1;

}  // namespace

BlockPool::BlockPool(const BlockLayout& layout, std::size_t cell_bytes, const CacheBudget& budget, std::string source)
    : LedgerMember{budget.shared_limit_bytes},
      layout_{layout},
      cell_bytes_{cell_bytes},
      block_bytes_{static_cast<std::size_t>(product(layout.edges())) * cell_bytes},
      budget_{budget},
      source_{std::move(source)},
      slabs_{block_bytes_} {
  const ForkDelay delay;
  join_ledger();
}

BlockPool::~BlockPool() {
  const ForkDelay delay;
  leave_ledger();
}

void BlockPool::enrol(ThreadIndex& index) {
  const std::scoped_lock lock{mutex_};
  index.bit = std::uint64_t{1} << indexes_.size() % 64;
  indexes_.push_back(&index);
}

std::int64_t BlockPool::key_of(std::int64_t block, int domain_of_copy) {
  return domain_of_copy < 0 ? block : (std::int64_t{1} << 62) + block * kMostDomains + domain_of_copy;
}

Frame* BlockPool::find(std::int64_t block, int domain_of_copy) const {
  return frames_.find(key_of(block, domain_of_copy));
}

std::int64_t BlockPool::least_frames() const {
  const auto lookups = static_cast<std::int64_t>(kMostGrantedBytes / block_bytes_) / budget_.blocks_of_lookup;
  return budget_.blocks_of_lookup * std::max<std::int64_t>(std::min(std::ssize(indexes_), lookups), 1);
}

BlockPool::Room BlockPool::room() const {
  const bool was_refused = since_refusal_ && since_refusal_->seconds() < kRefusalSeconds;
  const std::int64_t capacity = std::max(slabs_.count(), was_refused ? 1 : std::max(budget_.blocks, least_frames()));
  return {capacity, capacity - slabs_.count() + slabs_.unused_count(), clock_, indexes_.size()};
}

bool BlockPool::is_spared(const Frame& frame) const {
  // A sweep needs two steps and reads a third ahead, so a step's blocks are at most a third of the pool.
  return clock_ - frame.needed_at < static_cast<std::uint64_t>(std::max<std::int64_t>(slabs_.count() / 3, 1));
}

std::vector<Directions> BlockPool::spare_neighbours(std::span<const std::int64_t> blocks) {
  std::vector<Directions> present(blocks.size());
  const std::scoped_lock lock{mutex_};
  for (std::size_t n = 0; n < blocks.size(); ++n)
    for (std::size_t direction = 0; direction < BlockLayout::kDirections; ++direction) {
      const std::int64_t block = layout_.neighbour(blocks[n], direction);
      Frame* neighbour = block >= 0 ? find(block) : nullptr;
      if (neighbour == nullptr) continue;
      neighbour->needed_at = clock_;
      present[n].set(direction);
    }
  return present;
}

void BlockPool::grow(int domain, bool for_copy) {
  const std::int64_t missing = std::min(room().capacity, for_copy ? budget_.blocks : room().capacity) - slabs_.count();
  if (missing <= 0) return;
  const bool is_vital = !for_copy && slabs_.count() < least_frames();
  const std::int64_t most = is_vital ? least_frames() - slabs_.count() : std::min(missing, layout_.block_count());
  for (std::int64_t frames = slabs_.next_slab_frames(most); frames > 0;) {
    const std::uint64_t bytes = static_cast<std::uint64_t>(frames) * block_bytes_;
    const bool is_allowed = may_grow(bytes) || is_vital;
    if (is_allowed && slabs_.add_slab(frames, domain, is_vital ? Need::vital : Need::optional)) {
      held_bytes_ += bytes;
      return;
    }
    if (frames > 1 || slabs_.count() > 0 || !shrink_another()) frames /= 2;
  }
  since_refusal_.emplace();
}

Frame* BlockPool::free_frame(int domain) {
  if (Frame* frame = slabs_.take_unused(domain)) return frame;
  grow(domain, /*for_copy=*/false);
  Frame* frame = slabs_.take_unused(domain);
  return frame != nullptr ? frame : slabs_.take_unused(std::nullopt);
}

Frame* BlockPool::evict(const Asker& asker, bool only_idle) {
  const auto rank_of = [&](const Frame* frame) {
    const bool is_of_this_batch = frame->taken_at > asker.batch_began_at;
    return std::tuple{is_of_this_batch, is_spared(*frame) ? frame->needed_at : 0, frame->indexed_by != 0,
                      frame->domain != asker.domain};
  };
  // Copies go first: a block that must be fetched again costs more than one that is read from another domain.
  const auto copy = std::ranges::find_if(std::views::reverse(copies_), std::mem_fn(&Frame::can_be_evicted));
  std::vector<Frame*> sample;
  sample.reserve(kSampledFrames);
  if (copy != copies_.rend()) sample.push_back(*copy);
  const std::span all = slabs_.all();
  for (std::size_t n = 0; copy == copies_.rend() && all.size() > kSampledFrames && n < kSampledFrames; ++n)
    if (Frame* frame = all[random_() % all.size()]; frame->can_be_evicted()) sample.push_back(frame);
  if (sample.empty()) {
    const std::size_t start = random_();
    for (std::size_t n = 0; n < all.size() && sample.size() < kSampledFrames; ++n)
      if (Frame* frame = all[(start + n) % all.size()]; frame->can_be_evicted()) sample.push_back(frame);
  }
  if (sample.empty()) return nullptr;

  Frame* victim = std::ranges::min(sample, {}, rank_of);
  if (only_idle && !victim->is_copy && (is_spared(*victim) || victim->taken_at > asker.batch_began_at)) return nullptr;
  if (victim->indexed_by != 0) {
    std::erase_if(sample, [&](const Frame* frame) { return frame != victim && is_spared(*frame); });
    withdraw(sample, &asker.index);
  }
  forget(*victim);
  increment(asker.counters.evictions);
  return victim;
}

void BlockPool::withdraw(std::span<Frame* const> frames, const ThreadIndex* own) {
  std::uint64_t bits = 0;
  for (const Frame* frame : frames) bits |= frame->indexed_by;
  std::vector<BiasedLock*> others;
  for (ThreadIndex* index : indexes_)
    if ((index->bit & bits) != 0 && index != own) others.push_back(&index->lock);
  BiasedLock::exclude_owners(others);
  for (ThreadIndex* index : indexes_)
    for (const Frame* frame : frames)
      if ((index->bit & frame->indexed_by) != 0 &&
          index->addresses.find(frame->block) == reinterpret_cast<std::uintptr_t>(frame->data))
        index->addresses.erase(frame->block);
  for (BiasedLock* lock : others) lock->admit_owner();
  for (Frame* frame : frames) frame->indexed_by = 0;
}

void BlockPool::assign(Frame& frame, std::int64_t block, bool is_copy) {
  frames_.insert(key_of(block, is_copy ? frame.domain : -1), &frame);
  if (is_copy) copies_.push_back(&frame);
  frame.state = State::wanted;
  frame.block = block;
  frame.is_copy = is_copy;
  frame.is_read_ahead = false;
  frame.taken_at = frame.needed_at = is_copy ? clock_ : ++clock_;
}

void BlockPool::forget(Frame& frame) {
  frames_.erase(key_of(frame.block, frame.is_copy ? frame.domain : -1));
  if (frame.is_copy) copies_.erase(std::ranges::find(std::views::reverse(copies_), &frame).base() - 1);
  frame.state = State::unused;
}

void BlockPool::hold(std::span<const std::int64_t> blocks, const Asker& asker, bool must, std::vector<Held>& held) {
  held.reserve(held.size() + blocks.size());
  std::unique_lock lock{mutex_};
  for (std::size_t n = 0; n < blocks.size();) {
    Frame* frame = find(blocks[n]);
    Found found = Found::absent;
    if (frame == nullptr) {
      frame = free_frame(asker.domain);
      if (frame == nullptr) frame = evict(asker, false);
      if (frame == nullptr && (n > 0 || !must)) return;
      if (frame == nullptr && slabs_.count() == 0) refuse_chunk(source_, block_bytes_);
      if (frame == nullptr) {
        changed_.wait(lock);  // other threads hold all
        continue;
      }
      assign(*frame, blocks[n], false);
    } else if (std::exchange(frame->is_read_ahead, false)) {
      found = Found::read_ahead;
    } else {
      const bool is_with_sibling =
          frame->holds > 0 || (frame->indexed_by != 0 && (frame->indexed_by & asker.index.bit) == 0);
      found = is_with_sibling ? Found::with_sibling : Found::idle;
    }
    ++frame->holds;
    frame->needed_at = clock_;
    held.push_back({frame, found});
    ++n;
  }
}

void BlockPool::claim(std::span<const Held> held, std::size_t most, std::vector<Frame*>& claimed) {
  claimed.clear();
  claimed.reserve(held.size());
  std::unique_lock lock{mutex_};
  for (;; changed_.wait(lock)) {
    bool all_are_ready = true;
    for (const auto& [frame, found] : held) {
      all_are_ready &= frame->state == State::ready;
      if (frame->state != State::wanted || claimed.size() == most) continue;
      frame->state = State::loading;
      claimed.push_back(frame);
    }
    if (all_are_ready || !claimed.empty()) return;
  }
}

Frame* BlockPool::claim_if_wanted(std::int64_t block) {
  const std::scoped_lock lock{mutex_};
  Frame* frame = find(block);
  if (frame == nullptr || frame->state != State::wanted) return nullptr;
  frame->state = State::loading;
  return frame;
}

void BlockPool::finish(std::span<Frame* const> claimed, bool were_filled) {
  const std::scoped_lock lock{mutex_};
  for (Frame* frame : claimed) frame->state = were_filled ? State::ready : State::wanted;
  changed_.notify_all();
}

Frame* BlockPool::local_copy(Frame& original, const Asker& asker, std::unique_lock<std::mutex>& lock) {
  if (Frame* copy = find(original.block, asker.domain)) return copy->state == State::ready ? copy : nullptr;
  Frame* copy = slabs_.take_unused(asker.domain);
  if (copy == nullptr) {
    grow(asker.domain, /*for_copy=*/true);
    copy = slabs_.take_unused(asker.domain);
  }
  if (copy == nullptr) return &original;
  assign(*copy, original.block, true);
  copy->state = State::loading;
  lock.unlock();
  const std::size_t bytes = static_cast<std::size_t>(layout_.box_of(original.block).cells()) * cell_bytes_;
  copy->commit();
  std::memcpy(copy->data, original.data, bytes);
  increment(asker.counters.copied_bytes, bytes);
  lock.lock();
  copy->state = State::ready;
  changed_.notify_all();
  return copy;
}

void BlockPool::index(std::span<const Held> held, const Asker& asker) {
  std::unique_lock lock{mutex_};
  for (const auto& [original, found] : held) {
    if (asker.index.addresses.contains(original->block)) continue;
    Frame* frame = original->domain == asker.domain ? original : local_copy(*original, asker, lock);
    if (frame == nullptr) continue;  // a sibling is making the copy, which a later miss will find
    asker.index.addresses.insert(frame->block, reinterpret_cast<std::uintptr_t>(frame->data));
    frame->indexed_by |= asker.index.bit;
  }
}

void BlockPool::release(std::span<const Held> held) {
  const std::scoped_lock lock{mutex_};
  for (const Held& each : held) --each.frame->holds;
  changed_.notify_all();
}

bool BlockPool::want_ahead(std::int64_t block, const Asker& asker, bool may_evict) {
  const std::scoped_lock lock{mutex_};
  if (find(block) != nullptr) return false;
  Frame* frame = free_frame(asker.domain);
  if (frame == nullptr && may_evict) frame = evict(asker, true);
  if (frame == nullptr) return false;
  assign(*frame, block, false);
  frame->is_read_ahead = true;
  return true;
}

bool BlockPool::try_shrink(bool is_vital) {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock || slabs_.count() == 0) return false;
  const std::span slab = slabs_.last_slab();
  if (!is_vital && slabs_.count() - std::ssize(slab) < least_frames()) return false;
  std::vector<Frame*> in_use;
  for (Frame& frame : slab)
    if (frame.state != State::unused) in_use.push_back(&frame);
  if (!std::ranges::all_of(in_use, &Frame::can_be_evicted)) return false;
  withdraw(in_use, nullptr);
  for (Frame* frame : in_use) forget(*frame);
  held_bytes_ -= slab.size() * block_bytes_;
  slabs_.drop_last_slab();
  return true;
}

void BlockPool::forget_other_threads() {
  for (ThreadIndex* index : indexes_) index->lock.leave();
}

}  // namespace gridcache::detail
