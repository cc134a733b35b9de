#include "comm/halo/halo_links.hpp"

#include <atomic>
#include <set>

#include "comm/mpi/abandoned_requests.hpp"
#include "comm/mpi/at_finalize.hpp"
#include "comm/mpi/service_thread.hpp"
#include "comm/mpi/spin_wait.hpp"
#include "comm/mpi/transfer_limit.hpp"
#include "numa/shared_segment.hpp"

namespace gridcache::detail {
namespace {

constexpr std::size_t aligned(std::size_t bytes) { return (bytes + 127) / 128 * 128; }

/// Takes a buffer's first cache lines from the core that last read them, all at once instead of store by store.
void claim([[maybe_unused]] const std::byte* buffer, [[maybe_unused]] std::size_t bytes) {
#ifdef __x86_64__
  for (std::size_t byte = 0; byte < std::min<std::size_t>(bytes, 1 << 18); byte += 64)
    asm volatile("prefetchw %0" : : "m"(buffer[byte]));
#endif
}

/// The sender packs straight into shared memory, and the receiver unpacks from there.
class MemoryLinks final : public HaloLinks {
  struct Channel {
    alignas(128) std::atomic<std::uint64_t> posted;
    alignas(128) std::atomic<std::uint64_t> taken;
    std::byte* buffer() { return reinterpret_cast<std::byte*>(this + 1); }
  };

public:
  MemoryLinks(const Communicator& job, const Communicator& node, const LinkCapacities& capacities, std::size_t slots)
      : job_{job}, any_thread_may_call_{any_thread_may_call_mpi()} {
    struct Link {
      int from, to;
      std::size_t channel_bytes;
    };
    std::vector<Link> mine;
    for (const auto& [rank, bytes] : capacities) mine.push_back({job.rank(), rank, sizeof(Channel) + aligned(bytes)});
    std::size_t total = 0, own_first = 0, own_bytes = 0;
    for (const Link& link : node.allgather(mine)) {
      if (link.from == job.rank()) outgoing_[link.to] = {total, link.channel_bytes};
      if (link.to == job.rank()) incoming_[link.from] = {total, link.channel_bytes};
      own_first += link.from < job.rank() ? slots * link.channel_bytes : 0;
      own_bytes += link.from == job.rank() ? slots * link.channel_bytes : 0;
      total += slots * link.channel_bytes;
    }
    pages_ = allocate_shared(job, node, total);
    job.together([&] { pages_.commit({pages_.data() + own_first, own_bytes}); });
    pages_.finish_sharing();
  }

  void start(std::size_t slot, const std::vector<LinkLoad>& loads, const Packer& pack) override {
    for (std::size_t n = 0; n < loads.size(); ++n) {
      if (loads[n].outgoing_bytes == 0) continue;
      Channel& channel = at(outgoing_.at(loads[n].rank), slot);
      const std::uint64_t posted = channel.posted.load(std::memory_order_relaxed);
      wait([&] { return channel.taken.load(std::memory_order_acquire) == posted; });
      claim(channel.buffer(), loads[n].outgoing_bytes);
      pack(n, channel.buffer());
      channel.posted.store(posted + 1, std::memory_order_release);
    }
  }

  void finish(std::size_t slot, const std::vector<LinkLoad>& loads, const Packer& unpack) override {
    for (std::size_t n = 0; n < loads.size(); ++n) {
      if (loads[n].incoming_bytes == 0) continue;
      Channel& channel = at(incoming_.at(loads[n].rank), slot);
      const std::uint64_t taken = channel.taken.load(std::memory_order_relaxed);
      wait([&] { return channel.posted.load(std::memory_order_acquire) != taken; });
      // Its lines are in another core's cache, and short runs would fetch them one by one.
      for (std::size_t byte = 0; byte < std::min<std::size_t>(loads[n].incoming_bytes, 1 << 18); byte += 64)
        __builtin_prefetch(channel.buffer() + byte);
      unpack(n, channel.buffer());
      channel.taken.store(taken + 1, std::memory_order_release);
    }
  }

private:
  struct Place {
    std::size_t offset, slot_bytes;
  };

  [[nodiscard]] Channel& at(const Place& place, std::size_t slot) const {
    return *reinterpret_cast<Channel*>(pages_.data() + place.offset + slot * place.slot_bytes);
  }
  void wait(auto&& done) const {
    spin_until(done, [&] { make_progress(job_, any_thread_may_call_); });
  }

