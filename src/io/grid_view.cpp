#include "io/grid_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/text.hpp"
#include "io/box_view.hpp"
#include "io/slice_view.hpp"
#include "model/axis_changes.hpp"
#include "model/axis_geometry.hpp"
#include "model/axis_options.hpp"
#include "model/cell_edges.hpp"

namespace gridcache::detail {
namespace {

/// Positions of the file's axes.
using Order = std::vector<std::size_t>;

/// A misspelt name would go unnoticed. A finer level also inherits entries that are meant for the levels before it.
void require_known_names(const GridDescription& grid, const Options& options, const LevelUnits& before) {
  const auto require = [&](std::string_view option, const auto& map, bool takes_fields, bool may_be_for_others) {
    auto names = each_text(grid.axes, &Axis::name);
    for (std::size_t f = 0; takes_fields && f < grid.fields.size(); ++f) names.push_back(grid.fields[f].name);
    for (const auto& entry : map) {
      const std::string& name = entry.first;
      const auto is_in = [&](const auto& items, auto member) { return std::ranges::count(items, name, member) > 0; };
      if (is_in(names, std::identity{}) || is_in(grid.axes, &Axis::dimension)) continue;
      if (may_be_for_others &&
          (is_in(before.axes, &LevelUnits::Named::name) || is_in(before.fields, &LevelUnits::Named::name)))
        continue;
      fail(ErrorKind::option, "{}: {}: no axis{} '{}'; {}", grid.source, option, takes_fields ? " or field" : "", name,
           suggest(name, names));
    }
  };
  require("slice", options.slice, false, false);
  require("outside", options.outside_along, false, true);
  require("interpolation", options.interpolation_along, true, false);
  require("units", options.units, true, true);
  require("file_units", options.file_units, true, true);
}

void apply_to_fields(GridDescription& grid, const Options& options) {
  for (Field& field : grid.fields) {
    for (const double fill : options.fill)
      field.missing_values.push_back(field.type == NumberType::float32 ? static_cast<float>(fill) : fill);
    if (const auto own = options.interpolation_along.find(field.name); own != options.interpolation_along.end()) {
      const auto blends = [&](const Axis& axis) {
        return interpolation_along(axis, options) != Interpolation::nearest;
      };
      if (own->second != Interpolation::nearest && std::ranges::none_of(grid.axes, blends))
        fail(ErrorKind::option, "{}: interpolation: '{}' can blend only along axes that do; add default=linear",
             grid.source, field.name);
      field.categorical = own->second == Interpolation::nearest;
      field.circle = 0;
    }
  }
}

/// A box across the seam becomes one run of longitudes. Any other hole becomes a gap between cells, as do all in an
/// array, whose cells the ranks hold where they are.
SharedReader without_holes(SharedReader inner, GridDescription grid) {
  CellMapping mapping;
  for (std::size_t d = 0; d < grid.axes.size(); ++d) {
    Axis& axis = grid.axes[d];
    const std::int64_t hole = find_hole(axis);
    if (hole == 0) continue;
    axis.remark = fmt::format("there is a hole from {:.10g} to {:.10g}", axis.node(hole - 1), axis.node(hole));
    if (ends_are_neighbours(axis, hole) && !inner->held_box()) {
      begin_at(axis, hole, grid.source);
      mapping.first[d] = hole;
    } else {
      leave_hole_out(axis, hole);
      derive_geometry(axis, grid.source);
    }
  }
  if (mapping == CellMapping{}) return std::make_shared<CellView>(std::move(inner), std::move(grid));
  GridDescription stored = inner->description();
  for (Axis& axis : stored.axes) axis.period = 0;  // so that each node comes once, even one that repeats the first
  return box_view(std::make_shared<CellView>(std::move(inner), std::move(stored)), std::move(grid), mapping);
}

/// The axis that each of the option `axes` names.
Order find_chosen(const GridDescription& grid, const std::vector<AxisChoice>& choices) {
  Order chosen;
  for (const AxisChoice& choice : choices) {
    auto found = std::ranges::find(grid.axes, choice.name, &Axis::name);
    if (found == grid.axes.end()) found = std::ranges::find(grid.axes, choice.name, &Axis::dimension);
    if (found == grid.axes.end())
      fail(ErrorKind::option, "{}: axes: no axis '{}'; {}", grid.source, choice.name,
           suggest(choice.name, each_text(grid.axes, &Axis::name)));
    const auto d = static_cast<std::size_t>(found - grid.axes.begin());
    if (std::ranges::count(chosen, d) > 0)
      fail(ErrorKind::option, "{}: axes: '{}' is named twice", grid.source, choice.name);
    chosen.push_back(d);
  }
  return chosen;
}

/// The axes of a point. Naming all sets their order. Naming fewer does not, but for a latitude that comes before its
/// longitude: those two must be named, or lookups are refused.
Order order_of_points(GridDescription& grid, const Order& chosen, const Options& options) {
  const auto is_sliced = [&](std::size_t d) { return entry_for(options.slice, grid.axes[d]) != nullptr; };
  Order order(grid.axes.size()), named = chosen;
  std::ranges::iota(order, 0);
  std::erase_if(order, is_sliced);
  std::erase_if(named, is_sliced);
  if (order.empty()) fail(ErrorKind::option, "{}: slice: at least one axis must be left", grid.source);
  if (named.size() == order.size()) return named;

  const auto find = [&](bool Axis::* is_it) {
    return std::ranges::find_if(order, [&](std::size_t d) { return grid.axes[d].*is_it && grid.axes[d].size > 1; });
  };
  const auto latitude = find(&Axis::latitude), longitude = find(&Axis::longitude);
  if (longitude == order.end() || latitude >= longitude || options.coordinates != Coordinates::automatic) return order;
  const auto named_latitude = std::ranges::find(named, *latitude),
             named_longitude = std::ranges::find(named, *longitude);
  if (named_latitude != named.end() && named_longitude != named.end()) {
    if (named_longitude < named_latitude) std::iter_swap(latitude, longitude);
  } else if (grid.refusal.empty()) {
    grid.refusal = fmt::format(
        "{0}: the file puts '{1}' before '{2}', so a point could be ({1}, {2}) or ({2}, {1}); say which with the "
        "option axes, as {1},{2} or {2},{1}",
        grid.source, grid.axes[*latitude].name, grid.axes[*longitude].name);
  }
  return order;
}

/// Metres that are marked as degrees would wrap, and answer everywhere.
void require_degrees(GridDescription& grid) {
  for (const Axis& axis : grid.axes) {
    const double farthest = std::max(std::abs(axis.node(0)), std::abs(axis.node(axis.size - 1)));
    if (axis.longitude && farthest > 3 * kFullCircle && grid.refusal.empty())
      grid.refusal = fmt::format(
          "{0}: '{1}' is marked as a longitude, but reaches {2}; give its true units with the option file_units, as in "
          "{1}=m",
          grid.source, axis.name, farthest);
  }
}

/// No status could say that a slice was clamped, so it is only where `outside` names that very axis.
void require_clamping(const Axis& axis, double coordinate, const Options& options, const std::string& source) {
  const Outside* asked = entry_for(options.outside_along, axis);
  if (asked == nullptr || *asked != Outside::clamp || !std::isfinite(coordinate))
    fail(ErrorKind::option,
         "{0}: slice: {1} = {2} is outside the axis, whose cells run from {3} to {4}; outside={1}=clamp takes the "
         "nearest edge",
         source, axis.name, coordinate, axis.lower, axis.upper);
}

void crop_to_region(GridDescription& grid, CellMapping& mapping, const Options& options) {
  if (!options.region) return;
  if (!grid.refusal.empty()) throw Error{ErrorKind::file, grid.refusal};
  const auto& [lower, upper] = *options.region;
  if (lower.size() != upper.size() || lower.size() > grid.axes.size())
    fail(ErrorKind::option, "{}: region: {} ranges for {} dimensions", grid.source, lower.size(), grid.axes.size());
  for (std::size_t d = 0; d < lower.size(); ++d)
    mapping.first[d] = crop(grid.axes[d], lower[d], upper[d], interpolation_along(grid.axes[d], options), grid.source);
}

}  // namespace

SharedReader view_of(SharedReader whole, const Options& options, const LevelUnits& before) {
  GridDescription grid = whole->description();
  // These options give coordinates, or may name one that could not become an axis.
  const auto is_axis = [&](const AxisChoice& choice) {
    return std::ranges::count(grid.axes, choice.name, &Axis::name) +
               std::ranges::count(grid.axes, choice.name, &Axis::dimension) >
           0;
  };
  if (!grid.refusal.empty() && (!options.slice.empty() || !std::ranges::all_of(options.axes, is_axis)))
    throw Error{ErrorKind::file, grid.refusal};
  require_known_names(grid, options, before);
  apply_to_fields(grid, options);
  whole = without_holes(std::move(whole), std::move(grid));

  grid = whole->description();
  const Order chosen = find_chosen(grid, options.axes), order = order_of_points(grid, chosen, options);
  for (std::size_t d = 0; d < grid.axes.size(); ++d) {
    Axis& axis = grid.axes[d];
    const auto position = static_cast<std::size_t>(std::ranges::find(order, d) - order.begin());
    const auto named = static_cast<std::size_t>(std::ranges::find(chosen, d) - chosen.begin());
    const LevelUnits::Named* coarser = position == order.size() ? before.slice(axis.name) : nullptr;
    if (position < order.size() && order.size() == before.axes.size()) coarser = &before.axes[position];
    convert_axis(axis, named < chosen.size() ? &options.axes[named] : nullptr, options, coarser, grid.source);
  }
  if (!options.units.empty()) {  // which may have made an axis a longitude
    whole = without_holes(std::move(whole), std::move(grid));
    grid = whole->description();
  }

  const std::vector<Axis> stored = std::exchange(grid.axes, {});
  CellMapping mapping;
  for (const std::size_t d : order) {
    mapping.stored_as[grid.axes.size()] = d;
    grid.axes.push_back(stored[d]);
  }

  if (options.coordinates == Coordinates::automatic) require_degrees(grid);
  crop_to_region(grid, mapping, options);

  std::vector<Cut> cuts;
  bool misses_slice = false;
  for (std::size_t d = 0; d < stored.size(); ++d) {
    const double* coordinate = entry_for(options.slice, stored[d]);
    if (coordinate == nullptr) continue;
    const Cut& cut = cuts.emplace_back(stored[d], *coordinate, options);
    if (!cut.inside && before.empty()) require_clamping(stored[d], *coordinate, options, grid.source);
    misses_slice |= !cut.inside && !before.empty();
    mapping.stored_as[grid.axes.size()] = d;
    mapping.first[grid.axes.size()] = cut.first;
    grid.axes.push_back({.size = cut.count()});
  }
  // A finer level that does not reach the slice has no valid value, and so leaves every point to the levels before.
  for (Field& field : grid.fields)
    if (misses_slice) std::tie(field.valid_min, field.valid_max) = std::pair{kInfinity, -kInfinity};
  return convert_fields(slice_view(box_view(std::move(whole), std::move(grid), mapping), cuts), options, before);
}

}  // namespace gridcache::detail
