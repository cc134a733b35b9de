#pragma once

#include "base/accumulator.hpp"
#include "comm/endpoint/group.hpp"

namespace gridcache::detail {

/// Collective: every rank's `sum` becomes the sum of all.
void merge_over(const Group& group, Accumulator& sum);

}  // namespace gridcache::detail
