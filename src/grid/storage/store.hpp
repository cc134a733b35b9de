#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/export.hpp"
#include "grid/storage/block_layout.hpp"
#include "io/cell_reader.hpp"
#include "numa/pages.hpp"

namespace gridcache::detail {

/// Positions (see `CellPlace`) from `first` to `end`, exclusive.
struct PositionRange {
  std::int64_t first = 0;
  std::int64_t end = 0;

  [[nodiscard]] bool contains(std::int64_t position) const noexcept {
    return static_cast<std::uint64_t>(position - first) < static_cast<std::uint64_t>(end - first);
  }
};

/// The part of a store whose pages lie on one NUMA domain.
struct DomainShare {
  PositionRange range;
  int domain = 0;
};

/// The cells that this node holds: one copy for all its ranks, read-only once it is loaded.
struct Store {
  Pages pages;
  std::shared_ptr<void> charge;  ///< counts the pages among those of all stores, while they last
  PositionRange range;
  std::size_t cell_bytes = 0;
  bool may_have_missing = true;     ///< false only if the whole grid has been searched for missing values
  int domains = 1;                  ///< that its pages lie on
  std::vector<DomainShare> shares;  ///< ascending, over the range; none if another open has filled it

  [[nodiscard]] std::byte* at(std::int64_t position) const noexcept {
    return pages.data() + (position - range.first) * static_cast<std::int64_t>(cell_bytes);
  }
  [[nodiscard]] std::span<std::byte> bytes_of(const PositionRange& part) const noexcept {
    return {at(part.first), at(part.end)};
  }
  [[nodiscard]] const DomainShare& share_of(std::int64_t position) const noexcept;
};

/// How a grid is dealt out to the ranks that hold it: consecutive runs, so that owners are computed, a node holds
/// one range, and a rank loads large slabs.
class Partition {
public:
  Partition(const BlockLayout& layout, std::int64_t owners) : layout_{layout}, owners_{owners} {}

  [[nodiscard]] const BlockLayout& layout() const noexcept { return layout_; }
  [[nodiscard]] std::int64_t owner_of(std::int64_t block) const noexcept {
    return part_of(layout_.block_count(), block, owners_);
  }
  /// Ranks past the owners own nothing.
  [[nodiscard]] std::int64_t first_block_of(std::int64_t owner) const noexcept {
    return part_begin(layout_.block_count(), std::min(owner, owners_), owners_);
  }
  /// What the owners `first` to `end`, exclusive, own.
  [[nodiscard]] PositionRange range_of(std::int64_t first, std::int64_t end) const noexcept {
    return {layout_.position_of(first_block_of(first)), layout_.position_of(first_block_of(end))};
  }
  [[nodiscard]] std::vector<IndexBox> boxes_of(std::int64_t owner) const {
    return layout_.boxes_of(first_block_of(owner), first_block_of(owner + 1));
  }

private:
  BlockLayout layout_;
  std::int64_t owners_;
};

/// The pieces in which a source is read at open: whole chunks, and several megabytes.
BlockLayout slabs_of(const GridDescription& description);

GRIDCACHE_PRIVATE_API void store_box(const std::byte* cells, const IndexBox& box, const BlockLayout& layout,
                                     const Store& store);

/// Reads `box` into the store's blocks, each chunk once. It calls `after_slab` as it goes, unless that is empty.
void load_box(const CellReader& reader, const IndexBox& box, const BlockLayout& layout, const Store& store,
              const std::function<void()>& after_slab = {});

}  // namespace gridcache::detail
