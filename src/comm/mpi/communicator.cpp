#include "comm/mpi/communicator.hpp"

#include <array>
#include <chrono>
#include <mutex>
#include <numeric>
#include <thread>

#include "base/fail.hpp"
#include "base/wait_notice.hpp"
#include "comm/mpi/transfer_limit.hpp"
#include "numa/shared_segment.hpp"

namespace gridcache::detail {
namespace {

using namespace std::chrono_literals;

/// Communicators whose last owner was a thread that may not call MPI. The next to make one frees them.
class Abandoned {
public:
  static Abandoned& instance() {
    static auto* const abandoned = new Abandoned;  // never destroyed: threads may end during exit
    return *abandoned;
  }

  void add(MPI_Comm comm) {
    const std::scoped_lock lock{mutex_};
    comms_.push_back(comm);
  }

  void free_all() {
    const std::scoped_lock lock{mutex_};
    for (MPI_Comm& comm : std::exchange(comms_, {})) check_mpi(MPI_Comm_free(&comm), "free a communicator");
  }

private:
  std::mutex mutex_;
  std::vector<MPI_Comm> comms_;
};

void wait_aloud(MPI_Request& request, int rank, std::string_view purpose) {
  WaitNotice notice;
  for (int done = 0;;) {
    check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "wait for the other ranks");
    if (done != 0) return;
    if (notice.elapsed() < 100ms) continue;
    std::this_thread::sleep_for(100us);
    notice.poll(fmt::format("rank {}", rank),
                fmt::format("the other ranks to {}; every rank must make this call", purpose));
  }
}

}  // namespace

void fail_mpi(int status, std::string_view doing) {
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail(ErrorKind::mpi, "MPI cannot {}: {}", doing, text.data());
}

bool mpi_is_running() {
  int initialized = 0, finalized = 0;
  check_mpi(MPI_Initialized(&initialized), "tell its state");
  check_mpi(MPI_Finalized(&finalized), "tell its state");
  return initialized != 0 && finalized == 0;
}

bool any_thread_may_call_mpi() {
  int level = MPI_THREAD_SINGLE;
  check_mpi(MPI_Query_thread(&level), "tell its thread level");
  return level == MPI_THREAD_MULTIPLE;
}

bool is_main_thread() {
  int is_main = 0;
  check_mpi(MPI_Is_thread_main(&is_main), "tell its main thread");
  return is_main != 0;
}

Communicator::Communicator(MPI_Comm owned) : comm_{owned} {
  if (comm_ == MPI_COMM_NULL) return;
  check_mpi(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN), "set an error handler");
  check_mpi(MPI_Comm_rank(comm_, &rank_), "tell the rank");
  check_mpi(MPI_Comm_size(comm_, &size_), "count the ranks");
}

Communicator Communicator::duplicate(MPI_Comm comm, std::string_view purpose) {
  if (!mpi_is_running()) fail(ErrorKind::mpi, "cannot {} before MPI_Init or after MPI_Finalize", purpose);
  if (comm == MPI_COMM_NULL) fail(ErrorKind::mpi, "cannot {} on MPI_COMM_NULL", purpose);
  int is_inter = 0, rank = 0;
  check_mpi(MPI_Comm_test_inter(comm, &is_inter), "inspect the communicator");
  if (is_inter != 0) fail(ErrorKind::mpi, "cannot {} on an intercommunicator", purpose);
  check_mpi(MPI_Comm_rank(comm, &rank), "tell the rank");

  Abandoned::instance().free_all();
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Comm_idup(comm, &copy, &request), "duplicate the communicator");
  wait_aloud(request, rank, purpose);
  return Communicator{copy};
}

Communicator& Communicator::operator=(Communicator&& other) noexcept {
  std::swap(comm_, other.comm_);
  std::swap(rank_, other.rank_);
  std::swap(size_, other.size_);
  return *this;
}

Communicator::~Communicator() {
  int finalized = 0, level = MPI_THREAD_SINGLE, is_main = 0;
  if (comm_ == MPI_COMM_NULL || MPI_Finalized(&finalized) != MPI_SUCCESS || finalized != 0) return;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  if (level == MPI_THREAD_MULTIPLE || is_main != 0)
    MPI_Comm_free(&comm_);
  else
    Abandoned::instance().add(comm_);
}

Communicator Communicator::split(int color, int key) const {
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(comm_, color, key, &part), "split a communicator");
  return Communicator{part};
}

