#pragma once

#include <cstdint>

#include "base/export.hpp"

namespace gridcache::detail {

/// How many threads of a process may have looked up and still be running. Slots serve as MPI tags, so below 32,767.
inline constexpr std::uint32_t kMaxThreads = 32'000;

/// This thread's slot in every level's table, or 0 before its first lookup. It is all that a thread owns, so either a
/// grid or a thread may end first. The slot of a thread that ends goes to the next new one on its NUMA domain.
[[gnu::tls_model("initial-exec")]] GRIDCACHE_PRIVATE_API extern constinit thread_local std::uint32_t thread_slot;

/// Gives the calling thread a slot, unless it has one.
void ensure_thread_slot();

}  // namespace gridcache::detail
