#pragma once

#include <optional>
#include <string>

#include "grid/open/participants.hpp"
#include "grid/open/plan.hpp"
#include "numa/memory_claim.hpp"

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

/// What the stores of this job take on this node, as far as this process can tell. Not collective.
std::uint64_t bytes_in_stores();

/// Collective. Finds this node's store, or allocates, places and fills it. It ends `turn` as soon as the memory is
/// committed. Returns the bytes that were scattered to this rank; or nothing, if some node cannot share its store so.
std::optional<std::uint64_t> load_store(const Participants& who, const Plan& plan, Numa placing,
                                        const StoreSupply& supply, MemoryTurn& turn, Store& store);

}  // namespace gridcache::detail
