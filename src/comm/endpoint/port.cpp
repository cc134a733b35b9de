#include "comm/endpoint/port.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

#include "base/fail.hpp"
#include "comm/mpi/spin_wait.hpp"
#include "comm/mpi/transfer_limit.hpp"
#include "numa/shared_segment.hpp"

namespace gridcache::detail {
namespace {

constexpr int kMaxThreads = 4096;

/// Leads a message of the user's between nodes; its bytes follow as collective ones do.
struct Announcement {
  Envelope envelope;
  std::uint64_t bytes;
};

void require_threads(int threads) {
  if (threads < 1 || threads > kMaxThreads)
    fail(ErrorKind::usage, "a process may have 1 to {} endpoints, not {}", kMaxThreads, threads);
}

std::vector<std::shared_ptr<Port>> ports_of(const std::shared_ptr<const Fabric>& fabric, int first, int threads) {
  std::vector<std::shared_ptr<Port>> ports(static_cast<std::size_t>(threads));
  for (auto& port : ports) port = std::make_shared<Port>(fabric, first++);
  return ports;
}

}  // namespace

int Fabric::process_of(int endpoint) const {
  if (most_threads == 1) return endpoint;
  return static_cast<int>(std::ranges::upper_bound(processes, endpoint, {}, &Process::first_endpoint) -
                          processes.begin()) -
         1;
}

std::vector<std::shared_ptr<Port>> Port::create(MPI_Comm comm, int threads) {
  auto fabric = std::make_shared<Fabric>();
  const Communicator& job = fabric->comm = Communicator::duplicate(comm, "create endpoints");
  const Communicator node = job.memory_sharers();
  fabric->any_thread_may_call = any_thread_may_call_mpi();
  fabric->most_threads = static_cast<int>(job.reduce(threads, MPI_MAX));
  const int* highest_tag = nullptr;
  int found = 0;
  check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&highest_tag), &found),
            "tell its highest tag");
  const bool enough_tags = 2.0 * fabric->most_threads * fabric->most_threads <= *highest_tag;
  const bool may_call = threads == 1 || fabric->any_thread_may_call;
  fabric->mpi_serves_all = job.all(enough_tags && may_call);
  job.together([&] {
    require_threads(threads);
    if (node.size() == job.size()) return;
    if (!may_call) fail(ErrorKind::mpi, "between nodes, several endpoints in a process need MPI_THREAD_MULTIPLE");
    if (!enough_tags)
      fail(ErrorKind::mpi, "this MPI has too few tags for {} endpoints in a process", fabric->most_threads);
  });

  const auto leader = static_cast<int>(node.broadcast(job.rank(), 0));
  std::vector<int> on_node(static_cast<std::size_t>(job.size()));
  for (const auto [count, node_id] : job.allgather(std::vector{std::array{threads, leader}})) {
    int& mailboxes = on_node[static_cast<std::size_t>(node_id)];
    fabric->processes.push_back({std::exchange(fabric->endpoints, fabric->endpoints + count), node_id,
                                 std::exchange(mailboxes, mailboxes + count)});
  }
  const Fabric::Process& mine = fabric->processes[static_cast<std::size_t>(job.rank())];
  Pages& pages = fabric->mailboxes =
      allocate_shared(job, node, static_cast<std::size_t>(on_node[static_cast<std::size_t>(leader)]) * sizeof(Mailbox));
  job.together([&] { pages.commit({pages.data() + mine.first_mailbox * sizeof(Mailbox), threads * sizeof(Mailbox)}); });
  pages.finish_sharing();
  return ports_of(fabric, mine.first_endpoint, threads);
}

std::vector<std::shared_ptr<Port>> Port::create_local(int threads) {
  require_threads(threads);
  auto fabric = std::make_shared<Fabric>();
  fabric->most_threads = fabric->endpoints = threads;
  fabric->processes = {{0, 0, 0}};
  fabric->mailboxes = Pages{static_cast<std::size_t>(threads) * sizeof(Mailbox)};
  return ports_of(fabric, 0, threads);
}

Port::Port(std::shared_ptr<const Fabric> fabric, int id)
    : fabric_{std::move(fabric)},
      id_{id},
      node_{fabric_->node_of(id)},
      own_{route_to(id)},
      known_taken_(fabric_->mailboxes.size() / sizeof(Mailbox)) {}

