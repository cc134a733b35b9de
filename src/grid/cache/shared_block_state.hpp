#pragma once

#include <memory>

#include "grid/cache/block_pool.hpp"
#include "grid/cache/fetch_policy.hpp"
#include "grid/storage/block_source.hpp"
#include "grid/storage/store.hpp"

namespace gridcache::detail {

/// Where the threads of one rank get a grid's cells.
struct SharedBlockState {
  SharedBlockState(const BlockLayout& blocks, std::shared_ptr<const Store> node_store, const CacheBudget& budget,
                   std::string source);
  /// Waits for the blocks that are being fetched in the background.
  ~SharedBlockState();

  /// Has a background thread fetch a block that the pool wants, if the source allows that. Thread-safe.
  bool fetch_in_background(std::int64_t block, const BlockSource& source);

  BlockLayout layout;
  std::size_t cell_bytes = 0;
  std::shared_ptr<const Store> store;                 ///< its range may be empty
  std::shared_ptr<const BlockSource> other_domains;   ///< null if all of the store is read in place
  std::shared_ptr<const BlockSource> remote_or_file;  ///< null if the store has everything
  std::shared_ptr<KeptFile> uncached;                 ///< set if no block is to be kept
  bool tells_domains_apart = true;
  BlockPool pool;
  Payments payments;
  double share_at_hand;  ///< of the grid: what the store and a full cache hold
  const std::shared_ptr<Counters> background_counters = std::make_shared<Counters>();

private:
  std::mutex counting_;
};

}  // namespace gridcache::detail
