#include "cli/job.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include <gridcache/mpi.hpp>
#include "base/descriptor.hpp"
#include "base/fail.hpp"

namespace gridcache::cli {

Job::Job() {
  // Alone, MPI_Init would take longer than most commands do.
  constexpr std::array kLauncherVariables{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PALS_RANKID",
                                          "ALPS_APP_PE"};
  if (std::ranges::none_of(kLauncherVariables, [](const char* name) { return std::getenv(name) != nullptr; })) return;
  // UCX and its kin log to standard output, where that would corrupt the results.
  output_ = dup(STDOUT_FILENO);
  if (output_ < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    detail::fail(ErrorKind::file, "standard output: {}", detail::system_message());
  int level = MPI_THREAD_SINGLE;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level) != MPI_SUCCESS ||
      MPI_Comm_rank(MPI_COMM_WORLD, &rank_) != MPI_SUCCESS || MPI_Comm_size(MPI_COMM_WORLD, &size_) != MPI_SUCCESS)
    detail::fail(ErrorKind::mpi, "MPI cannot start");
  uses_mpi_ = true;
}

Job::~Job() {
  ranks_.reset();
  if (uses_mpi_) MPI_Finalize();
}

const Collective& Job::ranks() const {
  if (!ranks_)
    ranks_ = uses_mpi_ ? mpi::collective(MPI_COMM_WORLD, "start the command") : std::make_unique<Collective>();
  return *ranks_;
}

void Job::on_leader(const std::function<void()>& step) const {
  together([&] {
    if (leads()) step();
  });
}

std::string Job::from_leader(const std::function<std::string()>& make) const {
  std::string text;
  on_leader([&] { text = make(); });
  return ranks().broadcast(std::move(text));
}

void Job::write(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t written = ::write(output_, text.data(), text.size());
    if (written >= 0)
      text.remove_prefix(static_cast<std::size_t>(written));
    else if (errno == EPIPE)
      std::_Exit(128 + SIGPIPE);
    else if (errno != EINTR)
      detail::fail(ErrorKind::file, "cannot write to standard output: {}", detail::system_message());
  }
}

}  // namespace gridcache::cli
