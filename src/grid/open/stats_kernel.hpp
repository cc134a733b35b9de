#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/number_type.hpp"

namespace gridcache::detail {

/// Of the values that are not NaN.
struct ValueRange {
  std::int64_t count = 0;
  double least = kInfinity;
  double most = -kInfinity;
};

inline ValueRange joined(const ValueRange& a, const ValueRange& b) {
  return {a.count + b.count, std::min(a.least, b.least), std::max(a.most, b.most)};
}

/// Adds the values to `range`, and replaces each NaN by 0, so that they can be summed.
void survey(std::span<double> values, ValueRange& range);

}  // namespace gridcache::detail
