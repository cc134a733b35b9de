#pragma once

#include <span>

#include "grid/lookup/level.hpp"

namespace gridcache::detail {

/// `Grid::sample` on one level, under its options but for `missing`. The sizes have been checked.
template <class Value>
void look_up_batch(const Level& level, std::span<const double> points, std::span<Value> values,
                   std::span<Status> status, Missing missing);

}  // namespace gridcache::detail
