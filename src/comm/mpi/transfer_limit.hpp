#pragma once

#include <algorithm>
#include <cstddef>

#include "base/export.hpp"

namespace gridcache::detail {

/// MPI counts are `int`, so no single call moves more than this. Tests lower it, on all ranks alike.
GRIDCACHE_PRIVATE_API extern std::size_t largest_transfer_bytes;

/// Calls `transfer(offset, bytes)` for each piece.
void for_each_piece(std::size_t bytes, auto&& transfer) {
  for (std::size_t offset = 0; offset < bytes; offset += largest_transfer_bytes)
    transfer(offset, static_cast<int>(std::min(largest_transfer_bytes, bytes - offset)));
}

}  // namespace gridcache::detail
