#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <string_view>

#include "base/stopwatch.hpp"

namespace gridcache::detail {

/// Says on standard error that a wait has lasted 10 s, and again at ever longer intervals.
class WaitNotice {
public:
  [[nodiscard]] std::chrono::nanoseconds elapsed() const { return watch_.elapsed(); }

  /// Call it now and then while waiting.
  void poll(std::string_view who, std::string_view for_what) {
    if (elapsed() < next_) return;
    fmt::print(stderr, "gridcache: {} has waited {} s for {}\n", who, next_.count(), for_what);
    next_ *= 6;
  }

private:
  Stopwatch watch_;
  std::chrono::seconds next_{10};
};

}  // namespace gridcache::detail
