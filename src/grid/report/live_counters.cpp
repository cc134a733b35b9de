#include "grid/report/live_counters.hpp"

namespace gridcache {

Counters& Counters::operator+=(const Counters& other) noexcept {
  for (const auto& entry : detail::kCounterTable) this->*entry.member += other.*entry.member;
  return *this;
}

Counters detail::snapshot(Counters& live) noexcept {
  Counters copy;
  for (const auto& entry : kCounterTable)
    copy.*entry.member = std::atomic_ref{live.*entry.member}.load(std::memory_order_acquire);
  return copy;
}

}  // namespace gridcache
