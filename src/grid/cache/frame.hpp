#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "numa/pages.hpp"

namespace gridcache::detail {

/// The room for one block in a pool. The pool's mutex guards all but the cells.
struct Frame {
  enum class State : std::uint8_t {
    unused,
    wanted,   ///< it stands for a block, which whoever comes first is to fetch
    loading,  ///< one thread is doing that
    ready,
  };

  std::byte* data = nullptr;
  const Pages* slab = nullptr;
  std::span<std::byte> uncommitted{};  ///< of the slab: what the first to fill this frame is to commit
  int domain = 0;

  State state = State::unused;
  bool is_copy = false;        ///< of a frame on another domain
  bool is_read_ahead = false;  ///< and no lookup has asked for it yet
  int holds = 0;               ///< by threads that are in a miss; they keep it from being evicted
  std::int64_t block = -1;
  std::uint64_t indexed_by = 0;  ///< the bits of the threads whose index may have it
  // By the pool's clock, which counts the blocks that it has taken in.
  std::uint64_t taken_at = 0;
  std::uint64_t needed_at = 0;

  [[nodiscard]] bool can_be_evicted() const noexcept {
    return holds == 0 && (state == State::ready || state == State::wanted);
  }
  /// Call it outside the mutex, with the right to fill the frame.
  void commit() { slab->commit(std::exchange(uncommitted, {data, 0})); }
};

}  // namespace gridcache::detail
