#pragma once

#include <memory>
#include <vector>

#include "grid/open/grid_state.hpp"
#include "grid/open/participants.hpp"
#include "grid/open/source_spec.hpp"

namespace gridcache::detail {

/// Collective. For each level of one grid: agrees on the options, describes the source, makes a plan and carries it
/// out. It appends to `opened`, so that the caller can close those if a later one fails.
GRIDCACHE_PRIVATE_API void open_levels(const Participants& who, const std::vector<SourceSpec>& sources,
                                       std::vector<std::shared_ptr<OpenLevel>>& opened);

}  // namespace gridcache::detail
