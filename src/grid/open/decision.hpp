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

/// Whether a node's copy of the whole grid would serve other opens too, and has been made by one already.
enum class Publication { none, possible, exists };

/// Whether it is possible. The same on all ranks.
bool can_publish(const GridDescription& grid, const Options& options, bool in_memory, const RankLayout& layout);

/// Measures the resources of all ranks, and makes the plan. The options have been agreed on. Only the rank that leads a
/// node need know of a publication that exists.
Decision decide(const Participants& who, const GridDescription& grid, const Options& options, bool in_memory,
                Publication publication);

/// `Collective::plan`.
GRIDCACHE_PRIVATE_API Placement plan_placement(const Participants& who, const GridDescription& grid,
                                               const Options& options);

}  // namespace gridcache::detail
