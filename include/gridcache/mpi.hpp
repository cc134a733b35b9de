#pragma once

#include <mpi.h>

#include <filesystem>
#include <string>

#include <gridcache/array.hpp>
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

/// A grid from a copy of an array that one rank holds; the others pass no values. All pass the same layout and type.
Grid from_array(MPI_Comm comm, const ArrayLayout& layout, const Numbers& values, const Options& options = {});
/// The same from boxes, which together hold each cell once. `values` are those of `mine`, which may be empty.
Grid from_array(MPI_Comm comm, const ArrayLayout& layout, const CellBox& mine, const Numbers& values,
                const Options& options = {});

/// The counters summed over all ranks, on all ranks.
Counters counters(MPI_Comm comm, const Grid& grid);
/// With every rank's counters, on all ranks.
Report report(MPI_Comm comm, const Grid& grid);
Report report(MPI_Comm comm, const Catalog& catalog);

/// Binds this rank's service thread of the `messages` transport, now or once it starts, to the CPU that the kernel
/// numbers so. Not collective, unlike the rest; thread-safe.
void pin_service_thread(int cpu);

}  // namespace gridcache::mpi
