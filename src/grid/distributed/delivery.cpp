#include "grid/distributed/delivery.hpp"

#include <gridcache/scatter.hpp>
#include "base/strided_copy.hpp"
#include "comm/endpoint/group.hpp"
#include "comm/mpi/transfer_limit.hpp"

namespace gridcache::detail {
namespace {

/// One array has no blocks, so it is dealt out in runs of rows, whose positions are the array's own.
BlockLayout dealt_layout(const BlockLayout& layout) {
  const Index& shape = layout.all_cells().count;
  return layout.block_count() > 1 ? layout : BlockLayout{shape, slab_edges(kOnes, shape, 1 << 12)};
}

std::vector<IndexBox> pieces_for(const Partition& partition, std::int64_t owner, const IndexBox& slab) {
  std::vector<IndexBox> pieces = partition.boxes_of(owner);
  for (IndexBox& piece : pieces) piece = intersect(piece, slab);
  std::erase_if(pieces, [](const IndexBox& piece) { return piece.cells() == 0; });
  return pieces;
}

/// Each node of a replicated grid has got one range; its first rank passes that to the others'.
void complete_copies(const Communicator& comm, const RankLayout& ranks, const Partition& partition,
                     const Store& store) {
  const Communicator leaders =
      comm.split(ranks.owns() && ranks.rank == ranks.first_on_node ? 0 : MPI_UNDEFINED, ranks.rank);
  if (leaders.get() == MPI_COMM_NULL) return;
  int node = 0;
  for (const PositionRange& range :
       leaders.allgather(std::vector{partition.range_of(ranks.rank, ranks.rank + ranks.owners_on_node)})) {
    const auto bytes = store.bytes_of(range);
    for_each_piece(bytes.size(), [&](std::size_t offset, int count) {
      check_mpi(MPI_Bcast(&bytes[offset], count, MPI_BYTE, node, leaders.get()), "copy the grid to all nodes");
    });
    ++node;
  }
}

}  // namespace

std::uint64_t scatter_slabs(const Communicator& comm, const RankLayout& ranks, const Delivery& delivery) {
  const Endpoint endpoint = Endpoint::of(comm.get());
  const Partition partition{delivery.replicated ? dealt_layout(delivery.layout) : delivery.layout, ranks.owners};
  const std::size_t cell_bytes = delivery.store.cell_bytes;
  const auto bytes_in = [&](const IndexBox& box) { return static_cast<std::size_t>(box.cells()) * cell_bytes; };
  std::vector<std::byte> cells, packed, mine;
  std::uint64_t received = 0;

  const auto waves = static_cast<std::size_t>(comm.reduce(std::ssize(delivery.slabs), MPI_MAX));
  for (std::size_t wave = 0; wave < waves; ++wave) {
    const IndexBox own = wave < delivery.slabs.size() ? delivery.slabs[wave] : IndexBox{.count = {}};
    comm.together([&] {
      cells.resize(bytes_in(own));
      packed.resize(cells.size());
      if (!cells.empty()) delivery.reader->read(own, cells.data());
    });
    int root = -1;
    for (const IndexBox& slab : endpoint.group().allgather(own)) {
      if (++root; slab.cells() == 0) continue;
      std::vector<std::size_t> counts(static_cast<std::size_t>(ranks.ranks));
      std::size_t offset = 0;
      const auto [first_block, last_block] = partition.layout().block_span(slab);
      for (std::int64_t owner = partition.owner_of(first_block); owner <= partition.owner_of(last_block); ++owner)
        for (const IndexBox& piece : pieces_for(partition, owner, slab)) {
          if (root == ranks.rank) copy_overlap(cells.data(), slab, &packed[offset], piece, cell_bytes);
          offset += bytes_in(piece);
          counts[static_cast<std::size_t>(owner)] += bytes_in(piece);
        }
      mine.resize(counts[static_cast<std::size_t>(ranks.rank)]);
      Scatter{endpoint, counts, root}.run(packed, mine);
      offset = 0;
      for (const IndexBox& piece : pieces_for(partition, ranks.rank, slab))
        store_box(&mine[std::exchange(offset, offset + bytes_in(piece))], piece, delivery.layout, delivery.store);
      received += mine.size();
    }
  }
  comm.barrier();
  if (delivery.replicated && !ranks.one_node()) complete_copies(comm, ranks, partition, delivery.store);
  comm.barrier();
  return received;
}

}  // namespace gridcache::detail
