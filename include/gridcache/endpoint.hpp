#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include <gridcache/error.hpp>

namespace gridcache {

namespace detail {
class Group;
}

/// An array, vector or span of plain values.
template <class Range>
concept Buffer =
    std::ranges::contiguous_range<Range> && std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

template <Buffer Range>
std::span<const std::byte> bytes_of(const Range& range) noexcept {
  return std::as_bytes(std::span{std::data(range), std::size(range)});
}

template <Buffer Range>
std::span<std::byte> writable_bytes_of(Range&& range) noexcept {
  return std::as_writable_bytes(std::span{std::data(range), std::size(range)});
}

/// What endpoints within a group and between two groups have in common.
class GRIDCACHE_API Messenger {
public:
  [[nodiscard]] int rank() const noexcept;
  [[nodiscard]] int size() const noexcept;

  /// Not collective. Like `MPI_Send`, it may wait for the receiver. Tags are not negative; messages with one sender
  /// and tag arrive in order.
  void send(const Buffer auto& message, int to, int tag = 0) const { send_bytes(bytes_of(message), to, tag); }
  /// Not collective. Returns the message's bytes, and throws if they do not fit.
  std::size_t receive(Buffer auto&& message, int from, int tag = 0) const {
    return receive_bytes(writable_bytes_of(message), from, tag);
  }

  [[nodiscard]] const detail::Group& group() const noexcept { return *group_; }

protected:
  Messenger(std::shared_ptr<const detail::Group> group, std::shared_ptr<const detail::Group> partners)
      : group_{std::move(group)}, partners_{std::move(partners)} {}

  std::shared_ptr<const detail::Group> group_;
  std::shared_ptr<const detail::Group> partners_;  ///< whom `to` and `from` count

private:
  void send_bytes(std::span<const std::byte> message, int to, int tag) const;
  [[nodiscard]] std::size_t receive_bytes(std::span<std::byte> message, int from, int tag) const;
};

class InterEndpoint;

/// A thread's rank in a communicator of threads. Those of one node talk through shared memory, the others through MPI.
///
/// An endpoint, and all that is derived from it, is for one thread at a time. Destructors never communicate.
/// "Collective" means over the endpoint's group; two endpoints make the collective calls that they share in one order.
class GRIDCACHE_API Endpoint : public Messenger {
public:
  /// Collective over `comm`, from one thread of each process: an endpoint for each of its `threads`, whose number may
  /// differ from process to process. Ranks go by process, then thread. Several threads in a job of several nodes need
  /// `MPI_THREAD_MULTIPLE`.
  static std::vector<Endpoint> create(MPI_Comm comm, int threads);
  /// The same with one endpoint for each process.
  static Endpoint of(MPI_Comm comm) { return create(comm, 1).front(); }
  /// For the threads of this process alone. Not collective, and it needs no `MPI_Init`.
  static std::vector<Endpoint> create_local(int threads);

  explicit Endpoint(const std::shared_ptr<const detail::Group>& group) : Messenger{group, group} {}

  /// Collective.
  void barrier() const;
  void broadcast(Buffer auto&& data, int root) const { broadcast_bytes(writable_bytes_of(data), root); }
  /// Collective. `all` has room for every rank's `mine`, which are equally long.
  void allgather(const Buffer auto& mine, Buffer auto&& all) const {
    allgather_bytes(bytes_of(mine), writable_bytes_of(all));
  }

  /// Collective. Groups by `color`, ordered by `key` and then rank. A negative color gives none.
  [[nodiscard]] std::optional<Endpoint> split(int color, int key) const;
  /// Collective. The ranks that differ from this one only along `dimension` of a process grid, whose x runs fastest.
  [[nodiscard]] Endpoint along(const std::vector<int>& process_grid, std::size_t dimension) const;

  /// Collective over two groups with no endpoint in common, as `MPI_Intercomm_create` is. Each leader reaches the
  /// other as `remote_leader` of `peer`, with `tag`.
  [[nodiscard]] InterEndpoint connect(int local_leader, const Endpoint& peer, int remote_leader, int tag = 0) const;

private:
  void broadcast_bytes(std::span<std::byte> data, int root) const;
  void allgather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) const;
};

/// An endpoint between two groups: it sends to the other group's ranks, and receives from them.
class GRIDCACHE_API InterEndpoint : public Messenger {
public:
  [[nodiscard]] int remote_size() const noexcept;
  /// Collective over both groups. The one that passes `high` comes second; if both pass the same, the one whose rank 0
  /// was created with the lower rank comes first.
  [[nodiscard]] Endpoint merge(bool high) const;

private:
  friend class Endpoint;
  using Messenger::Messenger;
};

}  // namespace gridcache
