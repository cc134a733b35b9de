#pragma once

#include <array>
#include <cstddef>

#include "grid/cache/miss_list.hpp"
#include "grid/cache/thread_table.hpp"
#include "grid/report/tally.hpp"
#include "model/axis_locator.hpp"

namespace gridcache::detail {

/// The cells that one lookup reads in a grid of blocks. Corner `c` takes the upper node of the n-th dimension that
/// was added with two nodes if bit n of `c` is set.
template <std::size_t MostCorners>
class Stencil {
public:
  explicit Stencil(const BlockLayout& layout) : layout_{layout} { places_[0] = kOrigin; }

  /// Add the dimensions in order.
  [[gnu::always_inline]] void add(std::size_t d, std::int64_t index) {
    for (std::size_t c = 0; c < corners_; ++c) places_[c] = layout_.extend(places_[c], d, index);
  }
  [[gnu::always_inline]] void add(std::size_t d, std::int64_t lower, std::int64_t upper) {
    for (std::size_t c = 0; c < corners_; ++c) places_[corners_ + c] = layout_.extend(places_[c], d, upper);
    add(d, lower);
    corners_ *= 2;
  }

  [[nodiscard]] const CellPlace& place(std::size_t corner) const { return places_[corner]; }

  /// Stores each corner's address, or null if it is not at hand. Says whether all were.
  [[gnu::always_inline]] bool find(const ThreadBlocks& blocks, const std::byte** cells) const {
    bool all = true;
    for (std::size_t c = 0; c < corners_; ++c) all &= (cells[c] = blocks.find(places_[c])) != nullptr;
    return all;
  }

  /// After `find` has failed: lists what is still not at hand, corner `c` for the slot `slot + c * slot_step`.
  [[gnu::always_inline]] void list_misses(ThreadState& thread, const std::byte** cells, MissList& misses,
                                          std::size_t slot, std::size_t slot_step, std::size_t point) const {
    bool waited = false;
    if (thread.blocks->can_find_harder()) {
      for (std::size_t c = 0; c < corners_; ++c)
        if (cells[c] == nullptr) cells[c] = thread.blocks->find_harder(places_[c], waited);
      if (waited) bump(thread.counters.misses);
    }
    const std::uint32_t wanted_by = waited ? MissList::kCounted : static_cast<std::uint32_t>(point);
    for (std::size_t c = 0; c < corners_; ++c)
      if (cells[c] == nullptr) misses.add(places_[c], slot + c * slot_step, wanted_by);
  }

private:
  const BlockLayout& layout_;
  std::size_t corners_ = 1;
  std::array<CellPlace, MostCorners> places_;
};

/// The most dimensions that code compiled for `Dims` meets; see `visit_dimensions`.
template <std::size_t Dims>
inline constexpr std::size_t kMostDimensions = Dims > 0 ? Dims : kMaxDimensions;

}  // namespace gridcache::detail
