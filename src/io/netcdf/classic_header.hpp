#pragma once

#include <filesystem>

#include "base/export.hpp"

namespace gridcache::detail {

/// netCDF opens a truncated file of a classic format (CDF-1, 2 or 5) without error and reads zeros past its end.
/// Throws if the file is shorter than its header says. Files of other formats pass.
GRIDCACHE_PRIVATE_API void require_whole_classic_file(const std::filesystem::path& file);

}  // namespace gridcache::detail
