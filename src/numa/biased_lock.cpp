#include "numa/biased_lock.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

namespace gridcache::detail {
namespace {

long membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0); }

bool kernel_can_fence() {
  static const long commands = membarrier(MEMBARRIER_CMD_QUERY);
  return commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
}

void fence_all_threads() {
  // Registering takes milliseconds, and most jobs never get here.
  while (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0)
    if (errno != ENOMEM && membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) != 0) std::abort();
}

}  // namespace

BiasedLock::BiasedLock() : obstacles_{kernel_can_fence() ? 0 : kOwnerMustFence} {}

void BiasedLock::wait_and_enter() noexcept {
  for (;; std::this_thread::yield()) {
    inside_.store(true);
    if ((obstacles_.load() & kExcluded) == 0) return;
    leave();
    while ((obstacles_.load() & kExcluded) != 0) std::this_thread::yield();
  }
}

void BiasedLock::exclude_owners(std::span<BiasedLock* const> locks) noexcept {
  for (BiasedLock* lock : locks) lock->obstacles_.fetch_or(kExcluded);
  if (!locks.empty() && kernel_can_fence()) fence_all_threads();
  for (BiasedLock* lock : locks)
    while (lock->inside_.load()) std::this_thread::yield();
}

}  // namespace gridcache::detail
