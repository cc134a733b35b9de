#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "grid/cache/block_map.hpp"
#include "grid/storage/block_source.hpp"

namespace gridcache::detail {

/// How a batch's buffer is laid out: strip after strip, and in each, corner after corner of all its points.
struct BufferShape {
  std::uint32_t strip_points = 1;
  std::uint32_t corners = 0;  ///< 0 for a single lookup, whose buffer is all one point's
  std::uint32_t last_strip = 0;
  std::uint32_t last_strip_points = 1;

  [[nodiscard]] std::uint32_t point_at(std::uint32_t buffer_index) const {
    if (corners == 0) return 0;
    const std::uint32_t strip = buffer_index / (strip_points * corners),
                        within = buffer_index % (strip_points * corners);
    return strip * strip_points + within % (strip == last_strip ? last_strip_points : strip_points);
  }
};

/// The cells that a batch could not read in place, gathered so that each block is fetched once.
class MissList {
public:
  [[gnu::always_inline]] void add(const CellPlace& place, std::size_t buffer_index) {
    std::uint32_t list = list_after_.find(place.block);
    if (list == 0) [[unlikely]]
      list = add_block(place);
    lists_[list - 1].push_back({static_cast<std::uint32_t>(place.offset), static_cast<std::uint32_t>(buffer_index)});
    ++size_;
  }
  void set_buffer_shape(const BufferShape& shape) { shape_ = shape; }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::int64_t block_count() const noexcept { return std::ssize(blocks_); }
  void for_each_block(auto&& visit) const {
    for (const WantedCells& each : blocks_) visit(each.block);
  }
  /// Ascending by block, each in the order of `add`. Valid until `clear`.
  std::span<const WantedCells> by_block();
  /// How many lookups want these cells that it has not counted yet. A lookup is one miss, however many cells it lacks.
  std::uint64_t count_new_points(std::span<const WantedCell> cells);
  void clear();

private:
  std::uint32_t add_block(CellPlace place);

  BlockMap<std::uint32_t> list_after_;  ///< the index in `lists_`, plus one
  std::vector<WantedCells> blocks_;
  std::vector<std::vector<WantedCell>> lists_;  ///< those past the blocks are empty, and keep their memory
  std::size_t size_ = 0;
  BufferShape shape_;
  std::vector<bool> is_counted_;  ///< by point
};

}  // namespace gridcache::detail
