#include "grid/nested_levels.hpp"

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "grid/batch_lookup.hpp"
#include "grid/point_lookup.hpp"

namespace gridcache::detail {
namespace {

const GridState& grid_of(const PointPath& path) { return static_cast<const GridState&>(path); }

bool covers(const Level& level, const double* point) {
  for (std::size_t d = 0; d < level.dimensions; ++d)
    if (!level.locators[d].covers(point[d])) return false;
  return true;
}

template <class Value>
void look_up_in(const Level& level, const double* point, Value* values) {
  if constexpr (std::is_same_v<Value, float>)
    level.float_fields(level, point, values);
  else
    level.double_fields(level, point, values);
}

template <class Value>
void nested_fields(const PointPath& path, const double* point, Value* values) {
  const auto& levels = grid_of(path).levels;
  const std::span fields{values, path.field_count};
  for (std::size_t n = levels.size() - 1; n > 0; --n) {
    const Level& level = *levels[n];
    if (!covers(level, point)) continue;
    if (level.options.missing == Missing::nan)
      look_up_in(level, point, values);
    else
      look_up_point(level, point, fields, Missing::nan);
    if (std::ranges::none_of(fields, [](Value value) { return std::isnan(value); })) return;
  }
  look_up_in(*levels.front(), point, values);
}

double nested_first_field(const PointPath& path, const double* point) {
  std::array<double, kMaxFields> values;
  nested_fields(path, point, values.data());
  return values[0];
}

void coarsest_raw_cell(const PointPath& path, const double* point, std::byte* cell) {
  const Level& level = *grid_of(path).levels.front();
  level.raw_cell(level, point, cell);
}

}  // namespace

Grid nest(std::vector<std::shared_ptr<Level>> levels) {
  if (levels.empty()) fail(ErrorKind::levels, "a grid needs at least one level");
  const Level& coarsest = *levels.front();
  for (const auto& level : levels)
    if (level->dimensions != coarsest.dimensions || level->field_count != coarsest.field_count)
      fail(ErrorKind::levels, "levels do not match: {} has {} dimensions and {} fields, but {} has {} and {}",
           coarsest.description.source, coarsest.dimensions, coarsest.field_count, level->description.source,
           level->dimensions, level->field_count);
  const PointPath path{coarsest.dimensions,  coarsest.field_count,  coarsest.cell_bytes, nested_first_field,
                       nested_fields<float>, nested_fields<double>, coarsest_raw_cell};
  return Grid{std::make_shared<GridState>(GridState{path, std::move(levels)})};
}

template <class Value>
void look_up_nested(const GridState& grid, std::span<const double> points, std::span<Value> values,
                    std::span<Status> status) {
  const std::size_t dimensions = grid.dimensions, fields = grid.field_count, total = points.size() / dimensions;
  // Small pieces stay in the processor's cache; a level that fetches blocks gains more from large ones.
  const bool in_place = std::ranges::all_of(grid.levels, [](const auto& level) { return level->dense != nullptr; });
  const std::size_t piece =
      std::min(total, std::max<std::size_t>((in_place ? 1 << 12 : 1 << 20) / (dimensions + fields), 256));
  std::vector<std::size_t> open(piece), asked(piece);
  std::vector<double> asked_points(piece * dimensions);
  std::vector<Value> answers(piece * fields);
  std::vector<Status> outcomes(piece);
  for (std::size_t first = 0; first < total; first += piece) {
    std::size_t open_count = std::min(piece, total - first);
    std::iota(open.begin(), open.end(), first);
    for (std::size_t n = grid.levels.size(); n-- > 0 && open_count > 0;) {
      const Level& level = *grid.levels[n];
      std::size_t asked_count = 0;
      for (const std::size_t i : std::span{open.data(), std::exchange(open_count, 0)}) {
        const double* point = &points[i * dimensions];
        const bool asks = n == 0 || covers(level, point);
        for (std::size_t d = 0; d < dimensions; ++d) asked_points[asked_count * dimensions + d] = point[d];
        asked[asked_count] = open[open_count] = i;
        asked_count += asks ? 1 : 0;
        open_count += asks ? 0 : 1;
      }
      look_up_batch(level, {asked_points.data(), asked_count * dimensions},
                    std::span{answers.data(), asked_count * fields}, {outcomes.data(), asked_count},
                    n == 0 ? level.options.missing : Missing::nan);
      for (std::size_t a = 0; a < asked_count; ++a) {
        for (std::size_t f = 0; f < fields; ++f) values[asked[a] * fields + f] = answers[a * fields + f];
        if (!status.empty()) status[asked[a]] = outcomes[a];
        if (outcomes[a] != Status::ok) open[open_count++] = asked[a];
      }
    }
  }
}

template void look_up_nested(const GridState&, std::span<const double>, std::span<float>, std::span<Status>);
template void look_up_nested(const GridState&, std::span<const double>, std::span<double>, std::span<Status>);

}  // namespace gridcache::detail
