#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <gridcache/grid.hpp>
#include "comm/communicator.hpp"

namespace gridcache::cli {

/// Exit status 2. All ranks have the same command line, so all throw it.
class UsageError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The processes that run the command: one alone, with no MPI, unless a launcher started it. Calls are collective.
class Job {
public:
  Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  [[nodiscard]] bool uses_mpi() const { return world_.has_value(); }
  [[nodiscard]] int size() const { return world_ ? world_->size() : 1; }
  [[nodiscard]] int rank() const { return world_ ? world_->rank() : 0; }
  [[nodiscard]] bool leads() const { return rank() == 0; }

  /// See `Communicator::together`.
  void together(const std::function<void()>& step) const;
  /// The leader runs `make`, and all get its text or its error.
  [[nodiscard]] std::string from_leader(const std::function<std::string()>& make) const;
  /// The leader's n-th part goes to rank n.
  [[nodiscard]] std::string scatter(std::vector<std::string> parts) const;
  /// All ranks' parts in order on the leader, and none elsewhere.
  [[nodiscard]] std::vector<std::string> gather(std::string part) const;

  [[nodiscard]] Grid open(const GridSpec& spec) const;

private:
  std::optional<detail::Communicator> world_;
};

/// Writes to standard output, or throws. If the reader has left, the process ends quietly, as on SIGPIPE.
void write_output(std::string_view text);

}  // namespace gridcache::cli
