#include <algorithm>
#include <cstring>
#include <vector>

#include "base/strided_copy.hpp"
#include "comm/mpi/service_thread.hpp"
#include "comm/mpi/transfer_limit.hpp"
#include "comm/remote/remote_memory.hpp"

namespace gridcache::detail {
namespace {

constexpr int kRequestTag = 0;
constexpr std::size_t kLongestList = 16'000;  // keeps a request within the 64 KiB that TCP sends without a handshake
constexpr std::size_t kRequestsInFlight = 64;

/// A request is this header, then indices. With none, it asks for one run of bytes.
struct Header {
  std::int64_t offset_bytes;
  int reply_bytes;
  int reply_tag;
};
constexpr std::size_t kHeaderWords = sizeof(Header) / sizeof(std::uint32_t);

/// The requests of one thread that are under way. An owner answers in order, so one tag serves them all.
class Flight {
public:
  Flight(MPI_Comm comm, int tag) : comm_{comm}, tag_{tag} {}
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;
  /// After an error, replies are still on their way into memory that the caller is about to free.
  ~Flight() {
    if (!requests_.empty()) MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  }

  void ask(int rank, std::int64_t offset_bytes, std::span<const std::uint32_t> indices, std::byte* reply,
           int reply_bytes) {
    if (messages_.size() == kRequestsInFlight) land();
    const Header header{offset_bytes, reply_bytes, tag_};
    std::vector<std::uint32_t>& message = messages_.emplace_back(kHeaderWords);
    std::memcpy(message.data(), &header, sizeof header);
    message.insert(message.end(), indices.begin(), indices.end());
    requests_.resize(requests_.size() + 2, MPI_REQUEST_NULL);
    MPI_Request &receive = requests_.end()[-2], &send = requests_.back();
    check_mpi(MPI_Irecv(reply, reply_bytes, MPI_BYTE, rank, tag_, comm_, &receive), "ask for cells");
    const int status =
        MPI_Isend(message.data(), static_cast<int>(message.size()), MPI_UINT32_T, rank, kRequestTag, comm_, &send);
    if (status != MPI_SUCCESS) MPI_Cancel(&receive);
    check_mpi(status, "ask for cells");
  }

  void land() {
    ServiceThread::instance().wait(requests_);
    requests_.clear();
    messages_.clear();
  }

private:
  MPI_Comm comm_;
  int tag_;
  std::vector<std::vector<std::uint32_t>> messages_;
  std::vector<MPI_Request> requests_;
};

class Messages final : public RemoteMemory, private Responder {
public:
  Messages(Communicator comm, std::span<const std::byte> mine, std::size_t element_bytes)
      : comm_{std::move(comm)}, mine_{mine}, element_bytes_{element_bytes} {
    if (!mine_.empty()) ServiceThread::instance().add(*this);
  }

  void read(std::span<const RemoteRun> runs, int reader) override {
    Flight flight{comm_.get(), reader};
    for (const RemoteRun& run : runs)
      for_each_piece(static_cast<std::size_t>(run.count) * element_bytes_, [&](std::size_t offset, int bytes) {
        flight.ask(run.rank, bytes_to(run.first) + static_cast<std::int64_t>(offset), {}, run.destination + offset,
                   bytes);
      });
    flight.land();
  }

  void read(std::span<const RemoteList> lists, int reader) override {
    const std::size_t longest = std::clamp<std::size_t>(largest_transfer_bytes / element_bytes_, 1, kLongestList);
    Flight flight{comm_.get(), reader};
    for (const RemoteList& list : lists)
      for (std::size_t done = 0; done < list.indices.size(); done += longest) {
        const std::size_t count = std::min(longest, list.indices.size() - done);
        flight.ask(list.rank, bytes_to(list.first), list.indices.subspan(done, count),
                   list.destination + done * element_bytes_, static_cast<int>(count * element_bytes_));
      }
    flight.land();
  }

  void close() override {
    ServiceThread::instance().meet(comm_);
    if (!mine_.empty()) ServiceThread::instance().remove(*this);
    comm_ = {};
  }

private:
  [[nodiscard]] std::int64_t bytes_to(std::int64_t element) const {
    return element * static_cast<std::int64_t>(element_bytes_);
  }

  MPI_Request listen() override {
    request_.resize(kHeaderWords + kLongestList);
    MPI_Request receive = MPI_REQUEST_NULL;
    check_mpi(MPI_Irecv(request_.data(), static_cast<int>(request_.size()), MPI_UINT32_T, MPI_ANY_SOURCE, kRequestTag,
                        comm_.get(), &receive),
              "listen for requests");
    return receive;
  }

  Reply answer(const MPI_Status& status) override {
    int words = 0;
    check_mpi(MPI_Get_count(&status, MPI_UINT32_T, &words), "receive a request");
    Header header{};
    std::memcpy(&header, request_.data(), sizeof header);
    const std::span indices{request_.begin() + kHeaderWords, request_.begin() + words};
    const std::byte* start = mine_.data() + header.offset_bytes;

    Reply reply{.buffer = std::vector<std::byte>(indices.size() * element_bytes_)};
    constexpr std::size_t kAhead = 48;
    const std::size_t bytes = element_bytes_;
    std::byte* packed = reply.buffer.data();
    for (std::size_t i = 0; i < indices.size(); ++i) {
      __builtin_prefetch(start + indices[std::min(i + kAhead, indices.size() - 1)] * bytes);
      copy_element(packed + i * bytes, start + indices[i] * bytes, bytes);
    }
    check_mpi(MPI_Isend(indices.empty() ? start : packed, header.reply_bytes, MPI_BYTE, status.MPI_SOURCE,
                        header.reply_tag, comm_.get(), &reply.request),
              "send a reply");
    return reply;
  }

  Communicator comm_;
  std::span<const std::byte> mine_;
  std::size_t element_bytes_;
  std::vector<std::uint32_t> request_;
};

}  // namespace

std::unique_ptr<RemoteMemory> offer_messages(Communicator comm, std::span<const std::byte> mine,
                                             std::size_t element_bytes) {
  return std::make_unique<Messages>(std::move(comm), mine, element_bytes);
}

}  // namespace gridcache::detail
