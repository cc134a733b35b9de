#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "grid/cache/thread_blocks.hpp"
#include "grid/cache/thread_slot.hpp"
#include "grid/report/recorder.hpp"
#include "numa/pages.hpp"

namespace gridcache::detail {

/// Whether a thread's lookups come as the corners of a cell. It only steers prefetching.
struct CornerWatch {
  const std::byte* next_along_x = nullptr;
  std::uint64_t from_access = 0;
  std::uint64_t until_access = 2;
};

/// What one thread has of one level. Aligned, so that no two threads write to one cache line.
struct alignas(128) ThreadState {
  // What the fast paths take on, once the general path has met the first such point.
  bool turns_longitudes = false;
  bool passes_missing = false;
  Counters counters;
  CornerWatch corner_watch;
  std::optional<ThreadBlocks> blocks;  ///< empty if the level is dense
};

/// The way from indices to a level's cells: one dense array, or each thread's blocks. The const calls are thread-safe.
class CellAccess {
public:
  /// Each thread's counters go to `recorder`, which must outlive this.
  CellAccess(std::unique_ptr<SharedBlockState> shared, Recorder& recorder);
  CellAccess(const CellAccess&) = delete;
  CellAccess& operator=(const CellAccess&) = delete;
  ~CellAccess() { close(); }

  /// All cells with x fastest, or null if they are held in blocks. Read it only once `thread` has been called.
  [[nodiscard]] const std::byte* dense() const noexcept { return dense_; }
  /// Of the dense array, in bytes.
  [[nodiscard]] std::int64_t stride(std::size_t d) const noexcept { return strides_[d]; }
  [[nodiscard]] const BlockLayout& layout() const noexcept { return layout_; }
  /// Only until the level is closed.
  [[nodiscard]] const Store& store() const noexcept { return *shared_->store; }

  /// Null before the calling thread's first lookup, and once the level is closed.
  [[nodiscard]] ThreadState* thread_if_enrolled() const noexcept { return table()[thread_slot]; }
  /// The calling thread's state. Throws if the level is closed.
  [[nodiscard]] ThreadState& thread() const {
    ThreadState* state = thread_if_enrolled();
    return state != nullptr ? *state : enrol();
  }

  /// Sends every thread's next unusual point down the general path again. No lookup may be running.
  void reset_fast_paths();
  /// Frees the store and the caches; the counters stay. No lookup may be running.
  void close() noexcept;

private:
  /// By thread slot. Only a slot's thread reads its entry, and entry 0 stays null.
  [[nodiscard]] ThreadState** table() const noexcept { return table_; }
  [[nodiscard]] ThreadState& enrol() const;

  Pages table_pages_;
  ThreadState** table_;
  const std::byte* dense_;
  Index strides_;
  BlockLayout layout_;
  std::unique_ptr<SharedBlockState> shared_;  ///< null once closed
  Recorder& recorder_;
  mutable std::mutex enrolled_mutex_;
  mutable std::vector<std::uint32_t> enrolled_slots_;
};

}  // namespace gridcache::detail
