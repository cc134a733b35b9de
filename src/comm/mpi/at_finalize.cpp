#include "comm/mpi/at_finalize.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <random>

#include <gridcache/mpi.hpp>
#include "comm/mpi/service_thread.hpp"

namespace gridcache::detail {
namespace {

/// A logical time, and a random number that orders those of equal time.
using Ticket = std::pair<std::int64_t, std::int64_t>;

class Releases {
public:
  static Releases& instance() {
    static auto* const releases = new Releases;  // never destroyed: a static object may call MPI_Finalize
    return *releases;
  }

  /// Later than all that any of the ranks has, and the same on all of them.
  Ticket agree_on_ticket(const Communicator& comm) {
    std::unique_lock lock{mutex_};
    std::array numbers{++clock_, std::uniform_int_distribution<std::int64_t>{}(random_)};
    lock.unlock();
    comm.reduce(numbers, MPI_MAX);
    lock.lock();
    clock_ = std::max(clock_, numbers[0]);
    return {numbers[0], numbers[1]};
  }

  Ticket early_ticket() {
    const std::scoped_lock lock{mutex_};
    return {0, ++clock_};
  }

  std::function<void()> add(const Ticket& ticket, std::function<void()> release) {
    const std::scoped_lock lock{mutex_};
    pending_.emplace(ticket, std::move(release));
    return [this, ticket] { run(ticket); };
  }

  void run(Ticket ticket) {
    std::unique_lock lock{mutex_};
    const auto entry = pending_.extract(ticket);
    lock.unlock();
    if (entry) entry.mapped()();
  }

private:
  // MPI_Finalize first deletes the attributes of MPI_COMM_SELF, while all of MPI still works.
  Releases() {
    int key = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run_all, &key, nullptr), "create an attribute");
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, this), "set an attribute");
  }

  static int run_all(MPI_Comm /*comm*/, int /*key*/, void* self, void* /*extra*/) {
    auto& releases = *static_cast<Releases*>(self);
    try {
      ServiceThread::instance().stop();  // MPI need not be thread-safe any more
      while (!releases.pending_.empty()) releases.run(releases.pending_.begin()->first);
      return MPI_SUCCESS;
    } catch (const std::exception& error) {
      fmt::print(stderr, "gridcache: in MPI_Finalize: {}\n", error.what());
      return MPI_ERR_OTHER;
    }
  }

  std::mutex mutex_;
  std::map<Ticket, std::function<void()>> pending_;
  std::int64_t clock_ = 0;
  std::mt19937_64 random_{std::random_device{}()};
};

}  // namespace

std::function<void()> release_at_finalize(const Communicator& comm, std::function<void()> release) {
  return Releases::instance().add(Releases::instance().agree_on_ticket(comm), std::move(release));
}

std::function<void()> run_first_at_finalize(std::function<void()> step) {
  return Releases::instance().add(Releases::instance().early_ticket(), std::move(step));
}

}  // namespace gridcache::detail

void gridcache::mpi::stop_service_thread() { detail::ServiceThread::instance().stop(); }