  const Communicator& job_;
  bool any_thread_may_call_;
  Pages pages_;
  std::map<int, Place> outgoing_, incoming_;
};

/// For each slot, room for a message to and from each rank.
class Buffers {
public:
  Buffers(const LinkCapacities& capacities, std::size_t slots) {
    for (const auto& [rank, bytes] : capacities)
      offsets_[rank] = std::exchange(side_bytes_, side_bytes_ + aligned(bytes));
    pages_ = Pages{2 * slots * side_bytes_};
  }

  [[nodiscard]] std::size_t offset_of(int rank) const { return offsets_.at(rank); }
  [[nodiscard]] std::span<std::byte> all_incoming(std::size_t slot) const {
    return {pages_.data() + 2 * slot * side_bytes_, side_bytes_};
  }
  [[nodiscard]] std::byte* incoming(std::size_t slot, int rank) const {
    return all_incoming(slot).data() + offset_of(rank);
  }
  [[nodiscard]] std::byte* outgoing(std::size_t slot, int rank) const { return incoming(slot, rank) + side_bytes_; }

  void unpack_all(std::size_t slot, const std::vector<LinkLoad>& loads, const HaloLinks::Packer& unpack) const {
    for (std::size_t n = 0; n < loads.size(); ++n) unpack(n, incoming(slot, loads[n].rank));
  }

private:
  std::map<int, std::size_t> offsets_;
  std::size_t side_bytes_ = 0;
  Pages pages_;
};

class RequestLinks final : public HaloLinks {
public:
  RequestLinks(const Communicator& job, const LinkCapacities& capacities, std::size_t slots)
      : job_{job}, buffers_{capacities, slots} {}
  RequestLinks(const RequestLinks&) = delete;
  RequestLinks& operator=(const RequestLinks&) = delete;

  ~RequestLinks() override {
    std::vector<MPI_Request> all;
    for (const auto& [key, requests] : requests_) all.append_range(requests.all);
    abandon_requests(std::move(all), std::make_shared<Buffers>(std::move(buffers_)));
  }

  void start(std::size_t slot, const std::vector<LinkLoad>& loads, const Packer& pack) override {
    Requests& requests = requests_for(slot, loads);
    const auto start_part = [&](std::size_t part) {
      const std::size_t first = requests.part_begins[part], count = requests.part_begins[part + 1] - first;
      if (count > 0) check_mpi(MPI_Startall(static_cast<int>(count), &requests.all[first]), "start a halo exchange");
    };
    start_part(0);
    for (std::size_t n = 0; n < loads.size(); ++n) {
      pack(n, buffers_.outgoing(slot, loads[n].rank));
      start_part(n + 1);
    }
  }

  void finish(std::size_t slot, const std::vector<LinkLoad>& loads, const Packer& unpack) override {
    std::vector<MPI_Request>& all = requests_for(slot, loads).all;
    if (!all.empty())
      check_mpi(MPI_Waitall(static_cast<int>(all.size()), all.data(), MPI_STATUSES_IGNORE), "finish a halo exchange");
    buffers_.unpack_all(slot, loads, unpack);
  }

private:
  /// All receives, then the sends of each load.
  struct Requests {
    std::vector<MPI_Request> all;
    std::vector<std::size_t> part_begins;
  };

  Requests& requests_for(std::size_t slot, const std::vector<LinkLoad>& loads) {
    Requests& requests = requests_[{slot, &loads}];
    if (!requests.part_begins.empty()) return requests;
    const auto prepare = [&](auto create, std::byte* buffer, std::size_t bytes, int rank) {
      for_each_piece(bytes, [&](std::size_t offset, int count) {
        check_mpi(create(buffer + offset, count, MPI_BYTE, rank, static_cast<int>(slot), job_.get(),
                         &requests.all.emplace_back()),
                  "prepare a halo exchange");
      });
    };
    requests.part_begins.push_back(0);
    for (const LinkLoad& load : loads)
      prepare(MPI_Recv_init, buffers_.incoming(slot, load.rank), load.incoming_bytes, load.rank);
    for (const LinkLoad& load : loads) {
      requests.part_begins.push_back(requests.all.size());
      prepare(MPI_Send_init, buffers_.outgoing(slot, load.rank), load.outgoing_bytes, load.rank);
    }
    requests.part_begins.push_back(requests.all.size());
    return requests;
  }

