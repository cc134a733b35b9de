#pragma once

#include <span>
#include <vector>

#include <gridcache/options.hpp>
#include "io/dataset.hpp"

namespace gridcache::detail {

/// The variable that holds a dimension's coordinates for the variables `data`, or null.
const Variable* find_axis_variable(const Dataset& dataset, const Dimension& dimension,
                                   std::span<const Variable* const> data);

/// Whether this is the flat `z` of GMT's old layout.
bool is_flat_gmt_grid(const Dataset& dataset, const Variable& variable);

/// The axes of variables that share their dimensions, x first.
std::vector<Axis> read_axes(const Dataset& dataset, std::span<const Variable* const> data, Registration registration);

}  // namespace gridcache::detail
