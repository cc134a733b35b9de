#include "model/segment_table.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numeric>

#include "model/axis_extent.hpp"

namespace gridcache::detail {

// NOLINTBEGIN(clang-analyzer-core.DivideZero): every axis has a node
SegmentTable::SegmentTable(const Axis& axis, Interval span, Indexing indexing) {
  const double sign = sign_of(axis);
  view_ = {.sign = sign, .lowest = std::min(sign * span.min, sign * span.max)};
  const std::int64_t count = axis.size + (axis.period == axis.size ? 1 : 0);
  // A virtual node is the first one, a turn further.
  const auto turn = [&](std::int64_t i) { return i == axis.size ? kFullCircle : 0; };
  const auto node = [&](std::int64_t i) { return sign * axis.node(i % axis.size) + turn(i); };
  const auto begin = [&](std::int64_t i) { return sign * axis.cell_begin(i % axis.size) + turn(i); };
  const bool blends = indexing == Indexing::between_nodes;
  last_real_ = node(axis.size - 1);

  for (std::int64_t i = 0; i < count; ++i) {
    if (blends && axis.jumps_after(i)) continue;  // the later of the two holds at the node
    const double near = snapping_distance(axis, i % axis.size), index = static_cast<double>(i);
    const double slope = blends && i + 1 < count ? 1 / (node(i + 1) - node(i)) : 0;
    // With no slope nothing need be flat, and a point before the node is then no branch to mispredict.
    const Segment segment{.origin = node(i), .flat = blends ? near : -kInfinity, .slope = slope, .base = index};
    double start = (blends || axis.edges.empty() ? node(i) : begin(i)) - near;
    if (!blends && axis.edges.empty() && i > 0 && !axis.jumps_after(i - 1)) start = std::midpoint(node(i - 1), node(i));
    add(start, segment);
    if (i == axis.size) last_real_ = std::min(last_real_, std::nextafter(start, -kInfinity));

    if (const auto gap = gap_after(axis, i)) {
      const auto index_at = [&](double edge) {
        return index + std::clamp((edge - node(i)) / (node(i + 1) - node(i)), 0.0, 1.0);
      };
      add_gap(*gap, blends ? index_at(sign * axis.cell_end(i)) : index, blends ? index_at(begin(i + 1)) : index + 1,
              segment);
    }
  }
  fill_buckets(std::max(sign * span.min, sign * span.max));
}
// NOLINTEND(clang-analyzer-core.DivideZero)

void SegmentTable::add(double start, const Segment& segment) {
  while (!starts_.empty() && starts_.back() >= std::max(start, view_.lowest)) {
    starts_.pop_back();
    segments_.pop_back();
  }
  starts_.push_back(starts_.empty() ? view_.lowest : start);
  segments_.push_back(segment);
}

void SegmentTable::add_gap(Interval gap, double before, double after, const Segment& segment) {
  const double first = std::nextafter(gap.min, kInfinity);
  add(first, {.base = -1 - before});
  add(std::max(first, std::midpoint(gap.min, gap.max)), {.base = -1 - after});
  add(gap.max, segment);
}

void SegmentTable::fill_buckets(double highest) {
  assert(std::ranges::is_sorted(starts_));
  const double width = highest - view_.lowest;
  double narrowest = width;
  for (std::size_t i = 1; i < starts_.size(); ++i) narrowest = std::min(narrowest, starts_[i] - starts_[i - 1]);
  // A bucket no wider than any segment holds one start at most; if that takes too many, crowded ones are searched.
  const double buckets = std::min(1.01 * width / narrowest, 4096 + 4.0 * static_cast<double>(starts_.size()));
  view_.buckets_per_unit = buckets / width;
  segment_before_bucket_.resize(static_cast<std::size_t>(rules::bucket_of(view_, highest)) + 2);
  std::size_t passed = 0;
  for (std::int64_t bucket = 1; bucket < std::ssize(segment_before_bucket_); ++bucket) {
    while (passed < starts_.size() && rules::bucket_of(view_, starts_[passed]) < bucket) ++passed;
    segment_before_bucket_[static_cast<std::size_t>(bucket)] = static_cast<std::uint32_t>(passed - 1);
  }
  starts_.push_back(kInfinity);

  view_.starts = starts_.data();
  view_.segments = segments_.data();
  view_.segment_before_bucket = segment_before_bucket_.data();
}

}  // namespace gridcache::detail
