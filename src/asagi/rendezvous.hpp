#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace gridcache::compat {

/// Lets several threads make one call together: when all have come, one does the work, and all get its result.
template <class Result>
class Rendezvous {
public:
  /// The work falls to a thread that is `preferred`, or else to the last that comes.
  Result meet(unsigned threads, bool preferred, auto&& work) {
    std::unique_lock lock{mutex_};
    const std::uint64_t meeting = meetings_;
    const bool chosen = (++arrived_ == threads || preferred) && !has_worker_;
    has_worker_ |= chosen;
    changed_.notify_all();
    if (!chosen) {
      changed_.wait(lock, [&] { return meetings_ != meeting; });
      return result_;
    }
    changed_.wait(lock, [&] { return arrived_ == threads; });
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
