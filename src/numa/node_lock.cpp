#include "numa/node_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <atomic>
#include <thread>

#include "base/stopwatch.hpp"

namespace gridcache::detail {
namespace {

struct LockFile {
  const char* path;  ///< any that all processes of a node can open would do
  double patience_seconds;
  std::atomic<bool> was_stuck = false;  ///< so that a process waits in vain only once
};

/// By `Step`.
std::array<LockFile, 2> lock_files{{{"/proc/meminfo", 20}, {"/proc/sysvipc/shm", 3}}};

}  // namespace

NodeLock::NodeLock(Step step) {
  LockFile& lock = lock_files[static_cast<std::size_t>(step)];
  file_ = Descriptor{open(lock.path, O_RDONLY | O_CLOEXEC)};
  const Stopwatch watch;
  while (flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK || lock.was_stuck) return;
    if (watch.seconds() > lock.patience_seconds) lock.was_stuck = true;
    std::this_thread::sleep_for(std::chrono::microseconds{100} + watch.elapsed() / 256);
  }
  lock.was_stuck = false;
}

NodeLock::~NodeLock() {
  if (file_) flock(file_.get(), LOCK_UN);  // closing would not do, if a child of fork has the descriptor too
}

}  // namespace gridcache::detail
