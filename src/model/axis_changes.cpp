#include "model/axis_changes.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "model/axis_extent.hpp"
#include "model/axis_geometry.hpp"
#include "model/coordinate_box.hpp"
#include "model/units.hpp"

namespace gridcache::detail {
namespace {

void map_coordinates(Axis& axis, UnitConversion map) {
  if (map.is_identity()) return;
  std::vector<double> nodes, slack;
  for (std::int64_t i = 0; i < axis.size; ++i) {
    nodes.push_back(map(axis.node(i)));
    // 1.1 km times 1000 is not quite 1100, which must still be that node.
    double largest = std::max(std::abs(nodes.back()), std::abs(map.offset));
    if (!axis.edges.empty())
      largest = std::max({largest, std::abs(map(axis.cell_begin(i))), std::abs(map(axis.cell_end(i)))});
    slack.push_back(axis.slack_at(i) * std::abs(map.scale) + 2 * DBL_EPSILON * largest);
  }
  axis.nodes = std::move(nodes);
  axis.slack = std::move(slack);
  for (double& edge : axis.edges) edge = map(edge);
  const double largest = std::max({std::abs(axis.nodes.front()), std::abs(axis.nodes.back()), std::abs(map.offset)});
  axis.rounding = std::max(axis.rounding * std::abs(map.scale), 2 * DBL_EPSILON * largest);
  if (std::abs(map.scale) != 1) axis.longitude = axis.latitude = false;
}

/// Keeps `count` nodes from `first` on. Past the last come those from `period` before, a turn further.
void keep_nodes(Axis& axis, std::int64_t first, std::int64_t count, std::int64_t period) {
  const Axis whole = axis;
  axis.size = count;
  axis.nodes.clear();
  axis.edges.clear();
  axis.slack.clear();
  for (std::int64_t i = first; i < first + count; ++i) {
    const std::int64_t turns = i < whole.size ? 0 : i / period, stored = i - turns * period;
    const double shift = sign_of(whole) * kFullCircle * static_cast<double>(turns);
    axis.nodes.push_back(whole.node(stored) + shift);
    if (!whole.slack.empty()) axis.slack.push_back(whole.slack_at(stored));
    if (whole.edges.empty()) continue;
    axis.edges.push_back(whole.cell_begin(stored) + shift);
    axis.edges.push_back(whole.cell_end(stored) + shift);
  }
}

/// Cells that met at the seam but for rounding would have a gap there, or overlap.
void join_at_seam(Axis& axis, std::int64_t first_after) {
  if (axis.edges.empty() || first_after <= 0 || first_after >= axis.size) return;
  const double begin = axis.cell_begin(first_after), width = std::abs(axis.cell_end(first_after) - begin);
  double& end = axis.edges[static_cast<std::size_t>(2 * first_after - 1)];
  if (sign_of(axis) * (begin - end) <= std::max(1e-4 * width, 4 * axis.rounding)) end = begin;
}

/// The last edge belongs to a cell that was left out, and so does what is taken for that edge.
void end_before_next_cell(Axis& axis) {
  const Interval bounds = view_of_extent(axis).bounds;
  const double slack = axis.descending ? axis.lower - bounds.min : bounds.max - axis.upper;
  (axis.descending ? axis.lower : axis.upper) -= sign_of(axis) * (2 * slack + snapping_distance(axis, axis.size - 1));
}

/// The usual scales turn kilometres into metres, or back. Any other leaves no units that could be named.
std::string units_after(const std::string& units, double scale) {
  if (std::abs(scale) == 1) return units;
  const std::string name = fold(units);
  if (std::abs(scale) == 1000 && is_one_of(name, {"km", "kilometer", "kilometers", "kilometre", "kilometres"}))
    return "m";
  return std::abs(scale) == 0.001 && is_one_of(name, {"m", "meter", "meters", "metre", "metres"}) ? "km" : "";
}

}  // namespace

void rescale(Axis& axis, const AxisChoice& choice, const std::string& source) {
  const UnitConversion map{choice.scale, choice.offset};
  if (map.is_identity()) return;
  map_coordinates(axis, map);
  axis.units = units_after(axis.units, choice.scale);
  if (!axis.longitude && !axis.latitude)
    std::erase_if(axis.attributes,
                  [](const Attribute& one) { return one.name == "standard_name" || one.name == "long_name"; });
  for (Attribute& one : axis.attributes)
    if (one.name == "positive" && choice.scale < 0) one.text = fold(one.text) == "down" ? "up" : "down";
  derive_geometry(axis, source);
}

void convert(Axis& axis, UnitConversion conversion, const std::string& units, const std::string& source) {
  map_coordinates(axis, conversion);
  const std::string epoch = epoch_of(axis.units);
  axis.units = epoch.empty() || !epoch_of(units).empty() ? units : units + " since " + epoch;
  const std::string standard_name = text_of(axis.attributes, "standard_name");
  axis.longitude |=
      is_degrees_towards(units, "east") || (is_plain_degrees(units) && standard_name.ends_with("longitude"));
  axis.latitude |=
      is_degrees_towards(units, "north") || (is_plain_degrees(units) && standard_name.ends_with("latitude"));
  derive_geometry(axis, source);
}

void begin_at(Axis& axis, std::int64_t first, const std::string& source) {
  keep_nodes(axis, first, axis.size, axis.size);
  // A file that has both -180 and 180 gives one meridian twice, perhaps a little apart.
  const auto seam = static_cast<std::size_t>(axis.size - first);
  if (sign_of(axis) * (axis.nodes[seam] - axis.nodes[seam - 1]) <= 2 * axis.rounding + 1e-9)
    axis.nodes[seam] = axis.nodes[seam - 1];
  join_at_seam(axis, axis.size - first);
  turn_into_usual_range(axis);
  derive_geometry(axis, source);
}

std::int64_t crop(Axis& axis, double lower, double upper, Interpolation interpolation, const std::string& source) {
  const CellBox cells = cells_in({axis}, {{lower}, {upper}});
  std::int64_t first = cells.first[0], count = cells.count[0];
  if (count == 0)
    fail(ErrorKind::option, "{}: region: {} to {} lies outside axis '{}', which runs from {} to {}", source, lower,
         upper, axis.name, axis.lower, axis.upper);
  const std::int64_t size = axis.size, period = axis.period;
  if (count >= (period > 0 ? period : size)) return 0;
  if (count == 1) {  // an axis of length 1 could match any coordinate
    count = 2;
    if (period == 0) first = std::min(first, size - 2);
  }
  if (count == 2 && axis.jumps_after(first)) {  // and a discontinuity needs a side
    count = 3;
    first -= first + count > size ? 1 : 0;
  }

  keep_nodes(axis, first, count, period);
  if (period > 0) {  // in the turn of the globe that the user wrote
    join_at_seam(axis, size - first);
    const double shift = turns_towards(lower, std::ranges::min(axis.nodes));
    for (double& node : axis.nodes) node += shift;
    for (double& edge : axis.edges) edge += shift;
  }
  derive_geometry(axis, source);
  axis.period = 0;  // however narrow the part of the globe that was left out
  const bool is_cut_at_end = period > 0 || first + count < size;
  if (!axis.edges.empty() && interpolation == Interpolation::nearest) {
    if (is_cut_at_end) end_before_next_cell(axis);
    return first;
  }
  // Past a cut the edge value does not hold, since the true one depends on a cell that was left out.
  const auto end_at = [&](bool is_first) {
    (is_first == axis.descending ? axis.upper : axis.lower) = axis.node(is_first ? 0 : count - 1);
  };
  if (period > 0 || first > 0) end_at(true);
  if (is_cut_at_end) end_at(false);
  return first;
}

}  // namespace gridcache::detail
