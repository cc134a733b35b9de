#pragma once

#include <span>

#include "grid/lookup/level.hpp"

namespace gridcache::detail {

/// Fills in the level's `PointPath`.
void choose_point_path(Level& level);

template <class Value>
void one_by_one(const PointPath& path, const double* points, Value* values, std::size_t count) {
  for (; count > 0; --count, points += path.dimensions, values += path.field_count) path.fields(points, values);
}

/// The first `values.size()` fields at any point, under the level's options but for `missing`.
template <class Value>
void look_up_point(const Level& level, const double* point, std::span<Value> values, Missing missing);

/// Calls `visit` with the number of dimensions as a constant, or with 0 if there are more than code is unrolled for.
decltype(auto) visit_dimensions(std::size_t dimensions, auto&& visit) {
  switch (dimensions) {
    case 1: return visit(std::integral_constant<std::size_t, 1>{});
    case 2: return visit(std::integral_constant<std::size_t, 2>{});
    case 3: return visit(std::integral_constant<std::size_t, 3>{});
    case 4: return visit(std::integral_constant<std::size_t, 4>{});
    default: return visit(std::integral_constant<std::size_t, 0>{});
  }
}

}  // namespace gridcache::detail