Port::Route Port::route_to(int endpoint) const {
  const int process = fabric_->process_of(endpoint);
  const Fabric::Process& entry = fabric_->processes[static_cast<std::size_t>(process)];
  const int thread = endpoint - entry.first_endpoint;
  const auto index = static_cast<std::size_t>(entry.first_mailbox) + static_cast<std::size_t>(thread);
  return {entry.node == node_ ? reinterpret_cast<Mailbox*>(fabric_->mailboxes.data()) + index : nullptr, index, process,
          thread};
}

bool Port::goes_by_mpi(const Route& route, int context, std::size_t bytes) const {
  // Between processes of a node MPI copies a long message once, where a mailbox copies it twice. Only in collective
  // calls do both ends know the length.
  constexpr std::size_t kLong = 16 << 10;
  return route.mailbox == nullptr ||
         (context == 0 && bytes >= kLong && route.process != own_.process && fabric_->mpi_serves_all);
}

int Port::mpi_tag(int from_thread, int to_thread, bool collective) const {
  return 2 * (from_thread * fabric_->most_threads + to_thread) + (collective ? 0 : 1);
}

void Port::wait_until(auto&& done) {
  // Another rank may be waiting for this one to enter MPI, for a get of the rma transport.
  spin_until(done, [&] { make_progress(fabric_->comm, fabric_->any_thread_may_call); });
}

void Port::wait_for(std::span<MPI_Request> requests, MPI_Status* statuses) {
  for (int done = 0; done == 0; drain())
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, statuses),
              "exchange with another node");
}

void Port::start_send(std::span<const std::byte> message, int to, int context, int tag) {
  const Route route = route_to(to);
  const Envelope envelope{context, id_, tag};
  if (!goes_by_mpi(route, context, message.size())) return post(message, route, envelope);
  const auto send = [&](const void* bytes, int count) {
    check_mpi(MPI_Isend(bytes, count, MPI_BYTE, route.process, mpi_tag(own_.thread, route.thread, context == 0),
                        fabric_->comm.get(), &sends_.emplace_back()),
              "send");
  };
  if (context != 0) {
    const Announcement announcement{envelope, message.size()};
    std::memcpy(send_buffers_.emplace_back(sizeof announcement).data(), &announcement, sizeof announcement);
    send(send_buffers_.back().data(), sizeof announcement);
  }
  // A piece shorter than the limit ends the message, even if it is empty.
  for_each_piece(message.size(), [&](std::size_t offset, int bytes) { send(message.data() + offset, bytes); });
  if (message.size() % largest_transfer_bytes == 0) send(nullptr, 0);
}

void Port::finish_sends() {
  if (sends_.empty()) return;
  wait_for(sends_);
  sends_.clear();
  send_buffers_.clear();
}

void Port::post(std::span<const std::byte> message, const Route& route, const Envelope& envelope) {
  Mailbox& mailbox = *route.mailbox;
  std::uint64_t& taken = known_taken_[route.mailbox_index];
  const std::size_t total = message.size();
  do {
    const std::uint64_t ticket = mailbox.next_ticket.fetch_add(1, std::memory_order_relaxed);
    if (ticket - taken >= Mailbox::kCells)
      wait_until([&] {
        drain();  // the receiver may itself be waiting for room here
        return ticket - (taken = mailbox.taken.load(std::memory_order_acquire)) < Mailbox::kCells;
      });
    Mailbox::Cell& cell = mailbox.cells[ticket % Mailbox::kCells];
    // It also shows ThreadSanitizer an order that a receiver in another process imposes.
    assert(ticket < Mailbox::kCells || cell.filled_for.load(std::memory_order_acquire) + Mailbox::kCells == ticket + 1);
    const auto piece = message.first(std::min(message.size(), Mailbox::Cell::kBytes));
    std::ranges::copy(piece, cell.bytes.begin());
    cell.message_bytes = total;
    cell.envelope = envelope;
    cell.filled_for.store(ticket + 1, std::memory_order_release);
    message = message.subspan(piece.size());
  } while (!message.empty());
}

