#pragma once

#include <gridcache/description.hpp>

namespace gridcache::detail {

/// Levels are matched by position. Throws where that would mix up fields, axes or places, or would hide `coarser`.
void require_match(const GridDescription& coarser, const GridDescription& finer);

}  // namespace gridcache::detail
