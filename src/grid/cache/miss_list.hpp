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
  [[gnu::always_inline]] void add(const CellPlace& place, std::size_t buffer_index, std::uint32_t point) {
    std::uint32_t group = group_after_.find(place.block);
    if (group == 0) [[unlikely]]
      group = add_group(place);
    ++groups_[group - 1].count;
    cells_.push_back(
        {static_cast<std::uint32_t>(place.offset), static_cast<std::uint32_t>(buffer_index), point, group - 1});
  }

  void reserve(std::size_t cells) { cells_.reserve(cells); }
  [[nodiscard]] std::size_t size() const noexcept { return cells_.size(); }
  [[nodiscard]] std::int64_t block_count() const noexcept { return std::ssize(groups_); }
  void for_each_block(auto&& visit) const {
    for (const Group& group : groups_) visit(group.block);
  }
  /// Ascending by block, each in the order of `add`. Valid until `clear`.
  std::span<const WantedCells> by_block();
  /// How many lookups want these cells that it has not counted yet. A lookup is one miss, however many cells it lacks.
  std::uint64_t count_new_points(std::span<const WantedCell> cells);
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
  std::vector<std::uint8_t> is_counted_;  ///< by point
};

}  // namespace gridcache::detail
