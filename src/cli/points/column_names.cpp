#include "cli/points/column_names.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "cli/points/records.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

bool is_known_unit(std::string_view word) {
  return is_one_of(
      word, {"deg",       "degree",     "degrees", "dd",    "rad",     "radians", "m",       "km",        "cm",
             "mm",        "ft",         "feet",    "meter", "meters",  "metre",   "metres",  "kilometer", "kilometers",
             "kilometre", "kilometres", "s",       "sec",   "seconds", "min",     "minutes", "h",         "hr",
             "hours",     "days",       "pa",      "hpa",   "kpa",     "mbar",    "dbar"});
}

Role role_of_name(std::string_view name) {
  if (is_one_of(name, {"lon", "long", "lng", "longitude", "lons", "longitud", "londd", "longdd", "evlo", "stlo"}))
    return Role::longitude;
  if (is_one_of(name, {"lat", "latitude", "lats", "latitud", "latdd", "evla", "stla"})) return Role::latitude;
  if (name == "depth") return Role::down;
  if (is_one_of(name, {"elevation", "elev", "height", "altitude", "alt"})) return Role::up;
  if (is_one_of(name, {"pressure", "pres"})) return Role::pressure;
  return is_one_of(name, {"time", "date", "datetime", "date_time", "timestamp"}) ? Role::time : Role::none;
}

bool is_geographic(Role role) { return role == Role::longitude || role == Role::latitude; }

/// For a name such as "decimalLatitude". The error of a latitude is none.
Role geographic_role_of_words(std::string_view name) {
  Role role = Role::none;
  for (std::string word : words_of(name)) {
    word.erase(word.find_last_not_of("0123456789") + 1);
    if (is_one_of(word,
                  {"err", "error", "sigma", "std", "uncertainty", "delta", "diff", "min", "max", "grid", "rotated"}))
      return Role::none;
    if (word != "long" && is_geographic(role_of_name(word))) role = role_of_name(word);
  }
  return role;
}

/// As x, y and z stand for the axes of a map.
Match usual_match(const Heading& heading, const std::vector<Axis>& axes, std::size_t d) {
  const Role role = role_of(axes[d]);
  const std::string own = Heading{axes[d].name}.stem, standard_name = text_of(axes[d].attributes, "standard_name");
  if (heading.stem == "t") return role == Role::time ? Match::by_convention : Match::none;
  if (heading.stem == "z") {
    const bool may_be_vertical = role == Role::down || role == Role::up || (d == 2 && role == Role::none);
    return may_be_vertical ? Match::by_position : Match::none;
  }
  const bool gives_x = heading.role == Role::longitude || is_one_of(heading.stem, {"x", "easting", "east"});
  const bool gives_y = heading.role == Role::latitude || is_one_of(heading.stem, {"y", "northing", "north"});
  const auto is_x = [](std::string_view name) { return is_one_of(name, {"x", "easting", "projection_x_coordinate"}); };
  const auto is_y = [](std::string_view name) { return is_one_of(name, {"y", "northing", "projection_y_coordinate"}); };
  if (is_geographic(role) && !axes[d].projected && heading.stem.ends_with("ing"))
    return Match::none;  // an easting is in metres
  if (role == Role::longitude || is_x(own) || is_x(standard_name)) return gives_x ? Match::by_convention : Match::none;
  if (role == Role::latitude || is_y(own) || is_y(standard_name)) return gives_y ? Match::by_convention : Match::none;
  const auto says_nothing = [&](const Axis& axis) {
    return role_of(axis) == Role::none && !is_x(fold(axis.name)) && !is_y(fold(axis.name));
  };
  const bool is_nameless_map = axes.size() > 1 && says_nothing(axes[0]) && says_nothing(axes[1]);
  return is_nameless_map && ((d == 0 && gives_x) || (d == 1 && gives_y)) ? Match::by_position : Match::none;
}

}  // namespace

