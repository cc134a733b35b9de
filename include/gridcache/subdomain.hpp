#pragma once

#include <mpi.h>

#include <vector>

#include <gridcache/grid.hpp>
#include <gridcache/halo.hpp>

namespace gridcache::mpi {

template <class Value>
struct Subdomain {
  /// Has the rank's boxes, and exchanges any array that is laid out like `values`.
  Halo halo;
  /// Every field of `halo.stored()`, x fastest. Ghost cells past the grid's end are NaN.
  std::vector<Value> values;
};

/// Collective. Splits the grid evenly over the ranks; each reads its own box, and gets its ghost cells from the others.
/// A global longitude axis is periodic, and a column that repeats its first is left out. `ghosts` and `process_grid`
/// have an entry for each axis, or none; see `HaloDimension`. `Value` is float or double.
template <class Value>
GRIDCACHE_API Subdomain<Value> subdomain(MPI_Comm comm, const Grid& grid, const std::vector<HaloWidth>& ghosts = {},
                                         const std::vector<int>& process_grid = {});

}  // namespace gridcache::mpi
