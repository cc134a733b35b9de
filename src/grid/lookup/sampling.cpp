#include "grid/lookup/sampling.hpp"

#include "base/fail.hpp"
#include "grid/lookup/batch_lookup.hpp"
#include "grid/lookup/nested_levels.hpp"

namespace gridcache::detail {

template <class Value>
void sample_in_full(const Grid& grid, std::span<const double> points, std::span<Value> values,
                    std::span<Status> status) {
  const GridState& state = grid.state();
  if (std::ssize(points) < 0 || std::ssize(values) < 0)
    fail(ErrorKind::usage, "the number of points is negative, or unknown as for an assumed-size array");
  const std::size_t count = points.size() / state.dimensions, fields = state.field_count;
  if (count * state.dimensions != points.size())
    fail(ErrorKind::usage, "{} coordinates are no whole number of points with {} each", points.size(),
         state.dimensions);
  require_count("values", values.size(), count * fields);
  if (!status.empty()) require_count("statuses", status.size(), count);
  if (state.levels.size() > 1) return look_up_nested(state, points, values, status);

  const Level& level = *state.levels.front();
  if (count == 0 || 2 * count > level.few) return look_up_batch(level, points, values, status, level.options.missing);
  level.fields(points.data(), values.data(), count);
  for (std::size_t i = 0; i < status.size(); ++i)
    status[i] = status_of(!level.covers(&points[i * level.dimensions]), has_nan(&values[i * fields], fields));
}

template void sample_in_full(const Grid&, std::span<const double>, std::span<float>, std::span<Status>);
template void sample_in_full(const Grid&, std::span<const double>, std::span<double>, std::span<Status>);

}  // namespace gridcache::detail
