#include "grid/cache/sibling_directory.hpp"

#include <algorithm>
#include <cstring>

namespace gridcache::detail {

SiblingDirectory::Outcome SiblingDirectory::fill(Frame& frame, std::size_t bytes, bool wait) {
  std::unique_lock lock{mutex_};
  for (;; changed_.wait(lock)) {
    const auto [first, end] = frames_.equal_range(frame.block);
    const auto ready = std::find_if(first, end, [](const auto& entry) { return entry.second->ready; });
    if (ready == end && first != end) {
      if (wait) continue;
      return Outcome::busy;
    }
    Frame* sibling = ready == end ? nullptr : ready->second;
    frames_.emplace(frame.block, &frame);
    if (sibling == nullptr) return Outcome::claimed;
    ++sibling->pins;
    lock.unlock();
    std::memcpy(frame.data, sibling->data, bytes);
    lock.lock();
    --sibling->pins;
    frame.ready = true;
    changed_.notify_all();
    return Outcome::copied;
  }
}

void SiblingDirectory::publish(Frame& frame) {
  const std::lock_guard lock{mutex_};
  frame.ready = true;
  changed_.notify_all();
}

void SiblingDirectory::withdraw(Frame& frame) {
  std::unique_lock lock{mutex_};
  const auto [first, end] = frames_.equal_range(frame.block);
  const auto own = std::find_if(first, end, [&](const auto& entry) { return entry.second == &frame; });
  if (own != end) frames_.erase(own);
  frame.ready = false;
  changed_.notify_all();
  changed_.wait(lock, [&] { return frame.pins == 0; });
}

bool SiblingDirectory::has(std::int64_t block) {
  const std::lock_guard lock{mutex_};
  return frames_.contains(block);
}

}  // namespace gridcache::detail
