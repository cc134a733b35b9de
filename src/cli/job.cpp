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
  int level = MPI_THREAD_SINGLE;
  detail::check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level), "start");
  world_ = detail::Communicator::duplicate(MPI_COMM_WORLD, "start the command");
}

Job::~Job() {
  if (!world_) return;
  world_.reset();
  MPI_Finalize();
}

void Job::together(const std::function<void()>& step) const { world_ ? world_->together(step) : step(); }

std::string Job::from_leader(const std::function<std::string()>& make) const {
  std::string text;
  together([&] {
    if (leads()) text = make();
  });
  return world_ ? world_->broadcast(std::move(text), 0) : text;
}

std::string Job::scatter(std::vector<std::string> parts) const {
  if (world_ && !leads()) return world_->receive(0);
  for (int to = 1; world_ && to < size(); ++to) world_->send(parts[static_cast<std::size_t>(to)], to);
  return std::move(parts.front());
}

std::vector<std::string> Job::gather(std::string part) const {
  std::vector<std::string> parts;
  if (world_ && !leads()) {
    world_->send(part, 0);
    return parts;
  }
  parts.push_back(std::move(part));
  for (int from = 1; world_ && from < size(); ++from) parts.push_back(world_->receive(from));
  return parts;
}

Grid Job::open(const GridSpec& spec) const { return world_ ? mpi::open(world_->get(), spec) : Grid::open(spec); }

void write_output(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(STDOUT_FILENO, text.data(), text.size());
    if (written >= 0)
      text.remove_prefix(static_cast<std::size_t>(written));
    else if (errno == EPIPE)
      std::_Exit(128 + SIGPIPE);
    else if (errno != EINTR)
      detail::fail(ErrorKind::file, "cannot write to standard output: {}", detail::system_message());
  }
}

}  // namespace gridcache::cli
