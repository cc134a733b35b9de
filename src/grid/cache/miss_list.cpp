#include "grid/cache/miss_list.hpp"

#include <algorithm>

namespace gridcache::detail {

std::uint32_t MissList::add_block(CellPlace place) {
  constexpr std::size_t kUsualCells = 8;
  if (lists_.size() == blocks_.size()) lists_.emplace_back().reserve(kUsualCells);
  const auto number = static_cast<std::uint32_t>(blocks_.size() + 1);
  blocks_.reserve(lists_.capacity());
  list_after_.insert(place.block, number);
  blocks_.push_back({place.block, place.block_position});
  return number;
}

std::span<const WantedCells> MissList::by_block() {
  for (WantedCells& each : blocks_) each.cells = lists_[list_after_.find(each.block) - 1];
  std::ranges::sort(blocks_, {}, &WantedCells::block);
  return blocks_;
}

std::uint64_t MissList::count_new_points(std::span<const WantedCell> cells) {
  if (shape_.corners == 1) return cells.size();
  is_counted_.resize(std::size_t{shape_.last_strip + 1} * shape_.strip_points);
  std::uint64_t count = 0;
  for (const WantedCell& cell : cells) {
    auto is_counted = is_counted_[shape_.point_at(cell.buffer_index)];
    count += is_counted ? 0 : 1;
    is_counted = true;
  }
  return count;
}

void MissList::clear() {
  is_counted_.clear();
  for (std::size_t n = 0; n < blocks_.size(); ++n) {
    list_after_.erase(blocks_[n].block);
    lists_[n].clear();
  }
  blocks_.clear();
  size_ = 0;
}

}  // namespace gridcache::detail
