#include "cli/job.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include <gridcache/mpi.hpp>
#include "base/descriptor.hpp"
#include "base/fail.hpp"
#include "grid/distributed/mpi_team.hpp"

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
  detail::check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level), "start");
  detail::check_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &rank_), "tell the rank");
  detail::check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &size_), "count the ranks");
  uses_mpi_ = true;
}

Job::~Job() {
  world_.reset();
  if (uses_mpi_) MPI_Finalize();
}

const detail::Communicator& Job::world() const {
  if (!world_) world_ = detail::Communicator::duplicate(MPI_COMM_WORLD, "start the command");
  return *world_;
}

void Job::together(const std::function<void()>& step) const { uses_mpi_ ? world().together(step) : step(); }

void Job::on_leader(const std::function<void()>& step) const {
  together([&] {
    if (leads()) step();
  });
}

std::string Job::from_leader(const std::function<std::string()>& make) const {
  std::string text;
  on_leader([&] { text = make(); });
  return uses_mpi_ ? world().broadcast(std::move(text), 0) : text;
}

std::string Job::scatter(std::vector<std::string> parts) const {
  if (!leads()) return world().receive(0);
  for (int to = 1; to < size_; ++to) world().send(parts[static_cast<std::size_t>(to)], to);
  return std::move(parts.front());
}

std::vector<std::string> Job::gather(std::string part) const {
  std::vector<std::string> parts;
  if (!leads()) {
    world().send(part, 0);
    return parts;
  }
  parts.push_back(std::move(part));
  for (int from = 1; from < size_; ++from) parts.push_back(world().receive(from));
  return parts;
}

Grid Job::open(const GridSpec& spec) const { return uses_mpi_ ? mpi::open(world().get(), spec) : Grid::open(spec); }

std::unique_ptr<detail::Team> Job::team() const {
  if (!uses_mpi_) return std::make_unique<detail::Team>();
  return std::make_unique<detail::MpiTeam>(world().get(), "start the command");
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
