#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/export.hpp"

/// Domains are numbered as the kernel numbers its NUMA nodes. All calls are thread-safe.
namespace gridcache::detail::numa {

/// How many domains the CPUs that this job may use belong to.
GRIDCACHE_PRIVATE_API int domain_count();
/// Those domains, ascending.
std::vector<int> job_domains();
/// The CPUs that this process is bound to, with those that OpenMP will bind its threads to. Ascending; never empty.
GRIDCACHE_PRIVATE_API std::vector<int> process_cpus();
/// Their domains, ascending.
GRIDCACHE_PRIVATE_API std::vector<int> process_domains();
/// The same CPUs, with the places that OpenMP leaves idle.
std::vector<int> spare_cpus();
/// Whether the calling thread may run on more than one domain.
GRIDCACHE_PRIVATE_API bool thread_can_migrate();
/// The domain that the calling thread runs on just now.
GRIDCACHE_PRIVATE_API int current_domain();

/// Asks that the whole pages of `memory`, not yet touched, come from `domain`. False if the kernel refuses.
bool place(std::span<std::byte> memory, int domain);
/// Binds the calling thread. False if there is no such CPU.
GRIDCACHE_PRIVATE_API bool bind_thread(int cpu);
bool bind_thread(const std::vector<int>& cpus);

}  // namespace gridcache::detail::numa
