#pragma once

#include <bit>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <gridcache/endpoint.hpp>
#include "comm/endpoint/port.hpp"
#include "comm/mpi/fail_together.hpp"

namespace gridcache::detail {

/// An ordered set of endpoints, as one of them sees it, and the collective steps that all kernels are built from.
class Group {
public:
  using Members = std::shared_ptr<const std::vector<int>>;

  /// `rank` is -1 for the far side of an intercommunicator.
  Group(std::shared_ptr<Port> port, Members members, int rank, int context)
      : port_{std::move(port)}, members_{std::move(members)}, rank_{rank}, context_{context} {}

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return static_cast<int>(members_->size()); }
  [[nodiscard]] int context() const noexcept { return context_; }
  [[nodiscard]] Port& port() const noexcept { return *port_; }
  [[nodiscard]] const std::vector<int>& members() const noexcept { return *members_; }
  [[nodiscard]] int id_of(int rank) const noexcept { return (*members_)[static_cast<std::size_t>(rank)]; }
  [[nodiscard]] int node_of(int rank) const { return port_->fabric().node_of(id_of(rank)); }
  void require_rank(int rank) const;

  /// The same endpoint among other members. All of them pass one `context`, no lower than any one's next.
  [[nodiscard]] std::shared_ptr<const Group> regroup(std::vector<int> members, int context) const;

  // Steps of a collective call, between two ranks.
  void start_send(std::span<const std::byte> message, int to) const { port_->start_send(message, id_of(to)); }
  void finish_sends() const { port_->finish_sends(); }
  void send(std::span<const std::byte> message, int to) const {
    start_send(message, to);
    finish_sends();
  }
  void receive(std::span<std::byte> message, int from) const { port_->receive(message, {.source = id_of(from)}); }
  [[nodiscard]] std::span<const std::byte> receive_up_to(std::span<std::byte> buffer, int from) const {
    return buffer.first(port_->receive(buffer, {.source = id_of(from)}, true));
  }

  void barrier() const { (void)min(0); }
  void broadcast_bytes(std::span<std::byte> data, int root) const;
  [[nodiscard]] std::string broadcast(std::string text, int root) const;
  /// Fills in the other ranks' parts of `all`; that of rank r starts at `begin_of(r)`.
  void complete(std::span<std::byte> all, const std::function<std::size_t(int)>& begin_of) const;
  [[nodiscard]] std::int64_t min(std::int64_t mine) const;
  void together(const std::function<void()>& step) const { fail_together(*this, step); }

  template <class Item>
  [[nodiscard]] std::vector<Item> allgather(const Item& mine) const {
    std::vector<Item> all(members_->size(), mine);
    complete(writable_bytes_of(all), [](int rank) { return static_cast<std::size_t>(rank) * sizeof(Item); });
    return all;
  }

  /// Merges all ranks' states by recursive doubling. `pack()` gives the bytes of this rank's state so far, no more
  /// than `inbox` holds; `take(bytes, replaces)` merges another's into it, or replaces it.
  void allreduce(std::span<std::byte> inbox, auto&& pack, auto&& take) const {
    const auto even = static_cast<int>(std::bit_floor(members_->size()));
    if (rank_ >= even) {
      send(pack(), rank_ - even);
      return take(receive_up_to(inbox, rank_ - even), true);
    }
    const bool stands_in = rank_ + even < size();
    if (stands_in) take(receive_up_to(inbox, rank_ + even), false);
    for (int bit = 1; bit < even; bit *= 2) {
      start_send(pack(), rank_ ^ bit);
      const auto theirs = receive_up_to(inbox, rank_ ^ bit);
      finish_sends();
      take(theirs, false);
    }
    if (stands_in) send(pack(), rank_ + even);
  }

  /// The same for a plain value; `merge` must not depend on order.
  template <class Value>
  [[nodiscard]] Value allreduce(Value mine, auto&& merge) const {
    Value theirs = mine;
    allreduce(
        std::as_writable_bytes(std::span{&theirs, 1}), [&] { return std::as_bytes(std::span{&mine, 1}); },
        [&](auto /*bytes*/, bool replaces) { mine = replaces ? theirs : merge(mine, theirs); });
    return mine;
  }

private:
  std::shared_ptr<Port> port_;
  Members members_;
  int rank_;
  int context_;
};

}  // namespace gridcache::detail
