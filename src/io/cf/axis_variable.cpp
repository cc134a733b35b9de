#include "io/cf/axis_variable.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "io/cf/attributes.hpp"
#include "io/cf/coordinate_values.hpp"
#include "io/cf/geography.hpp"
#include "model/axis_geometry.hpp"
#include "model/cell_edges.hpp"
#include "model/printed_digits.hpp"
#include "model/units.hpp"

namespace gridcache::detail {
namespace {

int digits_of(const std::vector<double>& numbers, bool have_float_digits) {
  return have_float_digits || were_floats(numbers) ? kFloatDigits : kDoubleDigits;
}

/// CF lets a pressure go without `positive`, and files leave it out of a depth or a height too.
std::string implied_direction(const Axis& axis) {
  const std::string standard_name = fold(text_of(axis.attributes, "standard_name"));
  const std::string name = standard_name.empty() ? fold(axis.name) : standard_name;
  if (is_one_of(fold(axis.units), {"pa", "hpa", "mb", "mbar", "millibar", "millibars", "dbar", "decibar"}))
    return "down";
  if (is_one_of(name, {"height", "altitude", "elevation"})) return "up";
  if (name != "depth") return "";
  return axis.nodes.front() + axis.nodes.back() >= 0 ? "down" : "up";
}

}  // namespace

Axis label_axis(const Dataset& dataset, const Variable& variable, const Options& options) {
  return {.name = variable.name,
          .units = units_of(dataset, variable, variable.name, options),
          .attributes = descriptive_attributes(dataset, variable)};
}

void set_nodes(Axis& axis, std::vector<double> nodes, bool have_float_digits, const Options& options) {
  axis.nodes = std::move(nodes);
  axis.size = std::ssize(axis.nodes);
  const auto [least, most] = std::ranges::minmax(axis.nodes);
  if (have_float_digits && are_floats(axis.nodes)) axis.rounding = float32_rounding(std::max(-least, most));
  allow_for_printing(axis, digits_of(axis.nodes, have_float_digits), kDoubleDigits);

  Geography geography = geography_of(axis);
  const bool fits = fits_degrees(geography.direction, least) && fits_degrees(geography.direction, most) &&
                    most - least < 1.1 * kFullCircle;
  if (geography.by_name && (!fits || options.coordinates != Coordinates::automatic))
    geography.direction = Direction::none;
  axis.longitude = geography.direction == Direction::east;
  axis.latitude = geography.direction == Direction::north;
  axis.projected = geography.projected;
  if (!geography.by_name && fold(axis.units).starts_with("l") && (axis.longitude || axis.latitude))
    axis.units = axis.longitude ? "degrees_east" : "degrees_north";  // for GMT's old spelling
  unwrap_longitudes(axis);

  if (const std::string direction = implied_direction(axis);
      !direction.empty() && text_of(axis.attributes, "positive").empty())
    axis.attributes.push_back({"positive", direction});
}

std::string read_edges(const Dataset& dataset, const Variable& variable, Axis& axis, const Options& options) {
  const std::string name = dataset.text(&variable, "bounds");
  if (name.empty() || options.registration == Registration::node) return "";
  const Variable* bounds = find_referenced(dataset, variable, name);
  const auto ignore = [&](std::string_view cause) {
    axis.remark = fmt::format("the nodes rule, and not the bounds '{}': {}", name, cause);
    return "";
  };
  if (bounds == nullptr) return ignore("the file lacks them");
  const auto has_shape = [&](std::size_t pair) {
    return bounds->dimensions[pair].length == 2 && bounds->dimensions[1 - pair].id == variable.dimensions[0].id;
  };
  if (!bounds->is_plain() || bounds->dimensions.size() != 2 || !(has_shape(0) || has_shape(1)))
    return ignore("they are not two numbers for each node");

  const CoordinateValues values{dataset, *bounds};
  std::vector<double> edges = values.read(bounds->all_cells());
  const std::vector<double> stored = edges;
  for (std::size_t i = 0; !has_shape(0) && i < edges.size(); ++i) edges[i] = stored[i % 2 * axis.nodes.size() + i / 2];
  const int digits = digits_of(edges, values.have_float_digits());
  const std::string units = dataset.text(bounds, "units");
  try {
    const auto conversion = unit_conversion(
        units.empty() || axis.units.empty() || options.file_units.contains(axis.name) ? axis.units : units, axis.units,
        text_of(axis.attributes, "calendar"));
    for (double& edge : edges) edge = conversion(edge);
  } catch (const Error& error) {
    return ignore(error.what());
  }

  const double largest = std::max(std::abs(edges.front()), std::abs(edges.back()));
  const EdgeFault fault = adopt_edges(axis, std::move(edges),
                                      std::max(axis.rounding, digits == kFloatDigits ? float32_rounding(largest) : 0));
  if (fault == EdgeFault::node_outside)
    return fmt::format(
        "{}: the nodes of '{}' lie outside their bounds '{}', so the two put its cells in different places; "
        "the option registration=node takes the nodes",
        dataset.name(), axis.name, name);
  if (fault != EdgeFault::none) return ignore(describe(fault));
  allow_for_printing(axis, kDoubleDigits, digits);
  return "";
}

bool only_counts(const Axis& axis) {
  if (has_units(axis.units) || text_of(axis.attributes, "standard_name").starts_with("projection_") ||
      text_of(axis.attributes, "standard_name").starts_with("grid_l"))
    return false;
  return std::ranges::adjacent_find(axis.nodes, [](double a, double b) { return std::abs(b - a) != 1; }) ==
         axis.nodes.end();
}

}  // namespace gridcache::detail
