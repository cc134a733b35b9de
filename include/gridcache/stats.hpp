#pragma once

#if !defined(GRIDCACHE_NO_MPI) && __has_include(<mpi.h>)
#include <mpi.h>
#endif

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <gridcache/grid.hpp>

namespace gridcache {

/// Of one field over all cells. The bits depend on neither ranks, threads nor storage.
struct FieldStats {
  std::string name{};
  std::uint64_t count = 0;  ///< cells that have a value
  std::uint64_t missing = 0;
  double min = 0;  ///< NaN if there is no value, as are `max` and `mean`
  double max = 0;
  double sum = 0;  ///< exactly rounded
  double mean = 0;
};

/// Called now and then on the calling thread, with the fraction of its work that is done.
using ProgressCallback = std::function<void(double)>;

/// Reads a large grid on as many threads as share its cache, up to 256. Not collective, and it needs no `MPI_Init`;
/// thread-safe.
GRIDCACHE_API std::vector<FieldStats> stats(const Grid& grid, const ProgressCallback& progress = {});

#ifdef MPI_VERSION
namespace mpi {
/// Collective: the ranks share the work, and all get the result. Below `MPI_THREAD_MULTIPLE` each uses one thread.
GRIDCACHE_API std::vector<FieldStats> stats(MPI_Comm comm, const Grid& grid, const ProgressCallback& progress = {});
}  // namespace mpi
#endif

}  // namespace gridcache
