#pragma once

#include <gridcache/description.hpp>

namespace gridcache::detail {

/// As many significant digits as ncdump prints.
inline constexpr int kFloatDigits = 7, kDoubleDigits = 15;

/// Whether coordinates that are stored as doubles seem to have been rounded to float32 on the way.
bool were_floats(const std::vector<double>& coordinates);

/// Widens the axis's `slack`, so that its nodes and edges can be typed as they print with that many digits.
void allow_for_printing(Axis& axis, int node_digits, int edge_digits);

}  // namespace gridcache::detail
