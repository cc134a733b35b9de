#pragma once

#include <cstdint>
#include <filesystem>

namespace gridcache::detail {

/// The node's memory, or the tightest limit of this process's control groups. `root` is where /proc and /sys are.
std::uint64_t node_memory_bytes(const std::filesystem::path& root = "/");
std::uint64_t free_shared_memory_bytes();
/// How many ranks the launcher says it started on this node; 1 without one. Needs no MPI.
int launched_ranks_on_node();

}  // namespace gridcache::detail
