#pragma once

#include <sched.h>

#include <thread>

namespace gridcache::detail {

/// Waits for another thread or process of this node: it spins, then yields in case that one needs this core, and at
/// last sleeps. `while_slow` runs before each yield or sleep.
void spin_until(auto&& done, auto&& while_slow) {
  constexpr int kSpins = 2000, kYields = 20'000;
  for (int tries = 0; !done(); tries += tries <= kSpins + kYields ? 1 : 0) {
    if (tries < kSpins) continue;
    while_slow();
    if (tries < kSpins + kYields)
      sched_yield();
    else
      std::this_thread::sleep_for(std::chrono::microseconds{50});
  }
}

}  // namespace gridcache::detail
