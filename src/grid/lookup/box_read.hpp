#pragma once

#include <span>

#include "grid/lookup/level.hpp"

namespace gridcache::detail {

/// `Grid::read` on one level; with `std::byte`, `Grid::read_raw`.
template <class Value>
void read_box(const Level& level, const CellBox& box, std::span<Value> output);

bool prefetch_box(const Level& level, const Box& box);

}  // namespace gridcache::detail
