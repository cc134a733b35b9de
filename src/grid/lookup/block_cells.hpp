#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "grid/cache/stencil.hpp"
#include "grid/lookup/level.hpp"

namespace gridcache::detail {

/// The cells stage of one batch on a grid in blocks. It gathers the misses of many strips into a round, so that each
/// block is fetched once.
class BlockCells {
public:
  /// All strips but the last have `strip_points`.
  BlockCells(const Level& level, ThreadState& thread, std::size_t strip_points)
      : level_{level}, thread_{thread}, strip_points_{strip_points} {}

  /// For the locating pass to fill.
  [[nodiscard]] std::int64_t* tap_nodes() { return tap_nodes_.data(); }
  /// Sets the strip's addresses, if all its cells are at hand. Else it copies those that are, and lists the others.
  /// The thread must be inside its lock, for as long as it uses the addresses.
  bool find_or_put_aside(Strip& strip) {
    const StencilShape& shape = *strip.shape;
    strip.base = 0;
    const std::size_t listed = misses_.size();
    const bool same_along_all = shape.taps == 1 || shape.blended_count == level_.dimensions;
    visit_dimensions(same_along_all ? level_.dimensions : kAny, [&]<std::size_t Dims>() {
      rules::visit_method(level_.interpolation, [&]<class Method>(Method) { this->find_cells<Dims, Method>(strip); });
    });
    if (misses_.size() == listed) return true;

    // Fetching may evict the blocks of the cells that were found.
    const std::size_t bytes = level_.cell_bytes, first = first_copy(put_aside_.size());
    const std::size_t cells = strip.padded * shape.corners;
    copies_.resize(std::max(copies_.size(), (first + cells) * bytes));
    std::byte* copies = &copies_[first * bytes];
    for (std::size_t i = 0; i < cells; ++i)
      copy_element(copies + i * bytes, at_address<std::byte>(strip.offsets[i]), bytes);
    misses_.set_buffer_shape({static_cast<std::uint32_t>(strip_points_), static_cast<std::uint32_t>(shape.corners),
                              static_cast<std::uint32_t>(put_aside_.size()), static_cast<std::uint32_t>(strip.padded)});
    put_aside_.push_back(strip.first);
    return false;
  }

  /// Fetches the round if it is full or the batch ends, which is when `done` is `all`. Then `locate(first)` gives each
  /// of its strips the weights again, and `finish()` follows once it has its addresses too.
  void fetch_if_due(Strip& strip, std::size_t done, std::size_t all, auto&& locate, auto&& finish) {
    if (put_aside_.empty()) return;
    if (done < all && !round_cells_) {
      const std::size_t cells_left = (all - done) * level_.stencil.corners;
      round_cells_ = thread_.blocks->round_cells(misses_, cells_left, demand_);
      const std::size_t most = std::min(*round_cells_, cells_left) + first_copy(2);
      copies_.reserve(most * level_.cell_bytes);
    }
    if (done < all && first_copy(put_aside_.size()) < *round_cells_) return;
    demand_.single = all == 1;
    demand_.rounds_left = static_cast<double>(all - done) / static_cast<double>(done - put_aside_.front());
    thread_.blocks->resolve(misses_, copies_.data(), demand_);
    for (std::size_t n = 0; n < put_aside_.size(); ++n) {
      locate(put_aside_[n]);
      const std::size_t bytes = level_.cell_bytes, padded = strip.padded, last = strip.count - 1;
      strip.base = reinterpret_cast<std::uintptr_t>(&copies_[first_copy(n) * bytes]);
      for (std::size_t c = 0; c < strip.shape->corners; ++c)
        for (std::size_t i = 0; i < padded; ++i)
          strip.offsets[c * padded + i] = static_cast<std::int64_t>((c * padded + std::min(i, last)) * bytes);
      finish();
    }
    put_aside_.clear();
    round_cells_.reset();
  }

