#include "model/axis_extent.hpp"

#include <algorithm>
#include <limits>

namespace gridcache {
namespace detail {
namespace {

using Limits = std::numeric_limits<double>;
constexpr Interval kAllFinite{Limits::lowest(), Limits::max()};

Interval interval_between(double a, double b) { return {std::min(a, b), std::max(a, b)}; }

/// The bounds, with slack: 80.1 is meant to be the last node even though the file, in float32, holds 80.0999985.
Interval bounds_with_slack(const Axis& axis) {
  const double stored = std::min(axis.rounding, 0.01 * axis.step) * (axis.cell_registered ? 2 : 1);
  const double computed = axis.longitude || axis.cell_registered ? arithmetic_error(axis) : 0;
  const auto slack = [&](bool is_lower) {
    return std::max(stored, axis.slack_at(is_lower == axis.descending ? axis.size - 1 : 0)) + computed;
  };
  return {axis.lower - slack(true), axis.upper + slack(false)};
}

}  // namespace

double arithmetic_error(const Axis& axis) {
  return 4 * Limits::epsilon() *
         std::max({std::abs(axis.lower), std::abs(axis.upper), axis.longitude ? kFullCircle : 0});
}

double snapping_distance(const Axis& axis, std::int64_t index) {
  // Seven digits can be a hundredth of a fine cell, and so much would bend the values beside each node.
  const std::int64_t other = index + 1 < axis.size ? index + 1 : index - 1;
  const double step = axis.even ? axis.step : std::max(axis.step, std::abs(axis.node(other) - axis.node(index)));
  const double most = std::max(1e-3 * step, axis.rounding);
  return std::min(axis.slack_at(index), most) + (axis.longitude ? arithmetic_error(axis) : 0);
}

std::optional<Interval> gap_after(const Axis& axis, std::int64_t index) {
  if (axis.edges.empty() || index + 1 >= axis.size) return std::nullopt;
  const Interval gap{sign_of(axis) * axis.cell_end(index) + snapping_distance(axis, index),
                     sign_of(axis) * axis.cell_begin(index + 1) - snapping_distance(axis, index + 1)};
  return gap.min < gap.max ? std::optional{gap} : std::nullopt;
}

AxisView view_of_extent(const Axis& axis) {
  if (std::isinf(axis.lower))  // every coordinate has the index 0
    return {.inverse_step = 0,
            .between_nodes = kAllFinite,
            .rounds_to_node = kAllFinite,
            .span = kAllFinite,
            .unshifted = kAllFinite,
            .bounds = {-kInfinity, kInfinity}};

  AxisView view{.inverse_step = 0, .circle = axis.longitude ? kFullCircle : 0, .size = axis.size};
  view.has_virtual_node = axis.period == axis.size;
  const Interval nodes = interval_between(axis.node(0), axis.node(axis.size - 1));
  view.between_nodes = view.rounds_to_node = view.span = nodes;
  if (view.has_virtual_node)
    view.span = interval_between(axis.node(0), axis.node(0) + sign_of(axis) * kFullCircle);
  else if (!axis.edges.empty())
    view.span = {std::min(nodes.min, axis.lower), std::max(nodes.max, axis.upper)};
  if (axis.size == 1) view.between_nodes = view.rounds_to_node = view.span;

  const Interval with_slack = bounds_with_slack(axis);
  view.unshifted = view.has_virtual_node ? view.span : with_slack;
  view.bounds = axis.period > 0 ? kAllFinite : with_slack;
  return view;
}

}  // namespace detail

double Axis::nearest_turn(double coordinate) const {
  return detail::rules::shift_longitude<detail::ScalarOps>(detail::view_of_extent(*this), coordinate);
}

bool Axis::covers(double coordinate) const {
  using namespace detail;
  const AxisView view = view_of_extent(*this);
  const double shifted = rules::shift_longitude<ScalarOps>(view, coordinate);
  if (!rules::within_bounds<ScalarOps>(view, shifted)) return false;
  if (edges.empty()) return true;
  const double sign = sign_of(*this), rising = sign * shifted;
  const auto nodes_passed =
      std::ranges::partition_point(nodes, [&](double at) { return sign * at <= rising; }) - nodes.begin();
  const auto gap = gap_after(*this, std::max<std::int64_t>(nodes_passed - 1, 0));
  return !gap || rising <= gap->min || rising >= gap->max;
}

}  // namespace gridcache
