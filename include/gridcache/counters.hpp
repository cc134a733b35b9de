#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <gridcache/options.hpp>

namespace gridcache {

/// What has happened to a grid. Loading the store at open counts as no transfer or load.
/// A copy, transfer or load moves one block, or the few cells that a lookup needs of one block.
struct Counters {
  std::uint64_t accesses = 0;        ///< points looked up, and cells of `read`
  std::uint64_t misses = 0;          ///< accesses that set off a copy, transfer or load
  std::uint64_t outside = 0;         ///< points outside the bounds
  std::uint64_t missing = 0;         ///< points with a missing field
  std::uint64_t numa_copies = 0;     ///< from the store of another NUMA domain
  std::uint64_t sibling_copies = 0;  ///< blocks that another thread had fetched; copied only between domains
  std::uint64_t mpi_transfers = 0;
  std::uint64_t file_loads = 0;
  std::uint64_t background_loads = 0;  ///< of the file loads: those that were done while the caller went on
  std::uint64_t copied_bytes = 0;
  std::uint64_t mpi_bytes = 0;
  std::uint64_t file_bytes = 0;
  std::uint64_t evictions = 0;
  std::uint64_t distinct_blocks = 0;  ///< that a thread has missed; above 1,024 for a thread, an estimate
  std::uint64_t unbound_threads = 0;  ///< that could move between NUMA domains
  std::uint64_t scattered_bytes = 0;  ///< received at open, from `readers` or an array
  std::uint64_t nanoseconds_opening = 0;
  std::uint64_t nanoseconds_waited = 0;  ///< for copies, transfers and loads

  [[nodiscard]] std::uint64_t hits() const noexcept { return accesses - misses; }
  [[nodiscard]] double seconds_waited() const noexcept { return 1e-9 * static_cast<double>(nanoseconds_waited); }
  GRIDCACHE_API Counters& operator+=(const Counters& other) noexcept;
  bool operator==(const Counters&) const = default;
};

/// How a grid is held, with every `auto` decided.
struct Placement {
  Storage storage = Storage::automatic;
  std::optional<Transport> transport{};  ///< empty if no block lives on another node
  Numa numa = Numa::place;
  int domains = 1;                    ///< NUMA domains that this node's store is spread over
  std::vector<std::int64_t> block{};  ///< empty if the grid is read in place as one array
  std::uint64_t store_bytes = 0;      ///< on this node
  bool shared = false;  ///< whether other processes of the node can use the store; if not, it is a private copy
  std::uint64_t cache_bytes = 0;  ///< this rank's budget
  int threads = 1;                ///< that `stats` and the command work on
};

}  // namespace gridcache
