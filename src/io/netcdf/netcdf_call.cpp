#include "io/netcdf/netcdf_call.hpp"

#include <cassert>

#include "base/fail.hpp"
#include "io/netcdf/hdf5_calls.hpp"
#include "numa/background.hpp"
#include "numa/fork.hpp"

namespace gridcache {

void NetcdfMutex::lock() {
  assert(!detail::background::is_this_thread());
  detail::delay_fork();
  mutex_.lock();
  // netCDF probes for attributes that may be absent, and HDF5 would print each miss.
  thread_local bool is_quiet = false;
  if (!is_quiet && H5Eset_auto2 != nullptr) is_quiet = H5Eset_auto2(0, nullptr, nullptr) >= 0;
}

void NetcdfMutex::unlock() {
  mutex_.unlock();
  detail::allow_fork();
}

NetcdfMutex& netcdf_mutex() {
  static auto* const mutex = new NetcdfMutex;  // never destroyed: static grids close their files at exit
  return *mutex;
}

void detail::check_netcdf(int status, std::string_view file, std::string_view doing) {
  if (status == NC_NOERR) return;
  const char* hint = "";
  if (status == NC_EHDFERR) hint = " (the file is truncated or damaged, or is being written)";
  if (status == NC_ENOTNC) hint = " (this is not a netCDF file, or its start is damaged)";
  fail(status == NC_ENOMEM ? ErrorKind::memory : ErrorKind::file, "{}: cannot {}: {}{}", file, doing,
       nc_strerror(status), hint);
}

}  // namespace gridcache
