#include "numa/memory_limit.hpp"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>

namespace gridcache::detail {

std::uint64_t node_memory_bytes(const std::filesystem::path& root) {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const auto mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    // Batch systems set the limit on the job, above the step or task that holds the process.
    for (std::filesystem::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      std::ifstream file{mount / group / (unified ? "memory.max" : "memory.limit_in_bytes")};
      if (std::uint64_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

std::uint64_t free_shared_memory_bytes() {
  struct statvfs status {};
  return statvfs("/dev/shm", &status) == 0 ? status.f_bavail * status.f_frsize : 0;
}

int launched_ranks_on_node() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"})
    if (const char* value = std::getenv(name))
      return static_cast<int>(std::clamp(std::strtol(value, nullptr, 10), 1L, 1L << 20));
  return 1;
}

}  // namespace gridcache::detail
