#include <gridcache/mpi.hpp>

#include "comm/mpi/service_thread.hpp"
#include "grid/distributed/mpi_opening.hpp"
#include "grid/open/grid_state.hpp"
#include "numa/topology.hpp"

namespace gridcache::mpi {

using namespace detail;

Grid open(MPI_Comm comm, const std::filesystem::path& file, const Options& options) {
  return open(comm, GridSpec{.levels = {{file, options}}});
}

Grid open(MPI_Comm comm, const GridSpec& spec) {
  MpiOpening opening{comm, "open " + (spec.levels.empty() ? spec.name : spec.levels.front().file.string())};
  return opening.open({sources_of(spec)}).front();
}

Catalog load(MPI_Comm comm, const std::filesystem::path& yaml_file) {
  return MpiOpening{comm, "load " + yaml_file.string()}.load(yaml_file);
}

Grid from_array(MPI_Comm comm, const ArrayLayout& layout, const CellBox& mine, const Numbers& values,
                const Options& options) {
  return MpiOpening{comm, "make a grid of " + layout.name}.open({{source_of(layout, values, &mine, options)}}).front();
}

Grid from_array(MPI_Comm comm, const ArrayLayout& layout, const Numbers& values, const Options& options) {
  const std::vector<std::int64_t> zeros(layout.axes.size());
  const CellBox nothing{zeros, zeros};
  return MpiOpening{comm, "make a grid of " + layout.name}
      .open({{source_of(layout, values, values.bytes.empty() ? &nothing : nullptr, options)}})
      .front();
}

std::unique_ptr<Collective> collective(MPI_Comm comm, std::string_view purpose) {
  return std::make_unique<MpiCollective>(Communicator::duplicate(comm, purpose));
}

Counters counters(MPI_Comm comm, const Grid& grid) {
  Counters sum = grid.counters();
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &sum, kCounterTable.size(), MPI_UINT64_T, MPI_SUM,
                          Communicator::duplicate(comm, "sum the counters").get()),
            "sum the counters");
  return sum;
}

Report report(MPI_Comm comm, const Grid& grid) { return report(comm, Catalog{{{"", grid}}}); }

Report report(MPI_Comm comm, const Catalog& catalog) {
  const Communicator job = Communicator::duplicate(comm, "make a report");
  std::vector<const Recorder*> recorders;
  for (const std::string& name : catalog.names())
    for (const auto& opened : GridState::of(catalog.grid(name)).levels)
      recorders.push_back(opened->level.recorder.get());
  require_agreement(job, "the report", fmt::format("{} levels", recorders.size()));
  Report report;
  for (const Recorder* recorder : recorders)
    report.levels.push_back(recorder->report(job.allgather(std::vector{recorder->summary()})));
  return report;
}

int spare_cpu(MPI_Comm comm, int from_last) {
  const std::vector<int> cpus = numa::process_cpus();
  const Communicator node = Communicator::duplicate(comm, "find a spare CPU").node();
  const int ranks_before = node.split(cpus.back(), node.rank()).rank();
  if (from_last < 0 || from_last >= std::ssize(cpus)) return -1;
  return cpus.rbegin()[(from_last + ranks_before) % std::ssize(cpus)];
}

void pin_service_thread(int cpu) { ServiceThread::instance().pin(cpu); }

}  // namespace gridcache::mpi
