#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include "base/stopwatch.hpp"
#include "comm/mpi/service_thread.hpp"
#include "comm/mpi/transfer_limit.hpp"
#include "comm/remote/remote_memory.hpp"

namespace gridcache::detail {
namespace {

/// One shared epoch lasts from creation to `close`, and no lock of ours is taken.
class Window final : public RemoteMemory {
public:
  Window(Communicator comm, MPI_Win window, std::uint8_t lead, std::size_t element_bytes)
      : comm_{std::move(comm)},
        window_{window},
        leads_{comm_.allgather(std::vector{lead})},
        element_bytes_{static_cast<std::int64_t>(element_bytes)} {
    check_mpi(MPI_Win_lock_all(MPI_MODE_NOCHECK, window_), "start a read epoch");
  }

  void read(std::span<const RemoteRun> runs, int /*reader*/) override {
    for (const RemoteRun& run : runs)
      for_each_piece(static_cast<std::size_t>(run.count * element_bytes_), [&](std::size_t offset, int bytes) {
        const auto start = place_of(run.rank, run.first) + static_cast<MPI_Aint>(offset);
        check_mpi(MPI_Get(run.destination + offset, bytes, MPI_BYTE, run.rank, start, bytes, MPI_BYTE, window_),
                  "get a block");
      });
    complete(runs);
  }

  void read(std::span<const RemoteList> lists, int /*reader*/) override {
    constexpr std::size_t kListsInFlight = 64;
    for (; !lists.empty(); lists = lists.subspan(std::min(kListsInFlight, lists.size()))) {
      const auto wave = lists.first(std::min(kListsInFlight, lists.size()));
      for (const RemoteList& list : wave) start(list);
      complete(wave);
    }
  }

  /// Sets that rank's first byte.
  void raise_flag(int rank) {
    const std::byte flag{1};
    check_mpi(MPI_Put(&flag, 1, MPI_BYTE, rank, place_of(rank, 0), 1, MPI_BYTE, window_), "put a flag");
    check_mpi(MPI_Win_flush(rank, window_), "put a flag");
  }

  void close() override {
    check_mpi(MPI_Win_unlock_all(window_), "end a read epoch");
    ServiceThread::instance().meet(comm_);
    check_mpi(MPI_Win_free(&window_), "free a window");
    comm_ = {};
  }

private:
  [[nodiscard]] MPI_Aint place_of(int rank, std::int64_t element) const {
    return leads_[static_cast<std::size_t>(rank)] + element * element_bytes_;
  }

  void start(const RemoteList& list) {
    // Longer descriptions no longer travel with the request.
    const std::size_t longest =
        std::clamp<std::size_t>(largest_transfer_bytes / static_cast<std::size_t>(element_bytes_), 1, 1000);
    std::vector<MPI_Aint> offsets;
    for (std::size_t done = 0; done < list.indices.size(); done += longest) {
      const auto indices = list.indices.subspan(done, std::min(longest, list.indices.size() - done));
      offsets.resize(indices.size());
      std::ranges::transform(indices, offsets.begin(), [&](std::uint32_t index) { return index * element_bytes_; });
      const auto count = static_cast<int>(indices.size()), each = static_cast<int>(element_bytes_);
      MPI_Datatype scattered = MPI_DATATYPE_NULL;
      check_mpi(MPI_Type_create_hindexed_block(count, each, offsets.data(), MPI_BYTE, &scattered), "describe cells");
      check_mpi(MPI_Type_commit(&scattered), "describe cells");
      check_mpi(MPI_Get(list.destination + done * element_bytes_, count * each, MPI_BYTE, list.rank,
                        place_of(list.rank, list.first), 1, scattered, window_),
                "get cells");
      check_mpi(MPI_Type_free(&scattered), "free a datatype");
    }
  }

  void complete(const auto& requests) {
    if (requests.empty()) return;
    // Never owner by owner: Open MPI's pt2pt sends only that owner's gets, and then waits for the replies of all.
    const int first = requests.front().rank;
    const bool one_owner = std::ranges::all_of(requests, [&](const auto& request) { return request.rank == first; });
    check_mpi(one_owner ? MPI_Win_flush_local(first, window_) : MPI_Win_flush_local_all(window_), "complete a get");
  }

  Communicator comm_;
  MPI_Win window_;
  std::vector<std::uint8_t> leads_;  ///< the bytes of each rank's window before its first element
  std::int64_t element_bytes_;
};

}  // namespace

std::unique_ptr<RemoteMemory> offer_window(Communicator comm, std::span<std::byte> mine, std::size_t element_bytes) {
  const auto lead = static_cast<std::uint8_t>(reinterpret_cast<std::uintptr_t>(mine.data()) % kWindowAlignment);
  MPI_Win window = create_window(comm, {mine.data() - lead, mine.size() + lead});
  if (window == MPI_WIN_NULL) return nullptr;
  return std::make_unique<Window>(std::move(comm), window, lead, element_bytes);
}

WindowSupport try_window(const Communicator& comm, bool times) {
  using namespace std::chrono_literals;
  alignas(kWindowAlignment) std::array<std::byte, kWindowAlignment> offered{};
  const auto memory = offer_window(comm.split(0, comm.rank()), offered, 1);
  if (!memory) return WindowSupport::none;
  auto& window = static_cast<Window&>(*memory);
  // The first rank of another node gets from rank 0, which in a service is a server.
  const bool beside_target = comm.node().min(comm.rank()) == 0;
  const auto getter = static_cast<int>(comm.min(beside_target ? comm.size() : comm.rank()));
  constexpr int kTarget = 0;
  // Some MPIs leave a run to the network, but need the target for scattered cells.
  const auto get_both_ways = [&] {
    std::array<std::byte, 8> received{};
    const std::array<std::uint32_t, 3> indices{40, 9, 21};
    window.read(std::array{RemoteRun{kTarget, 8, std::ssize(received), received.data()}}, 1);
    window.read(std::array{RemoteList{kTarget, 0, indices, received.data()}}, 1);
  };
  // The target looks for a flag that follows the gets. Unlike a clock, that cannot mistake a late rank for a prompt
  // get.
  bool is_prompt = times;
  if (times && comm.rank() == getter) get_both_ways();  // connecting may need the target
  if (times) comm.barrier();
  if (times && comm.rank() == kTarget) {
    const auto paused = ServiceThread::instance().pause();  // else it would make MPI's progress
    check_mpi(MPI_Send(nullptr, 0, MPI_BYTE, getter, 0, comm.get()), "send");
    const volatile std::byte& flag = offered.front();
    for (const Stopwatch watch; flag == std::byte{} && watch.elapsed() < 20ms;) std::this_thread::sleep_for(200us);
    is_prompt = flag != std::byte{};
  } else if (times && comm.rank() == getter) {
    check_mpi(MPI_Recv(nullptr, 0, MPI_BYTE, kTarget, 0, comm.get(), MPI_STATUS_IGNORE), "receive");
    std::this_thread::sleep_for(1ms);
    get_both_ways();
    window.raise_flag(kTarget);
  }
  window.close();
  return comm.all(is_prompt) ? WindowSupport::one_sided : WindowSupport::waits_for_target;
}

}  // namespace gridcache::detail
