#include "numa/memory_claim.hpp"

#include <pthread.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "numa/fork.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

/// Asking the kernel takes longer than a smaller allocation is worth.
constexpr std::size_t kLeastCheckedBytes = 1 << 20;
/// Below this, malloc hands out memory that is mapped already.
constexpr std::size_t kLargeScratchBytes = 8 << 20;
constexpr std::uint64_t kAlwaysLeftBytes = 16 << 20;

struct SpareBuffers {
  int reusers = 0;
  std::list<Pages> kept;
};

/// With its lock, which keeps a fork waiting.
struct LockedSpares {
  ForkDelay delay;
  std::scoped_lock<std::mutex> lock{mutex};
  SpareBuffers& spare = instance();

  static inline std::mutex mutex;
  static SpareBuffers& instance() {
    static auto* const buffers = [] {  // never destroyed: threads may read during exit
      pthread_atfork(nullptr, nullptr, [] { instance() = {}; });
      return new SpareBuffers;
    }();
    return *buffers;
  }
};

/// One that fits; or else it frees all, to make room for a new one.
std::optional<Pages> take_spare(std::size_t bytes) {
  const LockedSpares locked;
  std::list<Pages>& kept = locked.spare.kept;
  const auto fits = [&](const Pages& pages) { return pages.size() >= bytes && pages.size() < 2 * bytes; };
  const auto fitting = std::ranges::find_if(kept, fits);
  if (fitting == kept.end()) return kept.clear(), std::nullopt;
  Pages pages = std::move(*fitting);
  kept.erase(fitting);
  return pages;
}

}  // namespace

MemoryTurn::MemoryTurn(std::uint64_t wanted_bytes) : memory_{node_memory()} {
  // Unless so many like claims at once could take half of what is free, a large node need not queue.
  static const std::uint64_t crowd = std::max(64U, std::thread::hardware_concurrency());
  is_tight_ = wanted_bytes > memory_.free_bytes / (2 * crowd);
  if (!is_tight_) return;
  lock_ = NodeLock{NodeLock::Step::claim_memory};
  memory_ = node_memory();
}

bool has_room(const NodeMemory& memory, std::uint64_t bytes, Need need) {
  const std::uint64_t left = kAlwaysLeftBytes + (need == Need::optional ? memory.limit_bytes / 16 : 0);
  return memory.free_bytes >= left && memory.free_bytes - left >= bytes;
}

std::optional<Pages> claim_pages(std::size_t bytes, Need need, int domain) {
  const bool checks = bytes >= kLeastCheckedBytes || need == Need::optional;
  const MemoryTurn turn = checks ? MemoryTurn{bytes} : MemoryTurn{};
  if (checks && !has_room(turn.memory(), bytes, need)) {
    if (need == Need::optional) return std::nullopt;
    LockedSpares{}.spare.kept.clear();
    if (!has_room(node_memory(), bytes, need)) return std::nullopt;
  }
  Pages pages{bytes};
  if (domain >= 0 && numa::domain_count() > 1) numa::place({pages.data(), bytes}, domain);
  if (turn.is_tight()) pages.commit({pages.data(), bytes});
  return pages;
}

void refuse_chunk(std::string_view source, std::uint64_t bytes) {
  const NodeMemory memory = node_memory();
  fail(ErrorKind::memory,
       "{}: reading one chunk needs {} on a node that may use {} and has {} free; write the file with smaller chunks, "
       "as nccopy -c does",
       source, format_bytes(bytes), format_bytes(memory.limit_bytes), format_bytes(memory.free_bytes));
}

Scratch::Reuse::Reuse() { ++LockedSpares{}.spare.reusers; }

Scratch::Reuse::~Reuse() {
  const LockedSpares locked;
  if (--locked.spare.reusers == 0) locked.spare.kept.clear();
}

Scratch::~Scratch() {
  if (large_.size() == 0) return;
  const LockedSpares locked;
  if (locked.spare.reusers > 0) locked.spare.kept.push_back(std::move(large_));
}

std::byte* Scratch::try_of(std::size_t bytes) {
  if (bytes <= buffer_.size() && !buffer_.empty()) return buffer_.data();
  small_.reset(), large_ = {}, buffer_ = {};
  const std::size_t with_room_to_grow = bytes + bytes / 32 + 1;
  if (bytes < kLargeScratchBytes) {
    small_ = std::make_unique_for_overwrite<std::byte[]>(with_room_to_grow);
    buffer_ = {small_.get(), with_room_to_grow};
  } else if (auto spare = take_spare(bytes)) {
    large_ = std::move(*spare);
    buffer_ = {large_.data(), large_.size()};
  } else if (auto pages = claim_pages(with_room_to_grow, Need::vital)) {
    large_ = std::move(*pages);
    buffer_ = {large_.data(), large_.size()};
    large_.commit(buffer_);
  }
  return buffer_.data();
}

std::byte* Scratch::of(std::size_t bytes, std::string_view source) {
  std::byte* buffer = try_of(bytes);
  if (buffer == nullptr) refuse_chunk(source, bytes);
  return buffer;
}

}  // namespace gridcache::detail
