#include "grid/cache/cache_ledger.hpp"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <vector>

namespace gridcache::detail {
namespace {

struct Ledger {
  std::mutex mutex;
  std::vector<LedgerMember*> members;
};

Ledger& ledger() {
  static auto* const instance = new Ledger;  // never destroyed: static grids end at exit
  return *instance;
}

}  // namespace

void LedgerMember::join_ledger() {
  [[maybe_unused]] static const int handler_added = pthread_atfork(nullptr, nullptr, [] {
    for (LedgerMember* member : ledger().members) member->forget_other_threads();
  });
  const std::scoped_lock lock{ledger().mutex};
  ledger().members.push_back(this);
}

void LedgerMember::leave_ledger() {
  const std::scoped_lock lock{ledger().mutex};
  std::erase(ledger().members, this);
}

bool LedgerMember::may_grow(std::uint64_t bytes) {
  if (shared_limit_bytes_ == 0) return true;
  const std::scoped_lock lock{ledger().mutex};
  for (;;) {
    std::uint64_t total = bytes;
    for (const LedgerMember* member : ledger().members)
      if (member->shared_limit_bytes_ > 0) total += member->held_bytes_;
    if (total <= shared_limit_bytes_) return true;
    // With a margin, or two caches would take the same slab from each other for ever.
    if (!shrink_largest(held_bytes_ + 2 * bytes, false)) return false;
  }
}

bool LedgerMember::shrink_another() {
  const std::scoped_lock lock{ledger().mutex};
  return shrink_largest(0, false) || shrink_largest(0, true);
}

bool LedgerMember::shrink_largest(std::uint64_t of_more_than_bytes, bool is_vital) {
  const bool takes_from_any = of_more_than_bytes == 0;
  std::vector<std::pair<std::uint64_t, LedgerMember*>> by_size;
  for (LedgerMember* member : ledger().members)
    if (member != this && member->held_bytes_ > of_more_than_bytes &&
        (takes_from_any || member->shared_limit_bytes_ > 0))
      by_size.emplace_back(member->held_bytes_, member);
  std::ranges::sort(by_size, std::greater{});
  return std::ranges::any_of(by_size, [&](const auto& entry) { return entry.second->try_shrink(is_vital); });
}

}  // namespace gridcache::detail
