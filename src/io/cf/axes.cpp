#include "io/cf/axes.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "io/cell_reader.hpp"
#include "io/cf/fields.hpp"
#include "model/axis_geometry.hpp"

namespace gridcache::detail {
namespace {

bool contains(const auto& range, const auto& item) { return std::ranges::find(range, item) != range.end(); }

/// CF spells the units as degrees_east, degree_E, degreesE and so on.
bool is_degrees(const Dataset& dataset, const Variable& variable, std::string_view direction, std::string_view name) {
  std::string units = fold(dataset.text(&variable, "units"));
  std::erase_if(units, [](char c) { return c == '_' || c == ' '; });
  for (const std::string_view stem : {"degrees", "degree"})
    if (units.starts_with(stem) &&
        (units.substr(stem.size()) == direction || units.substr(stem.size()) == direction.substr(0, 1)))
      return true;
  return fold(dataset.text(&variable, "standard_name")) == name && !units.starts_with("rad");
}

bool is_longitude(const Dataset& dataset, const Variable& variable) {
  return is_degrees(dataset, variable, "east", "longitude");
}

/// With no axis variable a dimension is counted 0, 1, 2..., which would misread a grid whose coordinates are fields.
void refuse_curvilinear(const Dataset& dataset, const Dimension& dimension, std::span<const Variable* const> data) {
  const auto listed = split(dataset.text(data.front(), "coordinates"), " ,");
  constexpr std::array<std::string_view, 8> kNames{"lon",     "lat",     "longitude", "latitude",
                                                   "nav_lon", "nav_lat", "xlong",     "xlat"};
  for (const Variable& other : dataset.variables()) {
    const auto spanned = std::ranges::count_if(other.dimensions, [](const Dimension& d) { return d.length > 1; });
    if (spanned < 2 || contains(data, &other) ||
        std::ranges::find(other.dimensions, dimension.id, &Dimension::id) == other.dimensions.end())
      continue;
    if (other.name == dimension.name || contains(listed, other.name) || contains(kNames, fold(other.name)) ||
        is_longitude(dataset, other) || is_degrees(dataset, other, "north", "latitude"))
      fail(ErrorKind::file,
           "{}: '{}' is on a curvilinear grid: its coordinate '{}' varies along {} dimensions. Regrid it to "
           "one-dimensional axes first",
           dataset.name(), data.front()->path, other.path, spanned);
  }
}

bool has_node_offset(const Dataset& dataset, const Variable& data) {
  const auto own = dataset.numbers(&data, "node_offset").values;
  return (own.empty() ? dataset.numbers(nullptr, "node_offset").values : own) == std::vector<long double>{1};
}

const Variable* find_pair(const Dataset& dataset, std::string_view path) {
  const auto found = std::ranges::find(dataset.variables(), path, &Variable::path);
  const bool is_pair = found != dataset.variables().end() && found->is_plain() && found->dimensions.size() == 1 &&
                       found->dimensions[0].length == 2;
  return is_pair ? &*found : nullptr;
}

std::vector<Axis> flat_gmt_axes(const Dataset& dataset, const Variable& data) {
  const auto sizes = read_decoded(dataset, *find_pair(dataset, "dimension"));
  if (sizes[0] < 1 || sizes[0] * sizes[1] != static_cast<double>(data.dimensions[0].length))
    fail(ErrorKind::file, "{}: 'dimension' says {} x {}, but 'z' has {} values", dataset.name(), sizes[0], sizes[1],
         data.dimensions[0].length);
  std::vector<Axis> axes;
  for (const char* name : {"x", "y"}) {
    const Variable& range = *find_pair(dataset, fmt::format("{}_range", name));
    Axis axis{.name = name,
              .dimension = data.dimensions[0].name,
              .units = dataset.text(&range, "units"),
              .size = static_cast<std::int64_t>(sizes[axes.size()])};
    axis.cell_registered = has_node_offset(dataset, data);
    axis.longitude = is_longitude(dataset, range);
    const auto ends = read_decoded(dataset, range);
    const double margin = axis.cell_registered ? 0.5 : 0;
    const double step = (ends[1] - ends[0]) / std::max(static_cast<double>(axis.size - 1) + 2 * margin, 1.0);
    for (std::int64_t i = 0; i < axis.size; ++i)
      axis.nodes.push_back(ends[0] + (static_cast<double>(i) + margin) * step);
    if (!axis.cell_registered) axis.nodes.back() = ends[1];
    axes.push_back(std::move(axis));
  }
  std::ranges::reverse(axes[1].nodes);  // the north row comes first
  return axes;
}

Axis read_axis(const Dataset& dataset, const Dimension& dimension, std::span<const Variable* const> data) {
  Axis axis{.name = dimension.name,
            .dimension = dimension.name,
            .size = dimension.length,
            .cell_registered = has_node_offset(dataset, *data.front())};
  const Variable* variable = find_axis_variable(dataset, dimension, data);
  if (variable == nullptr) {
    if (dimension.length > 1) refuse_curvilinear(dataset, dimension, data);
    return axis;
  }
  axis.name = variable->name;
  axis.units = dataset.text(variable, "units");
  axis.nodes = read_decoded(dataset, *variable);
  axis.longitude = is_longitude(dataset, *variable);
  if (variable->members[0].type == NumberType::float32) axis.rounding = float32_rounding(axis);
  const std::string bounds = dataset.text(variable, "bounds");
  axis.cell_registered |= std::ranges::find(dataset.variables(), bounds, &Variable::name) != dataset.variables().end();
  return axis;
}

}  // namespace

const Variable* find_axis_variable(const Dataset& dataset, const Dimension& dimension,
                                   std::span<const Variable* const> data) {
  const Variable* named = nullptr;
  std::vector<const Variable*> along;
  for (const Variable& variable : dataset.variables()) {
    if (!variable.is_plain() || variable.dimensions.size() != 1) continue;
    const bool shares_dimension = variable.dimensions[0].id == dimension.id;
    const bool in_scope = data.front()->path.starts_with(variable.group_prefix());
    // Inner groups are listed later, so the nearest one wins.
    if (variable.name == dimension.name && variable.dimensions[0].length == dimension.length &&
        (in_scope || (shares_dimension && named == nullptr)))
      named = &variable;
    if (shares_dimension && !contains(data, &variable)) along.push_back(&variable);
  }
  if (named != nullptr) return named;
  return along.size() == 1 ? along.front() : nullptr;
}

bool is_flat_gmt_grid(const Dataset& dataset, const Variable& variable) {
  return variable.path == "z" && variable.dimensions.size() == 1 && find_pair(dataset, "x_range") != nullptr &&
         find_pair(dataset, "y_range") != nullptr && find_pair(dataset, "dimension") != nullptr;
}

std::vector<Axis> read_axes(const Dataset& dataset, std::span<const Variable* const> data, Registration registration) {
  std::vector<Axis> axes;
  if (is_flat_gmt_grid(dataset, *data.front()))
    axes = flat_gmt_axes(dataset, *data.front());
  else
    for (const Dimension& dimension : data.front()->dimensions) axes.push_back(read_axis(dataset, dimension, data));
  for (Axis& axis : axes) derive_geometry(axis, dataset.name(), registration);
  return axes;
}

}  // namespace gridcache::detail