Heading::Heading(std::string_view heading) : text{heading} {
  const std::size_t open = heading.find_first_of("([");
  const std::string_view name = trim(heading.substr(0, open));
  stem = fold(name);
  if (open != std::string_view::npos) units = trim(heading.substr(open + 1, heading.find_last_of(")]") - open - 1));
  if (const std::size_t cut = stem.find_last_of("_ /");
      cut != std::string::npos && is_known_unit(stem.substr(cut + 1))) {
    if (units.empty()) units = name.substr(cut + 1);
    stem = trim(stem.substr(0, cut));
  }
  if (stem.ends_with(" in")) stem.resize(stem.size() - 3);
  if (stem.ends_with('.') || stem.ends_with(',')) stem.pop_back();
  role = role_of_name(stem);
  role_is_one_word = role == Role::none;
  if (role_is_one_word) role = geographic_role_of_words(name);
  if (!is_geographic(role) || !units.empty()) return;
  if (const std::string last = words_of(name).back(); is_one_of(last, {"w", "west", "degw", "s", "south", "degs"}))
    units = last;
}

Role role_of(const Axis& axis) {
  if (axis.longitude) return Role::longitude;
  if (axis.latitude) return Role::latitude;
  const std::string units = fold(axis.units), positive = fold(text_of(axis.attributes, "positive"));
  if (units.find(" since ") != std::string::npos || text_of(axis.attributes, "axis") == "T") return Role::time;
  if (is_one_of(units, {"pa", "hpa", "kpa", "mb", "mbar", "millibar", "millibars", "dbar", "decibar"}))
    return Role::pressure;
  // A sigma or a model level has a direction too, but is no depth.
  const bool is_relative = text_of(axis.attributes, "standard_name").ends_with("_coordinate") ||
                           text_of(axis.attributes, "standard_name").find("coordinate_g") != std::string::npos ||
                           is_one_of(units, {"1", "level", "layer", "sigma_level"});
  if (!positive.empty() && !is_relative) return positive == "down" ? Role::down : Role::up;
  return role_of_name(Heading{axis.name}.stem);
}

bool is_not_in_degrees(const Axis& axis) {
  const std::string units = fold(axis.units);
  const bool is_too_long = role_of(axis) == Role::none &&
                           std::max(std::abs(axis.node(0)), std::abs(axis.node(axis.size - 1))) > 2 * kFullCircle;
  return axis.projected || is_too_long || (axis.nodes.empty() && role_of(axis) == Role::none) ||
         (is_known_unit(units) && !is_one_of(units, {"deg", "degree", "degrees", "dd"}) &&
          !is_geographic(role_of(axis)));
}

Match match_of(const Heading& heading, const std::vector<Axis>& axes, std::size_t d) {
  const Axis& axis = axes[d];
  if (is_geographic(heading.role) && is_not_in_degrees(axis) &&
      !(heading.role_is_one_word && fold(heading.text) == fold(axis.name)))
    return Match::none;
  if (fold(heading.text) == fold(axis.name)) return Match::exact;
  if (heading.stem == Heading{axis.name}.stem) return Match::by_spelling;
  if (heading.role != Role::none && heading.role == role_of(axis))
    return heading.role_is_one_word || !is_geographic(heading.role) ? Match::by_word : Match::by_spelling;
  return usual_match(heading, axes, d);
}

bool spells_units(std::string_view cell) {
  const std::string text = fold(cell);
  return text.starts_with('(') || text.starts_with('[') || text.starts_with("deg") || text.starts_with("decimal") ||
         text.starts_with("\u00b0") || text == "utc" || is_known_unit(text.substr(0, text.find(' ')));
}

bool spells_no_value(std::string_view cell) {
  return is_spreadsheet_error(cell) ||
         is_one_of(fold(cell), {"na", "n/a", "n.a.", "<na>", "null", "none", "nil", "missing", "?"});
}

}  // namespace gridcache::cli
