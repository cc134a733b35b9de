#pragma once

#include <vector>

#include "io/dataset.hpp"

namespace gridcache::detail {

/// A field for each member of the variable, with what CF's attributes say of its numbers, unless `decode` is false.
std::vector<Field> describe_fields(const Dataset& dataset, const Variable& variable, bool decode);

/// All decoded values of a plain 1-D variable.
std::vector<double> read_decoded(const Dataset& dataset, const Variable& variable);

}  // namespace gridcache::detail
