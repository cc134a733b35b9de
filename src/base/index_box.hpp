#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <gridcache/box.hpp>

namespace gridcache::detail {

/// Indices or extents, x first. Unused dimensions have index 0 and extent 1, so that few callers need their number.
using Index = std::array<std::int64_t, kMaxDimensions>;
inline constexpr Index kOnes{1, 1, 1, 1, 1, 1, 1};

constexpr std::int64_t product(const Index& extents) noexcept {
  std::int64_t result = 1;
  for (const std::int64_t extent : extents) result *= extent;
  return result;
}

constexpr std::int64_t divide_up(std::int64_t dividend, std::int64_t divisor) noexcept {
  return (dividend + divisor - 1) / divisor;
}

/// Where part `part` of `parts` nearly equal, consecutive parts of `total` begins.
constexpr std::int64_t part_begin(std::int64_t total, std::int64_t part, std::int64_t parts) noexcept {
  return static_cast<std::int64_t>(static_cast<__int128_t>(total) * part / parts);
}

/// The part that holds `item`.
constexpr std::int64_t part_of(std::int64_t total, std::int64_t item, std::int64_t parts) noexcept {
  return static_cast<std::int64_t>((static_cast<__int128_t>(item + 1) * parts - 1) / total);
}

struct IndexBox {
  Index first{};
  Index count = kOnes;

  [[nodiscard]] std::int64_t cells() const noexcept { return product(count); }
  /// The place of `index` when the box is stored with x fastest, and the inverse.
  [[nodiscard]] std::int64_t offset_of(const Index& index) const noexcept;
  [[nodiscard]] Index index_at(std::int64_t offset) const noexcept;
  /// Whether the cells of `part` follow each other in that order.
  [[nodiscard]] bool holds_in_one_run(const IndexBox& part) const noexcept;
  bool operator==(const IndexBox&) const = default;
};

/// A box along x alone.
constexpr IndexBox run_of(std::int64_t first, std::int64_t count) noexcept {
  IndexBox run{.first = {first}};
  run.count[0] = count;
  return run;
}

IndexBox intersect(const IndexBox& a, const IndexBox& b) noexcept;
/// The smallest box around both.
IndexBox enclose(const IndexBox& a, const IndexBox& b) noexcept;

/// Calls `visit` with each index of the box, x fastest.
void for_each_index(const IndexBox& box, auto&& visit) {
  if (box.cells() == 0) return;
  for (Index index = box.first;;) {
    visit(static_cast<const Index&>(index));
    std::size_t d = 0;
    for (; d < kMaxDimensions && ++index[d] == box.first[d] + box.count[d]; ++d) index[d] = box.first[d];
    if (d == kMaxDimensions) return;
  }
}

/// Which tiles of a lattice with these edges the box touches.
IndexBox tiles_under(const IndexBox& box, const Index& edges) noexcept;
/// The cells of those tiles that lie in `within`.
IndexBox cells_under(const IndexBox& tiles, const Index& edges, const IndexBox& within) noexcept;

/// Calls `visit` with each piece into which that lattice cuts the box.
void for_each_tile(const IndexBox& box, const Index& edges, auto&& visit) {
  for_each_index(tiles_under(box, edges), [&](const Index& tile) { visit(cells_under({tile, kOnes}, edges, box)); });
}

/// Edges of at most `most_cells`, or one `unit`: whole units, filling x before y, so that runs are long.
Index slab_edges(const Index& unit, const Index& shape, std::int64_t most_cells) noexcept;

/// Byte strides of an array with x fastest.
Index strides_of(const Index& extents, std::size_t element_bytes) noexcept;

/// Neither checks anything.
IndexBox to_index_box(const CellBox& box) noexcept;
CellBox to_cell_box(const IndexBox& box, std::size_t dimensions);

}  // namespace gridcache::detail
