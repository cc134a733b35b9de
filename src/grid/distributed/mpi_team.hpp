#pragma once

#include <optional>

#include <gridcache/catalog.hpp>
#include "comm/mpi/communicator.hpp"
#include "comm/remote/remote_memory.hpp"
#include "grid/open/opening.hpp"

namespace gridcache::detail {

/// The ranks of a communicator, opening grids together.
class MpiTeam final : public Team {
public:
  /// Collective. `purpose` is what ranks say they wait for, if some are late. Those that do not hold are the clients
  /// of a service, and must have the highest ranks.
  MpiTeam(MPI_Comm comm, std::string_view purpose, bool holds = true);

  [[nodiscard]] Seat seat() const override { return seat_; }
  [[nodiscard]] int neighbours() const override { return std::max(Team::neighbours(), node_.size()); }
  [[nodiscard]] bool bars_threads() const override { return !any_thread_may_call_mpi(); }
  void together(const std::function<void()>& step) override { job_.together(step); }
  bool all(bool mine) override { return job_.all(mine); }
  std::string share(const std::string& text) override { return job_.broadcast(text, 0); }
  std::vector<IndexBox> gather(const IndexBox& mine) override { return job_.allgather(std::vector{mine}); }
  bool matches_first(const FileOnDisk* file) override;
  Pages allocate_on_node(std::size_t bytes) override;
  std::vector<DomainShare> gather_on_node(const std::vector<DomainShare>& mine) override {
    return node_.allgather(mine);
  }
  std::uint64_t deliver(const Delivery& delivery) override;
  Transport choose_transport(Transport asked) override;
  std::shared_ptr<const BlockSource> connect(Transport transport, const Partition& partition,
                                             const std::shared_ptr<const Store>& store,
                                             const std::shared_ptr<const BlockSource>& file) override;
  void arrange_end(Level& level) override;

  /// Collective. Opens the grids in order; if one fails, closes those before it.
  std::vector<Grid> open(const std::vector<std::vector<Origin>>& grids);
  /// Collective. Only rank 0's file name counts, and only it reads the file.
  Catalog load(const std::filesystem::path& yaml_file);

private:
  /// A new communicator in the order of the seats.
  [[nodiscard]] Communicator seated() const { return job_.split(0, seat_.rank); }

  Communicator job_;
  Communicator node_;
  Seat seat_;
  std::optional<Transport> automatic_transport_;
  std::function<void()> close_source_;  ///< of the level that is being opened
};

}  // namespace gridcache::detail
