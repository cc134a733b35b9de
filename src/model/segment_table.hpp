#pragma once

#include <vector>

#include <gridcache/description.hpp>
#include "rules/rules.hpp"

namespace gridcache::detail {

/// The arrays behind a `SegmentTableView`. Moving it leaves them where they are.
class SegmentTable {
public:
  /// For an axis of more than one node, whose view has the `span`.
  SegmentTable(const Axis& axis, Interval span, Indexing indexing);

  [[nodiscard]] const SegmentTableView& view() const noexcept { return view_; }
  /// The last coordinate, along the axis, that gives no index past its real nodes.
  [[nodiscard]] double last_before_virtual_node() const noexcept { return last_real_ * view_.sign; }

private:
  /// In rising order. A segment that would be empty gives way.
  void add(double start, const Segment& segment);
  /// The gap's two halves are clamped to the indices `before` and `after`. Past it, `segment` goes on.
  void add_gap(Interval gap, double before, double after, const Segment& segment);
  void fill_buckets(double highest);

  std::vector<double> starts_;
  std::vector<Segment> segments_;
  std::vector<std::uint32_t> segment_before_bucket_;
  SegmentTableView view_;
  double last_real_ = 0;
};

}  // namespace gridcache::detail
