#pragma once

#include <optional>

#include "grid/open/participants.hpp"
#include "grid/open/plan.hpp"

namespace gridcache::detail {

/// Where a store's cells come from.
struct StoreSupply {
  const GridDescription& description;
  const CellReader* reader;  ///< null on a rank that has none
  /// The boxes that this rank supplies to their owners; or nothing, if every owner reads its own share.
  std::optional<std::vector<IndexBox>> boxes;
};

/// The cells that this node's store holds under the plan; none if it has no store.
PositionRange range_on_node(const Plan& plan, const RankLayout& layout);

/// Collective. Allocates, places and fills this node's store. Returns the bytes that were scattered to this rank.
std::uint64_t load_store(const Participants& who, const Plan& plan, Numa placing, const StoreSupply& supply,
                         Store& store);

}  // namespace gridcache::detail
