// The caches of all grids of a process, so that they can give memory back to each other. All calls are thread-safe, and
// need a `ForkDelay`.
#pragma once

#include <atomic>
#include <cstdint>

namespace gridcache::detail {

class LedgerMember {
public:
  /// `shared_limit_bytes` is what all caches of the default size may take together; 0 for one that has its own size.
  explicit LedgerMember(std::uint64_t shared_limit_bytes) : shared_limit_bytes_{shared_limit_bytes} {}
  LedgerMember(const LedgerMember&) = delete;
  LedgerMember& operator=(const LedgerMember&) = delete;

protected:
  ~LedgerMember() = default;

  /// From a subclass's constructor and destructor.
  void join_ledger();
  void leave_ledger();
  /// Whether this cache may grow by that much. To allow it, caches that are larger may be made to shrink.
  [[nodiscard]] bool may_grow(std::uint64_t bytes);
  /// For when the node has no memory left. False if no other cache can give any back.
  bool shrink_another();

  std::atomic<std::uint64_t> held_bytes_ = 0;

private:
  /// Frees some memory, if that needs no waiting. Only if it `is_vital` may that leave less than one lookup needs.
  virtual bool try_shrink(bool is_vital) = 0;
  /// In a child of fork, which has only the thread that forked.
  virtual void forget_other_threads() = 0;

  bool shrink_largest(std::uint64_t of_more_than_bytes, bool is_vital);

  std::uint64_t shared_limit_bytes_;
};

}  // namespace gridcache::detail
