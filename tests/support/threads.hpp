#pragma once

#include <thread>
#include <vector>

#include <gridcache/endpoint.hpp>
#include "support/world.hpp"

namespace gridcache::test {

/// Uneven: 3, 1, 2, 1, 1...
inline int threads_here() { return world_rank() == 0 ? 3 : (world_rank() == 2 ? 2 : 1); }

/// Collective. Runs `body` on a thread for each endpoint.
void on_endpoints(auto&& body) {
  std::vector<std::jthread> threads;
  for (const Endpoint& endpoint : Endpoint::create(MPI_COMM_WORLD, threads_here()))
    threads.emplace_back(std::ref(body), endpoint);
}

}  // namespace gridcache::test
