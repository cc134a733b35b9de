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
  std::vector<std::pair<std::int64_t, Group*>> order;
  order.reserve(groups_.size());
  for (Group& group : groups_) order.emplace_back(group.block, &group);
  std::ranges::sort(order);

  sorted_groups_.clear();
  std::uint32_t next = 0;
  for (const auto& [block, group] : order) {
    sorted_groups_.push_back({block, group->block_position, {sorted_cells_.data() + next, group->count}});
    group->next = next;
    next += group->count;
  }
  for (const WantedCell& cell : cells_) sorted_cells_[groups_[cell.group].next++] = cell;
  return sorted_groups_;
}

void MissList::clear() {
  for (const Group& group : groups_) group_after_.erase(group.block);
  groups_.clear();
  cells_.clear();
}

}  // namespace gridcache::detail
