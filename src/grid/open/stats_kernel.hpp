#pragma once

#include <cstdint>
#include <span>

#include "model/field_codec.hpp"

namespace gridcache::detail {

/// Of the values that are not NaN.
struct ValueRange {
  std::int64_t count = 0;
  double least = kInfinity;
  double most = -kInfinity;
};

/// Adds the values to `range`, and replaces each NaN by 0, so that they can be summed.
void survey(std::span<double> values, ValueRange& range);

}  // namespace gridcache::detail
