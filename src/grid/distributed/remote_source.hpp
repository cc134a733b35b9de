#pragma once

#include <atomic>
#include <memory>

#include <gridcache/options.hpp>
#include "comm/remote/remote_memory.hpp"
#include "grid/storage/block_source.hpp"
#include "numa/fork.hpp"

namespace gridcache::detail {

/// Fetches from the stores of other nodes, and keeps this rank's share alive for them until `close`.
class RemoteSource final : public BlockSource {
public:
  /// Collective. `comm` counts ranks as `partition` counts owners. `file` serves the threads that may not call MPI.
  RemoteSource(Communicator comm, Transport transport, const Partition& partition, std::shared_ptr<const Store> store,
               std::shared_ptr<const BlockSource> file);

  [[nodiscard]] const BlockSource& for_this_thread() const override;
  [[nodiscard]] FetchCosts guess_costs() const override { return costs_; }
  void fetch(std::span<const WantedBlock> blocks, Counters& counters) const override;
  void fetch(std::span<const WantedCells> groups, std::byte* buffer, const FetchCosts& costs,
             Counters& counters) const override;

  /// Collective.
  void close();

private:
  Partition partition_;
  std::size_t cell_bytes_;
  std::shared_ptr<const Store> store_;
  std::shared_ptr<const BlockSource> file_;  ///< null if all threads may call MPI
  std::shared_ptr<const BlockSource> after_close_;
  std::shared_ptr<const BlockSource> after_fork_;
  std::uint32_t fork_generation_ = fork_generation();
  std::unique_ptr<RemoteMemory> memory_;
  FetchCosts costs_;
  std::atomic<bool> closed_ = false;
};

}  // namespace gridcache::detail
