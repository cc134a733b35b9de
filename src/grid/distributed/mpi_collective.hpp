#pragma once

#include <gridcache/collective.hpp>
#include "comm/mpi/communicator.hpp"

namespace gridcache::detail {

class MpiCollective final : public Collective {
public:
  explicit MpiCollective(Communicator comm) : comm_{std::move(comm)} {}

  [[nodiscard]] const Communicator& comm() const { return comm_; }

  [[nodiscard]] int rank() const override { return comm_.rank(); }
  [[nodiscard]] int size() const override { return comm_.size(); }
  [[nodiscard]] bool is_main_thread() const override { return detail::is_main_thread(); }
  [[nodiscard]] int rank_on_node() const override { return comm_.node().rank(); }

  void meet(std::string_view purpose) const override { comm_.meet_aloud(purpose); }
  void together(const std::function<void()>& step) const override { comm_.together(step); }
  [[nodiscard]] std::string broadcast(std::string text) const override { return comm_.broadcast(std::move(text), 0); }
  [[nodiscard]] std::string scatter(std::vector<std::string> parts) const override;
  [[nodiscard]] std::vector<std::string> gather(std::string part) const override;
  [[nodiscard]] std::string concatenate(std::string part) const override;
  void minimize(std::span<std::int64_t> numbers) const override { comm_.reduce(numbers, MPI_MIN); }
  [[nodiscard]] std::unique_ptr<Collective> split(int color) const override {
    return std::make_unique<MpiCollective>(comm_.split(color, 0));
  }

  [[nodiscard]] Placement plan(const GridDescription& description, const Options& options) const override;
  [[nodiscard]] Grid open(const GridSpec& spec) const override;

private:
  Communicator comm_;
};

}  // namespace gridcache::detail
