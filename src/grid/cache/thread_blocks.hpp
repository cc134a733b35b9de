#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "grid/cache/block_cache.hpp"
#include "grid/cache/distinct_count.hpp"
#include "grid/cache/fetch_policy.hpp"
#include "grid/cache/miss_list.hpp"
#include "grid/storage/block_source.hpp"
#include "grid/storage/store.hpp"

namespace gridcache::detail {

/// Where the threads of one rank get a grid's cells.
struct SharedBlockState {
  BlockLayout layout;
  std::size_t cell_bytes = 0;
  std::shared_ptr<const Store> store;                 ///< its range may be empty
  std::shared_ptr<const BlockSource> other_domains;   ///< null if all of the store is read in place
  std::shared_ptr<const BlockSource> remote_or_file;  ///< null if the store has everything
  std::shared_ptr<const CellReader> uncached;         ///< set under `direct` storage
  CacheBudget budget;
  bool siblings_share = true;
  std::size_t round_bytes = 0;  ///< what a batch may spend on gathering misses from a file

  std::mutex directories_mutex;
  std::map<int, SiblingDirectory> directories;  ///< by domain
};

/// One thread's way to every block: in place in the store, in its cache, or fetched.
class ThreadBlocks {
public:
  /// Call from that thread.
  ThreadBlocks(SharedBlockState& shared, Counters& counters);

  /// The cell if it is at hand, else null. Valid until this thread next evicts.
  [[nodiscard, gnu::always_inline]] const std::byte* find(const CellPlace& place) const noexcept {
    if (in_place_.contains(place.block_position))
      return in_place_data_ + (place.block_position - in_place_.first + place.offset) * cell_bytes_;
    return find_cached(place);
  }
  [[nodiscard, gnu::always_inline]] const std::byte* find_cached(const CellPlace& place) const noexcept {
    const std::byte* block = cache_.find(place.block);
    return block == nullptr ? nullptr : block + place.offset * cell_bytes_;
  }

  /// The cell's address, or 0 if it is not at hand, or not in the first slot that the hash table tries.
  /// It has no branch for scattered points to mispredict.
  [[nodiscard, gnu::always_inline]] std::uintptr_t probe_first_slot(const CellPlace& place) const noexcept {
    const auto stored = reinterpret_cast<std::uintptr_t>(in_place_data_) +
                        static_cast<std::uintptr_t>((place.block_position - in_place_.first) * cell_bytes_);
    const std::uintptr_t block = (stored & -static_cast<std::uintptr_t>(in_place_.contains(place.block_position))) |
                                 cache_.probe_first_slot(place.block);
    return (block + static_cast<std::uintptr_t>(place.offset * cell_bytes_)) & -static_cast<std::uintptr_t>(block != 0);
  }

  /// Whether `find_or_load` can ever succeed.
  [[nodiscard]] bool can_load_at_once() const noexcept { return shared_.other_domains != nullptr || loads_at_once_; }
  /// After `find` has failed: tries what never evicts and gains nothing by waiting for other misses.
  const std::byte* find_or_load(const CellPlace& place, bool& waited);

  /// Copies each missed cell to its place in `buffer`, and clears the list.
  void resolve(MissList& misses, std::byte* buffer, const Demand& demand);
  /// How many cells a batch should gather before it resolves.
  [[nodiscard]] std::size_t round_cells() const;

  using BlockVisitor = std::function<void(const std::byte* cells, const IndexBox& their_box)>;
  /// Visits arrays that together cover `box`.
  void visit(const IndexBox& box, const BlockVisitor& visitor);
  bool prefetch(std::span<const IndexBox> boxes);

private:
  using Arrival = std::function<void(std::size_t which, Frame& frame)>;

  [[nodiscard]] const BlockSource& source_of(std::int64_t block) const;
  const std::byte* find_block(std::int64_t block);
  bool adopt_share(std::int64_t position);
  bool keeps_block(const WantedCells& group, const FetchCosts& costs, const MissList& misses, std::int64_t room,
                   const Demand& demand);
  void note_miss(std::int64_t block);
  void add_neighbours(std::vector<std::int64_t>& blocks, std::int64_t room);
  /// Brings blocks into the cache, many at a time, and returns how many; fewer only if frames stay held.
  std::size_t load(std::span<const std::int64_t> blocks, const Arrival& arrived);
  void fill(std::span<Frame* const> frames);

  PositionRange in_place_;
  const std::byte* in_place_data_ = nullptr;
  std::int64_t cell_bytes_;
  int domain_;
  SiblingDirectory* siblings_;
  BlockCache cache_;
  SharedBlockState& shared_;
  Counters& counters_;
  bool loads_at_once_ = false;
  FetchPolicy policy_;
  DistinctCount missed_blocks_;
};

}  // namespace gridcache::detail
