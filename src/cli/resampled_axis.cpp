#include "cli/resampled_axis.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "base/fail.hpp"
#include "base/number_type.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

constexpr double kMaxNodes = 1 << 28;

/// What the axis means, with no nodes yet.
Axis label_of(const Axis& source) {
  return {.name = source.name,
          .units = source.units,
          .longitude = source.longitude,
          .latitude = source.latitude,
          .projected = source.projected,
          .attributes = source.attributes};
}

/// A lookup at a node gives the next cell's value if the node is on their shared edge, or is the first of a
/// discontinuity.
double coordinate_of_value(const Axis& axis, std::int64_t i, bool takes_nearest) {
  if (takes_nearest && !axis.edges.empty()) return std::midpoint(axis.cell_begin(i), axis.cell_end(i));
  if (i == 0 || !axis.jumps_after(i)) return axis.node(i);
  const double clear = axis.slack_at(i + 1) +
                       16 * DBL_EPSILON * std::max(std::abs(axis.node(i)), axis.longitude ? kFullCircle : axis.step);
  return axis.node(i) + (axis.descending ? clear : -clear);
}

}  // namespace

ResampledAxis keep_nodes(const LevelAxis& source, bool takes_nearest) {
  const Axis& axis = source.axis;
  ResampledAxis kept{label_of(axis)};
  kept.axis.cell_registered = axis.cell_registered;
  const bool goes_round = axis.period > 0 && (source.has_least || source.has_most);
  const double middle = std::midpoint(axis.node(0), axis.node(axis.size - 1));
  const double own_turn = axis.longitude ? turns_towards(std::midpoint(source.least, source.most), middle) : 0;
  const double slack = axis.size > 1 ? axis.rounding + 1e-6 * axis.step : kInfinity;
  const std::int64_t count = goes_round ? axis.period : axis.size;
  for (const double turn : goes_round ? std::vector{-kFullCircle, 0.0, kFullCircle} : std::vector{0.0})
    for (std::int64_t n = 0; n < count; ++n) {
      const std::int64_t i = axis.descending ? count - 1 - n : n;
      const double shift = own_turn + turn, node = axis.node(i) + shift;
      const double near = slack + axis.slack_at(i);
      const auto [begin, end] = axis.edges.empty() ? std::pair{node, node}
                                                   : std::pair{std::min(axis.cell_begin(i), axis.cell_end(i)) + shift,
                                                               std::max(axis.cell_begin(i), axis.cell_end(i)) + shift};
      const bool holds_node = node >= source.least - near && node <= source.most + near;
      if (!holds_node && (end <= source.least + near || begin >= source.most - near)) continue;
      kept.axis.nodes.push_back(node);
      kept.asked.push_back(coordinate_of_value(axis, i, takes_nearest) + shift);
      if (!axis.edges.empty()) kept.axis.edges.insert(kept.axis.edges.end(), {begin, end});
    }
  if (kept.asked.empty())
    fail(ErrorKind::option, "no node of '{}' lies between {} and {}; give a --spacing", axis.name, source.least,
         source.most);
  kept.axis.size = std::ssize(kept.asked);
  if (kept.axis.size == 1 && axis.size > 1 && axis.edges.empty() && (axis.cell_registered || axis.units.empty())) {
    // With neither units nor edges, one node would match any coordinate.
    const double reach = axis.step * (axis.cell_registered ? 0.5 : 1e-6);
    kept.axis.edges = {kept.axis.node(0) - reach, kept.axis.node(0) + reach};
  }
  if (source.finest_step < 0.75 * axis.step)
    kept.note = fmt::format("a level has a step of {:.7g} along '{}', and only a --spacing keeps its detail",
                            source.finest_step, axis.name);
  return kept;
}

ResampledAxis space_nodes(const LevelAxis& source, double spacing, bool reaches_end) {
  const Axis& axis = source.axis;
  const bool is_globe = axis.period > 0 && !source.has_least && !source.has_most;
  const bool takes_edges = reaches_end && !is_globe && !source.spans_levels && axis.period == 0;
  // Of the level whose nodes these are, and not of a finer one that covers them.
  const auto is_outer_node = [&](double x) { return x == axis.node(0) || x == axis.node(axis.size - 1); };
  const double lower = takes_edges && !source.has_least && is_outer_node(source.least) ? axis.lower : source.least;
  double upper = takes_edges && !source.has_most && is_outer_node(source.most) ? axis.upper : source.most;
  if (is_globe) upper = lower + kFullCircle;

  const double steps = (upper - lower) / spacing;
  if (steps > kMaxNodes)
    fail(ErrorKind::option, "a spacing of {} gives '{}' more than {} nodes", spacing, axis.name, kMaxNodes);
  const bool divides = std::abs(steps - std::round(steps)) <= 1e-6;
  double whole_steps = divides ? std::round(steps) : (reaches_end ? std::ceil(steps) : std::floor(steps));
  if (whole_steps < 0 || (whole_steps == 0 && upper > lower))
    fail(
        ErrorKind::option,
        "a spacing of {} leaves one node of '{}', which runs from {} to {}; give a smaller one, or 0 to keep its nodes",
        spacing, axis.name, lower, upper);

  ResampledAxis spaced{label_of(axis)};
  if (!divides && reaches_end) {
    spacing = (upper - lower) / whole_steps;
    spaced.note = fmt::format("the spacing of '{}' is {:.7g}, so that it ends at {:.10g}", axis.name, spacing, upper);
  } else if (!divides && is_globe) {
    spaced.note = fmt::format("{} does not divide 360, so the step of '{}' across the seam is {:.7g}", spacing,
                              axis.name, kFullCircle - whole_steps * spacing);
  }
  // The first meridian comes again only for a reader that cannot wrap, or where the source has it twice.
  if (is_globe && divides && !reaches_end && axis.period == axis.size && whole_steps > 1) --whole_steps;
  for (std::int64_t i = 0; i <= static_cast<std::int64_t>(whole_steps); ++i)
    spaced.asked.push_back(std::min(lower + static_cast<double>(i) * spacing, upper));
  if (reaches_end) spaced.asked.back() = upper;
  spaced.axis.nodes = spaced.asked;
  spaced.axis.size = std::ssize(spaced.asked);
  return spaced;
}

double unevenness(const Axis& axis) {
  if (axis.even) return 0;
  const double first = axis.node(0),
               mean_step = (axis.node(axis.size - 1) - first) / static_cast<double>(axis.size - 1);
  double farthest = 0;
  for (std::int64_t i = 0; i < axis.size; ++i)
    farthest = std::max(farthest, std::abs((axis.node(i) - first) / mean_step - static_cast<double>(i)));
  return farthest;
}

double even_spacing(const Axis& axis) {
  const double common = axis.common_step(4);
  return common > 0 ? common : axis.step;
}

}  // namespace gridcache::cli
