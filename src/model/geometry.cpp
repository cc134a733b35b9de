#include "model/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <limits>

namespace gridcache {
namespace detail {
namespace {

using Limits = std::numeric_limits<double>;
constexpr Interval kAllFinite{Limits::lowest(), Limits::max()};

Interval interval_between(double a, double b) { return {std::min(a, b), std::max(a, b)}; }

double virtual_node(const Axis& axis) { return axis.node(0) + (axis.descending ? -kFullCircle : kFullCircle); }

/// A bound that was computed, or a coordinate that was shifted, is off by a few units in the last place.
double arithmetic_error(const Axis& axis) {
  return 4 * Limits::epsilon() *
         std::max({std::abs(axis.lower), std::abs(axis.upper), axis.longitude ? kFullCircle : 0});
}

/// All that `rules::covers` reads. It takes constant time.
AxisView view_of_extent(const Axis& axis) {
  if (axis.size == 1)  // every coordinate has the index 0
    return {.inverse_step = 0,
            .between_nodes = kAllFinite,
            .rounds_to_node = kAllFinite,
            .span = kAllFinite,
            .unshifted = kAllFinite,
            .bounds = {-kInfinity, kInfinity}};

  AxisView view{.circle = axis.longitude ? kFullCircle : 0, .size = axis.size};
  view.has_virtual_node = axis.period == axis.size;
  view.between_nodes = view.rounds_to_node = interval_between(axis.node(0), axis.node(axis.size - 1));
  view.span = view.has_virtual_node ? interval_between(axis.node(0), virtual_node(axis)) : view.between_nodes;

  // 80.1 is meant to be the last node even though the file, in float32, holds 80.0999985.
  const double stored_error = std::min(axis.rounding, 0.01 * axis.step) * (axis.cell_registered ? 2 : 1);
  const double slack = stored_error + (axis.longitude || axis.cell_registered ? arithmetic_error(axis) : 0);
  const Interval with_slack{axis.lower - slack, axis.upper + slack};
  view.unshifted = view.has_virtual_node ? view.span : with_slack;
  view.bounds = axis.period > 0 ? kAllFinite : with_slack;
  return view;
}

/// How far past an outer node of an even axis rounding alone still finds that node. `side` is -1 or 1.
double rounding_reach(const AxisView& view, double step, double node, double side) {
  const double edge = std::clamp(node + side * 0.499 * step, view.unshifted.min, view.unshifted.max);
  const double index = rules::even_index<ScalarOps>(view, edge);
  return index > -0.5 && rules::nearest_node<ScalarOps>(index) < view.size ? edge : node;
}

}  // namespace

Geometry::Geometry(const std::vector<Axis>& axes) : dimensions_{axes.size()} {
  assert(!axes.empty() && axes.size() <= kMaxDimensions);
  for (std::size_t d = 0; d < dimensions_; ++d) views_[d] = make_view(axes[d]);
}

AxisView Geometry::make_view(const Axis& axis) {
  AxisView view = view_of_extent(axis);
  if (axis.size == 1) return view;
  const double first = axis.node(0), last = axis.node(axis.size - 1);
  std::vector<double> nodes = axis.nodes;
  view.even = axis.even;
  if (view.has_virtual_node) {
    nodes.push_back(virtual_node(axis));
    const double seam_step = std::abs(nodes.back() - last);
    view.even &= std::abs(seam_step - axis.step) <= std::max(4 * axis.rounding, 1e-4 * axis.step);
  }

  if (view.even) {
    view.origin = first;
    view.inverse_step = 1 / ((last - first) / static_cast<double>(axis.size - 1));
    for (std::size_t i = 0; i < nodes.size(); ++i)
      view.snap = std::max(view.snap, std::abs(rules::even_index<ScalarOps>(view, nodes[i]) - static_cast<double>(i)));
    view.rounds_to_node = {rounding_reach(view, axis.step, view.between_nodes.min, -1),
                           rounding_reach(view, axis.step, view.between_nodes.max, 1)};
  } else {
    view.table = make_table(std::move(nodes));
  }
  if (axis.longitude) view.snap += arithmetic_error(axis) / axis.step;
  return view;
}

NodeTableView Geometry::make_table(std::vector<double> nodes) {
  NodeTableView view{.sign = nodes.back() < nodes.front() ? -1.0 : 1.0};
  for (double& node : nodes) node *= view.sign;
  assert(std::ranges::is_sorted(nodes));
  NodeTable& table = tables_.emplace_back();
  for (std::size_t i = 1; i < nodes.size(); ++i) table.inverse_steps.push_back(1 / (nodes[i] - nodes[i - 1]));
  table.inverse_steps.push_back(0);

  // A bucket no wider than the smallest step holds one node at most; if that takes too many, crowded ones are searched.
  const double width = nodes.back() - nodes.front();
  const double buckets =
      std::min(1.01 * width * std::ranges::max(table.inverse_steps), 4096 + 4.0 * static_cast<double>(nodes.size()));
  view.lowest = nodes.front();
  view.buckets_per_unit = buckets / width;
  table.node_before_bucket.resize(static_cast<std::size_t>(rules::bucket_of(view, nodes.back())) + 2);
  std::size_t passed = 0;
  for (std::int64_t bucket = 1; bucket < std::ssize(table.node_before_bucket); ++bucket) {
    while (passed < nodes.size() && rules::bucket_of(view, nodes[passed]) < bucket) ++passed;
    table.node_before_bucket[static_cast<std::size_t>(bucket)] = static_cast<std::uint32_t>(passed - 1);
  }
  table.nodes = std::move(nodes);
  table.nodes.push_back(kInfinity);

  view.nodes = table.nodes.data();
  view.inverse_steps = table.inverse_steps.data();
  view.node_before_bucket = table.node_before_bucket.data();
  return view;
}

std::string outside_message(const GridDescription& grid, const double* point) {
  std::vector<std::string> causes;
  for (std::size_t d = 0; d < grid.axes.size(); ++d) {
    const Axis& axis = grid.axes[d];
    if (std::isnan(point[d])) {
      causes.push_back(fmt::format("{} is NaN", axis.name));
    } else if (!axis.covers(point[d])) {
      causes.push_back(fmt::format("{} = {} is not in [{}, {}]", axis.name, point[d], axis.lower, axis.upper));
      if (const std::string hint = axis.hint_at_unmarked_longitude(point[d]); !hint.empty())
        causes.back() += " (" + hint + ")";
    }
  }
  return fmt::format("{}: the point ({}) is outside the grid: {}", grid.source,
                     fmt::join(point, point + grid.axes.size(), ", "), fmt::join(causes, " and "));
}

}  // namespace detail

double Axis::nearest_turn(double coordinate) const {
  return detail::rules::shift_longitude<detail::ScalarOps>(detail::view_of_extent(*this), coordinate);
}

bool Axis::covers(double coordinate) const {
  return detail::rules::covers<detail::ScalarOps>(detail::view_of_extent(*this), coordinate);
}

}  // namespace gridcache
