#pragma once

#include <string>

#include <gridcache/units.hpp>

namespace gridcache::detail {

/// Reads UDUNITS-2's database at its first call. Throws as `unit_conversion` does. Thread-safe.
UnitConversion convert_by_udunits(const std::string& from, const std::string& to);

}  // namespace gridcache::detail
