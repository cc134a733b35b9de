#include "support/transfer_watch.hpp"

#include <mpi.h>

#include <algorithm>

namespace {

thread_local int largest_bytes = 0;

void note(int count, MPI_Datatype type) {
  if (type == MPI_BYTE) largest_bytes = std::max(largest_bytes, count);
}

}  // namespace

int gridcache::test::largest_fetch_bytes(const std::function<void()>& work) {
  largest_bytes = 0;
  work();
  return largest_bytes;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names
int MPI_Get(void* origin, int count, MPI_Datatype type, int rank, MPI_Aint start, int target_count,
            MPI_Datatype target_type, MPI_Win window) {
  note(count, type);
  return PMPI_Get(origin, count, type, rank, start, target_count, target_type, window);
}

int MPI_Irecv(void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Request* request) {
  note(count, type);
  return PMPI_Irecv(buffer, count, type, source, tag, comm, request);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
