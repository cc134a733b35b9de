#include "grid/lookup/nested_levels.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/fail.hpp"
#include "grid/lookup/batch_lookup.hpp"
#include "grid/lookup/point_lookup.hpp"
#include "model/level_match.hpp"

namespace gridcache::detail {
namespace {

const GridState& grid_of(const PointPath& path) { return static_cast<const GridState&>(path); }

template <class Value>
void nested_fields(const PointPath& path, const double* point, Value* values) {
  const GridState& grid = grid_of(path);
  for (std::size_t n = grid.levels.size() - 1; n > 0; --n) {
    const Level& level = *grid.levels[n];
    if (!level.covers(point)) continue;
    if (level.options.missing == Missing::nan)
      level.fields(point, values);
    else
      look_up_point(level, point, std::span{values, grid.field_count}, Missing::nan);
    if (!has_nan(values, grid.field_count)) return;
  }
  grid.levels.front()->fields(point, values);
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

/// Hands the points down from the finest level, a piece at a time. `Dims` is as for `visit_dimensions`.
template <std::size_t Dims, class Value>
class Descent {
public:
  Descent(const GridState& grid, std::size_t piece)
      : grid_{grid},
        open_{std::make_unique_for_overwrite<std::uint32_t[]>(piece)},
        was_open_{std::make_unique_for_overwrite<std::uint32_t[]>(piece)},
        asked_{std::make_unique_for_overwrite<std::uint32_t[]>(piece)},
        picked_{std::make_unique_for_overwrite<double[]>(piece * dimensions())},
        answers_{std::make_unique_for_overwrite<Value[]>(piece * grid.field_count)},
        outcomes_{std::make_unique_for_overwrite<Status[]>(piece)} {}

  /// `status` may be null.
  void run(const double* points, std::size_t count, Value* values, Status* status) {
    std::iota(open_.get(), open_.get() + count, 0);
    for (std::size_t n = grid_.levels.size() - 1; n > 0; --n) {
      const Places asked = take_covered(*grid_.levels[n], points, count);
      answer(*grid_.levels[n], asked, Missing::nan, points, values, status);
      count = reopen_unanswered(asked, count - asked.size());
    }
    const Level& coarsest = *grid_.levels.front();
    answer(coarsest, {open_.get(), count}, coarsest.options.missing, points, values, status);
  }

private:
  using Places = std::span<const std::uint32_t>;  ///< of points in the piece

  [[nodiscard]] std::size_t dimensions() const { return grid_.levels.front()->template dimensions_as<Dims>(); }

  /// Each place is written to both lists, and one of them moves on, so that there is no branch to mispredict.
  [[gnu::noinline]] Places take_covered(const Level& level, const double* points, std::size_t count) {
    std::swap(open_, was_open_);  // in place, each load would wait for the stores before it
    const std::uint32_t* was_open = was_open_.get();
    std::uint32_t *open = open_.get(), *asked = asked_.get();
    std::size_t taken = 0;
    const auto take = [&](auto covers) {
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t place = asked[taken] = open[i - taken] = was_open[i];
        taken += static_cast<std::size_t>(covers(points + place * dimensions()));
      }
    };
    if (std::ranges::any_of(level.locators, [](const AxisLocator& axis) { return axis.circle > 0; }))
      take([&](const double* point) { return level.covers<Dims>(point); });
    else
      take([&](const double* point) { return level.covers<Dims, false>(point); });
    return {asked, taken};
  }

  [[gnu::noinline]] void answer(const Level& level, Places places, Missing missing, const double* points, Value* values,
                                Status* status) {
    const std::size_t fields = grid_.field_count, count = places.size();
    double* picked = picked_.get();
    Value* answers = answers_.get();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i)
      std::memcpy(picked + i * dimensions(), points + places[i] * dimensions(), dimensions() * sizeof(double));
    look_up_batch(level, {picked, count * dimensions()}, std::span{answers, count * fields}, {outcomes_.get(), count},
                  missing);
    if (fields == 1) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; ++i) values[places[i]] = answers[i];
    } else {
      for (std::size_t i = 0; i < count; ++i) std::copy_n(answers + i * fields, fields, values + places[i] * fields);
    }
    for (std::size_t i = 0; status != nullptr && i < count; ++i) status[places[i]] = outcomes_[i];
  }

  /// Returns how many are open then.
  std::size_t reopen_unanswered(Places asked, std::size_t open_count) {
    std::uint8_t any = 0;
    for (const Status outcome : std::span{outcomes_.get(), asked.size()}) any |= static_cast<std::uint8_t>(outcome);
    for (std::size_t i = 0; any != 0 && i < asked.size(); ++i)
      if (outcomes_[i] != Status::ok) open_[open_count++] = asked[i];
    return open_count;
  }

  const GridState& grid_;
  std::unique_ptr<std::uint32_t[]> open_;
  std::unique_ptr<std::uint32_t[]> was_open_;
  std::unique_ptr<std::uint32_t[]> asked_;
  std::unique_ptr<double[]> picked_;
  std::unique_ptr<Value[]> answers_;
  std::unique_ptr<Status[]> outcomes_;
};

}  // namespace

Grid nest(std::vector<std::shared_ptr<Level>> levels) {
  if (levels.empty()) fail(ErrorKind::levels, "a grid needs at least one level");
  const Level& coarsest = *levels.front();
  for (std::size_t finer = 1; finer < levels.size(); ++finer)
    for (const std::size_t coarser : {std::size_t{0}, finer - 1})
      require_match(levels[coarser]->description, levels[finer]->description);
  const std::size_t few = std::ranges::min(levels, {}, &Level::few)->few;
  const PointPath path{coarsest.dimensions,
                       coarsest.field_count,
                       coarsest.cell_bytes,
                       nested_first_field,
                       {nested_fields<float>, one_by_one<float>},
                       {nested_fields<double>, one_by_one<double>},
                       coarsest_raw_cell,
                       few};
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
  visit_dimensions(dimensions, [&](auto dims) {
    Descent<dims(), Value> descent{grid, piece};
    for (std::size_t first = 0; first < total; first += piece)
      descent.run(&points[first * dimensions], std::min(piece, total - first), &values[first * fields],
                  status.empty() ? nullptr : &status[first]);
  });
}

template void look_up_nested(const GridState&, std::span<const double>, std::span<float>, std::span<Status>);
template void look_up_nested(const GridState&, std::span<const double>, std::span<double>, std::span<Status>);

}  // namespace gridcache::detail
