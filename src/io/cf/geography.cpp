#include "io/cf/geography.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "model/units.hpp"

namespace gridcache::detail {
namespace {

bool has_word(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words_of(text), [&](const std::string& word) { return is_one_of(word, words); });
}

Direction direction_by_units(const std::string& units) {
  // GMT used to write "longitude [degrees_east]", or just "Longitude".
  const std::size_t open = units.find('[');
  const std::string bare = open == std::string::npos ? units : units.substr(open + 1, units.find(']') - open - 1);
  if (is_degrees_towards(bare, "east") || fold(units).starts_with("longitude")) return Direction::east;
  return is_degrees_towards(bare, "north") || fold(units).starts_with("latitude") ? Direction::north : Direction::none;
}

}  // namespace

Direction direction_by_name(std::string_view name) {
  if (has_word(name, {"lon", "lons", "lng", "longitude", "longitudes", "xlong", "xlon", "geolon", "tlong", "ulong",
                      "glamt", "rlon"}) ||
      fold(name) == "long")
    return Direction::east;
  return has_word(name, {"lat", "lats", "latitude", "latitudes", "xlat", "geolat", "tlat", "ulat", "gphit", "rlat"})
             ? Direction::north
             : Direction::none;
}

Geography geography_of(const Axis& axis) {
  const std::string standard_name = fold(text_of(axis.attributes, "standard_name")),
                    long_name = text_of(axis.attributes, "long_name");
  Geography found{.direction = direction_by_units(axis.units)};
  found.projected = standard_name.starts_with("grid_l") || standard_name.starts_with("projection_") ||
                    has_word(axis.name, {"rlon", "rlat"}) || has_word(long_name, {"rotated"});
  const bool may_be_degrees = is_plain_degrees(axis.units) || !has_units(axis.units);
  if (found.direction != Direction::none || !may_be_degrees) return found;
  if (is_one_of(standard_name, {"longitude", "grid_longitude"})) found.direction = Direction::east;
  if (is_one_of(standard_name, {"latitude", "grid_latitude"})) found.direction = Direction::north;
  if (found.direction != Direction::none || has_word(long_name, {"index", "indices"})) return found;
  found.by_name = true;
  found.direction = direction_by_name(axis.name);
  if (found.direction == Direction::none) found.direction = direction_by_name(long_name);
  return found;
}

bool fits_degrees(Direction direction, double coordinate) {
  return direction == Direction::north ? std::abs(coordinate) <= 90.01
                                       : coordinate >= -kFullCircle && coordinate <= 2 * kFullCircle;
}

void mark_projected(std::vector<Axis>& axes, const std::vector<Attribute>& grid_mapping) {
  const std::string name = text_of(grid_mapping, "grid_mapping_name");
  const std::string wkt = text_of(grid_mapping, "crs_wkt") + text_of(grid_mapping, "spatial_ref");
  if (name.empty() ? !wkt.starts_with("PROJ") : name == "latitude_longitude") return;
  const bool is_rotated = name.starts_with("rotated_");
  int left = 2;
  for (Axis& axis : axes) {
    const bool is_horizontal = epoch_of(axis.units).empty() && text_of(axis.attributes, "positive").empty();
    if (!is_horizontal || left-- <= 0) continue;
    // A file that was regridded to degrees may still name the projection that it once had.
    axis.projected |= is_rotated || direction_by_units(axis.units) == Direction::none;
  }
}

}  // namespace gridcache::detail
