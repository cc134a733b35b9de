#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/export.hpp"
#include "base/index_box.hpp"

namespace gridcache::detail {

/// Where a cell lies. Blocks are numbered x fastest, and stored one after another without padding, each with x
/// fastest; a *position* counts cells in that order over the whole grid.
struct CellPlace {
  std::int64_t block;
  std::int64_t block_position;
  std::int64_t offset;  ///< within the block
  std::int64_t stride;  ///< within the block, of the next dimension
};
/// The place before any dimension has been added.
inline constexpr CellPlace kNoDimensions{0, 0, 0, 1};

/// Cuts a grid into blocks of any edges; those at the ends are smaller. One block is a plain dense array.
class GRIDCACHE_PRIVATE_API BlockLayout {
public:
  BlockLayout() : BlockLayout{kOnes, kOnes} {}
  /// `shift` is how many cells the first blocks lack, so that blocks can follow chunks that a region cuts.
  BlockLayout(const Index& shape, const Index& edges, const Index& shift = {});

  [[nodiscard]] const IndexBox& all_cells() const noexcept { return cells_; }
  [[nodiscard]] const Index& edges() const noexcept { return edges_; }
  [[nodiscard]] std::int64_t block_count() const noexcept { return blocks_.cells(); }

  [[nodiscard]] IndexBox box_of(std::int64_t block) const noexcept;
  /// Of the block's first cell; of `block_count()`, the number of cells.
  [[nodiscard]] std::int64_t position_of(std::int64_t block) const noexcept;
  /// A few boxes that together are the blocks `first` to `end`, exclusive.
  [[nodiscard]] std::vector<IndexBox> boxes_of(std::int64_t first, std::int64_t end) const;

  /// The lowest and the highest block that the box touches.
  [[nodiscard]] std::array<std::int64_t, 2> block_span(const IndexBox& box) const noexcept;

  /// Calls `visit` with each block that the box touches, ascending.
  void for_each_block(const IndexBox& box, auto&& visit) const {
    for_each_index(tiles_of(box), [&](const Index& tile) { visit(blocks_.offset_of(tile)); });
  }
  /// Calls `visit` with each piece into which the blocks cut the box.
  void for_each_piece(const IndexBox& box, auto&& visit) const {
    for_each_index(tiles_of(box), [&](const Index& tile) { visit(intersect(cells_of({tile, kOnes}), box)); });
  }

  /// Twice a dimension is the way up along it, and one more the way down.
  static constexpr std::size_t kDirections = 2 * kMaxDimensions;
  /// The block that shares a face with this one, or -1.
  [[nodiscard]] std::int64_t neighbour(std::int64_t block, std::size_t direction) const noexcept;

  /// Adds dimension `d` to a place that covers the dimensions below it.
  [[nodiscard]] CellPlace extend(const CellPlace& place, std::size_t d, std::int64_t index) const noexcept {
    const Dimension& dimension = dimensions_[d];
    const auto block = static_cast<std::int64_t>(
        static_cast<__uint128_t>(static_cast<std::uint64_t>(index + dimension.shift + 1)) * dimension.reciprocal >> 64);
    const std::int64_t start = block * dimension.edge - dimension.shift;
    const std::int64_t first = std::max<std::int64_t>(start, 0);
    const std::int64_t extent = std::min(start + dimension.edge, dimension.size) - first;
    return {place.block + block * dimension.block_stride, place.block_position * extent + first * dimension.cell_stride,
            place.offset + (index - first) * place.stride, place.stride * extent};
  }

private:
  struct Dimension {
    std::uint64_t reciprocal;  ///< divides by `edge` with one multiply; exact for indices below 2^32
    std::int64_t edge;
    std::int64_t shift;
    std::int64_t size;
    std::int64_t block_stride;
    std::int64_t cell_stride;
  };

  [[nodiscard]] IndexBox tiles_of(IndexBox cells) const noexcept;
  [[nodiscard]] IndexBox cells_of(const IndexBox& tiles) const noexcept;

  std::array<Dimension, kMaxDimensions> dimensions_{};
  IndexBox cells_;
  Index edges_{};
  IndexBox blocks_;
};

}  // namespace gridcache::detail
