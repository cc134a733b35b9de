#pragma once

#include "io/cell_view.hpp"

namespace gridcache::detail {

/// Where a view's cells lie in the grid under it, for each of the view's dimensions.
struct CellMapping {
  std::array<std::size_t, kMaxDimensions> stored_as{0, 1, 2, 3, 4, 5, 6};
  Index first{};

  bool operator==(const CellMapping&) const = default;
};

/// Reorders and crops. Along a longitude, indices past the end go on from its start. `description` is the view's, with
/// the chunks of `inner`.
SharedReader box_view(SharedReader inner, GridDescription description, const CellMapping& mapping);

}  // namespace gridcache::detail
