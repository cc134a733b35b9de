#include "grid/distributed/remote_source.hpp"

#include <limits>
#include <vector>

#include "grid/cache/thread_slot.hpp"
#include "grid/report/live_counters.hpp"

namespace gridcache::detail {
namespace {

/// Finds the owners of ascending blocks, with a division only where the owner changes.
class OwnerCursor {
public:
  explicit OwnerCursor(const Partition& partition) : partition_{partition} {}

  /// The block's first cell within its owner's share.
  std::int64_t seek(std::int64_t block, std::int64_t position) {
    if (!share_.contains(position)) {
      owner_ = partition_.owner_of(block);
      share_ = partition_.range_of(owner_, owner_ + 1);
    }
    return position - share_.first;
  }
  [[nodiscard]] int owner() const { return static_cast<int>(owner_); }

private:
  const Partition& partition_;
  std::int64_t owner_ = 0;
  PositionRange share_;
};

}  // namespace

RemoteSource::RemoteSource(Communicator comm, Transport transport, const Partition& partition,
                           std::shared_ptr<const Store> store, std::shared_ptr<const BlockSource> file)
    : partition_{partition},
      cell_bytes_{store->cell_bytes},
      store_{std::move(store)},
      file_{any_thread_may_call_mpi() ? nullptr : std::move(file)},
      after_close_{
          make_refusing_source({ErrorKind::mpi, "cells on other nodes cannot be looked up after MPI_Finalize"})},
      after_fork_{make_refusing_source({ErrorKind::mpi,
                                        "a child of fork cannot fetch cells from other nodes; open the grid with the "
                                        "storage on_demand or replicated"})} {
  const PositionRange share = partition.range_of(comm.rank(), comm.rank() + 1);
  const auto mine = share.first == share.end ? std::span<std::byte>{} : store_->bytes_of(share);
  memory_ = transport == Transport::rma ? offer_window(std::move(comm), mine, cell_bytes_)
                                        : offer_messages(std::move(comm), mine, cell_bytes_);
  if (!memory_)
    throw CollectiveError{ErrorKind::mpi, "MPI cannot create a window over the store; try transport 'messages'"};
  // As over TCP.
  const double per_byte = 0.5 * static_cast<double>(cell_bytes_);
  costs_ = {.round_trip = 25'000,
            .cell = (transport == Transport::rma ? 200 : 15) + per_byte,
            .block = 5'000 + per_byte * static_cast<double>(product(partition.layout().edges()))};
}

const BlockSource& RemoteSource::for_this_thread() const {
  if (closed_) return *after_close_;
  if (fork_generation() != fork_generation_) return file_ ? *file_ : *after_fork_;
  return !file_ || is_main_thread() ? *this : *file_;
}

void RemoteSource::fetch(std::span<const WantedBlock> blocks, Counters& counters) const {
  OwnerCursor cursor{partition_};
  std::vector<RemoteRun> runs;
  std::size_t cells = 0;
  for (const WantedBlock& wanted : blocks) {
    const std::int64_t first = cursor.seek(wanted.block, partition_.layout().position_of(wanted.block));
    runs.push_back({cursor.owner(), first, partition_.layout().box_of(wanted.block).cells(), wanted.destination});
    cells += static_cast<std::size_t>(runs.back().count);
  }
  memory_->read(runs, static_cast<int>(thread_slot));
  increment(counters.mpi_transfers, blocks.size());
  increment(counters.mpi_bytes, cells * cell_bytes_);
}

void RemoteSource::fetch(std::span<const WantedCells> groups, std::byte* buffer, const FetchCosts& /*costs*/,
                         Counters& counters) const {
  std::size_t total = 0;
  for (const WantedCells& group : groups) total += group.cells.size();
  if (total == 0) return;
  const auto indices = std::make_unique_for_overwrite<std::uint32_t[]>(total);
  const auto packed = std::make_unique_for_overwrite<std::byte[]>(total * cell_bytes_);

  OwnerCursor cursor{partition_};
  const std::int64_t reach = std::numeric_limits<std::uint32_t>::max() - product(partition_.layout().edges());
  std::vector<RemoteList> lists;
  std::size_t listed = 0;
  for (const WantedCells& group : groups) {
    const std::int64_t first = cursor.seek(group.block, group.block_position);
    if (lists.empty() || lists.back().rank != cursor.owner() || first - lists.back().first > reach)
      lists.push_back({cursor.owner(), first, {&indices[listed], 0}, &packed[listed * cell_bytes_]});
    RemoteList& list = lists.back();
    const auto block_start = static_cast<std::uint32_t>(first - list.first);
    for (const WantedCell& cell : group.cells) indices[listed++] = block_start + cell.offset;
    list.indices = {list.indices.data(), list.indices.size() + group.cells.size()};
  }
  memory_->read(lists, static_cast<int>(thread_slot));

  const std::size_t bytes = cell_bytes_;
  const std::byte* next = packed.get();
  for (const WantedCells& group : groups)
    for (const WantedCell& cell : group.cells)
      copy_element(buffer + cell.buffer_index * bytes, std::exchange(next, next + bytes), bytes);
  increment(counters.mpi_transfers, groups.size());
  increment(counters.mpi_bytes, total * bytes);
}

void RemoteSource::close() {
  closed_ = true;
  memory_->close();
  store_.reset();
}

}  // namespace gridcache::detail
