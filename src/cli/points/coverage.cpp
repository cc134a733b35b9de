#include "cli/points/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gridcache::cli {

bool Coverage::add(std::span<const double> point) {
  bool inside = true;
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    Along& along = along_[d];
    along.min = std::min(along.min, point[d]);
    along.max = std::max(along.max, point[d]);
    if (axes_[d].covers(point[d])) continue;
    inside = false;
    const double x = axes_[d].nearest_turn(point[d]);
    if (std::isnan(x)) {
      ++along.not_a_number;
      continue;
    }
    if (axes_[d].period > 0 ? std::isfinite(x) : x >= axes_[d].lower && x <= axes_[d].upper) {
      ++along.in_gaps;
      continue;
    }
    Side& side = x < axes_[d].lower ? along.below : along.above;
    ++side.count;
    side.farthest = std::max({side.farthest, axes_[d].lower - x, x - axes_[d].upper});
  }
  ++count_;
  outside_ += inside ? 0 : 1;
  return inside;
}

bool Coverage::fits(std::size_t points, std::size_t axis, double scale) const {
  return axes_[axis].covers(along_[points].min / scale) && axes_[axis].covers(along_[points].max / scale);
}

std::string Coverage::hint(std::size_t d) const {
  for (const double x : {along_[d].min, along_[d].max})
    if (std::string hint = axes_[d].hint_at_unmarked_longitude(x); !hint.empty()) return hint;
  // A mesh that only pokes out has no such mistake.
  if (2 * (along_[d].below.count + along_[d].above.count) < count_ || count_ == 0) return "";
  for (std::size_t other = 0; other < axes_.size(); ++other)
    if (other != d && fits(d, other, 1) && fits(other, d, 1))
      return fmt::format("all would be inside with {} and {} swapped", axes_[d].name, axes_[other].name);
  for (const double scale : {-1.0, 1000.0, -1000.0, 0.001, -0.001})
    if (!axes_[d].longitude && fits(d, d, scale))
      return fmt::format("all would be inside with --axes {}:{}", axes_[d].name, scale);
  return "";
}

}  // namespace gridcache::cli