  void end_batch() { thread_.blocks->end_batch(demand_); }

private:
  /// Sets the offsets to the cells' addresses, or to that of `no_cell` for those that go on the list of misses.
  /// Code for a known `Dims` takes all taps along every axis.
  template <std::size_t Dims, class Method>
  [[gnu::noinline]] void find_cells(Strip& strip) {
    constexpr std::size_t kTaps = Method::kTaps, kCorners = rules::corner_count<Method>(kMostDimensions<Dims>);
    const std::size_t corners = Dims == kAny ? strip.shape->corners : kCorners;
    const std::size_t dimensions = known_or<Dims>(level_.dimensions), padded = strip.padded, count = strip.count;
    const BlockLayout layout = level_.cells.layout();  // a copy, which the stores below cannot alias
    const ThreadBlocks& blocks = *thread_.blocks;
    const auto place = [&](std::size_t i, Stencil<kCorners>& stencil) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (std::size_t d = 0; d < dimensions; ++d) {
        std::array<std::int64_t, kTaps> taps;
        for (std::size_t tap = 0; tap < kTaps; ++tap) taps[tap] = tap_nodes_[(d * kTaps + tap) * padded + i];
        if (Dims == kAny && level_.geometry.axis(d).size == 1)
          stencil.add(d, std::array{taps[0]});
        else
          stencil.add(d, taps);
      }
    };

    // First without a branch, which scattered points would mispredict; that leaves some points unsure.
    std::array<std::uint16_t, kMostStripPoints> unsure;
    std::size_t unsure_count = 0;
    for (std::size_t i = 0; i < count; ++i) {
      Stencil<kCorners> stencil{layout};
      place(i, stencil);
      bool all = true;
      for (std::size_t c = 0; c < corners; ++c) {
        const std::uintptr_t cell = blocks.find_in_first_slot(stencil.place(c));
        strip.offsets[c * padded + i] = static_cast<std::int64_t>(cell);
        // Prefetching an address with no page costs a page walk each time, so a miss takes one that is surely mapped.
        const auto instead = reinterpret_cast<std::uintptr_t>(&strip) & -static_cast<std::uintptr_t>(cell == 0);
        __builtin_prefetch(at_address<std::byte>(cell | instead), 0, 2);
        all &= cell != 0;
      }
      unsure[unsure_count] = static_cast<std::uint16_t>(i);
      unsure_count += all ? 0 : 1;
    }

    const std::size_t first_corner = first_copy(put_aside_.size());
    for (const std::size_t i : std::span{unsure.data(), unsure_count}) {
      std::array<const std::byte*, kCorners> cells{};
      Stencil<kCorners> stencil{layout};
      place(i, stencil);
      const bool needs_cells = !(strip.is_outside(i) && level_.blanks_outside);
      if (needs_cells && !stencil.find(blocks, cells.data()))
        stencil.list_misses(*thread_.blocks, cells.data(), misses_, {first_corner + i, padded});
      for (std::size_t c = 0; c < corners; ++c)
        strip.offsets[c * padded + i] =
            reinterpret_cast<std::intptr_t>(cells[c] != nullptr ? cells[c] : no_cell.data());
    }
    for (std::size_t c = 0; c < corners; ++c)
      std::fill_n(strip.offsets.begin() + c * padded + count, padded - count, strip.offsets[c * padded + count - 1]);
  }

  /// Where the copies of the round's `n`-th strip begin, in cells.
  [[nodiscard]] std::size_t first_copy(std::size_t n) const { return n * strip_points_ * level_.stencil.corners; }

  /// Stands in for a cell that is yet to come, and for those of a point that gets no value.
  static inline std::array<std::byte, kMaxCellBytes> no_cell{};

  alignas(kCacheLine) std::array<std::int64_t, WidestMethod::kTaps * kMaxDimensions * kMostStripPoints> tap_nodes_;
  const Level& level_;
  ThreadState& thread_;
  std::size_t strip_points_;
  Demand demand_;
  std::optional<std::size_t> round_cells_;  ///< when this round is full
  MissList misses_;
  std::vector<std::size_t> put_aside_;  ///< the first point of each strip of this round
  std::vector<std::byte> copies_;       ///< strip by strip, each laid out like its offsets
};

}  // namespace gridcache::detail
