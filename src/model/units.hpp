// How units are spelled. `unit_conversion` converts them.
#pragma once

#include <string>
#include <string_view>

#include <gridcache/units.hpp>

namespace gridcache::detail {

/// False for none, and for the spellings of a mere count, such as "1" and "index".
bool has_units(std::string_view units);

/// Degrees in no direction.
bool is_plain_degrees(std::string_view units);
/// CF spells them as degrees_east, degree_E, degreesE and so on. `direction` is "east" or "north".
bool is_degrees_towards(std::string_view units, std::string_view direction);

/// What follows "since" in the units of a time axis; else empty.
std::string epoch_of(std::string_view units);
/// With one name for each of CF's calendars.
std::string canonical_calendar(std::string_view calendar);

}  // namespace gridcache::detail
