#pragma once

#include <filesystem>
#include <memory>

#include <gridcache/options.hpp>
#include "io/cell_reader.hpp"

namespace gridcache::detail {

/// The grid that `options` pick out of a netCDF file. Reads the header and the axes, and no cell.
std::shared_ptr<const CellReader> open_grid_file(const std::filesystem::path& path, const Options& options);

}  // namespace gridcache::detail
