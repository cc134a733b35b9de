#include "grid/storage/store.hpp"

#include <algorithm>

#include "base/strided_copy.hpp"
#include "numa/memory_claim.hpp"

namespace gridcache::detail {

const DomainShare& Store::share_of(std::int64_t position) const noexcept {
  return *std::ranges::partition_point(shares, [&](const DomainShare& share) { return share.range.end <= position; });
}

BlockLayout slabs_of(const GridDescription& description) {
  constexpr std::int64_t kSlabBytes = 4 << 20;
  constexpr std::int64_t kMostChunks = 2048;  // HDF5 spends kilobytes on each chunk of a read
  const std::int64_t chunk_cells = product(description.chunk);
  std::int64_t cells = kSlabBytes / static_cast<std::int64_t>(description.cell_bytes);
  if (chunk_cells > 1) cells = std::min(cells, kMostChunks * chunk_cells);
  return {description.shape(), slab_edges(description.chunk, description.shape(), cells), description.chunk_shift};
}

void store_box(const std::byte* cells, const IndexBox& box, const BlockLayout& layout, const Store& store) {
  layout.for_each_block(box, [&](std::int64_t block) {
    copy_overlap(cells, box, store.at(layout.position_of(block)), layout.box_of(block), store.cell_bytes);
  });
}

void load_box(const CellReader& reader, const IndexBox& box, const BlockLayout& layout, const Store& store,
              const std::function<void()>& after_slab) {
  const bool one_array = layout.block_count() == 1;
  Scratch scratch;
  slabs_of(reader.description()).for_each_piece(box, [&](const IndexBox& slab) {
    if (one_array && layout.all_cells().holds_in_one_run(slab)) {
      reader.read(slab, store.at(layout.all_cells().offset_of(slab.first)));
    } else {
      std::byte* cells =
          scratch.of(static_cast<std::size_t>(slab.cells()) * store.cell_bytes, reader.description().source);
      reader.read(slab, cells);
      store_box(cells, slab, layout, store);
    }
    if (after_slab) after_slab();
  });
}

}  // namespace gridcache::detail
