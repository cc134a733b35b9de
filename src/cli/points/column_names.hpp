// What the heading of a column says of it.
#pragma once

#include <string>
#include <vector>

#include <gridcache/description.hpp>

namespace gridcache::cli {

enum class Role { none, longitude, latitude, down, up, pressure, time };

/// How well a heading says that its column holds a coordinate.
enum class Match { none, by_position, by_convention, by_word, by_spelling, exact };

struct Heading {
  std::string text;
  std::string stem;   ///< "depth" of "Depth (m)" or "depth_m"
  std::string units;  ///< empty if it states none
  Role role = Role::none;
  bool role_is_one_word = false;  ///< of several, as in "station_lon"

  explicit Heading(std::string_view heading);
};

Role role_of(const Axis& axis);
/// Whether a true longitude or latitude would be taken for something else along it.
bool is_not_in_degrees(const Axis& axis);

Match match_of(const Heading& heading, const std::vector<Axis>& axes, std::size_t d);

/// Whether a cell in the row below a header gives units.
bool spells_units(std::string_view cell);
/// Whether a cell stands for no value, as "NA" and "#N/A" do.
bool spells_no_value(std::string_view cell);

}  // namespace gridcache::cli
