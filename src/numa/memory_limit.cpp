#include "numa/memory_limit.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>

#include "base/text.hpp"

namespace gridcache::detail {
namespace {

std::optional<std::uint64_t> number_in(const std::filesystem::path& path) {
  std::uint64_t number = 0;
  return std::ifstream{path} >> number ? std::optional{number} : std::nullopt;
}

/// The sum of the numbers that follow the labels, if the file has any of them.
std::optional<std::uint64_t> sum_in(const std::filesystem::path& path, std::initializer_list<std::string_view> labels) {
  std::optional<std::uint64_t> sum;
  std::ifstream file{path};
  std::size_t left = labels.size();
  for (std::string word; left > 0 && file >> word;)
    if (std::uint64_t number = 0; std::ranges::find(labels, word) != labels.end() && file >> number) {
      sum = sum.value_or(0) + number;
      --left;
    }
  return sum;
}

std::uint64_t held_bytes(const std::filesystem::path& group, bool unified) {
  const std::uint64_t used = number_in(group / (unified ? "memory.current" : "memory.usage_in_bytes")).value_or(0);
  const auto cached = unified ? sum_in(group / "memory.stat", {"active_file", "inactive_file"})
                              : sum_in(group / "memory.stat", {"total_active_file", "total_inactive_file"});
  return used - std::min(used, cached.value_or(0));
}

}  // namespace

NodeMemory node_memory(const std::filesystem::path& root) {
  const auto total =
      static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  NodeMemory memory{total, 1024 * sum_in(root / "proc/meminfo", {"MemAvailable:"}).value_or(total / 1024)};
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const auto mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    // Batch systems set the limit on the job, above the step or task that holds the process.
    for (std::filesystem::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      const auto limit = number_in(mount / group / (unified ? "memory.max" : "memory.limit_in_bytes")).value_or(total);
      if (limit < total)
        memory = {std::min(memory.limit_bytes, limit),
                  std::min(memory.free_bytes, limit - std::min(limit, held_bytes(mount / group, unified)))};
      if (!group.has_relative_path()) break;
    }
  }
  return memory;
}

std::string job_control_group(const std::filesystem::path& root) {
  std::string group;
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string line; std::getline(groups, line);)
    if (line.find(":memory:") != std::string::npos || (group.empty() && line.starts_with("0::")))
      group = line.substr(line.find('/'));
  return group.substr(0, group.find("/step_"));  // Slurm has a group for each step and task of a job
}

int launched_ranks_on_node() {
  const auto count_in = [](const char* text) {
    return static_cast<int>(std::clamp(std::strtol(text, nullptr, 10), 0L, 1L << 20));
  };
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE"})
    if (const char* value = std::getenv(name)) return std::max(count_in(value), 1);

  // As in "1,128(x3)": one task on node 0, and 128 on each of the next three.
  const char *tasks = std::getenv("SLURM_STEP_TASKS_PER_NODE"), *node = std::getenv("SLURM_NODEID");
  int most = 1, first_node = 0;
  for (const std::string& run : split(tasks != nullptr ? tasks : "", ",")) {
    const std::size_t repeat = run.find('x');
    first_node += repeat == std::string::npos ? 1 : count_in(&run[repeat + 1]);
    if (node != nullptr && count_in(node) < first_node) return std::max(count_in(run.c_str()), 1);
    most = std::max(most, count_in(run.c_str()));
  }
  return most;
}

}  // namespace gridcache::detail
