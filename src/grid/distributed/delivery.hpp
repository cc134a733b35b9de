#pragma once

#include "comm/mpi/communicator.hpp"
#include "grid/open/team.hpp"

namespace gridcache::detail {

/// Collective. Fills the stores from the slabs that some ranks have, by scattering each to its owners. `seated` counts
/// ranks as the seats do. Returns the bytes that came to this rank.
std::uint64_t scatter_slabs(const Communicator& seated, const Seat& seat, const Delivery& delivery);

}  // namespace gridcache::detail
