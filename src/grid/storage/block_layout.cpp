#include "grid/storage/block_layout.hpp"

#include <algorithm>

namespace gridcache::detail {

BlockLayout::BlockLayout(const Index& shape, const Index& edges) : cells_{.count = shape} {
  for (std::size_t d = 0; d < kMaxDimensions; ++d) edges_[d] = std::min(edges[d], shape[d]);
  blocks_ = tiles_under(cells_, edges_);
  const Index block_strides = strides_of(blocks_.count, 1);
  const Index cell_strides = strides_of(shape, 1);
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    const std::int64_t last_first = (blocks_.count[d] - 1) * edges_[d];
    dimensions_[d] = {~std::uint64_t{0} / static_cast<std::uint64_t>(edges_[d]),
                      edges_[d],
                      last_first,
                      shape[d] - last_first,
                      block_strides[d],
                      cell_strides[d]};
  }
}

IndexBox BlockLayout::box_of(std::int64_t block) const noexcept {
  return cells_under({blocks_.index_at(block), kOnes}, edges_, cells_);
}

std::int64_t BlockLayout::position_of(std::int64_t block) const noexcept {
  if (block == block_count()) return cells_.cells();
  const Index tile = blocks_.index_at(block);
  CellPlace place = kNoDimensions;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) place = extend(place, d, tile[d] * edges_[d]);
  return place.block_position;
}

std::array<std::int64_t, 2> BlockLayout::block_span(const IndexBox& box) const noexcept {
  const IndexBox tiles = tiles_under(box, edges_);
  return {blocks_.offset_of(tiles.first), blocks_.offset_of(tiles.index_at(tiles.cells() - 1))};
}

std::vector<IndexBox> BlockLayout::boxes_of(std::int64_t first, std::int64_t end) const {
  std::vector<IndexBox> boxes;
  while (first < end) {
    IndexBox run{.first = blocks_.index_at(first)};
    for (std::size_t d = 0; d < kMaxDimensions; ++d) {
      run.count[d] = std::clamp<std::int64_t>((end - first) / run.cells(), 1, blocks_.count[d] - run.first[d]);
      if (run.count[d] < blocks_.count[d]) break;
    }
    boxes.push_back(cells_under(run, edges_, cells_));
    first += run.cells();
  }
  return boxes;
}

}  // namespace gridcache::detail
