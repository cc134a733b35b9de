#pragma once

#include <mpi.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include <gridcache/array.hpp>
#include <gridcache/catalog.hpp>
#include <gridcache/collective.hpp>
#include <gridcache/grid.hpp>

/// Every call here is collective over `comm`, works on its own duplicate, and fails on all ranks with the same error
/// or on none. As with MPI's collectives, only one thread at a time may call with the same communicator.
namespace gridcache::mpi {

/// Opens a grid that the ranks share. All ranks name the same file and the same options that change values.
GRIDCACHE_API Grid open(MPI_Comm comm, const std::filesystem::path& file, const Options& options = {});
/// The same for nested levels, or a grid from `Catalog::read`.
GRIDCACHE_API Grid open(MPI_Comm comm, const GridSpec& spec);

/// Opens every grid of a YAML file, which only rank 0 reads.
GRIDCACHE_API Catalog load(MPI_Comm comm, const std::filesystem::path& yaml_file);

/// A grid from a copy of an array that one rank holds; the others pass no values. All pass the same layout and type.
GRIDCACHE_API Grid from_array(MPI_Comm comm, const ArrayLayout& layout, const Numbers& values,
                              const Options& options = {});
/// The same from boxes, which together hold each cell once. `values` are those of `mine`, which may be empty.
GRIDCACHE_API Grid from_array(MPI_Comm comm, const ArrayLayout& layout, const CellBox& mine, const Numbers& values,
                              const Options& options = {});

/// The ranks of `comm`. If some are late for this call, the others say on standard error that they wait to `purpose`.
GRIDCACHE_API std::unique_ptr<Collective> collective(MPI_Comm comm, std::string_view purpose);

/// The counters summed over all ranks, on all ranks.
GRIDCACHE_API Counters counters(MPI_Comm comm, const Grid& grid);
/// With every rank's counters, on all ranks.
GRIDCACHE_API Report report(MPI_Comm comm, const Grid& grid);
GRIDCACHE_API Report report(MPI_Comm comm, const Catalog& catalog);

/// One of the CPUs that this rank is bound to, `from_last` before its last; -1 if there is none. Ranks that share their
/// CPUs get different ones, as far as there are enough.
GRIDCACHE_API int spare_cpu(MPI_Comm comm, int from_last = 0);

/// Binds this rank's service thread of the `messages` transport, now or once it starts, to the CPU that the kernel
/// numbers so. Not collective, unlike the rest; thread-safe.
GRIDCACHE_API void pin_service_thread(int cpu);
/// Ends that thread, so that other ranks are served only while this one waits in gridcache. With MPICH, call it before
/// `MPI_Finalize` if MPI is linked ahead of gridcache. Not collective; thread-safe.
GRIDCACHE_API void stop_service_thread();

}  // namespace gridcache::mpi
