#include "grid/lookup/level.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.hpp"
#include "model/axis_options.hpp"

namespace gridcache::detail {
namespace {

StencilShape shape_of(Interpolation interpolation, const Geometry& geometry, const CellAccess& cells) {
  const auto taps_of = []<class Method>(Method) {
    static_assert(Method::kTaps <= WidestMethod::kTaps, "a strip's arrays are too short for this method");
    return Method::kTaps;
  };
  StencilShape shape{.taps = rules::visit_method(interpolation, taps_of)};
  for (std::size_t d = 0; d < geometry.axes().size(); ++d) {
    shape.strides[d] = static_cast<double>(cells.stride(d));
    // Snapping must not reach the last node, nor rounding pass it.
    const double margin = shape.taps == 1 ? geometry.axis(d).half - 0.99 : 2 * geometry.axis(d).snap + 1e-6;
    shape.last_regular_index[d] = std::max(static_cast<double>(geometry.axis(d).size - 1) - margin, 0.0);
    if (shape.taps == 1 || geometry.axis(d).size == 1) continue;
    shape.blended_axes[shape.blended_count++] = d;
    rules::add_axis(shape.corner_steps.data(), shape.corners, shape.taps,
                    [&](std::int64_t step, std::size_t tap) { return step + tap * cells.stride(d); });
    shape.corners *= shape.taps;
  }
  return shape;
}

}  // namespace

Level::Level(GridDescription grid, const Options& options, std::unique_ptr<SharedBlockState> blocks,
             std::shared_ptr<Recorder> level_recorder)
    : description{std::move(grid)},
      interpolation{method_of(description, options)},
      blanks_outside{std::ranges::all_of(
          description.axes, [&](const Axis& axis) { return outside_along(axis, options) == Outside::nan; })},
      recorder{std::move(level_recorder)},
      decoding{description, blocks->store->may_have_missing},
      cells{std::move(blocks), *recorder},
      geometry{description.axes, options},
      stencil{shape_of(interpolation, geometry, cells)},
      locating{pick_locating_passes(interpolation, description.axes.size())},
      evaluating{pick_evaluating_passes(interpolation, stencil.blended_count, decoding)},
      outside_{options.outside},
      mixes_outside_{!options.outside_along.empty()} {
  dimensions = description.axes.size();
  field_count = description.fields.size();
  cell_bytes = description.cell_bytes;
  own_missing = options.missing;
  fetches_blocks = cells.dense() == nullptr;
  for (std::size_t d = 0; d < dimensions; ++d) outside_along_[d] = outside_along(description.axes[d], options);
  for (std::size_t d = 0; d + 1 < dimensions; d += 2)
    axis_pairs[d / 2] = AxisPair::of(geometry.axis(d), geometry.axis(d + 1));
  pick_point_functions();
}

void Level::require_coordinates() const {
  if (!description.refusal.empty()) throw Error{ErrorKind::file, description.refusal};
}

rules::OutsideAction Level::action_at(const double* point) const {
  if (!mixes_outside_) return rules::outside_action(outside_, rules::has_nan(point, dimensions));
  auto action = rules::OutsideAction::clamp;
  for (std::size_t d = 0; d < dimensions; ++d) {
    if (rules::covers<ScalarOps>(geometry.axis(d), point[d])) continue;
    const bool is_nan = std::isnan(point[d]), cannot_clamp = is_nan && outside_along_[d] == Outside::clamp;
    action = std::min(action, rules::outside_action(cannot_clamp ? outside_ : outside_along_[d], is_nan));
  }
  return action;
}

void Level::admit_outside(const double* point, bool needs_cell) const {
  increment(cells.thread().counters.outside);
  const auto action = action_at(point);
  if (action == rules::OutsideAction::refuse || (action == rules::OutsideAction::blank && needs_cell))
    throw Error{ErrorKind::outside, outside_message(description, point)};
}

void Level::refuse_missing(const double* point) const {
  increment(cells.thread().counters.missing);
  fail(ErrorKind::missing, "{}: the value at ({}) is missing", description.source,
       fmt::join(point, point + dimensions, ", "));
}

}  // namespace gridcache::detail
