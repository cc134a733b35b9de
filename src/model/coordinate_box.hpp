#pragma once

#include <vector>

#include <gridcache/description.hpp>
#include "base/index_box.hpp"

namespace gridcache::detail {

/// The cells that lookups within `box` can touch: those inside, and the next node beyond each side.
CellBox cells_in(const std::vector<Axis>& axes, const Box& box);

/// Throws unless the box fits the axes; it may reach two turns past either end of a global one.
IndexBox to_index_box(const std::vector<Axis>& axes, const CellBox& box);

struct BoxPiece {
  IndexBox cells;         ///< within the grid
  Index unwrapped_first;  ///< where they lie in the box that was cut
};

/// Cuts such a box at the seam.
std::vector<BoxPiece> unwrap(const std::vector<Axis>& axes, const IndexBox& box);

}  // namespace gridcache::detail
