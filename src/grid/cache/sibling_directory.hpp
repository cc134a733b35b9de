#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace gridcache::detail {

/// The room for one block in a thread's cache.
struct Frame {
  std::byte* data = nullptr;
  std::int64_t block = -1;
  bool held = false;  ///< by its own thread, against eviction
  // Guarded by the directory.
  bool ready = false;
  int pins = 0;
};

/// Which threads of one rank and NUMA domain have which blocks. Locked only on a miss or an eviction.
class SiblingDirectory {
public:
  enum class Outcome {
    copied,   ///< from a sibling
    claimed,  ///< the caller must fetch it, then `publish` or `withdraw`
    busy,     ///< a sibling is fetching it just now
  };

  /// Tries to fill `frame` with its block. A caller with unpublished claims must not `wait`, or two could deadlock.
  Outcome fill(Frame& frame, std::size_t bytes, bool wait);
  void publish(Frame& frame);
  /// Unlists the frame, once no sibling is copying from it.
  void withdraw(Frame& frame);
  [[nodiscard]] bool has(std::int64_t block);

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_multimap<std::int64_t, Frame*> frames_;
};

}  // namespace gridcache::detail
