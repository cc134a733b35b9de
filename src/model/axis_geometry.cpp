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

void require_monotonic(const Axis& axis, std::string_view source) {
  for (std::size_t i = 1; i < axis.nodes.size(); ++i) {
    const double step = axis.nodes[i] - axis.nodes[i - 1];
    if (!std::isnormal(step) || (step < 0) != (axis.nodes[1] < axis.nodes[0]))
      fail(ErrorKind::file, "{}: axis '{}' is not strictly monotonic: {} at index {} follows {}{}", source, axis.name,
           axis.nodes[i], i, axis.nodes[i - 1],
           axis.longitude && std::abs(step) > 180 ? "; past the seam, let the longitudes run on, as in 179, 180, 181"
                                                  : "");
  }
  if (!std::isfinite(distance(axis, 0, axis.size - 1)))
    fail(ErrorKind::file, "{}: axis '{}' is not finite", source, axis.name);
}

/// How far a node may lie from its place on an even axis. Coarse rounding is no excuse for a large part of a cell.
double tolerance(const Axis& axis, double step) {
  const bool were_floats =
      std::ranges::all_of(axis.nodes, [](double node) { return node == static_cast<float>(node); });
  const double widened = were_floats ? std::min(4 * float32_rounding(axis), 1e-4 * step) : 0;
  return std::max({1e-7 * step, widened, std::min(4 * axis.rounding, 0.05 * step)});
}

std::int64_t period_of(const Axis& axis, double tolerance) {
  const std::int64_t last = axis.size - 1;
  const double gap = kFullCircle - distance(axis, 0, last);
  const double end_step = std::max(distance(axis, 0, 1), distance(axis, last - 1, last));
  if (gap > tolerance) return gap <= 1.01 * end_step + tolerance ? axis.size : 0;
  for (std::int64_t i = last; distance(axis, 0, i) >= kFullCircle - tolerance; --i)
    if (distance(axis, 0, i) <= kFullCircle + tolerance) return i;  // this node repeats the first
  return 0;
}

}  // namespace

double float32_rounding(const Axis& axis) {
  const double largest = std::max(std::abs(axis.node(0)), std::abs(axis.node(axis.size - 1)));
  return largest == 0 ? 0 : std::ldexp(1.0, std::ilogb(largest) - std::numeric_limits<float>::digits);
}

void derive_geometry(Axis& axis, std::string_view source, Registration registration) {
  if (registration != Registration::automatic) axis.cell_registered = registration == Registration::cell;
  axis.period = 0;
  axis.even = true;
  const std::int64_t last = axis.size - 1;
  axis.descending = axis.node(last) < axis.node(0);
  if (last == 0) {
    axis.lower = -kInfinity;
    axis.upper = axis.step = kInfinity;
    return;
  }
  require_monotonic(axis, source);

  const double mean_step = distance(axis, 0, last) / static_cast<double>(last);
  const double allowed = tolerance(axis, mean_step);
  double smallest_step = mean_step;
  for (std::int64_t i = 1; i < std::ssize(axis.nodes); ++i) {
    axis.even &= std::abs(distance(axis, 0, i) - static_cast<double>(i) * mean_step) <= allowed;
    smallest_step = std::min(smallest_step, distance(axis, i - 1, i));
  }
  axis.step = axis.even ? mean_step : smallest_step;

  const auto margin = [&](std::int64_t outer, std::int64_t inner) {
    return axis.cell_registered ? (axis.even ? mean_step : distance(axis, outer, inner)) / 2 : 0;
  };
  axis.lower = axis.descending ? axis.node(last) - margin(last, last - 1) : axis.node(0) - margin(0, 1);
  axis.upper = axis.descending ? axis.node(0) + margin(0, 1) : axis.node(last) + margin(last, last - 1);
  if (axis.longitude) axis.period = period_of(axis, allowed);
}

}  // namespace gridcache::detail

std::string gridcache::Axis::hint_at_unmarked_longitude(double coordinate) const {
  const std::string folded_name = detail::fold(name), folded_units = detail::fold(units);
  const bool has_its_name = folded_name.starts_with("lon") || folded_name == "lng";
  const bool is_in_degrees = folded_units.starts_with("degree") && folded_units.find('n') == std::string::npos;
  const bool looks_so = has_its_name || (is_in_degrees && !folded_name.starts_with("lat"));
  if (longitude || !looks_so || covers(coordinate)) return "";
  if (!covers(coordinate + turns_towards((lower + upper) / 2, coordinate))) return "";
  return fmt::format("'{}' would wrap around the globe if its units were degrees_east", name);
}

double gridcache::turns_towards(double target, double longitude) {
  return detail::rules::turns_towards<detail::ScalarOps>(target, longitude);
}
