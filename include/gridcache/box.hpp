#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gridcache {

inline constexpr std::size_t kMaxDimensions = 7;

/// A box in coordinates, x first. On a longitude axis `lower > upper` runs east across the seam.
struct Box {
  std::vector<double> lower{};
  std::vector<double> upper{};
};

/// A box of cells by index, x first. On a global longitude axis indices past either end wrap around.
struct CellBox {
  std::vector<std::int64_t> first{};
  std::vector<std::int64_t> count{};

  [[nodiscard]] std::size_t cells() const noexcept {
    std::size_t product = 1;
    for (const std::int64_t edge : count) product *= static_cast<std::size_t>(edge);
    return product;
  }
};

}  // namespace gridcache
