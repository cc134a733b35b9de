#include "model/cell_edges.hpp"

#include <algorithm>
#include <cmath>

#include "model/axis_extent.hpp"
#include "model/units.hpp"

namespace gridcache::detail {
namespace {

/// The step to node `i` from the one before. For 0, that is the last one, across the seam.
double step_before(const Axis& axis, std::int64_t i) {
  i = (i + axis.size) % axis.size;
  return i == 0 ? kFullCircle - std::abs(axis.nodes.back() - axis.nodes.front())
                : std::abs(axis.node(i) - axis.node(i - 1));
}

/// The step to node `i`. Where that is 0, since a node is given twice, it is the next step towards `side`.
double real_step(const Axis& axis, std::int64_t i, std::int64_t side) {
  return step_before(axis, i) > 2 * axis.rounding + 1e-9 ? step_before(axis, i) : step_before(axis, i + side);
}

/// A cell's two bounds in rising order. Those of a longitude may be given in any turn of the globe, as in 359.5, 0.5.
Interval cell_around(const Axis& axis, double node, double one, double other) {
  Interval cell{std::min(one, other), std::max(one, other)};
  const bool holds_node = cell.min <= node && node <= cell.max;
  const bool runs_long_way_round = axis.size > 2 && cell.max - cell.min > kFullCircle / 2;
  if (!axis.longitude || (holds_node && !runs_long_way_round)) return cell;
  one += turns_towards(node, one);
  other += turns_towards(node, other);
  return {std::min(one, other), std::max(one, other)};
}

}  // namespace

EdgeFault adopt_edges(Axis& axis, std::vector<double> bounds, double rounding) {
  if (!std::ranges::all_of(bounds, [](double bound) { return std::abs(bound) < 1e30; })) return EdgeFault::not_finite;
  const bool descends = axis.node(axis.size - 1) < axis.node(0);
  const double sign = descends ? -1 : 1;
  bool holds_nodes = true;
  double last_width = 0;
  for (std::size_t i = 0; 2 * i < bounds.size(); ++i) {
    const double node = axis.node(static_cast<std::int64_t>(i));
    Interval cell = cell_around(axis, node, bounds[2 * i], bounds[2 * i + 1]);
    const double width = cell.max - cell.min;
    if (width == 0) return EdgeFault::no_width;
    // Edges that were rounded one by one, or that end a second before midnight, are meant to meet.
    const auto tolerance = [&](double scale) { return std::max(1e-4 * scale, std::min(4 * rounding, 0.05 * scale)); };
    holds_nodes &= node >= cell.min - tolerance(width) && node <= cell.max + tolerance(width);
    if (holds_nodes) cell = {std::min(cell.min, node), std::max(cell.max, node)};
    bounds[2 * i] = descends ? cell.max : cell.min;
    bounds[2 * i + 1] = descends ? cell.min : cell.max;
    if (i > 0) {
      const double gap = sign * (bounds[2 * i] - bounds[2 * i - 1]), allowed = tolerance(std::min(width, last_width));
      if (gap < -allowed) return EdgeFault::overlap;
      if (gap <= allowed) bounds[2 * i - 1] = bounds[2 * i];
    }
    last_width = width;
  }
  if (!holds_nodes) return EdgeFault::node_outside;
  axis.edges = std::move(bounds);
  return EdgeFault::none;
}

std::string_view describe(EdgeFault fault) {
  switch (fault) {
    case EdgeFault::none: break;
    case EdgeFault::not_finite: return "some are missing";
    case EdgeFault::no_width: return "a cell has no width";
    case EdgeFault::overlap: return "cells overlap";
    case EdgeFault::node_outside: return "a node lies outside its cell";
  }
  return "";
}

void pin_single_node(Axis& axis) {
  if (axis.size == 1 && !axis.nodes.empty() && axis.edges.empty() && has_units(axis.units))
    axis.edges = {axis.node(0), axis.node(0)};
}

std::int64_t find_hole(const Axis& axis) {
  if (!axis.longitude || axis.nodes.size() < 2 || (axis.even && axis.size > 2)) return 0;
  std::int64_t widest = 0;
  for (std::int64_t i = 1; i < axis.size; ++i)
    if (step_before(axis, i) > step_before(axis, widest)) widest = i;
  const double beside = std::max(real_step(axis, widest - 1, -1), real_step(axis, widest + 1, 1));
  return step_before(axis, widest) > 2 * beside ? widest : 0;
}

bool ends_are_neighbours(const Axis& axis, std::int64_t hole) {
  const double seam = step_before(axis, 0);
  const double beside =
      std::max(hole == 1 ? 0 : step_before(axis, 1), hole == axis.size - 1 ? 0 : step_before(axis, -1));
  return seam > -2 * axis.rounding - 1e-9 && (axis.size == 2 || seam <= 2 * beside);
}

void leave_hole_out(Axis& axis, std::int64_t hole) {
  if (!axis.edges.empty()) return;
  const bool wraps = ends_are_neighbours(axis, hole) || axis.period > 0;
  const auto is_cut = [&](std::int64_t i) { return i == hole || (i % axis.size == 0 && !wraps); };
  // How far a cell reaches towards step `i`. `inner` is the step on its other side.
  const auto reach = [&](std::int64_t i, std::int64_t inner) {
    if (!is_cut(i)) return sign_of(axis) * std::max(step_before(axis, i), 0.0) / 2;
    return axis.cell_registered && !is_cut(inner) ? sign_of(axis) * step_before(axis, inner) / 2 : 0;
  };
  std::vector<double> edges;
  for (std::int64_t i = 0; i < axis.size; ++i) {
    edges.push_back(i > 0 && !is_cut(i) ? edges.back() : axis.node(i) - reach(i, i + 1));
    edges.push_back(axis.node(i) + reach(i + 1, i));
  }
  axis.edges = std::move(edges);
}

}  // namespace gridcache::detail
