#include "grid/distributed/mpi_collective.hpp"

#include <gridcache/mpi.hpp>
#include "grid/distributed/mpi_opening.hpp"
#include "grid/open/decision.hpp"

namespace gridcache::detail {

std::string MpiCollective::scatter(std::vector<std::string> parts) const {
  if (rank() != 0) return comm_.receive(0);
  for (int to = 1; to < size(); ++to) comm_.send(parts.at(static_cast<std::size_t>(to)), to);
  return std::move(parts.front());
}

std::vector<std::string> MpiCollective::gather(std::string part) const {
  if (rank() != 0) {
    comm_.send(part, 0);
    return {};
  }
  std::vector<std::string> parts = Collective::gather(std::move(part));
  for (int from = 1; from < size(); ++from) parts.push_back(comm_.receive(from));
  return parts;
}

std::string MpiCollective::concatenate(std::string part) const {
  const std::vector<char> all = comm_.allgather(std::vector<char>{part.begin(), part.end()});
  return {all.begin(), all.end()};
}

Placement MpiCollective::plan(const GridDescription& description, const Options& options) const {
  return plan_placement(MpiOpening{comm_.get(), "plan " + description.source}.participants(), description, options);
}

Grid MpiCollective::open(const GridSpec& spec) const { return mpi::open(comm_.get(), spec); }

}  // namespace gridcache::detail
