#include "comm/mpi/service_thread.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/stopwatch.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {

namespace {

/// A thread that wakes beside one that computes would wait milliseconds for the other's time slice to end. From Linux
/// 6.12, one that asks for shorter slices goes first. Older kernels ignore this, and favour sleepers anyway.
void ask_for_short_slices() {
  struct Attributes {  // sched_attr, which glibc before 2.41 does not declare
    std::uint32_t size = sizeof(Attributes), policy = 0;
    std::uint64_t flags = 0;
    std::int32_t nice = 0;
    std::uint32_t priority = 0;
    std::uint64_t runtime_ns = 0, deadline_ns = 0, period_ns = 0;
  } attributes;
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER) return;
  attributes.runtime_ns = 300'000;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

ServiceThread& ServiceThread::instance() {
  static auto* const service = new ServiceThread;  // never destroyed: a rank may exit without MPI_Finalize
  return *service;
}

void ServiceThread::add(Responder& responder) {
  const std::scoped_lock lock{membership_mutex_, mutex_};
  receives_.push_back(responder.listen());
  responders_.push_back(&responder);
  if (!thread_.joinable()) thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

void ServiceThread::remove(Responder& responder) {
  const std::scoped_lock membership{membership_mutex_};
  std::unique_lock lock{mutex_};
  const auto index = std::ranges::find(responders_, &responder) - responders_.begin();
  MPI_Request receive = *(receives_.begin() + index);
  receives_.erase(receives_.begin() + index);
  responders_.erase(responders_.begin() + index);
  check_mpi(MPI_Cancel(&receive), "cancel a receive");
  check_mpi(MPI_Wait(&receive, MPI_STATUS_IGNORE), "cancel a receive");
  // Their receives were posted before they were asked for, so none of these waits for a rank's own service.
  for (Responder::Reply& reply : replies_) check_mpi(MPI_Wait(&reply.request, MPI_STATUS_IGNORE), "send a reply");
  replies_.clear();
  const bool idle = responders_.empty();
  lock.unlock();
  if (idle) thread_ = {};
}

void ServiceThread::finish_replies() {
  std::erase_if(replies_, [](Responder::Reply& reply) {
    int done = 0;
    check_mpi(MPI_Test(&reply.request, &done, MPI_STATUS_IGNORE), "send a reply");
    return done != 0;
  });
}

bool ServiceThread::serve() {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock) return false;
  bool worked = false;
  // Open MPI makes progress only after a test has failed, so it takes a second one to see what that brought.
  for (int failed = 0; failed < 2;) {
    int index = MPI_UNDEFINED, arrived = 0;
    MPI_Status status;
    check_mpi(MPI_Testany(static_cast<int>(receives_.size()), receives_.data(), &index, &arrived, &status),
              "receive a request");
    if (arrived == 0 || index == MPI_UNDEFINED) {
      ++failed;
      continue;
    }
    Responder& responder = *responders_[static_cast<std::size_t>(index)];
    replies_.push_back(responder.answer(status));
    receives_[static_cast<std::size_t>(index)] = responder.listen();
    worked = true;
    if (replies_.size() >= 64) break;  // lets finished replies go, and a helping thread return to its own work
  }
  finish_replies();
  sending_ = !replies_.empty();
  return worked;
}

void ServiceThread::wait(std::span<MPI_Request> requests) {
  using namespace std::chrono_literals;
  for (Stopwatch since_work;;) {
    int done = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE),
              "wait for another rank");
    if (done != 0) return;
    if (!helped_.load(std::memory_order_relaxed)) helped_ = true;
    if (serve())
      since_work = {};
    else if (since_work.elapsed() > 200us)
      std::this_thread::sleep_for(10us);
  }
}

void ServiceThread::meet(const Communicator& comm) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(comm.get(), &barrier), "wait for the other ranks");
  std::unique_lock lock{mutex_};
  const bool serves = !responders_.empty();
  lock.unlock();
  // With nothing to serve, MPI's own wait answers gets sooner.
  serves ? wait({&barrier, 1}) : check_mpi(MPI_Wait(&barrier, MPI_STATUS_IGNORE), "wait for the other ranks");
}

void ServiceThread::stop() {
  const std::scoped_lock membership{membership_mutex_};
  thread_ = {};
}

void ServiceThread::run(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  ask_for_short_slices();
  try {
    Stopwatch since_work;
    std::chrono::microseconds nap = 20us;
    for (int pinned = -1; !stop.stop_requested();) {
      if (cpu_ != pinned) numa::bind_thread(pinned = cpu_);
      if (helped_.exchange(false)) {  // polling would only take a core from the thread that is serving
        serve();
        std::this_thread::sleep_for(500us);
      } else if (serve()) {
        since_work = {};
        nap = 20us;
      } else if (since_work.elapsed() > 200us) {  // requests come in bursts, and sched_yield costs milliseconds
        std::this_thread::sleep_for(nap);
        // A long reply needs more calls to move on. Spinning for it could keep its reader off this very core.
        nap = sending_ ? 20us : std::min<std::chrono::microseconds>(2 * nap, 1ms);
      }
    }
  } catch (const std::exception& error) {  // other ranks would wait for ever
    fmt::print(stderr, "gridcache: the service thread failed: {}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

}  // namespace gridcache::detail
