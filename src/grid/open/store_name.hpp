#pragma once

#include <string>

#include "io/grid_view.hpp"

namespace gridcache::detail {

/// Equal for two opens on a node only if they read the same cells. `reader` is of a file, and is the result of
/// `view_of` with these options and units.
std::string store_name(const CellReader& reader, const Options& options, const LevelUnits& units);

}  // namespace gridcache::detail
