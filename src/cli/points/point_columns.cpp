#include "cli/points/point_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

constexpr std::size_t kNone = ~std::size_t{0};

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// "Longitude (deg E)" and "lon_deg" as "longitude" and "lon".
std::string stem(std::string_view name) {
  std::string bare = fold(name.substr(0, name.find_first_of("([")));
  const std::size_t cut = bare.find_last_of("_ /");
  if (cut != std::string::npos && is_one_of(bare.substr(cut + 1), {"deg", "degrees", "dd", "m", "km", "s"}))
    bare.resize(cut);
  if (bare.ends_with('.')) bare.pop_back();
  return bare;
}

bool is_longitude(std::string_view name) { return is_one_of(name, {"lon", "long", "lng", "longitude", "lons"}); }
bool is_latitude(std::string_view name) { return is_one_of(name, {"lat", "latitude", "lats"}); }
bool holds_longitude(const Axis& axis) { return axis.longitude || is_longitude(stem(axis.name)); }
bool holds_latitude(const Axis& axis) {
  const std::string units = fold(axis.units);
  return is_latitude(stem(axis.name)) ||
         (units.starts_with("degree") && (units.ends_with("north") || units.ends_with('n')));
}

}  // namespace

int name_match(std::string_view column, const std::vector<Axis>& axes, std::size_t d) {
  const Axis& axis = axes[d];
  if (fold(column) == fold(axis.name)) return 3;
  const std::string name = stem(column), own = stem(axis.name);
  const bool east = holds_longitude(axis), north = holds_latitude(axis);
  if (name == own || (east && is_longitude(name)) || (north && is_latitude(name))) return 2;
  if (east || is_one_of(own, {"x", "easting"}))
    return is_longitude(name) || is_one_of(name, {"x", "easting", "east"}) ? 1 : 0;
  if (north || is_one_of(own, {"y", "northing"}))
    return is_latitude(name) || is_one_of(name, {"y", "northing", "north"}) ? 1 : 0;
  return d == 2 && name == "z" ? 1 : 0;
}

std::string axis_names(const std::vector<Axis>& axes) {
  return fmt::to_string(fmt::join(each_text(axes, &Axis::name), ", "));
}

std::vector<std::size_t> match_columns(const std::vector<std::string>& names, const std::vector<bool>& numeric,
                                       const std::vector<Axis>& axes, const std::string& where) {
  std::vector<std::size_t> columns(axes.size(), kNone);
  const auto taken = [&](std::size_t column) { return std::ranges::find(columns, column) != columns.end(); };
  for (int match = 3; match > 0; --match)
    for (std::size_t d = 0; d < axes.size(); ++d) {
      if (columns[d] != kNone) continue;
      for (std::size_t column = 0; column < names.size(); ++column) {
        if (taken(column) || name_match(names[column], axes, d) != match) continue;
        if (columns[d] != kNone)
          fail(ErrorKind::file, "{}: both '{}' and '{}' could be the coordinate '{}'; rename one", where,
               names[columns[d]], names[column], axes[d].name);
        columns[d] = column;
      }
    }

  const auto unnamed = static_cast<std::size_t>(std::ranges::count(columns, kNone));
  std::vector<std::size_t> spare;
  for (std::size_t column = 0; column < numeric.size(); ++column)
    if (numeric[column] && !taken(column)) spare.push_back(column);
  if (spare.size() < unnamed)
    fail(ErrorKind::file, "{}: the grid needs {} coordinates ({}), but the points have {}", where, axes.size(),
         axis_names(axes), axes.size() - unnamed + spare.size());
  // Where some names match, position is a safe guide only if it leaves no choice, or agrees with those names.
  bool in_order = true;
  for (std::size_t d = 0; d < axes.size(); ++d) in_order &= columns[d] == kNone || columns[d] == d;
  for (std::size_t d = 0, next = 0; d < axes.size(); ++d) {
    if (columns[d] != kNone) continue;
    if (spare.size() > unnamed && !in_order)
      fail(ErrorKind::file, "{}: no column is named '{}', and several could be; name the coordinates {}", where,
           axes[d].name, axis_names(axes));
    columns[d] = spare[next++];
  }
  return columns;
}

}  // namespace gridcache::cli
