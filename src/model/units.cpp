#include "model/units.hpp"

#include <algorithm>
#include <optional>

#include "base/default_arithmetic.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "model/udunits.hpp"

namespace gridcache {
namespace detail {
namespace {

constexpr std::string_view kSince = " since ";

/// What follows the word for degrees, if the units start with one.
std::optional<std::string> after_degrees(std::string_view units) {
  std::string bare = fold(units);
  std::erase_if(bare, [](char c) { return c == '_' || c == ' ' || c == '.'; });
  for (const std::string_view stem : {"decimaldegrees", "degrees", "degree", "deg", "\u00b0"})
    if (bare.starts_with(stem)) return bare.substr(stem.size());
  return std::nullopt;
}

bool is_degrees(std::string_view units) {
  return is_plain_degrees(units) || is_degrees_towards(units, "east") || is_degrees_towards(units, "north");
}

/// "days" of "days since 2001-01-01".
std::string interval_of(std::string_view units) {
  units = trim(units);
  return std::string{units.substr(0, fold(units).find(kSince))};
}

}  // namespace

bool has_units(std::string_view units) {
  return !is_one_of(fold(units),
                    {"",      "1",      "_",      "none",  "n/a",    "unitless",   "dimensionless", "nondimensional",
                     "index", "count",  "number", "point", "points", "grid point", "grid points",   "grid_point",
                     "pixel", "pixels", "level",  "layer", "unknown"});
}

bool is_plain_degrees(std::string_view units) { return after_degrees(units) == ""; }

bool is_degrees_towards(std::string_view units, std::string_view direction) {
  const auto rest = after_degrees(units);
  return rest == direction || rest == direction.substr(0, 1);
}

std::string epoch_of(std::string_view units) {
  units = trim(units);
  const std::size_t since = fold(units).find(kSince);
  return since == std::string::npos ? "" : std::string{trim(units.substr(since + kSince.size()))};
}

std::string canonical_calendar(std::string_view calendar) {
  const std::string name = fold(calendar);
  if (name.empty() || name == "gregorian") return "standard";
  if (name == "365_day") return "noleap";
  return name == "366_day" ? "all_leap" : name;
}

}  // namespace detail

UnitConversion unit_conversion(const std::string& from, const std::string& to, const std::string& calendar) {
  const detail::DefaultArithmetic arithmetic;
  using namespace detail;
  if (trim(from) == trim(to) || (is_degrees(from) && is_degrees(to))) return {};
  const std::string from_epoch = epoch_of(from), to_epoch = epoch_of(to);
  if (from_epoch.empty() && to_epoch.empty()) return convert_by_udunits(from, to);

  // UDUNITS-2 knows one calendar, in which all months and all years are equally long.
  for (const std::string& interval : {fold(interval_of(from)), fold(interval_of(to))})
    if (interval.starts_with("month") || interval.starts_with("year"))
      fail(ErrorKind::option, "cannot convert '{}' to '{}': months and years have no one length", from, to);
  if (from_epoch == to_epoch || to_epoch.empty()) return convert_by_udunits(interval_of(from), interval_of(to));
  const std::string name = canonical_calendar(calendar);
  const auto is_modern = [](const std::string& epoch) { return parse_integer(epoch.substr(0, 4)).value_or(0) > 1582; };
  if (name != "standard" && !(name == "proleptic_gregorian" && is_modern(from_epoch) && is_modern(to_epoch)))
    fail(ErrorKind::option, "cannot convert '{}' to '{}': the epoch cannot be moved in the calendar {}", from, to,
         name);
  return {convert_by_udunits(interval_of(from), interval_of(to)).scale, convert_by_udunits(from, to).offset};
}

}  // namespace gridcache
