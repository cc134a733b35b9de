#pragma once

#include <functional>

/// Threads that load blocks while the caller computes. They start with the first task, and end when they have been
/// idle for a while. All calls are thread-safe.
namespace gridcache::detail::background {

/// Only a hint: the task may run late or never, so whoever needs its result must be able to do without. It must not
/// throw. `fork` waits for it.
void post(const void* owner, std::function<void()> task);
/// Drops the owner's tasks, and waits for those that are running.
void cancel(const void* owner) noexcept;

[[nodiscard]] bool is_this_thread() noexcept;

/// What a background thread gets where it would have to enter netCDF or HDF5, which the caller may be using.
struct CallerNeeded {};
inline void require_caller() {
  if (is_this_thread()) throw CallerNeeded{};
}

}  // namespace gridcache::detail::background
