// What the rules read: small, trivially copyable, and owning nothing.
#pragma once

#include <cstdint>
#include <type_traits>

namespace gridcache::detail {

/// Both ends belong to it.
struct Interval {
  double min = 0;
  double max = 0;
};

/// Finds the nodes around a coordinate by cutting an uneven axis into equal buckets, of which few hold two nodes.
struct NodeTableView {
  double sign = 1;  ///< -1 on a descending axis, so that the nodes below rise
  double lowest = 0;
  double buckets_per_unit = 0;
  const double* nodes = nullptr;                      ///< times `sign`, and then infinity
  const double* inverse_steps = nullptr;              ///< to each node's next
  const std::uint32_t* node_before_bucket = nullptr;  ///< the last node of the buckets before each
};

/// One axis. A global longitude that does not repeat its first node has a virtual node `size`, a turn from that one.
struct AxisView {
  double origin = 0;  ///< with `inverse_step`, of an even axis
  double inverse_step = 1;
  Interval between_nodes;   ///< the outer real nodes: here nothing needs shifting, clamping or wrapping
  Interval rounds_to_node;  ///< the same for `nearest`: on an even axis, nearly half a cell further
  Interval span;            ///< the outer nodes, the virtual one too; coordinates are clamped to it
  Interval unshifted;       ///< where a longitude is left as it is
  Interval bounds;          ///< what is inside after shifting, with slack for rounding
  double snap = 0;          ///< how far rounding can put a node's fractional index from its whole one; below 0.5
  double circle = 0;        ///< 360 on a longitude axis, else 0
  std::int64_t size = 1;
  bool has_virtual_node = false;
  bool even = true;
  NodeTableView table;  ///< of an uneven axis
};

/// How a field's raw number becomes its value.
struct FieldView {
  bool as_stored = true;   ///< no cell holds a fill value, and there is no range or packing
  bool has_range = false;  ///< `valid` excludes something
  double fill = 0;         ///< NaN if there is none
  double scale_factor = 1;
  double add_offset = -0.0;  ///< only -0 leaves both zeros as they are
  Interval valid{};
};

static_assert(std::is_trivially_copyable_v<AxisView> && std::is_trivially_copyable_v<FieldView>);

}  // namespace gridcache::detail
