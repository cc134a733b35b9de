#include "cli/axis_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/points/column_names.hpp"

namespace gridcache::cli {

std::string put_longitude_first(GridSpec& spec, const std::vector<GridDescription>& levels) {
  std::string doubt;
  for (std::size_t n = 0; n < levels.size(); ++n) {
    const std::vector<Axis>& axes = levels[n].axes;
    const auto latitude = std::ranges::find(axes, true, &Axis::latitude),
               longitude = std::ranges::find(axes, true, &Axis::longitude);
    if (levels[n].refusal.empty() || longitude == axes.end() || latitude > longitude) continue;
    if (doubt.empty()) doubt = levels[n].refusal;

    // All are named, each with the scale that it has. What is left of the choices is for sliced axes.
    std::vector<AxisChoice>& choices = spec.levels[n].options.axes;
    std::vector<AxisChoice> ordered;
    for (const Axis& axis : axes) {
      const auto names_it = [&](const AxisChoice& choice) {
        return choice.name == axis.name || choice.name == axis.dimension;
      };
      const auto given = std::ranges::find_if(choices, names_it);
      ordered.push_back(given != choices.end() ? *given : AxisChoice{axis.name});
      std::erase_if(choices, names_it);
    }
    std::swap(ordered[latitude - axes.begin()], ordered[longitude - axes.begin()]);
    choices.insert(choices.begin(), ordered.begin(), ordered.end());
  }
  return doubt;
}

PointFormat format_for(const GridDescription& grid, const std::string& doubt, std::string_view start,
                       const std::string& name, Decimal decimal) {
  if (!grid.refusal.empty()) throw Error{ErrorKind::file, grid.refusal};
  PointFormat format = detect_format(start, name, grid.axes, decimal);
  for (const AxisColumn& column : format.axis_columns) {
    const Axis& axis = grid.axes[column.axis];
    if (!doubt.empty() && column.by_position && (axis.longitude || axis.latitude))
      throw Error{ErrorKind::file, doubt + ", or name the columns"};
  }
  return format;
}

void announce_guesses(const PointFormat& format, const GridDescription& grid) {
  std::vector<std::string> guesses, fixed;
  for (const AxisColumn& column : format.axis_columns)
    if (column.by_position || column.declares_units) guesses.push_back(format.describe(column, grid.axes));
  if (!guesses.empty()) fmt::print(stderr, "gridcache: {}: taking {}\n", format.source, fmt::join(guesses, ", "));

  std::vector<Axis> left_out = grid.slices;
  for (std::size_t d = 0; d < grid.axes.size(); ++d)
    if (std::ranges::count(format.axis_columns, d, &AxisColumn::axis) == 0 && std::isfinite(grid.axes[d].lower))
      left_out.push_back(grid.axes[d]);
  for (const Axis& axis : left_out) fixed.push_back(fmt::format("{} = {:.7g}", axis.name, axis.node(0)));
  for (std::size_t column = 0; column < format.columns.size() && !left_out.empty(); ++column) {
    const Heading heading{format.columns[column]};
    const bool is_coordinate =
        heading.role != Role::none || std::ranges::count(left_out, heading.text, &Axis::name) > 0;
    if (is_coordinate && std::ranges::count(format.axis_columns, column, &AxisColumn::column) == 0)
      fmt::print(stderr, "gridcache: {}: the column '{}' is not used; all values are for {}\n", format.source,
                 heading.text, fmt::join(fixed, ", "));
  }
}

}  // namespace gridcache::cli
