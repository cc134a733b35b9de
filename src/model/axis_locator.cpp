#include "model/axis_locator.hpp"

#include <limits>

#include "model/axis_geometry.hpp"

namespace gridcache::detail {

using Limits = std::numeric_limits<double>;

NodeTable::NodeTable(std::vector<double> nodes)
    : sign_{nodes.back() < nodes.front() ? -1.0 : 1.0}, nodes_{std::move(nodes)} {
  for (double& node : nodes_) node *= sign_;
  for (std::size_t i = 1; i < nodes_.size(); ++i) inverse_steps_.push_back(1 / (nodes_[i] - nodes_[i - 1]));
  inverse_steps_.push_back(0);

  // A bucket no wider than the smallest step holds one node at most; if that takes too many, crowded ones are searched.
  lowest_ = nodes_.front();
  const double span = nodes_.back() - lowest_;
  const double buckets =
      std::min(1.01 * span * std::ranges::max(inverse_steps_), 4096 + 4.0 * static_cast<double>(nodes_.size()));
  buckets_per_unit_ = buckets / span;
  first_in_bucket_.resize(bucket_of(nodes_.back()) + 2);
  std::size_t passed = 0;
  for (std::size_t bucket = 1; bucket < first_in_bucket_.size(); ++bucket) {
    while (passed < nodes_.size() && bucket_of(nodes_[passed]) < bucket) ++passed;
    first_in_bucket_[bucket] = static_cast<std::uint32_t>(passed - 1);
  }
  nodes_.push_back(Limits::infinity());
}

AxisLocator::AxisLocator(const Axis& axis)
    : size{axis.size},
      lower{axis.lower},
      upper{axis.upper},
      circle{axis.longitude && axis.size > 1 ? kFullCircle : 0},
      even{axis.even},
      global_{axis.period > 0} {
  if (size == 1) {
    node_min = nearest_min = plain_min = span_min = Limits::lowest();
    node_max = nearest_max = plain_max = span_max = Limits::max();
    inverse_step = 0;
    return;
  }
  const double first = axis.node(0);
  const double last = axis.node(size - 1);
  node_min = std::min(first, last);
  node_max = std::max(first, last);

  std::vector<double> nodes = axis.nodes;
  if (axis.period == size) {
    nodes.push_back(first + (axis.descending ? -kFullCircle : kFullCircle));
    even &= std::abs(std::abs(nodes.back() - last) - axis.step) <= std::max(4 * axis.rounding, 1e-4 * axis.step);
  }
  span_min = nodes.empty() ? node_min : std::min(first, nodes.back());
  span_max = nodes.empty() ? node_max : std::max(first, nodes.back());
  if (even) {
    origin = first;
    inverse_step = 1 / ((last - first) / static_cast<double>(size - 1));
    for (std::size_t i = 0; i < nodes.size(); ++i)
      snap = std::max(snap, std::abs(even_position(nodes[i]) - static_cast<double>(i)));
  } else {
    table = NodeTable{std::move(nodes)};
  }

  // A bound that was computed, or a coordinate that was shifted, is off by a few units in the last place.
  const double magnitude = std::max({std::abs(lower), std::abs(upper), circle});
  const double computed = 4 * Limits::epsilon() * magnitude;
  if (axis.longitude) snap += computed / axis.step;
  // 80.1 is meant to be the last node even though the file, in float32, holds 80.0999985.
  const double slack = std::min(axis.rounding, 0.01 * axis.step) * (axis.cell_registered ? 2 : 1) +
                       (axis.longitude || axis.cell_registered ? computed : 0);
  lower -= slack;
  upper += slack;
  plain_min = axis.period == size ? span_min : lower;
  plain_max = axis.period == size ? span_max : upper;

  const auto widened = [&](double node, double side) {
    const double edge = std::clamp(node + side * 0.499 * axis.step, plain_min, plain_max);
    const double position = even_position(edge);
    return even && position > -0.5 && round(position) < size ? edge : node;
  };
  nearest_min = widened(node_min, -1);
  nearest_max = widened(node_max, 1);
}

bool AxisLocator::admit_unusual(double& coordinate) const noexcept {
  if (std::isnan(coordinate)) {
    coordinate = node_min;
    return false;
  }
  const bool shifts = circle > 0 && std::isfinite(coordinate);
  if (shifts && is_plain(turn(coordinate))) {
    coordinate = turn(coordinate);
  } else if (shifts) {
    // To the turn nearest the axis's middle, so that a point just outside a region is clamped to its near side.
    if (std::abs(coordinate) > 1e9) coordinate = std::fmod(coordinate, kFullCircle);
    coordinate += turns_towards((span_min + span_max) / 2, coordinate);
  }
  const bool inside = (shifts && global_) || bounds_hold(coordinate);
  coordinate = std::clamp(coordinate, span_min, span_max);
  return inside;
}

}  // namespace gridcache::detail
