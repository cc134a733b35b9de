#pragma once

#include <memory>

#include <gridcache/array.hpp>
#include "io/cell_reader.hpp"

namespace gridcache::detail {

/// A grid of which `values` are the box `held`, or all if that is null. It borrows them.
std::shared_ptr<const CellReader> open_array(const ArrayLayout& layout, const Numbers& values, const CellBox* held,
                                             const Options& options);

}  // namespace gridcache::detail
