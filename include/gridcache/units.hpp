#pragma once

#include <string>

#include <gridcache/export.h>

namespace gridcache {

struct UnitConversion {
  double scale = 1;
  double offset = 0;

  [[nodiscard]] double operator()(double number) const { return scale * number + offset; }
  [[nodiscard]] bool is_identity() const { return scale == 1 && offset == 0; }
};

/// Between units as UDUNITS-2 spells them. `calendar` is that of a time axis. Throws an error of options, which says
/// why, if there is none. Not collective; thread-safe.
GRIDCACHE_API UnitConversion unit_conversion(const std::string& from, const std::string& to,
                                             const std::string& calendar = "");

}  // namespace gridcache
