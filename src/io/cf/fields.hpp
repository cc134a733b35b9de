#pragma once

#include <vector>

#include <gridcache/options.hpp>
#include "io/dataset.hpp"

namespace gridcache::detail {

/// A field for each member of the variable, with what CF's attributes say of its numbers, unless `decode` is off.
std::vector<Field> describe_fields(const Dataset& dataset, const Variable& variable, const Options& options);

}  // namespace gridcache::detail
