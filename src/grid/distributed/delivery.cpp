#include "grid/distributed/delivery.hpp"

#include <cstring>

#include "base/strided_copy.hpp"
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

/// Sends the pieces of this rank's slabs to their owners alone, and stores those that arrive. No rank knows who will
/// send to it: all take what comes, until each has seen its own pieces taken.
class Courier {
public:
  Courier(const Communicator& comm, const Partition& partition, const Delivery& delivery)
      : comm_{comm}, partition_{partition}, delivery_{delivery} {}

  /// It reads the slab while the pieces of the one before are under way.
  void send(const IndexBox& slab) {
    cells_.resize(bytes_in(slab));
    delivery_.reader->read(slab, cells_.data());
    receive_until_complete(sends_);
    parcels_.clear();
    const auto [first_block, last_block] = partition_.layout().block_span(slab);
    for (auto owner = partition_.owner_of(first_block); owner <= partition_.owner_of(last_block); ++owner)
      for (const IndexBox& piece : pieces_for(partition_, owner, slab)) {
        std::vector<std::byte>& parcel = parcels_.emplace_back(sizeof piece + bytes_in(piece));
        std::memcpy(parcel.data(), &piece, sizeof piece);
        copy_overlap(cells_.data(), slab, &parcel[sizeof piece], piece, delivery_.store.cell_bytes);
        post(parcel, static_cast<int>(owner));
      }
  }

  /// Collective. Returns the bytes of cells that came to this rank.
  std::uint64_t finish() {
    receive_until_complete(sends_);
    std::vector<MPI_Request> barrier(1);
    check_mpi(MPI_Ibarrier(comm_.get(), barrier.data()), "wait for the other ranks");
    receive_until_complete(barrier);
    return received_;
  }

private:
  static constexpr int kBoxTag = 0, kCellsTag = 1;

  [[nodiscard]] std::size_t bytes_in(const IndexBox& box) const {
    return static_cast<std::size_t>(box.cells()) * delivery_.store.cell_bytes;
  }

  void post(std::span<const std::byte> parcel, int owner) {
    const auto start = [&](const std::byte* bytes, int count, int tag) {
      check_mpi(MPI_Issend(bytes, count, MPI_BYTE, owner, tag, comm_.get(), &sends_.emplace_back(MPI_REQUEST_NULL)),
                "send cells");
    };
    start(parcel.data(), sizeof(IndexBox), kBoxTag);
    const std::span cells = parcel.subspan(sizeof(IndexBox));
    for_each_piece(cells.size(), [&](std::size_t offset, int count) { start(&cells[offset], count, kCellsTag); });
  }

  bool receive_if_any() {
    int has_come = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, kBoxTag, comm_.get(), &has_come, &status), "look for cells");
    if (has_come == 0) return false;
    const auto receive = [&](void* bytes, int count, int tag) {
      check_mpi(MPI_Recv(bytes, count, MPI_BYTE, status.MPI_SOURCE, tag, comm_.get(), MPI_STATUS_IGNORE),
                "receive cells");
    };
    IndexBox piece;
    receive(&piece, sizeof piece, kBoxTag);
    arrived_.resize(bytes_in(piece));
    for_each_piece(arrived_.size(),
                   [&](std::size_t offset, int count) { receive(&arrived_[offset], count, kCellsTag); });
    store_box(arrived_.data(), piece, delivery_.layout, delivery_.store);
    received_ += arrived_.size();
    return true;
  }

  void receive_until_complete(std::vector<MPI_Request>& requests) {
    for (int done = 0; done == 0;) {
      while (receive_if_any()) continue;
      check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE),
                "send cells");
    }
    requests.clear();
  }

  const Communicator& comm_;
  const Partition& partition_;
  const Delivery& delivery_;
  std::vector<std::byte> cells_, arrived_;
  std::vector<std::vector<std::byte>> parcels_;  ///< each a box and its cells
  std::vector<MPI_Request> sends_;
  std::uint64_t received_ = 0;
};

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
  const Partition partition{delivery.replicated ? dealt_layout(delivery.layout) : delivery.layout, ranks.owners};
  Courier courier{comm, partition, delivery};
  std::exception_ptr error;
  try {
    for (const IndexBox& slab : delivery.slabs) courier.send(slab);
  } catch (...) {
    error = std::current_exception();
  }
  const std::uint64_t received = courier.finish();
  comm.together([&] {
    if (error) std::rethrow_exception(error);
  });
  if (delivery.replicated && !ranks.one_node()) complete_copies(comm, ranks, partition, delivery.store);
  comm.barrier();
  return received;
}

}  // namespace gridcache::detail
