#pragma once

#include "comm/mpi/communicator.hpp"
#include "grid/open/participants.hpp"

namespace gridcache::detail {

/// Collective. Fills the stores from the slabs that some ranks have, by scattering each to its owners. `comm` counts
/// ranks as the layout does. Returns the bytes that came to this rank.
std::uint64_t scatter_slabs(const Communicator& comm, const RankLayout& ranks, const Delivery& delivery);

}  // namespace gridcache::detail
