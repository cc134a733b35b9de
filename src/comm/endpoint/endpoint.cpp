#include <gridcache/endpoint.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/fail.hpp"
#include "comm/endpoint/group.hpp"

namespace gridcache {
namespace {

using namespace detail;

std::vector<Endpoint> endpoints_of(const std::vector<std::shared_ptr<Port>>& ports) {
  auto everyone = std::make_shared<std::vector<int>>(static_cast<std::size_t>(ports.front()->fabric().endpoints));
  std::iota(everyone->begin(), everyone->end(), 0);
  std::vector<Endpoint> endpoints;
  endpoints.reserve(ports.size());
  for (const auto& port : ports) endpoints.emplace_back(std::make_shared<Group>(port, everyone, port->id(), 1));
  return endpoints;
}

int fresh_context(const Group& group) { return static_cast<int>(-group.min(-group.port().next_context)); }

void require_tag(int tag) {
  if (tag < 0) fail(ErrorKind::usage, "a tag cannot be negative");
}

}  // namespace

int Messenger::rank() const noexcept { return group_->rank(); }
int Messenger::size() const noexcept { return group_->size(); }

void Messenger::send_bytes(std::span<const std::byte> message, int to, int tag) const {
  partners_->require_rank(to);
  require_tag(tag);
  group_->port().start_send(message, partners_->id_of(to), partners_->context(), tag);
  group_->finish_sends();
}

std::size_t Messenger::receive_bytes(std::span<std::byte> message, int from, int tag) const {
  partners_->require_rank(from);
  require_tag(tag);
  return group_->port().receive(message, {partners_->context(), partners_->id_of(from), tag}, true);
}

std::vector<Endpoint> Endpoint::create(MPI_Comm comm, int threads) { return endpoints_of(Port::create(comm, threads)); }
std::vector<Endpoint> Endpoint::create_local(int threads) { return endpoints_of(Port::create_local(threads)); }

void Endpoint::barrier() const { group_->barrier(); }

void Endpoint::broadcast_bytes(std::span<std::byte> data, int root) const {
  group_->require_rank(root);
  group_->broadcast_bytes(data, root);
}

void Endpoint::allgather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) const {
  const auto begin_of = [&](int rank) { return static_cast<std::size_t>(rank) * mine.size(); };
  if (all.size() != begin_of(size()))
    fail(ErrorKind::usage, "allgather needs room for {} bytes, not {}", begin_of(size()), all.size());
  if (!mine.empty()) std::memmove(&all[begin_of(rank())], mine.data(), mine.size());
  group_->complete(all, begin_of);
}

std::optional<Endpoint> Endpoint::split(int color, int key) const {
  auto entries = group_->allgather(std::array{color, key, rank()});
  const int context = fresh_context(*group_);
  if (color < 0) return std::nullopt;
  std::ranges::sort(entries);
  std::vector<int> members;
  for (const auto& entry : entries)
    if (entry[0] == color) members.push_back(group_->id_of(entry[2]));
  return Endpoint{group_->regroup(std::move(members), context)};
}

Endpoint Endpoint::along(const std::vector<int>& process_grid, std::size_t dimension) const {
  require_agreement(*group_, "the process grid",
                    fmt::format("dimension {} of {}", dimension, fmt::join(process_grid, " x ")));
  if (dimension >= process_grid.size() || std::ranges::min(process_grid) < 1 ||
      std::accumulate(process_grid.begin(), process_grid.end(), 1.0, std::multiplies{}) != size())
    throw CollectiveError{ErrorKind::usage, fmt::format("{} ranks have no dimension {} in a process grid of {}", size(),
                                                        dimension, fmt::join(process_grid, " x "))};
  const int stride = std::accumulate(process_grid.data(), &process_grid[dimension], 1, std::multiplies{});
  const int place = rank() / stride % process_grid[dimension];
  return split(rank() - place * stride, place).value();
}

InterEndpoint Endpoint::connect(int local_leader, const Endpoint& peer, int remote_leader, int tag) const {
  require_agreement(*group_, "the local leader", fmt::to_string(local_leader));
  group_->together([&] {
    group_->require_rank(local_leader);
    if (rank() != local_leader) return;
    peer.group().require_rank(remote_leader);
    require_tag(tag);
    if (&peer.group().port() != &group_->port())
      fail(ErrorKind::usage, "the peer must be derived from the same endpoint");
  });
  // Each side sends the other its members, and after them a context that is fresh for it.
  std::vector<int> ours = group_->members();
  ours.push_back(fresh_context(*group_));
  std::vector<int> theirs(static_cast<std::size_t>(group_->port().fabric().endpoints) + 1, -1);
  if (rank() == local_leader) {
    const Group& both = peer.group();
    both.port().start_send(bytes_of(ours), both.id_of(remote_leader), both.context(), tag);
    peer.receive(theirs, remote_leader, tag);
    both.finish_sends();
  }
  broadcast(theirs, local_leader);
  std::erase(theirs, -1);
  const int context = std::max(ours.back(), theirs.back());
  theirs.pop_back();
  std::vector<int> sorted = group_->members();
  std::ranges::sort(sorted);
  if (std::ranges::any_of(theirs, [&](int id) { return std::ranges::binary_search(sorted, id); }))
    throw CollectiveError{ErrorKind::usage, "the two groups of an intercommunicator have an endpoint in common"};
  return {group_, group_->regroup(std::move(theirs), context)};
}

int InterEndpoint::remote_size() const noexcept { return partners_->size(); }

Endpoint InterEndpoint::merge(bool high) const {
  const auto joined = [&](bool ours_first) {
    std::vector<int> members = (ours_first ? group_ : partners_)->members();
    const std::vector<int>& second = (ours_first ? partners_ : group_)->members();
    members.insert(members.end(), second.begin(), second.end());
    return members;
  };
  // Both sides know this order already, so they can agree on the real one in it.
  const bool ours_lower = group_->id_of(0) < partners_->id_of(0);
  const Group both{*group_->regroup(joined(ours_lower), group_->port().next_context)};
  const auto highs = both.allgather(static_cast<int>(high));
  const auto second = highs.begin() + (ours_lower ? size() : remote_size());
  if (!std::equal(highs.begin() + 1, second, highs.begin()) || !std::equal(second + 1, highs.end(), second))
    throw CollectiveError{ErrorKind::usage, "the ranks of one group disagree on `high`"};
  return Endpoint{group_->regroup(joined(ours_lower == (highs.front() <= highs.back())), fresh_context(both))};
}

}  // namespace gridcache
