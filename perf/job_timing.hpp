#pragma once

#include <mpi.h>

#include "harness.hpp"

namespace perf {

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

/// Collective: on the fullest node.
inline int ranks_per_node() {
  MPI_Comm node = MPI_COMM_NULL;
  int size = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &size);
  MPI_Comm_free(&node);
  MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return size;
}

inline bool on_one_host() { return ranks_per_node() == world_size(); }

/// Collective: all start together.
inline double slowest_seconds(const std::function<void()>& work, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Barrier(comm);
  double seconds = seconds_of(work);
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, comm);
  return seconds;
}

/// Collective: the time of one call, out of as many in a row as take some 10 ms.
inline Trial microseconds(std::function<void()> work) {
  return [work = std::move(work)] {
    for (int repeats = 2;; repeats *= 4) {
      const double seconds = slowest_seconds([&] {
        for (int n = 0; n < repeats; ++n) work();
      });
      if (seconds > 5e-3 && repeats > 2) return 1e6 * seconds / repeats;
    }
  };
}

}  // namespace perf
