#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "comm/mpi/communicator.hpp"

namespace gridcache::detail {

/// One message of a halo exchange in each direction; either may be empty.
struct LinkLoad {
  int rank = 0;
  std::size_t outgoing_bytes = 0;
  std::size_t incoming_bytes = 0;
};

/// Carries the packed messages of halo exchanges to some of the other ranks. Each exchange in flight has a slot.
class HaloLinks {
public:
  /// Called with an index into the loads, and with that message's buffer.
  using Packer = std::function<void(std::size_t, std::byte*)>;

  virtual ~HaloLinks() = default;
  /// `loads` stay at one address for as long as the links live, so that what is set up for them can be kept.
  virtual void start(std::size_t slot, const std::vector<LinkLoad>& loads, const Packer& pack) = 0;
  /// Unpacks in the order of the loads.
  virtual void finish(std::size_t slot, const std::vector<LinkLoad>& loads, const Packer& unpack) = 0;
  /// Collective.
  virtual void close() {}
};

/// The longest message to or from each other rank.
using LinkCapacities = std::map<int, std::size_t>;

// All are collective over `job`, which must outlive the links.
std::unique_ptr<HaloLinks> link_through_memory(const Communicator& job, const Communicator& node,
                                               const LinkCapacities& capacities, std::size_t slots);
std::unique_ptr<HaloLinks> link_through_requests(const Communicator& job, const LinkCapacities& capacities,
                                                 std::size_t slots);
std::unique_ptr<HaloLinks> link_through_puts(const Communicator& job, const LinkCapacities& capacities,
                                             std::size_t slots);

}  // namespace gridcache::detail
