#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <gridcache/description.hpp>

namespace gridcache::detail {

/// The two nodes around a position. On a node, both are that node and the weight is -0.
struct Bracket {
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  double weight = 0;  ///< of `upper`
};

/// With a weight of -0 it leaves any finite number as it is, and so both zeros.
inline double blend_finite(double lower, double upper, double weight) noexcept {
  return lower + weight * (upper - lower);
}

inline double blend(double lower, double upper, double weight) noexcept {
  return weight == 0 ? lower : blend_finite(lower, upper, weight);
}

/// Coordinates to positions, which count nodes and have a fraction, on an axis with any spacing.
class NodeTable {
public:
  NodeTable() = default;
  explicit NodeTable(std::vector<double> nodes);

  /// Needs a coordinate between the outer nodes.
  [[nodiscard]] double position(double coordinate) const noexcept {
    const double rising = coordinate * sign_;
    const std::size_t bucket = bucket_of(rising);
    std::size_t node = first_in_bucket_[bucket];
    node += rising >= nodes_[node + 1] ? 1 : 0;
    if (rising >= nodes_[node + 1]) [[unlikely]]
      node = search(rising, node, first_in_bucket_[bucket + 1]);
    return static_cast<double>(static_cast<std::int64_t>(node)) + (rising - nodes_[node]) * inverse_steps_[node];
  }

private:
  [[nodiscard]] std::size_t bucket_of(double rising) const noexcept {
    return static_cast<std::size_t>(static_cast<std::int64_t>((rising - lowest_) * buckets_per_unit_));
  }
  [[nodiscard]] std::size_t search(double rising, std::size_t node, std::size_t last) const noexcept {
    for (std::size_t left = last - node + 1; left > 1; left -= left / 2)
      node += rising >= nodes_[node + left / 2] ? left / 2 : 0;
    return node;
  }

  double sign_ = 1;
  double lowest_ = 0;
  double buckets_per_unit_ = 0;
  std::vector<double> nodes_;  ///< times `sign_`, then infinity
  std::vector<double> inverse_steps_;
  std::vector<std::uint32_t> first_in_bucket_;  ///< the last node of the buckets before
};

/// Coordinates to indices along one axis. The batch kernels do the same steps on vectors.
struct AxisLocator {
  double node_min = 0;  ///< between the outer nodes nothing needs shifting, clamping or wrapping
  double node_max = 0;
  double nearest_min = 0;  ///< nor here for the nearest node: on an even axis, into the half cells past those nodes
  double nearest_max = 0;
  double origin = 0;  ///< with `inverse_step`, of an even axis
  double inverse_step = 1;
  std::int64_t size = 1;
  double span_min = 0;  ///< the same range, extended across the seam of a global axis to a virtual node `size`
  double span_max = 0;
  double plain_min = 0;  ///< within this range, admitting is just clamping to the span
  double plain_max = 0;
  double lower = 0;  ///< the bounds, with slack for rounding
  double upper = 0;
  double snap = 0;    ///< how far rounding puts the position of a node from its index
  double circle = 0;  ///< 360 on a longitude axis
  bool even = true;
  NodeTable table;

  AxisLocator() = default;
  explicit AxisLocator(const Axis& axis);

  /// Any other coordinate is outside, or a longitude that needs turning.
  [[nodiscard]] bool is_plain(double coordinate) const noexcept { return within(coordinate, plain_min, plain_max); }

  /// Moves any coordinate into the span, by shifting or clamping, and says whether it was within the bounds.
  bool admit(double& coordinate) const noexcept {
    if (!is_plain(coordinate)) [[unlikely]]
      return admit_unusual(coordinate);
    coordinate = std::min(std::max(coordinate, span_min), span_max);
    return true;
  }

  /// A longitude outside the plain range, one turn nearer to it. It has no branch for scattered points to mispredict.
  [[nodiscard]] double turn(double coordinate) const noexcept {
    return coordinate + circle * (static_cast<int>(coordinate < plain_min) - static_cast<int>(coordinate > plain_max));
  }

  [[nodiscard]] bool bounds_hold(double coordinate) const noexcept { return within(coordinate, lower, upper); }
  /// Whether a coordinate is within the bounds, or can be shifted there.
  [[nodiscard]] bool covers(double coordinate) const noexcept {
    if (circle == 0) return bounds_hold(coordinate);
    if (global_) return std::isfinite(coordinate);
    return std::abs(coordinate - plain_min) < circle ? is_plain(turn(coordinate)) : admit(coordinate);
  }

  [[nodiscard]] double even_position(double coordinate) const noexcept { return (coordinate - origin) * inverse_step; }
  [[nodiscard]] double position(double coordinate) const noexcept {
    return even ? even_position(coordinate) : table.position(coordinate);
  }

  static std::int64_t round(double position) noexcept {
    return static_cast<std::int64_t>(position + 0.5);  // NOLINT(bugprone-incorrect-roundings): ASAGI's ties
  }

  [[nodiscard]] bool is_between_nodes(double coordinate) const noexcept {
    return coordinate >= node_min && node_max >= coordinate;
  }
  [[nodiscard]] bool rounds_to_node(double coordinate) const noexcept {
    return coordinate >= nearest_min && !(coordinate > nearest_max);  // with NaN ruled out, that saves an instruction
  }
  [[nodiscard]] std::int64_t wrap(std::int64_t index) const noexcept { return index == size ? 0 : index; }

  /// Past the outer nodes, the indices need to be wrapped.
  [[nodiscard]] Bracket bracket(double position) const noexcept {
    const auto below = static_cast<std::int64_t>(position);
    const double weight = position - static_cast<double>(below);
    if (std::min(weight, 1 - weight) > snap) [[likely]]
      return {below, below + 1, weight};
    return {round(position), round(position), -0.0};
  }

private:
  static bool within(double coordinate, double least, double most) noexcept {
    return static_cast<bool>(static_cast<int>(coordinate >= least) & static_cast<int>(coordinate <= most));
  }
  bool admit_unusual(double& coordinate) const noexcept;

  bool global_ = false;
};

}  // namespace gridcache::detail
