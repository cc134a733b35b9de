#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace gridcache::detail {

/// Lets one thread, its owner, read data that another changes now and then. The owner pays two plain stores and a load.
/// The other pays for both: it has the kernel put a fence into every running thread.
class BiasedLock {
public:
  BiasedLock();

  // For the owner. In between, it must not wait for anything.
  /// False if it is to call `enter` instead. `leave` must follow either way.
  [[nodiscard, gnu::always_inline]] bool try_enter() noexcept {
    inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return obstacles_.load(std::memory_order_acquire) == 0;
  }
  void enter() noexcept {
    if (!try_enter()) [[unlikely]]
      wait_and_enter();
  }
  [[gnu::always_inline]] void leave() noexcept { inside_.store(false, std::memory_order_release); }

  // For one other thread at a time.
  /// Returns once no owner is inside, and keeps them out until `admit_owner`.
  static void exclude_owners(std::span<BiasedLock* const> locks) noexcept;
  void admit_owner() noexcept { obstacles_.fetch_and(~kExcluded, std::memory_order_release); }

private:
  static constexpr std::uint32_t kExcluded = 1;
  static constexpr std::uint32_t kOwnerMustFence = 2;  ///< where the kernel will not

  void wait_and_enter() noexcept;

  std::atomic<bool> inside_ = false;
  std::atomic<std::uint32_t> obstacles_;
};

/// The owner is inside while this lives.
class InsideLock {
public:
  explicit InsideLock(BiasedLock& lock) noexcept : lock_{lock} { lock.enter(); }
  InsideLock(const InsideLock&) = delete;
  InsideLock& operator=(const InsideLock&) = delete;
  ~InsideLock() { lock_.leave(); }

private:
  BiasedLock& lock_;
};

}  // namespace gridcache::detail
