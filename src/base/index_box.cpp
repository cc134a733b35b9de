#include "base/index_box.hpp"

#include <algorithm>

namespace gridcache::detail {

std::int64_t IndexBox::offset_of(const Index& index) const noexcept {
  std::int64_t offset = 0;
  for (std::size_t d = kMaxDimensions; d-- > 0;) offset = offset * count[d] + index[d] - first[d];
  return offset;
}

Index IndexBox::index_at(std::int64_t offset) const noexcept {
  Index index = first;
  for (std::size_t d = 0; d < kMaxDimensions && offset > 0; offset /= count[d++]) index[d] += offset % count[d];
  return index;
}

bool IndexBox::holds_in_one_run(const IndexBox& part) const noexcept {
  if (intersect(*this, part) != part) return false;
  Index last{};
  for (std::size_t d = 0; d < kMaxDimensions; ++d) last[d] = part.first[d] + part.count[d] - 1;
  return offset_of(last) - offset_of(part.first) + 1 == part.cells();
}

IndexBox intersect(const IndexBox& a, const IndexBox& b) noexcept {
  IndexBox common;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    common.first[d] = std::max(a.first[d], b.first[d]);
    const std::int64_t end = std::min(a.first[d] + a.count[d], b.first[d] + b.count[d]);
    common.count[d] = std::max<std::int64_t>(end - common.first[d], 0);
  }
  return common;
}

IndexBox enclose(const IndexBox& a, const IndexBox& b) noexcept {
  IndexBox both;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    both.first[d] = std::min(a.first[d], b.first[d]);
    both.count[d] = std::max(a.first[d] + a.count[d], b.first[d] + b.count[d]) - both.first[d];
  }
  return both;
}

IndexBox tiles_under(const IndexBox& box, const Index& edges) noexcept {
  IndexBox tiles;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    tiles.first[d] = box.first[d] / edges[d];
    tiles.count[d] = box.count[d] == 0 ? 0 : divide_up(box.first[d] + box.count[d], edges[d]) - tiles.first[d];
  }
  return tiles;
}

IndexBox cells_under(const IndexBox& tiles, const Index& edges, const IndexBox& within) noexcept {
  IndexBox cells;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    cells.first[d] = tiles.first[d] * edges[d];
    cells.count[d] = tiles.count[d] * edges[d];
  }
  return intersect(cells, within);
}

Index slab_edges(const Index& unit, const Index& shape, std::int64_t most_cells) noexcept {
  Index edges = unit;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    edges[d] = std::min(unit[d] * std::max<std::int64_t>(most_cells / product(edges), 1), std::max(shape[d], unit[d]));
    if (edges[d] < shape[d]) break;
  }
  return edges;
}

Index strides_of(const Index& extents, std::size_t element_bytes) noexcept {
  Index strides{static_cast<std::int64_t>(element_bytes)};
  for (std::size_t d = 1; d < kMaxDimensions; ++d) strides[d] = strides[d - 1] * extents[d - 1];
  return strides;
}

IndexBox to_index_box(const CellBox& box) noexcept {
  IndexBox converted;
  std::ranges::copy(box.first, converted.first.begin());
  std::ranges::copy(box.count, converted.count.begin());
  return converted;
}

CellBox to_cell_box(const IndexBox& box, std::size_t dimensions) {
  return {{box.first.begin(), box.first.begin() + dimensions}, {box.count.begin(), box.count.begin() + dimensions}};
}

}  // namespace gridcache::detail
