// Only the thread that calls fork lives on in the child. A lock that another one held would stay locked there.
#pragma once

#include <cstdint>

#include "base/export.hpp"

namespace gridcache::detail {

/// Makes a fork on another thread wait until `allow_fork`. Calls may nest. In between, a thread must not wait for one
/// that has yet to make this call.
void delay_fork();
void allow_fork();

/// The same while it lives.
class ForkDelay {
public:
  ForkDelay() { delay_fork(); }
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay() { allow_fork(); }
};

/// One more in a child than in its parent. Thread-safe.
GRIDCACHE_PRIVATE_API std::uint32_t fork_generation();

}  // namespace gridcache::detail
