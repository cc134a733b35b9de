#include "grid/storage/block_layout.hpp"

#include <algorithm>

namespace gridcache::detail {

BlockLayout::BlockLayout(const Index& shape, const Index& edges, const Index& shift) : cells_{.count = shape} {
  const Index cell_strides = strides_of(shape, 1);
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    edges_[d] = std::min(edges[d], shape[d]);
    dimensions_[d] = {.reciprocal = ~std::uint64_t{0} / static_cast<std::uint64_t>(edges_[d]),
                      .edge = edges_[d],
                      .shift = edges_[d] < shape[d] ? shift[d] : 0,
                      .size = shape[d],
                      .block_stride = blocks_.cells(),
                      .cell_stride = cell_strides[d]};
    blocks_.count[d] = divide_up(shape[d] + dimensions_[d].shift, edges_[d]);
  }
}

IndexBox BlockLayout::tiles_of(IndexBox cells) const noexcept {
  for (std::size_t d = 0; d < kMaxDimensions; ++d) cells.first[d] += dimensions_[d].shift;
  return tiles_under(cells, edges_);
}

IndexBox BlockLayout::cells_of(const IndexBox& tiles) const noexcept {
  IndexBox cells;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    cells.first[d] = tiles.first[d] * edges_[d] - dimensions_[d].shift;
    cells.count[d] = tiles.count[d] * edges_[d];
  }
  return intersect(cells, cells_);
}

IndexBox BlockLayout::box_of(std::int64_t block) const noexcept { return cells_of({blocks_.index_at(block), kOnes}); }

std::int64_t BlockLayout::neighbour(std::int64_t block, std::size_t direction) const noexcept {
  const std::int64_t count = blocks_.count[direction / 2], step = direction % 2 == 0 ? 1 : -1;
  if (count == 1) return -1;
  const std::int64_t stride = dimensions_[direction / 2].block_stride, next = block / stride % count + step;
  return next < 0 || next == count ? -1 : block + step * stride;
}

std::int64_t BlockLayout::position_of(std::int64_t block) const noexcept {
  if (block == block_count()) return cells_.cells();
  const Index first = box_of(block).first;
  CellPlace place = kNoDimensions;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) place = extend(place, d, first[d]);
  return place.block_position;
}

std::array<std::int64_t, 2> BlockLayout::block_span(const IndexBox& box) const noexcept {
  const IndexBox tiles = tiles_of(box);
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
    boxes.push_back(cells_of(run));
    first += run.cells();
  }
  return boxes;
}

}  // namespace gridcache::detail
