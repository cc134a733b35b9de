#include "numa/fork.hpp"

#include <pthread.h>

namespace gridcache::detail {
namespace {

/// Prefers the fork, which a stream of misses would otherwise keep waiting for ever.
constexpr pthread_rwlock_t kOpenGate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

pthread_rwlock_t gate = kOpenGate;
std::uint32_t generation = 0;
thread_local int delays = 0;

// A thread that holds netCDF's lock, and forks only to start a program, must not wait for itself.
void before_fork() {
  if (delays == 0) pthread_rwlock_wrlock(&gate);
}

void in_parent() {
  if (delays == 0) pthread_rwlock_unlock(&gate);
}

void in_child() {
  gate = kOpenGate;  // it still counts the threads that waited
  if (delays > 0) pthread_rwlock_rdlock(&gate);
  ++generation;
}

[[maybe_unused]] const int handlers_added = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

void delay_fork() {
  if (delays++ == 0) pthread_rwlock_rdlock(&gate);
}

void allow_fork() {
  if (--delays == 0) pthread_rwlock_unlock(&gate);
}

std::uint32_t fork_generation() { return generation; }

}  // namespace gridcache::detail
