#include "grid/distributed/mpi_team.hpp"

#include <cstdio>
#include <limits>

#include "base/text.hpp"
#include "comm/mpi/at_finalize.hpp"
#include "comm/mpi/service_thread.hpp"
#include "config/yaml_catalog.hpp"
#include "grid/distributed/delivery.hpp"
#include "grid/distributed/remote_source.hpp"
#include "grid/lookup/nested_levels.hpp"
#include "io/file_on_disk.hpp"
#include "numa/shared_segment.hpp"

namespace gridcache::detail {

MpiTeam::MpiTeam(MPI_Comm comm, std::string_view purpose, bool holds)
    : job_{Communicator::duplicate(comm, purpose)}, node_{job_.node()} {
  // A node's seats follow those of the nodes whose first rank is lower, however the launcher dealt the ranks out.
  const auto on_node = static_cast<int>(node_.reduce(holds ? 1 : 0, MPI_SUM));
  const int led = node_.rank() == 0 ? on_node : 0;
  int before = 0;
  check_mpi(MPI_Exscan(&led, &before, 1, MPI_INT, MPI_SUM, job_.get()), "count the ranks of other nodes");
  const auto first = static_cast<int>(node_.broadcast(job_.rank() == 0 ? 0 : before, 0));
  seat_ = {holds ? first + node_.rank() : job_.rank(),
           job_.size(),
           static_cast<int>(job_.reduce(led, MPI_SUM)),
           first,
           on_node,
           node_.size()};
}

bool MpiTeam::matches_first(const FileOnDisk* file) {
  const std::string identity = file != nullptr ? file->identity() : "", first = share(identity);
  if (all(file == nullptr || identity == first)) return true;
  // The ranks that see one copy share the reading of it.
  const auto color = static_cast<int>(std::hash<std::string>{}(identity) % std::numeric_limits<int>::max());
  const Communicator copy = job_.split(color, 0);
  std::int64_t digest = 0;
  together([&] {
    if (file != nullptr) digest = static_cast<std::int64_t>(file->digest(copy.rank(), copy.size()));
  });
  digest = copy.reduce(digest, MPI_BXOR);
  return job_.broadcast(digest, 0) == digest || file == nullptr;
}

std::uint64_t MpiTeam::deliver(const Delivery& delivery) { return scatter_slabs(seated(), seat_, delivery); }

Pages MpiTeam::allocate_on_node(std::size_t bytes) { return allocate_shared(job_, node_, bytes); }

Transport MpiTeam::choose_transport(Transport asked) {
  const bool threads = job_.all(!seat_.holds() || any_thread_may_call_mpi());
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
    print_report =
        release_at_finalize([comm = std::make_shared<Communicator>(job_.split(0, 0)), ledger = level.ledger] {
          ServiceThread::instance().meet(*comm);
          const RankSummary mine = ledger->summary();
          std::vector<RankSummary> ranks(comm->rank() == 0 ? static_cast<std::size_t>(comm->size()) : 0);
          check_mpi(MPI_Gather(&mine, sizeof mine, MPI_BYTE, ranks.data(), sizeof mine, MPI_BYTE, 0, comm->get()),
                    "gather a report");
          if (comm->rank() == 0) std::fputs(Report{{ledger->report(ranks)}}.table().c_str(), stderr);
        });
  const auto close_source = std::exchange(close_source_, nullptr);
  if (seat_.holders < seat_.ranks) return;  // a service's clients leave one by one, so the rest waits for MPI_Finalize
  level.on_close = [close_source, print_report] {
    if (close_source) close_source();
    if (print_report) print_report();
  };
}

std::vector<Grid> MpiTeam::open(const std::vector<std::vector<Origin>>& grids) {
  std::vector<Grid> opened;
  std::vector<std::shared_ptr<Level>> levels;
  try {
    for (const std::vector<Origin>& origins : grids) {
      require_agreement(job_, "the grid", fmt::format("{} levels", origins.size()));
      for (const Origin& origin : origins) levels.push_back(open_level(*this, origin));
      together([&] { opened.push_back(nest({levels.end() - std::ssize(origins), levels.end()})); });
    }
  } catch (const CollectiveError&) {
    for (const auto& level : levels) level->close();
    throw;
  }
  return opened;
}

Catalog MpiTeam::load(const std::filesystem::path& yaml_file) {
  std::string text;
  together([&] {
    if (seat_.rank == 0) text = read_small_file(yaml_file);
  });
  text = share(text);
  const std::string name = share(yaml_file.string());
  std::vector<std::vector<Origin>> origins;
  together([&] {
    for (const GridSpec& spec : parse_catalog(text, name)) origins.push_back(origins_of(spec));
  });
  std::vector<std::pair<std::string, Grid>> named;
  for (const Grid& grid : open(origins)) named.emplace_back(origins[named.size()].front().grid, grid);
  return Catalog{std::move(named)};
}

}  // namespace gridcache::detail
