#include "io/cf/flat_gmt.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "io/cf/attributes.hpp"
#include "io/cf/axis_variable.hpp"
#include "io/cf/coordinate_values.hpp"

namespace gridcache::detail {
namespace {

const Variable* find_pair(const Dataset& dataset, std::string_view path) {
  const auto found = std::ranges::find(dataset.variables(), path, &Variable::path);
  const bool is_pair = found != dataset.variables().end() && found->is_plain() && found->dimensions.size() == 1 &&
                       found->dimensions[0].length == 2;
  return is_pair ? &*found : nullptr;
}

}  // namespace

bool is_flat_gmt_grid(const Dataset& dataset, const Variable& variable) {
  return variable.path == "z" && variable.dimensions.size() == 1 && find_pair(dataset, "x_range") != nullptr &&
         find_pair(dataset, "y_range") != nullptr && find_pair(dataset, "dimension") != nullptr;
}

std::vector<Axis> flat_gmt_axes(const Dataset& dataset, const Variable& data, bool cell_registered,
                                const Options& options) {
  const auto sizes = CoordinateValues{dataset, *find_pair(dataset, "dimension")}.read_all();
  if (sizes[0] < 1 || sizes[0] * sizes[1] != static_cast<double>(data.dimensions[0].length))
    fail(ErrorKind::file, "{}: 'dimension' says {} x {}, but 'z' has {} values", dataset.name(), sizes[0], sizes[1],
         data.dimensions[0].length);
  std::vector<Axis> axes;
  for (const char* name : {"x", "y"}) {
    const Variable& range = *find_pair(dataset, fmt::format("{}_range", name));
    Axis axis{.name = name,
              .dimension = data.dimensions[0].name,
              .units = units_of(dataset, range, name, options),
              .cell_registered = cell_registered,
              .attributes = descriptive_attributes(dataset, range)};
    if (axis.units.starts_with("user_")) axis.units.clear();  // GMT's word for none
    const auto ends = CoordinateValues{dataset, range}.read_all();
    const double margin = cell_registered ? 0.5 : 0, size = sizes[axes.size()];
    const double step = (ends[1] - ends[0]) / std::max(size - 1 + 2 * margin, 1.0);
    std::vector<double> nodes(static_cast<std::size_t>(size));
    for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = ends[0] + (static_cast<double>(i) + margin) * step;
    if (!cell_registered) nodes.back() = ends[1];
    if (!axes.empty()) std::ranges::reverse(nodes);
    set_nodes(axis, std::move(nodes), false, options);
    axes.push_back(std::move(axis));
  }
  return axes;
}

}  // namespace gridcache::detail
