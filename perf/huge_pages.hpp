// Memory for the cells of a peer or a floor, on the same kind of pages as the library's stores.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <span>

#include "workload.hpp"

namespace perf {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};
using HugePageFloats = std::unique_ptr<float[], Free>;

/// A copy. As in a store, less than one huge page stays on small ones.
inline HugePageFloats on_huge_pages(std::span<const float> cells) {
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t bytes = (cells.size_bytes() + kHugePage - 1) / kHugePage * kHugePage;
  HugePageFloats copy{static_cast<float*>(std::aligned_alloc(kHugePage, bytes))};
  require(copy != nullptr, "out of memory");
  if (cells.size_bytes() >= kHugePage) madvise(copy.get(), bytes, MADV_HUGEPAGE);
  std::ranges::copy(cells, copy.get());
  return copy;
}

}  // namespace perf
