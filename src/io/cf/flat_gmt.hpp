// GMT's old layout: a flat `z`, north row first, with `x_range`, `y_range` and `dimension`.
#pragma once

#include <gridcache/options.hpp>
#include "io/dataset.hpp"

namespace gridcache::detail {

bool is_flat_gmt_grid(const Dataset& dataset, const Variable& variable);

std::vector<Axis> flat_gmt_axes(const Dataset& dataset, const Variable& data, bool cell_registered,
                                const Options& options);

}  // namespace gridcache::detail
