#pragma once

#include <mutex>

namespace gridcache {

/// netCDF-C is not thread-safe, even across files. Every call that gridcache makes into it holds this; hold it around
/// your own while other threads may open grids or look up, and make no lookup meanwhile. Not collective; thread-safe.
std::recursive_mutex& netcdf_mutex();

}  // namespace gridcache
