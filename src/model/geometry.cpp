#include "model/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <optional>

#include "model/axis_extent.hpp"
#include "model/axis_options.hpp"

namespace gridcache::detail {
namespace {

double virtual_node(const Axis& axis) { return axis.node(0) + sign_of(axis) * kFullCircle; }

/// How far past an outer node of an even axis rounding alone still finds that node. `side` is -1 or 1.
double rounding_reach(const AxisView& view, double step, double node, double side) {
  const double edge = std::clamp(node + side * 0.499 * step, view.unshifted.min, view.unshifted.max);
  const double index = rules::even_index<ScalarOps>(view, edge);
  return index > -0.5 && rules::nearest_node<ScalarOps>(view, index) < view.size ? edge : node;
}

/// How far rounding puts any node, as it is stored or as it prints, from its whole index.
double snap_of_even_axis(const Axis& axis, const AxisView& view) {
  const auto deviation = [&](double node, std::int64_t i) {
    return std::abs(rules::even_index<ScalarOps>(view, node) - static_cast<double>(i));
  };
  double snap = view.has_virtual_node ? deviation(virtual_node(axis), axis.size) : 0;
  for (std::int64_t i = 0; i < std::ssize(axis.nodes); ++i) {
    const double stored = deviation(axis.node(i), i);
    snap = std::max(snap, stored);
    if (axis.slack_at(i) == 0) continue;
    const double printed = snapping_distance(axis, i) / axis.step + 4 * DBL_EPSILON * static_cast<double>(axis.size);
    // Digits that round to the node are those of the even axis that it was rounded from, so the two do not add up.
    snap = std::max(snap, axis.slack_at(i) <= axis.rounding ? printed : stored + printed);
  }
  return snap;
}

/// `AxisView::half`, if each edge lies halfway between its nodes but for rounding.
std::optional<double> half_for_edges(const Axis& axis, const AxisView& view) {
  const double allowed = std::max(1e-7, std::min(4 * axis.rounding / axis.step, 0.01));
  double half = 0.5;
  for (std::int64_t i = 1; !axis.edges.empty() && i < axis.size + (view.has_virtual_node ? 1 : 0); ++i) {
    const double edge = axis.cell_begin(i % axis.size) + (i == axis.size ? sign_of(axis) * kFullCircle : 0);
    const double before_node = static_cast<double>(i) - rules::even_index<ScalarOps>(view, edge);
    if (std::abs(before_node - 0.5) > allowed || gap_after(axis, i - 1)) return std::nullopt;
    const double slack = snapping_distance(axis, i % axis.size) / axis.step;
    half = std::max(half, before_node + slack + 4 * DBL_EPSILON * static_cast<double>(axis.size));
  }
  return half;
}

/// Completes the view, and says so, if a formula gives the axis's indices.
bool make_even(const Axis& axis, AxisView& view) {
  if (!axis.even) return false;
  const double first = axis.node(0), last = axis.node(axis.size - 1), seam_step = std::abs(virtual_node(axis) - last);
  if (view.has_virtual_node && std::abs(seam_step - axis.step) > std::max(4 * axis.rounding, 1e-4 * axis.step))
    return false;
  view.origin = first;
  view.inverse_step = 1 / ((last - first) / static_cast<double>(axis.size - 1));
  const auto half = half_for_edges(axis, view);
  if (!half) return false;
  view.half = *half;
  if (!view.has_virtual_node) view.span = view.between_nodes;  // the formula does not hold the end values
  view.snap = snap_of_even_axis(axis, view) + (axis.longitude ? arithmetic_error(axis) / axis.step : 0);
  view.rounds_to_node = {rounding_reach(view, axis.step, view.between_nodes.min, -1),
                         rounding_reach(view, axis.step, view.between_nodes.max, 1)};
  return true;
}

}  // namespace

Geometry::Geometry(const std::vector<Axis>& axes, const Options& options) : dimensions_{axes.size()} {
  assert(!axes.empty() && axes.size() <= kMaxDimensions);
  for (std::size_t d = 0; d < dimensions_; ++d) views_[d] = make_view(axes[d], interpolation_along(axes[d], options));
}

AxisView Geometry::make_view(const Axis& axis, Interpolation interpolation) {
  AxisView view = view_of_extent(axis);
  if (axis.size == 1) return view;
  const bool blends = interpolation != Interpolation::nearest;
  view.even = make_even(axis, view);
  if (!blends) view.snap = 0.5;  // for a method that blends along other axes
  if (view.even) return view;

  if (!view.has_virtual_node)
    view.between_nodes = {std::max(view.span.min, view.bounds.min), std::min(view.span.max, view.bounds.max)};
  const auto add_table = [&](Indexing indexing) {
    const SegmentTable& table = tables_.emplace_back(axis, view.span, indexing);
    const double end = table.last_before_virtual_node();
    if (view.has_virtual_node && axis.descending) view.between_nodes.min = std::max(view.between_nodes.min, end);
    if (view.has_virtual_node && !axis.descending) view.between_nodes.max = std::min(view.between_nodes.max, end);
    return table.view();
  };
  view.cell_table = add_table(Indexing::by_cell);
  view.node_table = blends ? add_table(Indexing::between_nodes) : view.cell_table;
  view.rounds_to_node = view.between_nodes;
  for (std::int64_t i = 0; i < axis.size && !view.has_gaps; ++i) view.has_gaps = gap_after(axis, i).has_value();
  return view;
}

std::string outside_message(const GridDescription& grid, const double* point) {
  std::vector<std::string> causes;
  for (std::size_t d = 0; d < grid.axes.size(); ++d) {
    const Axis& axis = grid.axes[d];
    if (std::isnan(point[d])) {
      causes.push_back(fmt::format("{} is NaN", axis.name));
    } else if (!axis.covers(point[d])) {
      const double shifted = axis.nearest_turn(point[d]);
      if (axis.period > 0 ? std::isfinite(shifted) : shifted >= axis.lower && shifted <= axis.upper)
        causes.push_back(fmt::format("{} = {} lies in a gap between the cells", axis.name, point[d]));
      else if (axis.lower == axis.upper)
        causes.push_back(fmt::format("{} = {} is not {}, its only node", axis.name, point[d], axis.lower));
      else
        causes.push_back(fmt::format("{} = {} is not in [{}, {}]", axis.name, point[d], axis.lower, axis.upper));
      if (const std::string hint = axis.hint_at_unmarked_longitude(point[d]); !hint.empty())
        causes.back() += " (" + hint + ")";
    }
  }
  return fmt::format("{}: the point ({}) is outside the grid: {}", grid.source,
                     fmt::join(point, point + grid.axes.size(), ", "), fmt::join(causes, " and "));
}

}  // namespace gridcache::detail
