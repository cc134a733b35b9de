#pragma once

#include <optional>

#include <gridcache/catalog.hpp>
#include "grid/distributed/mpi_collective.hpp"
#include "grid/open/participants.hpp"
#include "grid/open/source_spec.hpp"

namespace gridcache::detail {

/// The ranks of a communicator, opening grids together. All calls are collective.
class MpiOpening final : private StoreProvider, private TransportProvider {
public:
  /// `purpose` is what ranks say they wait for, if some are late. Those that are not to own cells are the clients of a
  /// service, and must have the highest ranks.
  MpiOpening(MPI_Comm comm, std::string_view purpose, bool owns = true);

  [[nodiscard]] Participants participants() { return {ranks_, layout_, *this, *this}; }

  /// Opens the grids in order; if one fails, closes those before it.
  std::vector<Grid> open(const std::vector<std::vector<SourceSpec>>& grids);
  /// Only rank 0's file name counts, and only it reads the file.
  Catalog load(const std::filesystem::path& yaml_file);

private:
  RankLayout form_nodes(bool share_memory) final;
  std::string broadcast_on_node(std::string bytes) override { return node_.broadcast(std::move(bytes), 0); }
  bool on_all_of_node(bool holds) override { return node_.all(holds); }
  std::vector<DomainShare> gather_on_node(const std::vector<DomainShare>& mine) override {
    return node_.allgather(mine);
  }
  std::uint64_t deliver(const Delivery& delivery) override;

  [[nodiscard]] bool bars_threads() const override { return !any_thread_may_call_mpi(); }
  Transport choose(Transport asked) override;
  std::shared_ptr<const BlockSource> connect(Transport transport, const Partition& partition,
                                             const std::shared_ptr<const Store>& store,
                                             const std::shared_ptr<const BlockSource>& file) override;
  LevelEnding arrange_end(const std::shared_ptr<const Recorder>& report) override;

  [[nodiscard]] const Communicator& job() const { return ranks_.comm(); }
  /// A new communicator whose ranks are those of the layout.
  [[nodiscard]] Communicator in_layout_order() const { return job().split(0, layout_.rank); }

  MpiCollective ranks_;
  bool owns_;
  int processes_on_host_;
  std::optional<bool> shares_memory_;
  Communicator node_;
  RankLayout layout_;
  std::optional<Transport> automatic_transport_;
  std::function<void()> close_source_;  ///< of the level that is being opened
};

}  // namespace gridcache::detail
