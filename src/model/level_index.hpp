#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "base/export.hpp"
#include "model/geometry.hpp"

namespace gridcache::detail {

/// Finds the few levels, among thousands, that may cover a point. It is a tree, each of whose nodes cuts one axis into
/// equal bins. The const calls are thread-safe.
class GRIDCACHE_PRIVATE_API LevelIndex {
public:
  /// From coarse to fine, with equally many axes.
  explicit LevelIndex(std::span<const Geometry* const> levels);

  /// The numbers of some levels, from the finest, with all among them that cover the point. The last is always 0.
  [[nodiscard]] const std::uint32_t* candidates(const double* point) const noexcept {
    Link link = root_;
    while (link < 0) {
      const Node& node = nodes_[~link];
      const double x = point[node.axis];
      link = links_[node.first_link + node.bin_of(node.is_circular ? on_circle(x) : x)];
    }
    return &lists_[link];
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

  /// Into [0, 360].
  static double on_circle(double longitude) noexcept {
    if (std::abs(longitude) > kFullCircle) [[unlikely]]
      longitude = std::fmod(longitude, kFullCircle);
    return longitude + (longitude < 0 ? kFullCircle : 0);
  }

  Link root_ = 0;
  std::vector<Node> nodes_;
  std::vector<Link> links_;  ///< for each bin of each node
  std::vector<std::uint32_t> lists_;
};

}  // namespace gridcache::detail
