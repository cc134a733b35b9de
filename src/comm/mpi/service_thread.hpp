#pragma once

#include <mpi.h>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "comm/mpi/communicator.hpp"

namespace gridcache::detail {

/// Receives and answers one kind of request.
class Responder {
public:
  virtual ~Responder() = default;

  /// A reply that is under way, and the memory that it needs till then.
  struct Reply {
    MPI_Request request = MPI_REQUEST_NULL;
    std::vector<std::byte> buffer;
  };

  /// Posts the receive for the next request.
  virtual MPI_Request listen() = 0;
  virtual Reply answer(const MPI_Status& status) = 0;
};

/// The one thread of this process that serves all responders while the application computes. It runs while there
/// are any, and sleeps when they have no work. Thread-safe.
class ServiceThread {
public:
  static ServiceThread& instance();

  void add(Responder& responder);
  /// No request may be on its way to it any more.
  void remove(Responder& responder);

  /// Waits for `requests`, serving meanwhile, which spares other ranks the wait for the service thread to wake.
  void wait(std::span<MPI_Request> requests);
  /// Collective: a barrier that serves meanwhile. Every release that may run inside `MPI_Finalize` starts with it.
  void meet(const Communicator& comm);
  /// Ends the thread, so that from now on only `wait` and `meet` serve.
  void stop();
  /// Nothing is served while the result lives.
  [[nodiscard]] std::unique_lock<std::mutex> pause() { return std::unique_lock{mutex_}; }
  /// The CPU to run on from now on; one that does not exist leaves the thread where it is.
  void pin(int cpu) { cpu_ = cpu; }

private:
  void run(const std::stop_token& stop);
  /// Answers what has arrived, unless another thread is doing so, and says whether there was work.
  bool serve();
  void finish_replies();

  std::mutex membership_mutex_;  ///< orders starting and stopping the thread
  std::mutex mutex_;
  std::vector<Responder*> responders_;
  std::vector<MPI_Request> receives_;
  std::vector<Responder::Reply> replies_;
  std::atomic<bool> sending_ = false;
  std::atomic<bool> helped_ = false;  ///< a waiting thread has served since the service thread last looked
  std::atomic<int> cpu_ = -1;
  std::jthread thread_;
};

}  // namespace gridcache::detail
