#pragma once

#include <netcdf.h>

#include <array>
#include <mutex>
#include <string_view>

#include <gridcache/netcdf_lock.hpp>

namespace gridcache::detail {

/// In the order of `NumberType`.
inline constexpr std::array kNetcdfTypes{NC_BYTE, NC_UBYTE, NC_SHORT,  NC_USHORT, NC_INT,
                                         NC_UINT, NC_INT64, NC_UINT64, NC_FLOAT,  NC_DOUBLE};
inline constexpr std::array<long double, kNetcdfTypes.size()> kNetcdfFills{
    NC_FILL_BYTE, NC_FILL_UBYTE, NC_FILL_SHORT,  NC_FILL_USHORT, NC_FILL_INT,
    NC_FILL_UINT, NC_FILL_INT64, NC_FILL_UINT64, NC_FILL_FLOAT,  NC_FILL_DOUBLE};

/// Throws an error that names the file and what was being done.
void check_netcdf(int status, std::string_view file, std::string_view doing);

}  // namespace gridcache::detail
