#include "comm/mpi/at_finalize.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <map>
#include <mutex>

#include "comm/mpi/service_thread.hpp"

namespace gridcache::detail {
namespace {

class Releases {
public:
  static Releases& instance() {
    static auto* const releases = new Releases;  // never destroyed: a static object may call MPI_Finalize
    return *releases;
  }

  std::uint64_t add(std::function<void()> release) {
    const std::scoped_lock lock{mutex_};
    pending_.emplace(issued_, std::move(release));
    return issued_++;
  }

  void run(std::uint64_t ticket) {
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
  std::map<std::uint64_t, std::function<void()>> pending_;
  std::uint64_t issued_ = 0;
};

}  // namespace

std::function<void()> release_at_finalize(std::function<void()> release) {
  return [ticket = Releases::instance().add(std::move(release))] { Releases::instance().run(ticket); };
}

}  // namespace gridcache::detail

#ifdef MPICH
/// MPICH turns off its locks first thing, and aborts if the service thread held one just then. So the thread ends
/// before that, by way of MPI's profiling interface; a profiler that is linked after us is called in turn.
extern "C" GRIDCACHE_API int MPI_Finalize() {
  gridcache::detail::ServiceThread::instance().stop();
  return reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "MPI_Finalize"))();
}
#endif
