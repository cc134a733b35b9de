#pragma once

#include <span>

#include <gridcache/options.hpp>
#include "io/dataset.hpp"

namespace gridcache::detail {

/// Finds the axes of variables that share their dimensions, x first, and their reference system. Sets the grid's
/// `refusal` if no axes can stand for their coordinates.
void read_axes(const Dataset& dataset, std::span<const Variable* const> data, const Options& options,
               GridDescription& grid);

}  // namespace gridcache::detail
