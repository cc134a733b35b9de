#include "numa/topology.hpp"

#include <hwloc.h>
#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <set>

#include "base/descriptor.hpp"
#include "base/fail.hpp"
#include "numa/openmp_places.hpp"

namespace gridcache::detail::numa {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap make_bitmap() {
  Bitmap bitmap{hwloc_bitmap_alloc(), hwloc_bitmap_free};
  if (!bitmap) throw std::bad_alloc{};
  return bitmap;
}

std::vector<int> bits_of(hwloc_const_bitmap_t bitmap) {
  std::vector<int> bits;
  for (int bit = hwloc_bitmap_first(bitmap); bit >= 0; bit = hwloc_bitmap_next(bitmap, bit)) bits.push_back(bit);
  return bits;
}

struct Machine {
  hwloc_topology_t topology = nullptr;
  std::map<int, int> domain_of_cpu;
  std::set<int> domains;

  Machine() {
    // The caches of each CPU would be dozens of files to read.
    if (hwloc_topology_init(&topology) != 0 ||
        hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE) != 0 ||
        hwloc_topology_load(topology) != 0)
      fail(ErrorKind::memory, "hwloc cannot read this machine's topology: {}", system_message());
    // A CPU can be near several memories (HBM, CXL); hwloc lists the ordinary one first.
    for (hwloc_obj_t node = nullptr; (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
      const auto domain = static_cast<int>(node->os_index);
      for (const int cpu : bits_of(node->cpuset))
        if (domain_of_cpu.emplace(cpu, domain).second) domains.insert(domain);
    }
    if (domains.empty()) domains.insert(0);
  }

  /// A cpuset can hide the memory of CPUs that it allows; those count as the first domain's.
  [[nodiscard]] int domain_of(int cpu) const {
    const auto found = domain_of_cpu.find(cpu);
    return found == domain_of_cpu.end() ? *domains.begin() : found->second;
  }
};

const Machine& machine() {
  static const auto* const instance = new Machine;  // never destroyed: threads may look up during exit
  return *instance;
}

Bitmap bitmap_of(const std::vector<int>& bits) {
  Bitmap bitmap = make_bitmap();
  for (const int bit : bits) hwloc_bitmap_set(bitmap.get(), static_cast<unsigned>(bit));
  return bitmap;
}

std::vector<int> bound_cpus_and(const std::vector<int>& more) {
  const Bitmap cpus = make_bitmap();
  if (hwloc_get_cpubind(machine().topology, cpus.get(), HWLOC_CPUBIND_PROCESS) != 0)
    hwloc_bitmap_copy(cpus.get(), hwloc_topology_get_allowed_cpuset(machine().topology));
  hwloc_bitmap_or(cpus.get(), cpus.get(), bitmap_of(more).get());
  return bits_of(cpus.get());
}

}  // namespace

int domain_count() { return static_cast<int>(machine().domains.size()); }

std::vector<int> job_domains() { return {machine().domains.begin(), machine().domains.end()}; }

std::vector<int> process_cpus() { return bound_cpus_and(openmp_cpus().of_next_team); }

std::vector<int> spare_cpus() { return bound_cpus_and(openmp_cpus().of_all_places); }

std::vector<int> process_domains() {
  std::set<int> domains;
  for (const int cpu : process_cpus()) domains.insert(machine().domain_of(cpu));
  return {domains.begin(), domains.end()};
}

bool thread_can_migrate() {
  if (domain_count() == 1) return false;
  const Bitmap bound = make_bitmap();
  if (hwloc_get_cpubind(machine().topology, bound.get(), HWLOC_CPUBIND_THREAD) != 0) return true;
  const std::vector<int> cpus = bits_of(bound.get());
  return std::ranges::any_of(cpus,
                             [&](int cpu) { return machine().domain_of(cpu) != machine().domain_of(cpus.front()); });
}

int current_domain() { return machine().domain_of(domain_count() > 1 ? sched_getcpu() : -1); }

bool place(std::span<std::byte> memory, int domain) {
  // hwloc extends the range down to a page's start; leave that page to the neighbour before.
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory.data()) % page;
  if (skipped >= memory.size()) return true;
  // Not strict, so that a full domain spills over instead of ending the job.
  return hwloc_set_area_membind(machine().topology, memory.data() + skipped, memory.size() - skipped,
                                bitmap_of({domain}).get(), HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_BYNODESET) == 0;
}

bool bind_thread(int cpu) {
  return hwloc_get_pu_obj_by_os_index(machine().topology, static_cast<unsigned>(cpu)) != nullptr &&
         bind_thread(std::vector{cpu});
}

bool bind_thread(const std::vector<int>& cpus) {
  return hwloc_set_cpubind(machine().topology, bitmap_of(cpus).get(), HWLOC_CPUBIND_THREAD) == 0;
}

}  // namespace gridcache::detail::numa
