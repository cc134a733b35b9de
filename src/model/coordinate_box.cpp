#include "model/coordinate_box.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/fail.hpp"
#include "model/axis_extent.hpp"

namespace gridcache::detail {
namespace {

/// An axis as rising coordinates, continued around the globe if it is global.
class RisingNodes {
public:
  explicit RisingNodes(const Axis& axis) : axis_{axis}, sign_{axis.descending ? -1.0 : 1.0} {}

  [[nodiscard]] double at(std::int64_t index) const {
    const std::int64_t turns = axis_.period > 0 ? index / axis_.period : 0;
    return sign_ * axis_.node(index - turns * axis_.period) + kFullCircle * static_cast<double>(turns);
  }

  /// The last node at or below `coordinate`, or the first if there is none.
  [[nodiscard]] std::int64_t floor(double coordinate) const {
    std::int64_t index = 0;
    for (std::int64_t left = count(); left > 1; left -= left / 2)
      index += at(index + left / 2) <= coordinate ? left / 2 : 0;
    return index;
  }

  [[nodiscard]] std::int64_t ceiling(double coordinate) const {
    const std::int64_t index = floor(coordinate);
    return at(index) < coordinate ? std::min(index + 1, count() - 1) : index;
  }

  /// The last cell that a lookup at `coordinate` can touch. At a discontinuity or an edge, that is the later one.
  [[nodiscard]] std::int64_t last_touched(double coordinate) const {
    const std::int64_t index = ceiling(coordinate), next = index + 1;
    if (next >= count()) return index;
    const std::int64_t stored = axis_.period > 0 ? next % axis_.period : next;
    const double before_node = axis_.edges.empty() ? 0 : sign_ * (axis_.node(stored) - axis_.cell_begin(stored));
    return at(next) - before_node - snapping_distance(axis_, stored) <= coordinate ? next : index;
  }

private:
  [[nodiscard]] std::int64_t count() const { return axis_.period > 0 ? 2 * axis_.period + 1 : axis_.size; }

  const Axis& axis_;
  double sign_;
};

using Range = std::pair<std::int64_t, std::int64_t>;  // first and count

Range range_in(const Axis& axis, double lower, double upper) {
  if (axis.longitude && lower > upper) upper += kFullCircle * std::ceil((lower - upper) / kFullCircle);
  if (!(lower <= upper))
    fail(ErrorKind::usage, "a box cannot run from {} to {} along '{}'; give the lower bound first", lower, upper,
         axis.name);
  if (std::isinf(axis.lower) || (axis.longitude && upper - lower >= kFullCircle)) return {0, axis.size};

  const RisingNodes nodes{axis};
  const Interval bounds = view_of_extent(axis).unshifted;
  const double least = axis.descending ? -bounds.max : bounds.min, most = axis.descending ? -bounds.min : bounds.max;
  if (axis.descending) std::tie(lower, upper) = std::pair{-upper, -lower};
  if (axis.longitude && std::isfinite(upper)) {
    // A global axis wants the box to start in its first turn; a region wants the first turn that can reach it.
    const double turns =
        axis.period > 0 ? std::ceil((nodes.at(0) - lower) / kFullCircle) : std::ceil((least - upper) / kFullCircle);
    lower += kFullCircle * turns;
    upper += kFullCircle * turns;
    if (axis.period == 0 && lower + kFullCircle <= most) return {0, axis.size};  // it touches both ends
  }
  if (axis.period == 0 && (upper < least || lower > most)) return {0, 0};
  const std::int64_t first = nodes.floor(lower);
  return {first, nodes.last_touched(upper) - first + 1};
}

}  // namespace

CellBox cells_in(const std::vector<Axis>& axes, const Box& box) {
  if (box.lower.size() != axes.size() || box.upper.size() != axes.size())
    fail(ErrorKind::usage, "the box needs {} lower and upper bounds, but has {} and {}", axes.size(), box.lower.size(),
         box.upper.size());
  CellBox cells;
  for (std::size_t d = 0; d < axes.size(); ++d) {
    const auto [first, count] = range_in(axes[d], box.lower[d], box.upper[d]);
    cells.first.push_back(first);
    cells.count.push_back(count);
  }
  return cells;
}

std::vector<BoxPiece> unwrap(const std::vector<Axis>& axes, const IndexBox& box) {
  if (box.cells() == 0) return {};
  std::vector<BoxPiece> pieces{{box, box.first}};
  for (std::size_t d = 0; d < axes.size(); ++d) {
    const std::int64_t size = axes[d].size, period = axes[d].period, end = box.first[d] + box.count[d];
    std::vector<BoxPiece> cut;
    for (std::int64_t index = box.first[d]; index < end;) {
      const std::int64_t stored = index >= 0 && index < size ? index : (index % period + period) % period;
      const std::int64_t count = std::min(end - index, (stored == index ? size : period) - stored);
      for (BoxPiece piece : pieces) {
        piece.cells.first[d] = stored;
        piece.cells.count[d] = count;
        piece.unwrapped_first[d] = index;
        cut.push_back(piece);
      }
      index += count;
    }
    pieces = std::move(cut);
  }
  return pieces;
}

IndexBox to_index_box(const std::vector<Axis>& axes, const CellBox& box) {
  if (box.first.size() != axes.size() || box.count.size() != axes.size())
    fail(ErrorKind::usage, "the box needs {} first indices and counts, but has {} and {}", axes.size(),
         box.first.size(), box.count.size());
  for (std::size_t d = 0; d < axes.size(); ++d) {
    const std::int64_t first = box.first[d];
    const std::int64_t count = box.count[d];
    const std::int64_t beyond = 2 * axes[d].period;
    if (count < 0 || first < -beyond || count > axes[d].size + beyond - first)
      fail(ErrorKind::usage, "{} cells from index {} do not fit axis '{}', which has {}", count, first, axes[d].name,
           axes[d].size);
  }
  return to_index_box(box);
}

}  // namespace gridcache::detail
