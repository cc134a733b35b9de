#include "grid/cache/miss_list.hpp"

#include <algorithm>
#include <utility>

namespace gridcache::detail {

std::uint32_t MissList::add_group(CellPlace place) {
  groups_.push_back({place.block, place.block_position, 0, 0});
  group_after_.insert(place.block, static_cast<std::uint32_t>(groups_.size()));
  return static_cast<std::uint32_t>(groups_.size());
}

std::span<const WantedCells> MissList::by_block() {
  if (sorted_cells_.size() < cells_.size()) sorted_cells_.resize(cells_.size());
  sorted_groups_.clear();
  for (const Group& group : groups_) sorted_groups_.push_back({group.block, group.block_position});
  std::ranges::sort(sorted_groups_, {}, &WantedCells::block);

  std::uint32_t next = 0;
  for (WantedCells& sorted : sorted_groups_) {
    Group& group = groups_[group_after_.find(sorted.block) - 1];
    sorted.cells = {sorted_cells_.data() + next, group.count};
    group.next = std::exchange(next, next + group.count);
  }
  for (const WantedCell& cell : cells_) sorted_cells_[groups_[cell.group].next++] = cell;
  return sorted_groups_;
}

std::uint64_t MissList::count_new_points(std::span<const WantedCell> cells) {
  // Points are added in order.
  is_counted_.resize(std::size_t{cells_.back().point} + 1);
  std::uint64_t count = 0;
  for (const WantedCell& cell : cells) count += 1 - std::exchange(is_counted_[cell.point], 1);
  return count;
}

void MissList::clear() {
  is_counted_.clear();
  for (const Group& group : groups_) group_after_.erase(group.block);
  groups_.clear();
  cells_.clear();
}

}  // namespace gridcache::detail
