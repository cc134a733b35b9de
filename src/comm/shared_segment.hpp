#pragma once

#include "comm/communicator.hpp"
#include "numa/pages.hpp"

namespace gridcache::detail {

/// Collective over `job`, of which `node` is this node's part: `bytes` of memory that the node's ranks share, still
/// to be committed. It has no name by then, so it ends with its last user, and freeing it is local.
Pages allocate_shared(const Communicator& job, const Communicator& node, std::size_t bytes);

}  // namespace gridcache::detail
