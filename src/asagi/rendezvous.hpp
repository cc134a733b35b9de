#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "base/wait_notice.hpp"

namespace gridcache::compat {

/// Lets several threads make one call together: when all have come, one does the work, and all get its result.
template <class Result>
class Rendezvous {
public:
  /// The work falls to a thread that is `preferred`, or else to the last that comes.
  Result meet(unsigned threads, bool preferred, std::string_view purpose, auto&& work) {
    std::unique_lock lock{mutex_};
    const std::uint64_t meeting = meetings_;
    const bool is_first = arrived_ == 0;
    const bool chosen = (++arrived_ == threads || preferred) && !has_worker_;
    has_worker_ |= chosen;
    changed_.notify_all();
    const auto may_go_on = [&] { return chosen ? arrived_ == threads : meetings_ != meeting; };
    for (detail::WaitNotice notice; !changed_.wait_for(lock, std::chrono::seconds{1}, may_go_on);)
      if (is_first && arrived_ < threads)
        notice.poll("a thread",
                    fmt::format("{} others to {}; all of setThreads must make this call", threads - arrived_, purpose));
    if (!chosen) return result_;
    result_ = work();
    arrived_ = 0;
    has_worker_ = false;
    ++meetings_;
    changed_.notify_all();
    return result_;
  }

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t meetings_ = 0;
  unsigned arrived_ = 0;
  bool has_worker_ = false;
  Result result_{};
};

}  // namespace gridcache::compat
