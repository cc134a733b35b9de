#include "grid/storage/store.hpp"

#include <algorithm>

#include "base/strided_copy.hpp"

namespace gridcache::detail {

const DomainShare& Store::share_of(std::int64_t position) const noexcept {
  return *std::ranges::partition_point(shares, [&](const DomainShare& share) { return share.range.end <= position; });
}

Index load_edges(const GridDescription& description) {
  constexpr std::int64_t kSlabBytes = 4 << 20;
  constexpr std::int64_t kMostChunks = 2048;  // HDF5 spends kilobytes on each chunk of a read
  const std::int64_t chunk_cells = product(description.chunk);
  std::int64_t cells = kSlabBytes / static_cast<std::int64_t>(description.cell_bytes);
  if (chunk_cells > 1) cells = std::min(cells, kMostChunks * chunk_cells);
  return slab_edges(description.chunk, description.shape(), cells);
}

void store_box(const std::byte* cells, const IndexBox& box, const BlockLayout& layout, const Store& store) {
  layout.for_each_block(box, [&](std::int64_t block) {
    copy_overlap(cells, box, store.at(layout.position_of(block)), layout.box_of(block), store.cell_bytes);
  });
}

void load_box(const CellReader& reader, const IndexBox& box, const BlockLayout& layout, const Store& store) {
  const Index edges = load_edges(reader.description());
  const bool one_array = layout.block_count() == 1;
  Pages buffer;
  for_each_tile(box, edges, [&](const IndexBox& slab) {
    if (one_array && layout.all_cells().holds_in_one_run(slab))
      return reader.read(slab, store.at(layout.all_cells().offset_of(slab.first)));
    if (buffer.size() == 0) buffer = Pages{static_cast<std::size_t>(product(edges)) * store.cell_bytes};
    reader.read(slab, buffer.data());
    store_box(buffer.data(), slab, layout, store);
  });
}

}  // namespace gridcache::detail
