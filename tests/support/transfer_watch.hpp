#pragma once

#include <functional>

namespace gridcache::test {

/// The most bytes that one `MPI_Get` or `MPI_Irecv` of this thread asks for during `work`, as MPI's profiling interface
/// sees them.
int largest_fetch_bytes(const std::function<void()>& work);

}  // namespace gridcache::test
