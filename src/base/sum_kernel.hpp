#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gridcache::detail {

inline constexpr std::size_t kSumBlock = 1024;
inline constexpr std::size_t kSumStep = 8;

struct SumLevel {
  std::int64_t integer;
  int exponent;
};
using SumLevels = std::array<SumLevel, 8>;

/// Sums a block exactly, but for its last `count % kSumStep` values: it cuts every value at the same few binary
/// places, and sums the pieces of each level as integers. The values have `digits` significant bits. Returns the
/// number of levels, or -1 if the block has a NaN, an extreme magnitude or too wide a range.
int sum_in_levels(const double* values, std::size_t count, int digits, SumLevels& levels);

}  // namespace gridcache::detail
