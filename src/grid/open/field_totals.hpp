#pragma once

#include <gridcache/stats.hpp>
#include "base/accumulator.hpp"
#include "base/export.hpp"
#include "grid/open/stats_kernel.hpp"

namespace gridcache::detail {

/// Of one field over some cells. Totals can be joined in any order without changing a bit.
struct FieldTotals {
  Accumulator sum;
  ValueRange range;
};

/// For each field, over one of `parts` parts of the cells. Not collective.
GRIDCACHE_PRIVATE_API std::vector<FieldTotals> totals_of_part(const Grid& grid, int part, int parts,
                                                              bool may_use_threads, const ProgressCallback& progress);

/// From the totals over all cells.
GRIDCACHE_PRIVATE_API std::vector<FieldStats> stats_of(const std::vector<FieldTotals>& totals, const Grid& grid);

}  // namespace gridcache::detail
