#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "base/export.hpp"

namespace gridcache::detail {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::size_t round_up_to_pages(std::size_t bytes);

/// Zeroed memory straight from the kernel, aligned for huge pages. Untouched pages cost nothing.
class GRIDCACHE_PRIVATE_API Pages {
public:
  Pages() = default;
  /// Private to this process.
  explicit Pages(std::size_t bytes);
  /// A new System V segment that only this user may attach, and that ends with its last user. It goes on past `bytes`,
  /// to `segment_bytes`. `marks` are permission bits of no effect, by which a listing can tell it.
  static Pages create_segment(std::size_t bytes, std::size_t segment_bytes, int marks = 0);
  /// The first `bytes` of such a segment are its `data`.
  static Pages attach_segment(int segment, std::size_t bytes);
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept;
  ~Pages();

  [[nodiscard]] std::byte* data() const noexcept { return mapping_.data(); }
  [[nodiscard]] std::size_t size() const noexcept { return bytes_; }
  /// -1 for private pages.
  [[nodiscard]] int segment() const noexcept { return segment_; }

  /// Allocates `part` now, in huge pages unless those are slow to get, and changes no byte. Call it after placing the
  /// part on a domain. Thread-safe.
  void commit(std::span<std::byte> part) const;
  /// Once every process has committed its part: maps the huge pages of the others.
  void finish_sharing() const;
  /// In this process.
  void make_read_only() const;

private:
  /// Address space alone.
  static Pages reserve(std::size_t bytes, std::size_t mapped_bytes);
  void attach(int segment);
  void allocate(std::span<std::byte> part, bool huge) const;

  std::span<std::byte> mapping_;
  std::size_t bytes_ = 0;
  int segment_ = -1;
};

}  // namespace gridcache::detail