  const Communicator& job_;
  Buffers buffers_;
  std::map<std::pair<std::size_t, const void*>, Requests> requests_;
};

/// A window for each slot, since one can be in only one epoch. Only neighbours synchronise.
class PutLinks final : public HaloLinks {
public:
  PutLinks(const Communicator& job, const LinkCapacities& capacities, std::size_t slots)
      : shared_{std::make_shared<Shared>(Shared{.comm = job.split(0, 0), .buffers = {capacities, slots}})} {
    std::vector<int> ranks;
    for (const auto& [rank, bytes] : capacities) {
      ranks.push_back(rank);
      // Both ends go through their ranks in ascending order, so this cannot deadlock.
      const std::uint64_t offset = shared_->buffers.offset_of(rank);
      check_mpi(MPI_Sendrecv(&offset, 1, MPI_UINT64_T, rank, 0, &offsets_there_[rank], 1, MPI_UINT64_T, rank, 0,
                             job.get(), MPI_STATUS_IGNORE),
                "exchange offsets");
    }
    MPI_Group all = MPI_GROUP_NULL;
    check_mpi(MPI_Comm_group(job.get(), &all), "list the ranks");
    if (!ranks.empty())
      check_mpi(MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.data(), &shared_->neighbours),
                "list the neighbours");
    check_mpi(MPI_Group_free(&all), "free a group");
    release_ = release_at_finalize(job, [shared = shared_] {
      ServiceThread::instance().meet(shared->comm);
      for (const std::size_t slot : shared->exposed)
        check_mpi(MPI_Win_wait(shared->windows[slot]), "finish a halo exchange");
      for (MPI_Win& window : shared->windows) check_mpi(MPI_Win_free(&window), "free a window");
      if (shared->neighbours != MPI_GROUP_NULL) check_mpi(MPI_Group_free(&shared->neighbours), "free a group");
    });
    for (std::size_t slot = 0; slot < slots; ++slot) {
      MPI_Win window = create_window(job, shared_->buffers.all_incoming(slot));
      if (window == MPI_WIN_NULL) {
        release_();
        throw CollectiveError{ErrorKind::mpi, "a halo cannot use puts: MPI gives no window between these nodes"};
      }
      shared_->windows.push_back(window);
    }
  }

  void start(std::size_t slot, const std::vector<LinkLoad>& loads, const Packer& pack) override {
    if (offsets_there_.empty()) return;
    MPI_Win window = shared_->windows[slot];
    check_mpi(MPI_Win_post(shared_->neighbours, 0, window), "open a halo's buffers");
    shared_->exposed.insert(slot);
    for (std::size_t n = 0; n < loads.size(); ++n) pack(n, shared_->buffers.outgoing(slot, loads[n].rank));
    check_mpi(MPI_Win_start(shared_->neighbours, 0, window), "start a halo exchange");
    for (const LinkLoad& load : loads)
      for_each_piece(load.outgoing_bytes, [&](std::size_t offset, int count) {
        check_mpi(MPI_Put(shared_->buffers.outgoing(slot, load.rank) + offset, count, MPI_BYTE, load.rank,
                          static_cast<MPI_Aint>(offsets_there_.at(load.rank) + offset), count, MPI_BYTE, window),
                  "put a halo");
      });
    check_mpi(MPI_Win_complete(window), "put a halo");
  }

  void finish(std::size_t slot, const std::vector<LinkLoad>& loads, const Packer& unpack) override {
    if (offsets_there_.empty()) return;
    shared_->exposed.erase(slot);
    check_mpi(MPI_Win_wait(shared_->windows[slot]), "finish a halo exchange");
    shared_->buffers.unpack_all(slot, loads, unpack);
  }

  void close() override { release_(); }

private:
  /// What stays until the collective release.
  struct Shared {
    Communicator comm;
    Buffers buffers;
    MPI_Group neighbours = MPI_GROUP_NULL;
    std::vector<MPI_Win> windows;
    std::set<std::size_t> exposed;  ///< the slots of exchanges that nobody has waited for
  };

  std::shared_ptr<Shared> shared_;
  std::map<int, std::uint64_t> offsets_there_;
  std::function<void()> release_;
};

}  // namespace

std::unique_ptr<HaloLinks> link_through_memory(const Communicator& job, const Communicator& node,
                                               const LinkCapacities& capacities, std::size_t slots) {
  return std::make_unique<MemoryLinks>(job, node, capacities, slots);
}

std::unique_ptr<HaloLinks> link_through_requests(const Communicator& job, const LinkCapacities& capacities,
                                                 std::size_t slots) {
  return std::make_unique<RequestLinks>(job, capacities, slots);
}

std::unique_ptr<HaloLinks> link_through_puts(const Communicator& job, const LinkCapacities& capacities,
                                             std::size_t slots) {
  return std::make_unique<PutLinks>(job, capacities, slots);
}

}  // namespace gridcache::detail
