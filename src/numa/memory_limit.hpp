#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/export.hpp"

namespace gridcache::detail {

/// Of the node, or of the tightest of this process's control groups.
struct NodeMemory {
  std::uint64_t limit_bytes = 0;
  std::uint64_t free_bytes = 0;  ///< with the page cache, which the kernel gives back
};

/// `root` is where /proc and /sys are.
GRIDCACHE_PRIVATE_API NodeMemory node_memory(const std::filesystem::path& root = "/");
/// The control group that this process has in common with the others of its job.
GRIDCACHE_PRIVATE_API std::string job_control_group(const std::filesystem::path& root = "/");
/// How many ranks the launcher says it started on this node; 1 without one. Needs no MPI.
GRIDCACHE_PRIVATE_API int launched_ranks_on_node();

}  // namespace gridcache::detail
