#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/export.hpp"
#include "comm/mpi/fail_together.hpp"

namespace gridcache::detail {

[[noreturn]] void fail_mpi(int status, std::string_view doing);

inline void check_mpi(int status, std::string_view doing) {
  if (status != MPI_SUCCESS) fail_mpi(status, doing);
}

/// Whether MPI is between its initialisation and its end.
bool mpi_is_running();

/// Whether MPI runs at `MPI_THREAD_MULTIPLE` on this rank.
GRIDCACHE_PRIVATE_API bool any_thread_may_call_mpi();
bool is_main_thread();

/// Owns a communicator whose errors are returned. Calls are collective unless they only ask for a rank or size.
class GRIDCACHE_PRIVATE_API Communicator {
public:
  Communicator() = default;
  /// If some ranks keep the others waiting, those say on standard error that they wait to `purpose`.
  static Communicator duplicate(MPI_Comm comm, std::string_view purpose);
  Communicator(Communicator&& other) noexcept { *this = std::move(other); }
  Communicator& operator=(Communicator&& other) noexcept;
  /// Freeing only marks the communicator, and waits for no other rank.
  ~Communicator();

  [[nodiscard]] MPI_Comm get() const noexcept { return comm_; }
  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return size_; }

  [[nodiscard]] Communicator split(int color, int key) const;
  /// The ranks on this one's compute node.
  [[nodiscard]] Communicator node() const;
  /// Those of them that can share memory with it: all, unless containers keep them apart.
  [[nodiscard]] Communicator memory_sharers() const;

  /// Collective with another group, whose rank 0 is `remote_leader` of `peer`: both groups, the `high` one last.
  [[nodiscard]] Communicator merge_with(const Communicator& peer, int remote_leader, bool high) const;

  void barrier() const;
  /// A barrier that speaks up as `duplicate` does.
  void meet_aloud(std::string_view purpose) const;
  void reduce(std::span<std::int64_t> numbers, MPI_Op op) const;
  [[nodiscard]] std::int64_t reduce(std::int64_t mine, MPI_Op op) const;
  [[nodiscard]] std::int64_t min(std::int64_t mine) const { return reduce(mine, MPI_MIN); }
  [[nodiscard]] bool all(bool mine) const { return min(mine ? 1 : 0) == 1; }
  [[nodiscard]] std::int64_t broadcast(std::int64_t value, int root) const;
  [[nodiscard]] std::string broadcast(std::string text, int root) const;

  /// Between two ranks, so not collective.
  void send(std::string_view text, int to) const;
  [[nodiscard]] std::string receive(int from) const;

  /// Every rank's items, in the order of the ranks.
  template <class Item>
  [[nodiscard]] std::vector<Item> allgather(const std::vector<Item>& mine) const {
    static_assert(std::is_trivially_copyable_v<Item>);
    std::vector<Item> items;
    allgather_bytes(std::as_bytes(std::span{mine}), [&](std::size_t bytes) {
      items.resize(bytes / sizeof(Item));
      return items.data();
    });
    return items;
  }

  void together(const std::function<void()>& step) const { fail_together(*this, step); }

private:
  explicit Communicator(MPI_Comm owned);
  void allgather_bytes(std::span<const std::byte> mine, const std::function<void*(std::size_t)>& allocate) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

/// Lets MPI move other ranks' transfers on, if this thread may call it. Not collective.
void make_progress(const Communicator& comm, bool any_thread_may_call);

/// MPICH 4.0 over UCX silently rounds a window's start down to 16 bytes, and then reads the wrong ones.
inline constexpr std::size_t kWindowAlignment = 64;

/// Collective. `mine` is aligned as above. Null on all ranks if MPI gives no window.
GRIDCACHE_PRIVATE_API MPI_Win create_window(const Communicator& comm, std::span<std::byte> mine);

}  // namespace gridcache::detail
