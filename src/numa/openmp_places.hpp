#pragma once

#include <vector>

namespace gridcache::detail::numa {

/// Where the program's OpenMP runtime binds threads. Both are empty if there is none, or it binds none.
struct OpenMpCpus {
  std::vector<int> of_next_team;
  std::vector<int> of_all_places;
};

/// Such a runtime binds the first thread as the program starts, so the process seems to have one core until the first
/// parallel region. Thread-safe.
OpenMpCpus openmp_cpus();

}  // namespace gridcache::detail::numa
