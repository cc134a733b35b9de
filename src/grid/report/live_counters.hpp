#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include <gridcache/counters.hpp>

namespace gridcache::detail {

/// For a counter that only this thread writes and any thread may read: a plain load and store.
inline void increment(std::uint64_t& counter, std::uint64_t amount = 1) noexcept {
  std::atomic_ref{counter}.store(counter + amount, std::memory_order_relaxed);
}

/// A copy of counters that another thread may be incrementing.
Counters snapshot(Counters& live) noexcept;

struct CounterEntry {
  std::string_view name;
  std::uint64_t Counters::* member;
};

inline constexpr std::array kCounterTable{
    CounterEntry{"misses", &Counters::misses},  // before accesses, which a running thread increments first
    CounterEntry{"accesses", &Counters::accesses},
    CounterEntry{"outside", &Counters::outside},
    CounterEntry{"missing", &Counters::missing},
    CounterEntry{"numa_copies", &Counters::numa_copies},
    CounterEntry{"sibling_copies", &Counters::sibling_copies},
    CounterEntry{"mpi_transfers", &Counters::mpi_transfers},
    CounterEntry{"file_loads", &Counters::file_loads},
    CounterEntry{"background_loads", &Counters::background_loads},
    CounterEntry{"copied_bytes", &Counters::copied_bytes},
    CounterEntry{"mpi_bytes", &Counters::mpi_bytes},
    CounterEntry{"file_bytes", &Counters::file_bytes},
    CounterEntry{"evictions", &Counters::evictions},
    CounterEntry{"distinct_blocks", &Counters::distinct_blocks},
    CounterEntry{"unbound_threads", &Counters::unbound_threads},
    CounterEntry{"scattered_bytes", &Counters::scattered_bytes},
    CounterEntry{"nanoseconds_opening", &Counters::nanoseconds_opening},
    CounterEntry{"nanoseconds_waited", &Counters::nanoseconds_waited},
};
static_assert(kCounterTable.size() * sizeof(std::uint64_t) == sizeof(Counters));

}  // namespace gridcache::detail