Port::Incoming& Port::incoming_for(const Mailbox::Cell& cell, Incoming* awaited) {
  // A sender finishes one message before it starts the next, so its pieces belong to its unfinished one.
  for (Incoming& early : early_)
    if (early.envelope.source == cell.envelope.source && !early.complete()) return early;
  if (awaited != nullptr && awaited->envelope == cell.envelope) return *awaited;
  Incoming& early =
      early_.emplace_back(Incoming{.envelope = cell.envelope, .storage = std::vector<std::byte>(cell.message_bytes)});
  early.destination = early.storage;
  return early;
}

void Port::drain(Incoming* awaited) {
  Mailbox& mailbox = *own_.mailbox;
  while (awaited == nullptr || !awaited->complete()) {
    const Mailbox::Cell& cell = mailbox.cells[taken_ % Mailbox::kCells];
    if (cell.filled_for.load(std::memory_order_acquire) != taken_ + 1) return;
    Incoming& incoming = incoming_for(cell, awaited);
    incoming.started = true;
    incoming.bytes = cell.message_bytes;
    const std::size_t bytes = std::min(incoming.bytes - incoming.arrived, Mailbox::Cell::kBytes);
    if (incoming.bytes <= incoming.destination.size())
      std::copy_n(cell.bytes.begin(), bytes, incoming.destination.data() + incoming.arrived);
    incoming.arrived += bytes;
    mailbox.taken.store(++taken_, std::memory_order_release);
  }
}

std::size_t Port::receive_pieces(std::span<std::byte> buffer, const Route& route, bool collective) {
  for (std::size_t arrived = 0;;) {
    const auto room = static_cast<int>(std::min(buffer.size() - arrived, largest_transfer_bytes));
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    int bytes = 0;
    check_mpi(MPI_Irecv(buffer.data() + arrived, room, MPI_BYTE, route.process,
                        mpi_tag(route.thread, own_.thread, collective), fabric_->comm.get(), &request),
              "receive");
    wait_for({&request, 1}, &status);
    check_mpi(MPI_Get_count(&status, MPI_BYTE, &bytes), "receive");
    arrived += static_cast<std::size_t>(bytes);
    if (std::cmp_less(bytes, largest_transfer_bytes)) return arrived;
  }
}

std::size_t Port::receive_announced(std::span<std::byte> buffer, const Route& route, const Envelope& wanted) {
  for (;;) {
    Announcement next{};
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Irecv(&next, sizeof next, MPI_BYTE, route.process, mpi_tag(route.thread, own_.thread, false),
                        fabric_->comm.get(), &request),
              "receive");
    wait_for({&request, 1});
    if (next.envelope == wanted && next.bytes <= buffer.size()) return receive_pieces(buffer, route, false);
    std::vector<std::byte> storage(next.bytes);
    receive_pieces(storage, route, false);
    if (next.envelope == wanted) return next.bytes;
    early_.push_back({.envelope = next.envelope,
                      .bytes = next.bytes,
                      .arrived = next.bytes,
                      .started = true,
                      .storage = std::move(storage)});
  }
}

std::size_t Port::receive(std::span<std::byte> buffer, const Envelope& wanted, bool up_to) {
  const Route route = route_to(wanted.source);
  std::size_t bytes = 0;
  const bool by_mpi = goes_by_mpi(route, wanted.context, buffer.size());
  const auto early =
      by_mpi && wanted.context == 0 ? early_.end() : std::ranges::find(early_, wanted, &Incoming::envelope);
  if (early != early_.end()) {
    wait_until([&] { return drain(&*early), early->complete(); });
    bytes = early->bytes;
    if (bytes <= buffer.size()) std::ranges::copy(early->storage, buffer.begin());
    early_.erase(early);
  } else if (!by_mpi) {
    Incoming awaited{.envelope = wanted, .destination = buffer};
    wait_until([&] { return drain(&awaited), awaited.complete(); });
    bytes = awaited.bytes;
  } else {
    bytes = wanted.context == 0 ? receive_pieces(buffer, route, true) : receive_announced(buffer, route, wanted);
  }
  if (bytes > buffer.size() || (bytes < buffer.size() && !up_to))
    fail(ErrorKind::usage, "a message of {} bytes arrived where {}{} were expected", bytes, up_to ? "at most " : "",
         buffer.size());
  return bytes;
}

}  // namespace gridcache::detail
