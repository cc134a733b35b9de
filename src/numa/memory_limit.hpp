#pragma once

#include <cstdint>
#include <filesystem>

#include "base/export.hpp"

namespace gridcache::detail {

/// Of the node, or of the tightest of this process's control groups.
struct NodeMemory {
  std::uint64_t limit_bytes = 0;
  std::uint64_t free_bytes = 0;  ///< with the page cache, which the kernel gives back
};

/// `root` is where /proc and /sys are.
GRIDCACHE_PRIVATE_API NodeMemory node_memory(const std::filesystem::path& root = "/");
std::uint64_t free_shared_memory_bytes();
/// How many ranks the launcher says it started on this node; 1 without one. Needs no MPI.
int launched_ranks_on_node();

}  // namespace gridcache::detail
