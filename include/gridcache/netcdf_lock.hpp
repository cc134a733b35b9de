#pragma once

#include <mutex>

#include <gridcache/export.h>

namespace gridcache {

/// A recursive mutex, for `std::scoped_lock` and its kin. Not collective; thread-safe.
class GRIDCACHE_API NetcdfMutex {
public:
  /// It also turns off HDF5's printing of errors on this thread, as netCDF does only on the first that calls it.
  void lock();
  void unlock();

private:
  std::recursive_mutex mutex_;
};

/// netCDF-C is not thread-safe, even across files. Every call that gridcache makes into it holds this; hold it around
/// your own while other threads may open grids or look up, and neither look up nor fork meanwhile. Not collective;
/// thread-safe.
GRIDCACHE_API NetcdfMutex& netcdf_mutex();

}  // namespace gridcache
