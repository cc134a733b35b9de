#include "grid/distributed/mpi_team.hpp"

#include <cstdio>

#include "comm/at_finalize.hpp"
#include "comm/shared_segment.hpp"
#include "grid/distributed/remote_source.hpp"
#include "grid/nested_levels.hpp"
#include "grid/report.hpp"
#include "grid/tally.hpp"

namespace gridcache::detail {

MpiTeam::MpiTeam(MPI_Comm comm, std::string_view purpose)
    : job_{Communicator::duplicate(comm, purpose)}, node_{job_.node()} {
  // A node's seats follow those of the nodes whose first rank is lower, however the launcher dealt the ranks out.
  int before = 0;
  const int led = node_.rank() == 0 ? node_.size() : 0;
  check_mpi(MPI_Exscan(&led, &before, 1, MPI_INT, MPI_SUM, job_.get()), "count the ranks of other nodes");
  const auto first = static_cast<int>(node_.broadcast(job_.rank() == 0 ? 0 : before, 0));
  seat_ = {first + node_.rank(), job_.size(), first, node_.size()};
}

Pages MpiTeam::allocate_on_node(std::size_t bytes) { return allocate_shared(job_, node_, bytes); }

Transport MpiTeam::choose_transport(Transport asked) {
  const bool threads = job_.all(any_thread_may_call_mpi());
  if (asked == Transport::messages && !threads)
    throw CollectiveError{ErrorKind::mpi,
                          "transport 'messages' needs MPI_Init_thread with MPI_THREAD_MULTIPLE on every rank"};
  if (seat_.one_node()) return asked;
  if (asked == Transport::rma && try_window(seated(), false) == WindowSupport::none)
    throw CollectiveError{
        ErrorKind::mpi,
        "transport 'rma' cannot work: MPI gives no window between these nodes. Choose another transport, or with "
        "Open MPI pass '--mca osc sm,ucx'"};
  if (asked != Transport::automatic) return asked;
  if (!automatic_transport_) {
    const WindowSupport windows = try_window(seated(), threads);
    if (threads)
      automatic_transport_ = windows == WindowSupport::one_sided ? Transport::rma : Transport::messages;
    else
      automatic_transport_ = windows == WindowSupport::none ? Transport::file : Transport::rma;
  }
  return *automatic_transport_;
}

std::shared_ptr<const BlockSource> MpiTeam::connect(Transport transport, const Partition& partition,
                                                    const std::shared_ptr<const Store>& store,
                                                    const std::shared_ptr<const BlockSource>& file) {
  if (transport == Transport::file) return file;
  auto source = std::make_shared<RemoteSource>(seated(), transport, partition, store, file);
  close_source_ = release_at_finalize([source] { source->close(); });
  return source;
}

void MpiTeam::arrange_end(Level& level) {
  std::function<void()> print_report;
  if (level.options.report)
    print_report = release_at_finalize([comm = std::make_shared<Communicator>(seated()), ledger = level.ledger] {
      const Counters sum = sum_over_ranks(*comm, ledger->threads.total());
      if (comm->rank() == 0) std::fputs(format_report(*ledger, sum, comm->size()).c_str(), stderr);
    });
  level.on_close = [close_source = std::exchange(close_source_, nullptr), print_report] {
    if (close_source) close_source();
    if (print_report) print_report();
  };
}

std::vector<Grid> MpiTeam::open(std::span<const GridSpec> specs) {
  std::vector<Grid> grids;
  std::vector<std::shared_ptr<Level>> levels;
  try {
    for (const GridSpec& spec : specs) {
      if (job_.reduce(std::ssize(spec.levels), MPI_MIN) != job_.reduce(std::ssize(spec.levels), MPI_MAX))
        throw CollectiveError{ErrorKind::levels, "the ranks pass different numbers of levels"};
      for (std::size_t n = 0; n < spec.levels.size(); ++n)
        levels.push_back(open_level(*this, spec.levels[n], title_of(spec, n)));
      together([&] { grids.push_back(nest({levels.end() - std::ssize(spec.levels), levels.end()})); });
    }
  } catch (const CollectiveError&) {
    for (const auto& level : levels) level->close();
    throw;
  }
  return grids;
}

Counters sum_over_ranks(const Communicator& comm, Counters counters) {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &counters, kCounterTable.size(), MPI_UINT64_T, MPI_SUM, comm.get()),
            "sum the counters");
  return counters;
}

}  // namespace gridcache::detail
