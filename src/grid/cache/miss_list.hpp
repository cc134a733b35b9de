#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "grid/cache/block_map.hpp"
#include "grid/storage/block_source.hpp"

namespace gridcache::detail {

/// The cells that a batch could not read in place, gathered so that each block is fetched once.
class MissList {
public:
  /// The `point` of a cell whose lookup has been counted as a miss already.
  static constexpr std::uint32_t kCounted = ~std::uint32_t{0};

  [[gnu::always_inline]] void add(const CellPlace& place, std::size_t buffer_index, std::uint32_t point) {
    std::uint32_t group = group_after_.find(place.block);
    if (group == 0) [[unlikely]]
      group = add_group(place);
    ++groups_[group - 1].count;
    cells_.push_back(
        {static_cast<std::uint32_t>(place.offset), static_cast<std::uint32_t>(buffer_index), point, group - 1});
  }

  [[nodiscard]] std::size_t size() const noexcept { return cells_.size(); }
  [[nodiscard]] std::size_t block_count() const noexcept { return groups_.size(); }
  /// Ascending by block, each in the order of `add`. Valid until `clear`.
  std::span<const WantedCells> by_block();
  void clear();

private:
  struct Group {
    std::int64_t block;
    std::int64_t block_position;
    std::uint32_t count;
    std::uint32_t next;
  };

  std::uint32_t add_group(CellPlace place);

  BlockMap<std::uint32_t> group_after_;  ///< the index in `groups_`, plus one
  std::vector<Group> groups_;
  std::vector<WantedCell> cells_;
  std::vector<WantedCell> sorted_cells_;
  std::vector<WantedCells> sorted_groups_;
};

}  // namespace gridcache::detail
