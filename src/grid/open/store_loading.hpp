#pragma once

#include <optional>
#include <string>

#include "grid/open/participants.hpp"
#include "grid/open/plan.hpp"
#include "numa/memory_limit.hpp"

namespace gridcache::detail {

/// Where a store's cells come from.
struct StoreSupply {
  const GridDescription& description;
  const CellReader* reader;  ///< null on a rank that has none
  /// The boxes that this rank supplies to their owners; or nothing, if every owner reads its own share.
  std::optional<std::vector<IndexBox>> boxes;
  /// On the rank that leads a node: the name under which other opens have the same cells. Empty if none may.
  std::string name;
};

/// The cells that this node's store holds under the plan; none if it has no store.
PositionRange range_on_node(const Plan& plan, const RankLayout& layout);

/// The largest store that `auto` may now add to those of this job on this node. Not collective.
std::uint64_t store_allowance(const NodeMemory& memory);

/// From the best to the worst.
enum class LoadOutcome {
  loaded,
  no_room,     ///< on some node, other opens took the memory first, and the plan can do without a store
  not_shared,  ///< some node cannot share its store so
};

/// Collective. Finds this node's store, or allocates, places and fills it. It counts what is scattered to this rank.
LoadOutcome load_store(const Participants& who, const Plan& plan, Numa placing, const StoreSupply& supply, Store& store,
                       Counters& counters);

}  // namespace gridcache::detail
