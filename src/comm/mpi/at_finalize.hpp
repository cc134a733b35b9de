#pragma once

#include <functional>

#include "comm/mpi/communicator.hpp"

namespace gridcache::detail {

/// Collective. Keeps `release`, which is collective over `comm` too, to be run inside `MPI_Finalize`. There all ranks
/// run theirs in one order, which is that of these calls unless threads made them at once. The result runs it sooner
/// instead; either way it runs once. Thread-safe.
std::function<void()> release_at_finalize(const Communicator& comm, std::function<void()> release);

/// The same for a `step` that waits for no other rank. These run before the others. Not collective.
std::function<void()> run_first_at_finalize(std::function<void()> step);

}  // namespace gridcache::detail
