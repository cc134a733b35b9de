#pragma once

#include <optional>

#include "grid/open/team.hpp"

namespace gridcache::detail {

struct StorePlan {
  const GridDescription& description;
  const BlockLayout& layout;
  bool in_blocks;
  bool spans_nodes;  ///< else each node holds all of it
  Numa numa;
  const CellReader* reader;  ///< null on a rank that has none
  /// The boxes that this rank supplies to their owners; or nothing, if every holder reads its own share.
  std::optional<std::vector<IndexBox>> supplies;
};

/// Collective over the team. Allocates, places and fills this node's store. Returns the bytes scattered to this rank.
std::uint64_t load_store(Team& team, const StorePlan& plan, Store& store);

}  // namespace gridcache::detail
