#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "model/geometry.hpp"

namespace gridcache::detail {

/// Finds the levels, among thousands, that cover a point. It is a tree, each of whose nodes cuts one axis into
/// equal bins. The const calls are thread-safe.
class LevelIndex {
public:
  /// From coarse to fine, with equally many axes. They must outlive this.
  explicit LevelIndex(std::vector<const Geometry*> levels);

  /// A place in a list of levels, which runs from the finest to level 0.
  using Cursor = const std::uint32_t*;

  /// The finest level that covers the point, or else level 0.
  [[nodiscard, gnu::always_inline]] Cursor first_covering(const double* point) const noexcept {
    Link link = root_;
    while (link < 0) {
      const Node& node = nodes_[~link];
      const double x = point[node.axis];
      link = links_[node.first_link + node.bin_of(node.is_circular ? on_circle(x) : x)];
    }
    return covering_from(&lists_[link], point);
  }
  /// The same, among the levels from that place on.
  [[nodiscard, gnu::always_inline]] Cursor covering_from(Cursor level, const double* point) const noexcept {
    while (*level > 0 && !covers(*level, point)) ++level;
    return level;
  }

private:
  /// Where a list begins, or the complement of a node's number.
  using Link = std::int32_t;

  struct Node {
    double lowest = 0;
    double bins_per_unit = 0;
    double last_bin = 0;
    std::uint32_t first_link = 0;
    std::uint8_t axis = 0;
    bool is_circular = false;

    /// It never falls as `x` rises, so a point within an interval lies in one of that interval's bins. NaN gives 0.
    [[nodiscard]] std::uint32_t bin_of(double x) const noexcept {
      return static_cast<std::uint32_t>(std::min(std::max(0.0, (x - lowest) * bins_per_unit), last_bin));
    }
  };
  class Builder;

  [[nodiscard, gnu::always_inline]] bool covers(std::uint32_t level, const double* point) const noexcept {
    const Interval* inside = &surely_inside_[level * dimensions_];
    bool is_sure = true;
    for (std::size_t d = 0; d < dimensions_; ++d) is_sure &= rules::within<ScalarOps>(inside[d], point[d]);
    return is_sure || (!has_plain_bounds_ && levels_[level]->covers(point));
  }

  /// Into [0, 360].
  static double on_circle(double longitude) noexcept {
    if (std::abs(longitude) > kFullCircle) [[unlikely]]
      longitude = std::fmod(longitude, kFullCircle);
    return longitude + (longitude < 0 ? kFullCircle : 0);
  }

  std::vector<const Geometry*> levels_;
  std::size_t dimensions_;
  /// For each axis of each level. Side by side, they stay in the processor's cache, which a thousand geometries do not.
  std::vector<Interval> surely_inside_;
  bool has_plain_bounds_ = true;  ///< no level has a longitude or a gap, so those are all that is inside
  Link root_ = 0;
  std::vector<Node> nodes_;
  std::vector<Link> links_;  ///< for each bin of each node
  std::vector<std::uint32_t> lists_;
};

}  // namespace gridcache::detail