Communicator Communicator::node() const {
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part),
            "find the ranks of this node");
  return Communicator{part};
}

Communicator Communicator::memory_sharers() const {
  Communicator neighbours = node();
  if (neighbours.size() == 1) return neighbours;
  const int space = segment_namespace();
  return neighbours.split(space >= 0 ? space : neighbours.rank(), neighbours.rank());
}

Communicator Communicator::merge_with(const Communicator& peer, int remote_leader, bool high) const {
  MPI_Comm between = MPI_COMM_NULL, merged = MPI_COMM_NULL;
  check_mpi(MPI_Intercomm_create(comm_, 0, peer.get(), remote_leader, 0, &between), "connect two groups");
  const Communicator owner{between};
  check_mpi(MPI_Intercomm_merge(between, high ? 1 : 0, &merged), "merge two groups");
  return Communicator{merged};
}

void Communicator::barrier() const { check_mpi(MPI_Barrier(comm_), "wait for the other ranks"); }

void Communicator::meet_aloud(std::string_view purpose) const {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(comm_, &request), "wait for the other ranks");
  wait_aloud(request, rank_, purpose);
}

void Communicator::reduce(std::span<std::int64_t> numbers, MPI_Op op) const {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()), MPI_INT64_T, op, comm_),
            "reduce");
}

std::int64_t Communicator::reduce(std::int64_t mine, MPI_Op op) const {
  reduce({&mine, 1}, op);
  return mine;
}

std::int64_t Communicator::broadcast(std::int64_t value, int root) const {
  check_mpi(MPI_Bcast(&value, 1, MPI_INT64_T, root, comm_), "broadcast");
  return value;
}

std::string Communicator::broadcast(std::string text, int root) const {
  text.resize(static_cast<std::size_t>(broadcast(std::ssize(text), root)));
  for_each_piece(text.size(), [&](std::size_t offset, int bytes) {
    check_mpi(MPI_Bcast(text.data() + offset, bytes, MPI_CHAR, root, comm_), "broadcast");
  });
  return text;
}

void Communicator::send(std::string_view text, int to) const {
  const std::uint64_t size = text.size();
  check_mpi(MPI_Send(&size, 1, MPI_UINT64_T, to, 0, comm_), "send");
  for_each_piece(size, [&](std::size_t offset, int bytes) {
    check_mpi(MPI_Send(&text[offset], bytes, MPI_CHAR, to, 0, comm_), "send");
  });
}

std::string Communicator::receive(int from) const {
  std::uint64_t size = 0;
  check_mpi(MPI_Recv(&size, 1, MPI_UINT64_T, from, 0, comm_, MPI_STATUS_IGNORE), "receive");
  std::string text(size, '\0');
  for_each_piece(size, [&](std::size_t offset, int bytes) {
    check_mpi(MPI_Recv(&text[offset], bytes, MPI_CHAR, from, 0, comm_, MPI_STATUS_IGNORE), "receive");
  });
  return text;
}

void Communicator::allgather_bytes(std::span<const std::byte> mine,
                                   const std::function<void*(std::size_t)>& allocate) const {
  const auto bytes = static_cast<int>(mine.size());
  std::vector<int> counts(static_cast<std::size_t>(size_)), offsets(counts.size());
  check_mpi(MPI_Allgather(&bytes, 1, MPI_INT, counts.data(), 1, MPI_INT, comm_), "gather");
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  void* all = allocate(static_cast<std::size_t>(offsets.back()) + static_cast<std::size_t>(counts.back()));
  check_mpi(MPI_Allgatherv(mine.data(), bytes, MPI_BYTE, all, counts.data(), offsets.data(), MPI_BYTE, comm_),
            "gather");
}

void make_progress(const Communicator& comm, bool any_thread_may_call) {
  int found = 0;
  if (comm.get() != MPI_COMM_NULL && (any_thread_may_call || is_main_thread()))
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm.get(), &found, MPI_STATUS_IGNORE), "make progress");
}

MPI_Win create_window(const Communicator& comm, std::span<std::byte> mine) {
  MPI_Win window = MPI_WIN_NULL;
  const int status =
      MPI_Win_create(mine.data(), static_cast<MPI_Aint>(mine.size()), 1, MPI_INFO_NULL, comm.get(), &window);
  // Freeing is collective, so a window that only some ranks got has to stay.
  if (!comm.all(status == MPI_SUCCESS)) return MPI_WIN_NULL;
  check_mpi(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN), "set an error handler");
  return window;
}

}  // namespace gridcache::detail
