#include "model/level_index.hpp"

#include <algorithm>
#include <optional>

namespace gridcache::detail {
namespace {

using Region = std::array<Interval, kMaxDimensions>;

/// A level's bounds, or one side of them if they cross longitude 0.
struct Extent {
  std::uint32_t level;
  Region bounds;
};
using Extents = std::vector<const Extent*>;

/// So that few points lie in a bin with the border between two tiles.
constexpr double kBinsAcrossTile = 24;
constexpr int kMostDepth = 8;
/// Levels that overlap a lot would else fill the lists with the square of their number.
constexpr std::size_t kEntriesPerLevel = 512;

}  // namespace

class LevelIndex::Builder {
public:
  Builder(LevelIndex& index, std::span<const Geometry* const> levels)
      : index_{index}, dimensions_{levels.front()->axes().size()}, entries_left_{kEntriesPerLevel * levels.size()} {
    for (std::size_t n = levels.size() - 1; n > 0; --n) {
      Extent& extent = extents_.emplace_back(Extent{static_cast<std::uint32_t>(n), {}});
      for (std::size_t d = 0; d < dimensions_; ++d) {
        extent.bounds[d] = levels[n]->axis(d).bounds;
        is_circular_[d] |= levels[n]->axis(d).circle != 0;
      }
    }
    for (std::size_t d = 0; d < dimensions_; ++d)
      if (is_circular_[d]) put_on_circle(d);
  }

  Link build() {
    Extents all;
    for (const Extent& extent : extents_) all.push_back(&extent);
    Region everywhere;
    everywhere.fill({-kInfinity, kInfinity});
    return add(all, everywhere, 0);
  }

private:
  struct Cut {
    Node node;
    std::size_t entries = 0;  ///< over all its bins

    [[nodiscard]] double mean_entries() const { return static_cast<double>(entries) / (node.last_bin + 1); }
  };

  void put_on_circle(std::size_t d) {
    constexpr double kMargin = 1e-6;  // more than turning any longitude rounds it by
    std::vector<Extent> turned;
    for (Extent extent : extents_) {
      Interval& bounds = extent.bounds[d];
      const bool is_global = bounds.max - bounds.min + 4 * kMargin >= kFullCircle;
      bounds = is_global ? Interval{0, kFullCircle}
                         : Interval{on_circle(bounds.min - kMargin), on_circle(bounds.max + kMargin)};
      if (bounds.min > bounds.max) {
        turned.emplace_back(extent).bounds[d].min = 0;
        bounds.max = kFullCircle;
      }
      turned.push_back(extent);
    }
    extents_ = std::move(turned);
  }

  /// Nothing if the extents have no two different ends in the region.
  [[nodiscard]] std::optional<Cut> cut_along(std::size_t d, const Extents& extents, const Interval& region) const {
    Interval range{kInfinity, -kInfinity};
    std::vector<double> widths;
    for (const Extent* extent : extents) {
      const Interval part{std::max(extent->bounds[d].min, region.min), std::min(extent->bounds[d].max, region.max)};
      for (const double end : {part.min, part.max})
        if (std::isfinite(end)) range = {std::min(range.min, end), std::max(range.max, end)};
      widths.push_back(std::max(part.max - part.min, 0.0));
    }
    const double length = range.max - range.min;
    if (!std::isnormal(length) || length < 0) return std::nullopt;
    const auto median = widths.begin() + std::ssize(widths) / 2;
    std::ranges::nth_element(widths, median);
    const double tiles_across = *median > 0 ? std::max(length / *median, 1.0) : kInfinity;
    const double bins = std::ceil(kBinsAcrossTile * std::min(tiles_across, static_cast<double>(extents.size())));
    Cut cut{{range.min, bins / length, bins - 1, 0, static_cast<std::uint8_t>(d), is_circular_[d]}};
    if (!std::isfinite(cut.node.bins_per_unit)) return std::nullopt;
    for (const Extent* extent : extents)
      cut.entries += cut.node.bin_of(extent->bounds[d].max) - cut.node.bin_of(extent->bounds[d].min) + 1;
    return cut;
  }

  /// Nothing if no cut is worth its step.
  [[nodiscard]] std::optional<Cut> best_cut(const Extents& extents, const Region& region) const {
    std::optional<Cut> best;
    for (std::size_t d = 0; d < dimensions_; ++d) {
      const std::optional<Cut> cut = cut_along(d, extents, region[d]);
      if (!cut || cut->entries > entries_left_ || cut->mean_entries() > 0.7 * static_cast<double>(extents.size()))
        continue;
      if (!best || cut->mean_entries() < best->mean_entries()) best = cut;
    }
    return best;
  }

  Link add_list(const Extents& extents) {
    std::vector<std::uint32_t>& lists = index_.lists_;
    const auto first = static_cast<Link>(lists.size());
    for (const Extent* extent : extents)
      if (lists.empty() || lists.back() != extent->level) lists.push_back(extent->level);
    lists.push_back(0);
    return first;
  }

  Link add(const Extents& extents, Region region, int depth) {
    constexpr std::size_t kMostWithoutCut = 4;
    const auto cut = extents.size() > kMostWithoutCut && depth < kMostDepth ? best_cut(extents, region) : std::nullopt;
    if (!cut) return add_list(extents);
    entries_left_ -= cut->entries;

    Node node = cut->node;
    std::vector<Extents> bins(static_cast<std::size_t>(node.last_bin) + 1);
    for (const Extent* extent : extents) {
      const Interval& bounds = extent->bounds[node.axis];
      for (std::size_t bin = node.bin_of(bounds.min); bin <= node.bin_of(bounds.max); ++bin)
        bins[bin].push_back(extent);
    }
    node.first_link = static_cast<std::uint32_t>(index_.links_.size());
    index_.links_.resize(node.first_link + bins.size());
    const auto number = static_cast<Link>(index_.nodes_.size());
    index_.nodes_.push_back(node);

    // Neighbouring bins with the same levels share one branch.
    const auto border = [&](std::size_t bin) { return node.lowest + static_cast<double>(bin) / node.bins_per_unit; };
    for (std::size_t first = 0, end = 0; first < bins.size(); first = end) {
      while (end < bins.size() && bins[end] == bins[first]) ++end;
      region[node.axis] = {border(first), border(end)};
      const Link branch = add(bins[first], region, depth + 1);
      std::fill_n(&index_.links_[node.first_link + first], end - first, branch);
    }
    return ~number;
  }

  LevelIndex& index_;
  std::size_t dimensions_;
  std::size_t entries_left_;
  std::array<bool, kMaxDimensions> is_circular_{};
  std::vector<Extent> extents_;  ///< from the finest level
};

LevelIndex::LevelIndex(std::vector<const Geometry*> levels)
    : levels_{std::move(levels)}, dimensions_{levels_.front()->axes().size()} {
  for (const Geometry* level : levels_)
    for (const AxisView& axis : level->axes()) {
      Interval inside = axis.has_gaps ? Interval{kInfinity, -kInfinity} : axis.bounds;
      if (axis.circle != 0)
        inside = {std::max(inside.min, axis.unshifted.min), std::min(inside.max, axis.unshifted.max)};
      surely_inside_.push_back(inside);
      has_plain_bounds_ &= !axis.has_gaps && axis.circle == 0;
    }
  root_ = Builder{*this, levels_}.build();
}

}  // namespace gridcache::detail
