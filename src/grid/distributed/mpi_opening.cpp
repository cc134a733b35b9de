#include "grid/distributed/mpi_opening.hpp"

#include <cstdio>

#include "base/text.hpp"
#include "comm/mpi/at_finalize.hpp"
#include "comm/mpi/service_thread.hpp"
#include "config/yaml_catalog.hpp"
#include "grid/distributed/delivery.hpp"
#include "grid/distributed/remote_source.hpp"
#include "grid/open/opening.hpp"

namespace gridcache::detail {

MpiOpening::MpiOpening(MPI_Comm comm, std::string_view purpose, bool owns)
    : ranks_{Communicator::duplicate(comm, purpose)}, owns_{owns}, processes_on_host_{job().node().size()} {
  form_nodes(true);
}

RankLayout MpiOpening::form_nodes(bool share_memory) {
  if (shares_memory_ == share_memory) return layout_;
  shares_memory_ = share_memory;
  node_ = share_memory ? job().memory_sharers() : job().split(job().rank(), 0);
  // A node's owners follow those of the nodes whose first rank is lower, however the launcher dealt the ranks out.
  const auto on_node = static_cast<int>(node_.reduce(owns_ ? 1 : 0, MPI_SUM));
  const int led = node_.rank() == 0 ? on_node : 0;
  int before = 0;
  check_mpi(MPI_Exscan(&led, &before, 1, MPI_INT, MPI_SUM, job().get()), "count the ranks of other nodes");
  const auto first = static_cast<int>(node_.broadcast(job().rank() == 0 ? 0 : before, 0));
  layout_ = {owns_ ? first + node_.rank() : job().rank(),
             job().size(),
             static_cast<int>(job().reduce(led, MPI_SUM)),
             first,
             on_node,
             node_.size(),
             node_.rank() == 0,
             processes_on_host_};
  return layout_;
}

std::uint64_t MpiOpening::deliver(const Delivery& delivery) {
  return scatter_slabs(in_layout_order(), layout_, delivery);
}

Transport MpiOpening::choose(Transport asked) {
  const bool threads = job().all(!layout_.owns() || any_thread_may_call_mpi());
  if (asked == Transport::messages && !threads)
    throw CollectiveError{ErrorKind::mpi,
                          "transport 'messages' needs MPI_Init_thread with MPI_THREAD_MULTIPLE on every rank"};
  if (layout_.one_node()) return asked;
  if (asked == Transport::rma && try_window(in_layout_order(), false) == WindowSupport::none)
    throw CollectiveError{
        ErrorKind::mpi,
        "transport 'rma' cannot work: MPI gives no window between these nodes. Choose another transport, or with "
        "Open MPI pass '--mca osc sm,ucx'"};
  if (asked != Transport::automatic) return asked;
  if (!automatic_transport_) {
    const WindowSupport windows = try_window(in_layout_order(), threads);
    if (threads)
      automatic_transport_ = windows == WindowSupport::one_sided ? Transport::rma : Transport::messages;
    else
      automatic_transport_ = windows == WindowSupport::none ? Transport::file : Transport::rma;
  }
  return *automatic_transport_;
}

std::shared_ptr<const BlockSource> MpiOpening::connect(Transport transport, const Partition& partition,
                                                       const std::shared_ptr<const Store>& store,
                                                       const std::shared_ptr<const BlockSource>& file) {
  if (transport == Transport::file) return file;
  auto source = std::make_shared<RemoteSource>(in_layout_order(), transport, partition, store, file);
  close_source_ = release_at_finalize(job(), [source] { source->close(); });
  return source;
}

LevelEnding MpiOpening::arrange_end(const std::shared_ptr<const Recorder>& report) {
  std::function<void()> print_report;
  if (report)
    print_report =
        release_at_finalize(job(), [comm = std::make_shared<Communicator>(job().split(0, 0)), recorder = report] {
          ServiceThread::instance().meet(*comm);
          const RankSummary mine = recorder->summary();
          std::vector<RankSummary> ranks(comm->rank() == 0 ? static_cast<std::size_t>(comm->size()) : 0);
          check_mpi(MPI_Gather(&mine, sizeof mine, MPI_BYTE, ranks.data(), sizeof mine, MPI_BYTE, 0, comm->get()),
                    "gather a report");
          if (comm->rank() == 0) std::fputs(Report{{recorder->report(ranks)}}.table().c_str(), stderr);
        });
  const auto close_source = std::exchange(close_source_, nullptr);
  if (layout_.owners < layout_.ranks)
    return {};  // a service's clients leave one by one, so the rest waits for MPI_Finalize
  return {.on_close = [close_source, print_report] {
    if (close_source) close_source();
    if (print_report) print_report();
  }};
}

std::vector<Grid> MpiOpening::open(const std::vector<std::vector<SourceSpec>>& grids) {
  std::vector<Grid> opened;
  std::vector<std::shared_ptr<OpenLevel>> levels;
  try {
    for (const std::vector<SourceSpec>& sources : grids) {
      require_agreement(job(), "the grid", fmt::format("{} levels", sources.size()));
      open_levels(participants(), sources, levels);
      job().together(
          [&] { opened.push_back(GridState::make_grid({levels.end() - std::ssize(sources), levels.end()})); });
    }
  } catch (const CollectiveError&) {
    for (const auto& level : levels) level->close();
    throw;
  }
  return opened;
}

Catalog MpiOpening::load(const std::filesystem::path& yaml_file) {
  std::string text;
  job().together([&] {
    if (layout_.rank == 0) text = read_small_file(yaml_file);
  });
  text = ranks_.broadcast(text);
  const std::string name = ranks_.broadcast(yaml_file.string());
  std::vector<std::vector<SourceSpec>> sources;
  job().together([&] {
    for (const GridSpec& spec : parse_catalog(text, name)) sources.push_back(sources_of(spec));
  });
  std::vector<std::pair<std::string, Grid>> named;
  for (const Grid& grid : open(sources)) named.emplace_back(sources[named.size()].front().grid, grid);
  return Catalog{std::move(named)};
}

}  // namespace gridcache::detail
