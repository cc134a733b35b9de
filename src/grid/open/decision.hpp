// The collective steps that lead up to a plan.
#pragma once

#include "grid/open/participants.hpp"
#include "grid/open/plan.hpp"

namespace gridcache::detail {

/// Rank 0's options that only tune, with its environment. Throws unless all ranks pass the same others.
Options agree_on_options(const Collective& ranks, const std::string& source, Options options);

struct Decision {
  Plan plan;
  Placement placement;  ///< the plan, as this rank reports it
};

/// Measures the resources of all ranks, and makes the plan. The options have been agreed on.
Decision decide(const Participants& who, const GridDescription& grid, const Options& options, bool in_memory);

/// `Collective::plan`.
GRIDCACHE_PRIVATE_API Placement plan_placement(const Participants& who, const GridDescription& grid,
                                               const Options& options);

}  // namespace gridcache::detail
