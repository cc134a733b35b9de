#pragma once

#include <gridcache/options.hpp>
#include "io/units_view.hpp"

namespace gridcache::detail {

/// The grid as its caller sees it: with a hole in its longitudes left out, and then rescaled, converted, reordered,
/// sliced and cropped as the options ask.
SharedReader view_of(SharedReader whole, const Options& options, const LevelUnits& before);

}  // namespace gridcache::detail
