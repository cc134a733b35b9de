#pragma once

#include <span>

#include <gridcache/grid.hpp>

namespace gridcache::detail {

template <class Value>
void sample_in_full(const Grid& grid, std::span<const double> points, std::span<Value> values,
                    std::span<Status> status);

/// `Grid::sample`, for a caller that knows how many points there should be. It is inline in each language's entry
/// point, since a small batch takes only nanoseconds.
template <class Value>
[[gnu::always_inline]] inline void sample_points(const Grid& grid, std::size_t count, std::span<const double> points,
                                                 std::span<Value> values, std::span<Status> status) {
  const PointPath& path = grid.path();
  if (count - 1 < path.few && status.empty() && points.size() == count * path.dimensions &&
      values.size() == count * path.field_count)
    return path.fields(points.data(), values.data(), count);
  sample_in_full(grid, points, values, status);
}

/// One or two fields, as most grids have, spare the division.
inline std::size_t count_points(const Grid& grid, std::size_t value_count) {
  const std::size_t fields = grid.path().field_count;
  return fields > 2 ? value_count / fields : value_count >> (fields - 1);
}

}  // namespace gridcache::detail
