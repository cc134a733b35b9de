#pragma once

#include <memory>

#include <gridcache/options.hpp>
#include "io/cell_reader.hpp"

namespace gridcache::detail {

/// The grid as the options `axes` and `region` reorder, rescale and crop it.
std::shared_ptr<const CellReader> view_of(std::shared_ptr<const CellReader> whole, const Options& options);

}  // namespace gridcache::detail
