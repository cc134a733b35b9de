#pragma once

#include <functional>

#include "grid/cache/block_loader.hpp"
#include "grid/cache/miss_list.hpp"

namespace gridcache::detail {

/// Who is asking for missed cells. A batch keeps one from round to round.
struct Demand {
  bool single = false;     ///< one lookup, as opposed to a batch
  double rounds_left = 0;  ///< how many more like this one the batch has
  LoadSpan loads{};
};

/// One thread's way to every block: in place in the store, through its index of the pool, or fetched.
class ThreadBlocks {
public:
  /// Call from that thread.
  ThreadBlocks(SharedBlockState& shared, Counters& counters);

  /// The `find` calls need the thread to be inside this, and what they return is valid until it leaves. The other calls
  /// need it to be outside.
  [[nodiscard]] BiasedLock& lock() noexcept { return index_.lock; }

  /// The cell if it is at hand, else null.
  [[nodiscard, gnu::always_inline]] const std::byte* find(const CellPlace& place) const noexcept {
    if (in_place_.contains(place.block_position))
      return in_place_data_ + (place.block_position - in_place_.first + place.offset) * cell_bytes_;
    return find_cached(place);
  }
  [[nodiscard, gnu::always_inline]] const std::byte* find_cached(const CellPlace& place) const noexcept {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* block = reinterpret_cast<const std::byte*>(index_.addresses.find(place.block));
    return block == nullptr ? nullptr : block + place.offset * cell_bytes_;
  }
  /// The cell's address, or 0 if it is not at hand, or not in the first slot that the hash table tries.
  /// It has no branch for scattered points to mispredict.
  [[nodiscard, gnu::always_inline]] std::uintptr_t find_in_first_slot(const CellPlace& place) const noexcept {
    const auto stored = reinterpret_cast<std::uintptr_t>(in_place_data_) +
                        static_cast<std::uintptr_t>((place.block_position - in_place_.first) * cell_bytes_);
    // A thread that has moved to another domain can have a block in both.
    const auto if_stored = -static_cast<std::uintptr_t>(in_place_.contains(place.block_position));
    const std::uintptr_t block = (stored & if_stored) | (index_.addresses.probe_first_slot(place.block) & ~if_stored);
    return (block + static_cast<std::uintptr_t>(place.offset * cell_bytes_)) & -static_cast<std::uintptr_t>(block != 0);
  }
  /// After `find` has failed: tries the other shares of the store that lie on this thread's domain.
  [[nodiscard]] const std::byte* find_on_domain(const CellPlace& place) noexcept {
    return shared_.other_domains && adopt_share(place.block_position) ? find(place) : nullptr;
  }

  /// An empty list for a single lookup, which keeps its memory from one to the next.
  [[nodiscard]] MissList& misses_of_point() {
    point_misses_.clear();
    return point_misses_;
  }
  /// After a round's first misses: how many cells it should gather before it resolves, of the batch's `cells_left`.
  [[nodiscard]] std::size_t round_cells(const MissList& misses, std::size_t cells_left, const Demand& demand);
  /// Copies each missed cell to its place in `buffer`, and clears the list.
  void resolve(MissList& misses, std::byte* buffer, Demand& demand);
  /// After the last `resolve` of a batch.
  void end_batch(const Demand& demand);

  using BlockVisitor = std::function<void(const std::byte* cells, const IndexBox& their_box)>;
  /// Visits arrays that together cover `box`.
  void visit(const IndexBox& box, const BlockVisitor& visitor);
  bool prefetch(std::span<const IndexBox> boxes);

private:
  bool adopt_share(std::int64_t position) noexcept;
  /// Null unless this thread reads the block in the store.
  const std::byte* stored_block(std::int64_t block);
  /// Puts those first that the pool has.
  void order_for_loading(std::vector<std::int64_t>& blocks);
  bool keeps_block(const WantedCells& group, const BlockSource& source, CostMeter& meter, bool has_room,
                   std::size_t round_cells, const Demand& demand);
  void fetch_cells(const BlockSource& source, std::byte* buffer);
  void add_neighbours(std::int64_t room);
  void visit_uncached(const IndexBox& box, const BlockVisitor& visitor);

  PositionRange in_place_;
  const std::byte* in_place_data_ = nullptr;
  std::int64_t cell_bytes_;
  ThreadIndex index_;
  SharedBlockState& shared_;
  Counters& counters_;
  BlockLoader loader_;
  FetchPolicy policy_;
  // Members, so that a single miss allocates nothing.
  MissList point_misses_;
  std::vector<const WantedCells*> absent_, kept_;
  std::vector<std::int64_t> kept_blocks_;
  std::vector<WantedCells> picked_;
};

}  // namespace gridcache::detail
