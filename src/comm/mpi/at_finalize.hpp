#pragma once

#include <functional>

namespace gridcache::detail {

/// Keeps `release`, which may be collective, to be run inside `MPI_Finalize`, in the order of these calls.
/// The result runs it sooner instead; either way it runs once. Thread-safe.
std::function<void()> release_at_finalize(std::function<void()> release);

}  // namespace gridcache::detail
