#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/export.hpp"

/// Domains are numbered as the kernel numbers its NUMA nodes. All calls are thread-safe.
namespace gridcache::detail::numa {

/// How many domains the CPUs that this job may use belong to.
GRIDCACHE_PRIVATE_API int domain_count();
/// The domains of the CPUs that this process is bound to, ascending; never empty.
GRIDCACHE_PRIVATE_API std::vector<int> process_domains();
/// The CPUs that this process is bound to, ascending; never empty.
GRIDCACHE_PRIVATE_API std::vector<int> process_cpus();
/// Whether the calling thread may run on more than one domain.
bool thread_can_migrate();
/// The domain that the calling thread runs on just now.
int current_domain();

/// Asks that the whole pages of `memory`, not yet touched, come from `domain`. False if the kernel refuses.
bool place(std::span<std::byte> memory, int domain);
/// Binds the calling thread. False if there is no such CPU.
GRIDCACHE_PRIVATE_API bool bind_thread(int cpu);

}  // namespace gridcache::detail::numa
