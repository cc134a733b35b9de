#pragma once

#include <mpi.h>

#include <memory>
#include <vector>

namespace gridcache::detail {

/// Takes over requests whose owner ends, as by an exception, and keeps `buffers` for as long as MPI may use them. It
/// neither waits nor cancels: the other ranks may be waiting for these very transfers, or may never join them.
/// Thread-safe.
void abandon_requests(std::vector<MPI_Request> requests, std::shared_ptr<void> buffers) noexcept;

}  // namespace gridcache::detail
