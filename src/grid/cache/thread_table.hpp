#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "grid/cache/thread_blocks.hpp"
#include "numa/pages.hpp"

namespace gridcache::detail {

/// How many threads of a process may have looked up and still be running. Slots serve as MPI tags, so below 32,767.
inline constexpr std::uint32_t kMaxThreads = 32'000;

/// This thread's slot in every grid's table, or 0 before its first lookup. It is all that a thread owns, so either a
/// grid or a thread may end first. The slot of a thread that ends goes to the next new one.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local std::uint32_t thread_slot;

/// What one thread has of one grid. Aligned, so that no two threads write to one cache line.
struct alignas(128) ThreadState {
  bool turns_longitudes = false;  ///< from the first that needed it; until then the fast path spares the work
  Counters counters;
  // Only hints for prefetching.
  const std::byte* next_along_x = nullptr;
  std::uint64_t watches_from = 0;  ///< in accesses
  std::uint64_t watches_until = 2;
  std::optional<ThreadBlocks> blocks;  ///< empty if the grid is one array in the store
};

class ThreadTable {
public:
  /// By slot. Only a slot's thread reads its entry; entry 0 stays null.
  [[nodiscard]] ThreadState* const* slots() const noexcept { return reinterpret_cast<ThreadState**>(slots_.data()); }

  /// Adds the calling thread. `supply` is null if the grid needs no blocks, and `placed` says whether NUMA matters.
  ThreadState& enrol(BlockSupply* supply, bool placed);
  /// By slot.
  [[nodiscard]] std::map<std::uint32_t, Counters> counters() const;
  /// Frees the caches and empties the slots; the counters stay. No lookup may be running.
  void drop_caches();

private:
  Pages slots_{(kMaxThreads + 1) * sizeof(void*)};
  mutable std::mutex mutex_;
  std::vector<std::pair<std::uint32_t, std::unique_ptr<ThreadState>>> states_;
};

}  // namespace gridcache::detail
