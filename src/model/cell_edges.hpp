// The edges of an axis's cells, where they are not simply halfway between its nodes.
#pragma once

#include <string_view>
#include <vector>

#include <gridcache/description.hpp>

namespace gridcache::detail {

enum class EdgeFault { none, not_finite, no_width, overlap, node_outside };

/// Makes `bounds`, two for each node in any order, the axis's edges, unless they have a fault. `rounding` is how far
/// storing them may have moved them.
EdgeFault adopt_edges(Axis& axis, std::vector<double> bounds, double rounding);
std::string_view describe(EdgeFault fault);

/// Makes an axis of length 1 that has units, and no edges, hold at its node alone.
void pin_single_node(Axis& axis);

/// The index of the first longitude after a hole, or 0. A hole is the widest gap around the globe, if it is over twice
/// each step beside it. The gap between the axis's two ends needs no finding.
std::int64_t find_hole(const Axis& axis);
/// Of an axis with a hole: whether its two ends are neighbours, so that it is one box across the seam.
bool ends_are_neighbours(const Axis& axis, std::int64_t hole);
/// Gives the cells edges that leave the hole out.
void leave_hole_out(Axis& axis, std::int64_t hole);

}  // namespace gridcache::detail
