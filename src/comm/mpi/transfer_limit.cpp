#include "comm/mpi/transfer_limit.hpp"

std::size_t gridcache::detail::largest_transfer_bytes = std::size_t{1} << 30;
