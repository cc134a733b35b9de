#pragma once

#include <chrono>
#include <cstdint>

namespace gridcache::detail {

class Stopwatch {
public:
  [[nodiscard]] std::chrono::nanoseconds elapsed() const { return std::chrono::steady_clock::now() - start_; }
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>{elapsed()}.count(); }

private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace gridcache::detail
