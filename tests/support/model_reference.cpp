// The answers of `Model`, straight from the manual's rules.
#include <fmt/format.h>

#include <algorithm>

#include "support/model.hpp"

namespace gridcache::test {
namespace {

const double kNan = std::nan("");
/// For edges that were computed.
constexpr double kEdgeSlack = 1e-9;

double along_shorter_arc(double lower, double upper, double weight) {
  const double turn = std::remainder(upper - lower, 360), result = lower + weight * turn;
  if (!(std::abs(upper - lower) > 180)) return result;
  const double start = lower < 0 || upper < 0 ? -180 : 0;
  return result < start ? result + 360 : (result >= start + 360 ? result - 360 : result);
}

}  // namespace

double Model::cell(const std::vector<std::int64_t>& index, std::size_t field) const {
  std::int64_t offset = 0;
  for (std::size_t d = axes_.size(); d-- > 0;) {
    const auto size = std::ssize(axes_[d].nodes);
    offset = offset * size + (index[d] % size + size) % size;
  }
  const ModelField& rules = fields_[field];
  const double raw = rules.raw[static_cast<std::size_t>(offset)];
  const bool missing =
      raw == kFill || raw < rules.least_valid || raw > rules.most_valid ||
      (rules.has_missing_value && raw == (rules.type == NumberType::float64 ? kMissingDouble : kMissingValue)) ||
      (!options_.fill.empty() && raw == kNamedFill);
  return missing ? kNan : (raw * rules.scale + rules.offset) * (rules.file_in_km ? 1000 : 1);
}

Model::Located Model::locate(const ModelAxis& axis, double coordinate) const {
  if (std::isnan(coordinate)) return {.inside = false};
  const bool has_units = axis.in_metres || axis.latitude || (axis.longitude && !axis.by_name);
  if (axis.nodes.size() == 1 && !has_units && !has_edges(axis)) return {};
  for (const double node : axis.was_float ? axis.nodes : std::vector<double>{})
    if (std::abs(coordinate - node) < 1e-3 && coordinate == std::stod(fmt::format("{:.7g}", node))) coordinate = node;

  const double sign = axis.nodes.back() < axis.nodes.front() ? -1 : 1;
  std::vector<double> nodes = axis.nodes, edges = has_edges(axis) ? axis.edges : std::vector<double>{};
  for (double& node : nodes) node *= sign;
  for (double& edge : edges) edge *= sign;
  if (axis.global) nodes.push_back(nodes[0] + 360);
  if (axis.global && !edges.empty()) edges.insert(edges.end(), {edges[0] + 360, edges[1] + 360});

  const double margin = options_.registration == Registration::cell && nodes.size() > 1 ? 0.5 : 0;
  double least = edges.empty() ? nodes.front() : edges.front(), most = edges.empty() ? nodes.back() : edges.back();
  if (edges.empty() && margin > 0) {
    least -= margin * (nodes[1] - nodes[0]);
    most += margin * (nodes.back() - nodes[nodes.size() - 2]);
  }
  double x = coordinate * sign;
  const double middle = (nodes.front() + nodes.back()) / 2;
  while (axis.longitude && x < nodes.front() && x < middle - 180) x += 360;
  while (axis.longitude && x > nodes.back() && x > middle + 180) x -= 360;
  Located found{.inside = axis.global || (x >= least && x <= most)};

  const double slack = axis.exact ? 0 : kEdgeSlack;
  for (std::size_t n = 1; 2 * n < edges.size(); ++n) {
    const double end = edges[2 * n - 1], begin = edges[2 * n];
    const bool in_gap = x > end + slack && x < begin - slack;
    if (in_gap) x = x < (end + begin) / 2 ? end : begin;
    found.inside &= !in_gap;
    if (x >= begin - slack) found.nearest = static_cast<std::int64_t>(n);
  }
  x = std::clamp(x, nodes.front(), nodes.back());
  std::size_t i = 0;
  while (i + 1 < nodes.size() && nodes[i + 1] <= x) ++i;  // past both of a discontinuity
  found.lower = static_cast<std::int64_t>(i);
  found.weight = x == nodes[i] ? 0 : (x - nodes[i]) / (nodes[i + 1] - nodes[i]);
  if (edges.empty()) found.nearest = found.lower + (found.weight >= 0.5 ? 1 : 0);
  if (axis.interpolation == Interpolation::nearest) return {found.nearest, 0, found.nearest, found.inside};
  return found;
}

double Model::blend_from(std::size_t d, const std::vector<Located>& along, std::vector<std::int64_t>& index,
                         std::size_t field) const {
  if (d == axes_.size()) return cell(index, field);
  const auto at = [&](std::int64_t node) {
    index[d] = node;
    return blend_from(d + 1, along, index, field);
  };
  if (fields_[field].categorical) return at(along[d].nearest);
  const double lower = at(along[d].lower), weight = along[d].weight;
  if (weight == 0) return lower;
  const double upper = at(along[d].lower + 1);
  return fields_[field].direction ? along_shorter_arc(lower, upper, weight) : (1 - weight) * lower + weight * upper;
}

double Model::value_at(const std::vector<Located>& along, std::size_t field) const {
  std::vector<std::int64_t> index(axes_.size());
  return blend_from(0, along, index, field);
}

Model::Expected Model::expected(const std::vector<double>& point) const {
  Expected result;
  std::vector<Located> along;
  bool blank = false;
  for (std::size_t d = 0; d < point.size(); ++d) {
    if (along.emplace_back(locate(axes_[d], point[d])).inside) continue;
    result.status = Status::outside;
    blank |= axes_[d].outside == Outside::nan || std::isnan(point[d]);
  }
  if (slice_) along.push_back(locate(axes_.back(), *slice_));
  for (std::size_t f = 0; f < fields_.size(); ++f) result.values.push_back(blank ? kNan : value_at(along, f));
  if (result.status == Status::ok && std::ranges::any_of(result.values, [](double v) { return std::isnan(v); }))
    result.status = Status::missing;
  return result;
}

double Model::tolerance() const {
  const auto blends = [](const ModelAxis& axis) { return axis.interpolation == Interpolation::linear; };
  if (std::ranges::none_of(axes_, blends)) return 0;
  const bool is_rounded =
      std::ranges::any_of(axes_, [&](const ModelAxis& axis) { return axis.was_float && blends(axis); });
  return (is_rounded ? 5e-3 : 1e-8) * (std::ranges::any_of(fields_, &ModelField::file_in_km) ? 1000 : 1);
}

}  // namespace gridcache::test
