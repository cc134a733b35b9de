#pragma once

#include <cstddef>
#include <future>
#include <vector>

namespace gridcache::detail {

/// Runs `work(n)` for each n below `count` at once, with 0 on this thread. Throws the error of the lowest n that has
/// one.
void on_threads(std::size_t count, auto&& work) {
  std::vector<std::future<void>> running;
  for (std::size_t n = 1; n < count; ++n) running.push_back(std::async(std::launch::async, [&work, n] { work(n); }));
  if (count > 0) work(std::size_t{0});
  for (auto& thread : running) thread.get();
}

}  // namespace gridcache::detail
