#pragma once

#include <cstring>
#include <utility>

#include "base/index_box.hpp"

namespace gridcache::detail {

/// Where a box lies in an array, in bytes.
struct Strided {
  std::int64_t offset = 0;
  Index strides{};
};

/// Copies a box of elements between two arrays with any strides. It is planned once, and can then be run often.
class StridedCopy {
public:
  StridedCopy(const Strided& from, const Strided& to, const Index& count, std::size_t element_bytes);

  void operator()(const std::byte* from, std::byte* to) const;

  /// Calls `visit(to, from, bytes)` for each contiguous run instead.
  void for_each_run(const std::byte* from, std::byte* to, auto&& visit) const {
    if (run_bytes_ == 0) return;
    const auto [inner, middle] = std::pair{loops_[0], loops_[1]};
    const std::size_t bytes = run_bytes_;
    from += from_offset_;
    to += to_offset_;
    for (Index done{};;) {
      for (std::int64_t m = 0; m < middle.count; ++m) {
        const std::byte* source = from + m * middle.from_step;
        std::byte* target = to + m * middle.to_step;
        for (std::int64_t i = 0; i < inner.count; ++i)
          visit(target + i * inner.to_step, source + i * inner.from_step, bytes);
      }
      std::size_t n = 2;
      for (; n < loop_count_ && ++done[n] == loops_[n].count; done[n++] = 0) {
        from -= (loops_[n].count - 1) * loops_[n].from_step;
        to -= (loops_[n].count - 1) * loops_[n].to_step;
      }
      if (n >= loop_count_) return;
      from += loops_[n].from_step;
      to += loops_[n].to_step;
    }
  }

private:
  struct Loop {
    std::int64_t count = 1;
    std::int64_t from_step = 0;
    std::int64_t to_step = 0;
  };

  std::int64_t from_offset_;
  std::int64_t to_offset_;
  std::size_t run_bytes_;
  std::size_t loop_count_ = 0;
  std::array<Loop, kMaxDimensions> loops_{};
};

/// Copies `part`, which both dense arrays hold.
void copy_part(const std::byte* from, const IndexBox& from_box, std::byte* to, const IndexBox& to_box,
               const IndexBox& part, std::size_t element_bytes);

/// Copies all that they have in common.
inline void copy_overlap(const std::byte* from, const IndexBox& from_box, std::byte* to, const IndexBox& to_box,
                         std::size_t element_bytes) {
  copy_part(from, from_box, to, to_box, intersect(from_box, to_box), element_bytes);
}

/// memcpy that avoids the call for the usual sizes of a cell.
inline void copy_element(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  switch (bytes) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    case 12: std::memcpy(to, from, 12); break;
    case 16: std::memcpy(to, from, 16); break;
    default: std::memcpy(to, from, bytes);
  }
}

}  // namespace gridcache::detail
