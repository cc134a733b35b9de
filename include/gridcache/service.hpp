#pragma once

#include <mpi.h>

#include <filesystem>
#include <functional>

#include <gridcache/catalog.hpp>

/// Some ranks hold the grids, and the others keep only caches. Every rank of `world` makes one of the two calls, which
/// are collective over it together, and fail on all ranks with the same error or on none.
namespace gridcache::mpi {

/// Holds the grids of the file, as the lowest serving rank names it, and returns once every client has left.
/// Between nodes it is fastest with `MPI_THREAD_MULTIPLE`; the clients need none.
GRIDCACHE_API void serve(MPI_Comm world, const std::filesystem::path& yaml_file);

struct Connection {
  /// The clients of this program (by `MPI_APPNUM`), to use in place of `world`. The caller may free it.
  MPI_Comm comm;
  Catalog catalog;
  /// Closes the catalog, and tells the servers that this rank is done. Not collective, and it waits for nobody.
  /// Optional: `MPI_Finalize` tells them too.
  std::function<void()> leave;
};

/// Throws if no rank serves.
GRIDCACHE_API Connection connect(MPI_Comm world = MPI_COMM_WORLD);

}  // namespace gridcache::mpi
