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

void copy_strided(const std::byte* from, const Index& from_strides, std::byte* to, const Index& to_strides,
                  const Index& count, std::size_t element_bytes) {
  if (product(count) == 0) return;
  // Leading dimensions that are contiguous on both sides merge into one run; the next one is the inner loop.
  auto run = static_cast<std::int64_t>(element_bytes);
  IndexBox outer{.count = count};
  std::size_t inner = 0;
  for (; inner + 1 < kMaxDimensions; ++inner) {
    if (count[inner] > 1 && (from_strides[inner] != run || to_strides[inner] != run)) break;
    run *= count[inner];
    outer.count[inner] = 1;
  }
  outer.count[inner] = 1;
  const std::int64_t runs = count[inner], from_step = from_strides[inner], to_step = to_strides[inner];
  for_each_index(outer, [&](const Index& index) {
    const std::byte* source = from;
    std::byte* target = to;
    for (std::size_t d = inner + 1; d < kMaxDimensions; ++d) {
      source += index[d] * from_strides[d];
      target += index[d] * to_strides[d];
    }
    const auto bytes = static_cast<std::size_t>(run);
    for (std::int64_t i = 0; i < runs; ++i) copy_element(target + i * to_step, source + i * from_step, bytes);
  });
}

void copy_part(const std::byte* from, const IndexBox& from_box, std::byte* to, const IndexBox& to_box,
               const IndexBox& part, std::size_t element_bytes) {
  if (part.cells() == 0) return;
  copy_strided(from + from_box.offset_of(part.first) * element_bytes, strides_of(from_box.count, element_bytes),
               to + to_box.offset_of(part.first) * element_bytes, strides_of(to_box.count, element_bytes), part.count,
               element_bytes);
}

}  // namespace gridcache::detail
