#include "model/axis_geometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/text.hpp"
#include "rules/rules.hpp"

namespace gridcache::detail {
namespace {

double distance(const Axis& axis, std::int64_t from, std::int64_t to) {
  return std::abs(axis.node(to) - axis.node(from));
}

/// The index of the first node that breaks the axis's direction, or comes a third time; else 0.
std::size_t first_disorder(const Axis& axis) {
  const std::vector<double>& nodes = axis.nodes;
  double direction = 0;
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    const double step = nodes[i] - nodes[i - 1];
    const bool is_discontinuity = step == 0 && nodes.size() > 2 && (i < 2 || nodes[i - 2] != nodes[i]);
    if (is_discontinuity) continue;
    if (!std::isnormal(step) || step * direction < 0) return i;
    direction = std::copysign(1, step);
  }
  return 0;
}

void shift_cell(Axis& axis, std::size_t index, double by) {
  axis.nodes[index] += by;
  if (axis.edges.empty()) return;
  axis.edges[2 * index] += by;
  axis.edges[2 * index + 1] += by;
}

void require_monotonic(const Axis& axis, std::string_view source) {
  if (const std::size_t i = first_disorder(axis); i > 0)
    fail(ErrorKind::file, "{}: axis '{}' is not monotonic: {} at index {} follows {}{}", source, axis.name,
         axis.nodes[i], i, axis.nodes[i - 1],
         axis.nodes[i] == axis.nodes[i - 1] ? ", and only a discontinuity may repeat a node, once" : "");
  if (!std::isfinite(distance(axis, 0, axis.size - 1)))
    fail(ErrorKind::file, "{}: axis '{}' is not finite", source, axis.name);
}

/// How far a node may lie from its place on an even axis. Coarse rounding is no excuse for a large part of a cell.
double tolerance(const Axis& axis, double step) {
  const double largest = std::max(std::abs(axis.node(0)), std::abs(axis.node(axis.size - 1)));
  const double widened = are_floats(axis.nodes) ? std::min(4 * float32_rounding(largest), 1e-4 * step) : 0;
  return std::max({1e-7 * step, widened, std::min(4 * axis.rounding, 0.05 * step)});
}

std::int64_t period_of(const Axis& axis, double tolerance) {
  const std::int64_t last = axis.size - 1;
  const double gap = kFullCircle - distance(axis, 0, last);
  const double end_step = std::max(distance(axis, 0, 1), distance(axis, last - 1, last));
  const bool closes = axis.edges.empty()
                          ? gap <= 1.01 * end_step + tolerance
                          : axis.upper - axis.lower >= kFullCircle - std::max(tolerance, 1e-4 * end_step);
  if (gap > tolerance) return closes ? axis.size : 0;
  for (std::int64_t i = last; distance(axis, 0, i) >= kFullCircle - tolerance; --i)
    if (distance(axis, 0, i) <= kFullCircle + tolerance) return i;  // this node repeats the first
  return 0;
}

}  // namespace

bool are_floats(std::span<const double> numbers) {
  return std::ranges::all_of(numbers,
                             [](double one) { return std::abs(one) <= FLT_MAX && one == static_cast<float>(one); });
}

void turn_into_usual_range(Axis& axis) {
  const auto [least, most] = std::ranges::minmax(axis.nodes);
  const double by = most > kFullCircle ? -kFullCircle : (least < -kFullCircle / 2 ? kFullCircle : 0);
  for (std::size_t i = 0; i < axis.nodes.size(); ++i) shift_cell(axis, i, by);
}

void unwrap_longitudes(Axis& axis) {
  if (!axis.longitude || first_disorder(axis) == 0) return;
  Axis unwrapped = axis;
  for (std::size_t i = 1; i < axis.nodes.size(); ++i)
    shift_cell(unwrapped, i, turns_towards(unwrapped.nodes[i - 1], unwrapped.nodes[i]));
  if (first_disorder(unwrapped) > 0) return;
  turn_into_usual_range(unwrapped);
  axis = std::move(unwrapped);
}

double float32_rounding(double largest) {
  return largest == 0 ? 0 : std::ldexp(1.0, std::ilogb(largest) - std::numeric_limits<float>::digits);
}

void derive_geometry(Axis& axis, std::string_view source, Registration registration) {
  if (registration != Registration::automatic) axis.cell_registered = registration == Registration::cell;
  if (!axis.edges.empty()) axis.cell_registered = axis.edges.front() != axis.edges.back();
  axis.period = 0;
  axis.even = true;
  const std::int64_t last = axis.size - 1;
  axis.descending = axis.node(last) < axis.node(0);
  axis.lower = axis.edges.empty() ? -kInfinity : std::min(axis.edges.front(), axis.edges.back());
  axis.upper = axis.edges.empty() ? kInfinity : std::max(axis.edges.front(), axis.edges.back());
  axis.step = kInfinity;
  if (last == 0) return;
  require_monotonic(axis, source);

  const double mean_step = distance(axis, 0, last) / static_cast<double>(last);
  const double allowed = tolerance(axis, mean_step);
  double smallest_step = kInfinity;
  for (std::int64_t i = 1; i < std::ssize(axis.nodes); ++i) {
    axis.even &= std::abs(distance(axis, 0, i) - static_cast<double>(i) * mean_step) <= allowed;
    if (!axis.jumps_after(i - 1)) smallest_step = std::min(smallest_step, distance(axis, i - 1, i));
  }
  axis.step = axis.even ? mean_step : smallest_step;

  const auto margin = [&](std::int64_t outer, std::int64_t inner) {
    return axis.cell_registered ? (axis.even ? mean_step : distance(axis, outer, inner)) / 2 : 0;
  };
  if (axis.edges.empty()) {
    axis.lower = axis.descending ? axis.node(last) - margin(last, last - 1) : axis.node(0) - margin(0, 1);
    axis.upper = axis.descending ? axis.node(0) + margin(0, 1) : axis.node(last) + margin(last, last - 1);
  }
  if (axis.longitude) axis.period = period_of(axis, allowed);
}

}  // namespace gridcache::detail

double gridcache::Axis::common_step(int most_parts) const {
  for (int parts = 1; parts <= most_parts && size > 1; ++parts) {
    const double width = upper - lower, tried = width / std::round(width / (step / parts));
    const auto meets = [&](std::int64_t i) {
      return !jumps_after(i) && std::abs(std::remainder(node(i) - lower, tried)) <=
                                    std::max(1e-7 * tried, std::min(2 * rounding, 1e-4 * tried));
    };
    std::int64_t met = 0;
    while (met < size && meets(met)) ++met;
    if (met == size) return tried;
  }
  return 0;
}

std::string gridcache::Axis::hint_at_unmarked_longitude(double coordinate) const {
  const std::string folded_name = detail::fold(name), folded_units = detail::fold(units);
  const bool has_its_name = folded_name.starts_with("lon") || folded_name == "lng";
  const bool is_in_degrees = folded_units.starts_with("degree") && folded_units.find('n') == std::string::npos;
  const bool looks_so = has_its_name || (is_in_degrees && !folded_name.starts_with("lat"));
  if (longitude || !looks_so || covers(coordinate)) return "";
  if (!covers(coordinate + turns_towards((lower + upper) / 2, coordinate))) return "";
  return fmt::format("'{0}' would wrap around the globe with the option file_units {0}=degrees_east", name);
}

double gridcache::turns_towards(double target, double longitude) {
  return detail::rules::turns_towards<detail::ScalarOps>(target, longitude);
}
