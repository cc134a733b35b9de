#pragma once

#include <array>
#include <cassert>

#include "grid/cache/cell_access.hpp"
#include "grid/cache/miss_list.hpp"
#include "rules/rules.hpp"

namespace gridcache::detail {

/// Where in the caller's buffer the missed cells of one lookup are to arrive, in cells.
struct MissTarget {
  std::size_t first_corner = 0;
  std::size_t corner_step = 1;
};

/// The cells that one lookup reads in a grid of blocks: its corners, in the order of the rules.
template <std::size_t MostCorners>
class Stencil {
public:
  explicit Stencil(const BlockLayout& layout) : layout_{layout} { places_[0] = kNoDimensions; }

  /// Add the dimensions in order.
  template <std::size_t Taps>
  [[gnu::always_inline]] void add(std::size_t d, const std::array<std::int64_t, Taps>& taps) {
    assert(corners_ * Taps <= MostCorners);
    rules::add_axis(places_.data(), corners_, Taps,
                    [&](const CellPlace& place, std::size_t tap) { return layout_.extend(place, d, taps[tap]); });
    corners_ *= Taps;
  }

  [[nodiscard]] const CellPlace& place(std::size_t corner) const { return places_[corner]; }

  /// Stores each corner's address, or null if it is not at hand. Says whether all were.
  [[gnu::always_inline]] bool find(const ThreadBlocks& blocks, const std::byte** cells) const {
    bool all = true;
    for (std::size_t c = 0; c < corners_; ++c) {
      cells[c] = blocks.find(places_[c]);
      all &= cells[c] != nullptr;
    }
    return all;
  }

  /// After `find` has failed: lists the corners that are not in the store on this thread's domain either.
  [[gnu::always_inline]] void list_misses(ThreadBlocks& blocks, const std::byte** cells, MissList& misses,
                                          const MissTarget& target) const {
    for (std::size_t c = 0; c < corners_; ++c) {
      if (cells[c] == nullptr) cells[c] = blocks.find_on_domain(places_[c]);
      if (cells[c] == nullptr) misses.add(places_[c], target.first_corner + c * target.corner_step);
    }
  }

private:
  const BlockLayout& layout_;
  std::size_t corners_ = 1;
  std::array<CellPlace, MostCorners> places_;
};

}  // namespace gridcache::detail
