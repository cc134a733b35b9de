#pragma once

#include <unistd.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <gridcache/collective.hpp>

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

  [[nodiscard]] bool uses_mpi() const { return uses_mpi_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] bool leads() const { return rank_ == 0; }

  /// Made at first use: under `serve`, MPI_COMM_WORLD also holds the clients.
  [[nodiscard]] const Collective& ranks() const;
  void together(const std::function<void()>& step) const { ranks().together(step); }
  void on_leader(const std::function<void()>& step) const;
  /// The leader runs `make`, and all get its text or its error.
  [[nodiscard]] std::string from_leader(const std::function<std::string()>& make) const;

  /// Not collective. Writes results, or throws. If the reader has left, the process ends quietly, as on SIGPIPE.
  void write(std::string_view text) const;
  [[nodiscard]] bool writes_to_terminal() const { return isatty(output_) != 0; }
  /// The leader writes its text.
  void print(std::string_view text) const {
    on_leader([&] { write(text); });
  }

private:
  bool uses_mpi_ = false;
  int rank_ = 0;
  int size_ = 1;
  int output_ = STDOUT_FILENO;
  mutable std::unique_ptr<Collective> ranks_;
};

}  // namespace gridcache::cli
