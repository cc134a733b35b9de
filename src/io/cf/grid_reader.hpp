#pragma once

#include <memory>

#include <gridcache/options.hpp>
#include "base/export.hpp"
#include "io/cell_reader.hpp"
#include "io/dataset.hpp"

namespace gridcache::detail {

/// The grid that the options pick out of a dataset, before `view_of` changes it. Reads the coordinates, and no cell.
GRIDCACHE_PRIVATE_API std::shared_ptr<const CellReader> read_grid(std::unique_ptr<Dataset> dataset,
                                                                  const Options& options);

}  // namespace gridcache::detail
