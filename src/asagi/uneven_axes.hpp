// ASAGI's clients take every axis for even: easi interpolates between the values at `getMin + k * getDelta`. On an
// uneven axis those must therefore be interpolated too, and so close that what easi makes of them is the true value.
#pragma once

#include <gridcache/description.hpp>
#include <gridcache/options.hpp>

namespace gridcache::compat {

/// Has floating-point fields interpolated along uneven axes. False if there is nothing to interpolate.
bool interpolate_along_uneven_axes(const GridDescription& grid, Options& options);

/// What `getDelta` gives for an axis along which values are interpolated.
double sampling_step(const Axis& axis);

}  // namespace gridcache::compat
