#pragma once

#include <filesystem>
#include <memory>

#include "io/dataset.hpp"

namespace gridcache::detail {

/// Opens a netCDF file of any format for reading, and reads its header.
std::unique_ptr<Dataset> open_netcdf(const std::filesystem::path& path);

}  // namespace gridcache::detail
