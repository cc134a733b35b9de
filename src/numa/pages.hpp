#pragma once

#include <cstddef>
#include <span>

#include "base/descriptor.hpp"
#include "base/export.hpp"

namespace gridcache::detail {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Zeroed memory straight from the kernel, aligned for huge pages. Untouched pages cost nothing.
class GRIDCACHE_PRIVATE_API Pages {
public:
  Pages() = default;
  /// Private to this process.
  explicit Pages(std::size_t bytes) : Pages{bytes, Descriptor{}} {}
  /// A mapping of a shared memory object of that size.
  Pages(std::size_t bytes, Descriptor object);
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept;
  ~Pages();

  [[nodiscard]] std::byte* data() const noexcept { return memory_.data(); }
  [[nodiscard]] std::size_t size() const noexcept { return memory_.size(); }

  /// Allocates `part` now, in huge pages unless those are slow to get. A full /dev/shm is then an error here and no
  /// SIGBUS later. Call it after placing the part on a domain, and before writing to it.
  void commit(std::span<std::byte> part);
  /// Once every process has committed its part: maps the huge pages of the others, and lets go of the descriptor.
  void finish_sharing();

private:
  void allocate(std::size_t offset, std::size_t bytes, bool huge) const;

  std::span<std::byte> memory_;
  Descriptor object_;
  double slow_huge_seconds_ = 0;  ///< what the last huge page took, while small ones are faster
};

}  // namespace gridcache::detail
