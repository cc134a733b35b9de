#pragma once

#include <list>
#include <memory>
#include <span>
#include <vector>

#include "comm/endpoint/mailbox.hpp"
#include "comm/mpi/communicator.hpp"
#include "numa/pages.hpp"

namespace gridcache::detail {

/// What one process knows of all endpoints that were created together. Their numbers go by process, then thread.
struct Fabric {
  struct Process {
    int first_endpoint;
    int node;           ///< the node's lowest process
    int first_mailbox;  ///< on its node
  };

  Communicator comm;  ///< empty without MPI
  bool any_thread_may_call = false;
  bool mpi_serves_all = false;  ///< whether every endpoint could use MPI
  int most_threads = 1;
  std::vector<Process> processes;
  int endpoints = 0;
  Pages mailboxes;

  [[nodiscard]] int process_of(int endpoint) const;
  [[nodiscard]] int node_of(int endpoint) const {
    return processes[static_cast<std::size_t>(process_of(endpoint))].node;
  }
};

/// One endpoint's way to all others: bytes in, bytes out.
class Port {
public:
  static std::vector<std::shared_ptr<Port>> create(MPI_Comm comm, int threads);
  static std::vector<std::shared_ptr<Port>> create_local(int threads);

  Port(std::shared_ptr<const Fabric> fabric, int id);

  [[nodiscard]] int id() const noexcept { return id_; }
  [[nodiscard]] const Fabric& fabric() const noexcept { return *fabric_; }

  /// It may only start the message, whose bytes must stay until `finish_sends`.
  void start_send(std::span<const std::byte> message, int to, int context = 0, int tag = 0);
  void finish_sends();
  /// Returns the message's bytes. Throws unless they fill the buffer, or with `up_to` fit into it.
  std::size_t receive(std::span<std::byte> buffer, const Envelope& wanted, bool up_to = false);

  int next_context = 2;  ///< above that of every group that this endpoint is in

private:
  struct Route {
    Mailbox* mailbox;  ///< null on another node
    std::size_t mailbox_index;
    int process;
    int thread;
  };
  /// A message that arrives in pieces: straight into the receive's buffer, or into its own if it came early.
  struct Incoming {
    Envelope envelope;
    std::size_t bytes = 0;
    std::size_t arrived = 0;
    bool started = false;
    std::span<std::byte> destination;
    std::vector<std::byte> storage;

    [[nodiscard]] bool complete() const { return started && arrived == bytes; }
  };

  [[nodiscard]] Route route_to(int endpoint) const;
  [[nodiscard]] bool goes_by_mpi(const Route& route, int context, std::size_t bytes) const;
  [[nodiscard]] int mpi_tag(int from_thread, int to_thread, bool collective) const;
  void post(std::span<const std::byte> message, const Route& route, const Envelope& envelope);
  /// Takes what has come to the mailbox, until `awaited` is complete.
  void drain(Incoming* awaited = nullptr);
  Incoming& incoming_for(const Mailbox::Cell& cell, Incoming* awaited);
  void wait_until(auto&& done);
  void wait_for(std::span<MPI_Request> requests, MPI_Status* statuses = MPI_STATUSES_IGNORE);
  std::size_t receive_pieces(std::span<std::byte> buffer, const Route& route, bool collective);
  std::size_t receive_announced(std::span<std::byte> buffer, const Route& route, const Envelope& wanted);

  std::shared_ptr<const Fabric> fabric_;
  int id_;
  int node_;
  Route own_;
  std::uint64_t taken_ = 0;
  std::vector<std::uint64_t> known_taken_;  ///< by mailbox, so that a sender seldom reads the receiver's cache line
  std::list<Incoming> early_;
  std::vector<MPI_Request> sends_;
  std::list<std::vector<std::byte>> send_buffers_;
};

}  // namespace gridcache::detail
