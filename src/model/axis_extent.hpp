// What is inside an axis. Lookups and boxes both ask here, so that they allow the same slack.
#pragma once

#include <optional>

#include <gridcache/description.hpp>
#include "rules/rules.hpp"

namespace gridcache::detail {

/// -1 on a descending axis, so that coordinates times this rise.
inline double sign_of(const Axis& axis) { return axis.descending ? -1 : 1; }

/// A bound that was computed, or a coordinate that was shifted, is off by a few units in the last place.
double arithmetic_error(const Axis& axis);

/// How near to a node or its edges a coordinate is taken to be on them.
double snapping_distance(const Axis& axis, std::int64_t index);

/// What lies between a cell and the next, in rising coordinates and without its ends.
std::optional<Interval> gap_after(const Axis& axis, std::int64_t index);

/// The part of a view that shifts, bounds and clamps a coordinate. It takes constant time.
AxisView view_of_extent(const Axis& axis);

}  // namespace gridcache::detail
