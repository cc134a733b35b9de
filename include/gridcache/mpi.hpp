#pragma once

#include <mpi.h>

#include <filesystem>
#include <string>

#include <gridcache/catalog.hpp>
#include <gridcache/grid.hpp>

/// Every call here is collective over `comm`, works on its own duplicate, and fails on all ranks with the same error
/// or on none. As with MPI's collectives, only one thread at a time may call with the same communicator.
namespace gridcache::mpi {

/// Opens a grid that the ranks share. All ranks name the same file and the same options that change values.
Grid open(MPI_Comm comm, const std::filesystem::path& file, const Options& options = {});
/// The same for nested levels, or a grid from `Catalog::read`.
Grid open(MPI_Comm comm, const GridSpec& spec);

/// Opens every grid of a YAML file, which only rank 0 reads.
Catalog load(MPI_Comm comm, const std::filesystem::path& yaml_file);

/// The counters summed over all ranks, on all ranks.
Counters counters(MPI_Comm comm, const Grid& grid);
/// The table of `Grid::report` with those sums, on all ranks.
std::string report(MPI_Comm comm, const Grid& grid);

/// Binds this rank's service thread of the `messages` transport, now or once it starts, to the CPU that the kernel
/// numbers so. Not collective, unlike the rest; thread-safe.
void pin_service_thread(int cpu);

}  // namespace gridcache::mpi
