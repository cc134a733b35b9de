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

/// What an index on an uneven axis is for: blending from node to node, or only rounding to the nearest cell.
enum class Indexing { between_nodes, by_cell };

/// A stretch of an axis along which the fractional index rises evenly, or stays the same.
struct Segment {
  double origin = 0;
  double flat = 0;  ///< up to this far past the origin, the index is `base`
  double slope = 0;
  double base = 0;  ///< in a gap between cells: -1, less the index that a point there is clamped to
};

/// Finds the segment of a coordinate by cutting an axis into equal buckets, in few of which two segments start.
/// Coordinates are taken times `sign`, so that they rise.
struct SegmentTableView {
  double sign = 1;
  double lowest = 0;
  double buckets_per_unit = 0;
  const double* starts = nullptr;  ///< of each segment, and then infinity
  const Segment* segments = nullptr;
  const std::uint32_t* segment_before_bucket = nullptr;  ///< the last that starts in the buckets before each
};

/// One axis. A global longitude that does not repeat its first node has a virtual node `size`, a turn from that one.
struct AxisView {
  double origin = 0;  ///< with `inverse_step`, of an even axis
  double inverse_step = 1;
  double half = 0.5;  ///< what rounding adds; a little more where an edge between two nodes belongs to the later one
  Interval between_nodes;   ///< the outer real nodes: here nothing needs shifting, clamping or wrapping
  Interval rounds_to_node;  ///< the same for `nearest`: on an even axis, nearly half a cell further
  Interval span;            ///< the outer nodes or edges, or the virtual node; coordinates are clamped to it
  Interval unshifted;       ///< where a longitude is left as it is
  Interval bounds;          ///< what is inside after shifting, with slack for rounding
  double snap = 0;          ///< how far rounding can put a node's fractional index from its whole one; 0.5 snaps all
  double circle = 0;        ///< 360 on a longitude axis, else 0
  std::int64_t size = 1;
  bool has_virtual_node = false;
  bool even = true;  ///< if not, the tables give its indices
  bool has_gaps = false;
  SegmentTableView node_table;  ///< for `Indexing::between_nodes`
  SegmentTableView cell_table;  ///< for `Indexing::by_cell`; no segment has a slope
};

/// How a field's raw number becomes its value.
struct FieldView {
  bool as_stored = true;   ///< no cell holds a fill value, and there is no range or packing
  bool has_range = false;  ///< `valid` excludes something
  double fill = 0;         ///< NaN if there is none
  double scale_factor = 1;
  double add_offset = -0.0;  ///< only -0 leaves both zeros as they are
  Interval valid{};
  double circle = 0;  ///< as in `Field`
  bool categorical = false;
};

static_assert(std::is_trivially_copyable_v<AxisView> && std::is_trivially_copyable_v<FieldView>);

}  // namespace gridcache::detail
