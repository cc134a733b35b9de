// How a grid is to be held. These functions are pure: they neither communicate nor look at the machine.
#pragma once

#include <cstdint>
#include <optional>

#include <gridcache/counters.hpp>
#include <gridcache/description.hpp>
#include "base/export.hpp"
#include "grid/cache/block_pool.hpp"

namespace gridcache::detail {

/// What the machine offers. All but the last three members are the same on every rank.
struct Resources {
  std::uint64_t largest_replicated_bytes = 0;  ///< of a grid that `auto` may give that storage
  std::uint64_t largest_distributed_bytes = 0;
  std::uint64_t largest_possible_bytes = 0;  ///< that a node can hold where no other storage will do
  int owners = 1;
  bool one_node = true;
  bool every_node_has_an_owner = true;
  bool every_thread_can_fetch = true;     ///< from other nodes
  bool several_domains = false;           ///< on some node. Only `numa: copy` asks
  Transport transport = Transport::file;  ///< what the option comes to. Only distributed storage asks
  std::uint64_t least_cache_bytes = 0;    ///< of any rank
  std::uint64_t cache_bytes = 0;
  std::uint64_t all_caches_bytes = 0;  ///< for those of all grids together, if this one has the default size; else 0
  int threads = 1;
};

enum class Holding {
  dense,          ///< each node's store is the whole grid, read in place as one array
  stored_blocks,  ///< in the stores, of which a thread reads some in place and caches others
  on_demand,      ///< blocks from the file, in caches
  direct,         ///< cells from an uncompressed file, kept nowhere
};

/// All but the sizes of the caches is the same on every rank.
struct Plan {
  Storage storage = Storage::replicated;  ///< never `auto` or `loaded`
  Holding holding = Holding::dense;
  BlockLayout layout;                    ///< one block, if dense
  std::optional<Transport> transport{};  ///< set if the store spans nodes
  bool copies_between_domains = false;
  bool store_is_optional = false;  ///< if so, the grid can be read on demand instead
  int readers = 0;                 ///< how many ranks read the file into the stores; 0: every owner its own share

  std::uint64_t cache_per_block = 1;  ///< how much of `cache` one block takes up
  CacheBudget budget{};               ///< on this rank

  [[nodiscard]] bool has_store() const { return holding == Holding::dense || holding == Holding::stored_blocks; }
  /// Whether every thread's misses go to the file.
  [[nodiscard]] bool reads_file() const { return !has_store() || transport == Transport::file; }
};

/// See `Plan::readers`.
int count_readers(const Options& options, int owners);

/// The first step of `make_plan`, which tells whether `resources.transport` is needed.
Storage choose_storage(const GridDescription& grid, const Options& options, bool in_memory, const Resources& resources);

/// `in_memory` says that the source can be read only while the grid opens. Throws for options that cannot be met.
GRIDCACHE_PRIVATE_API Plan make_plan(const GridDescription& grid, const Options& options, bool in_memory,
                                     const Resources& resources);

}  // namespace gridcache::detail
