#include <gridcache/mpi.hpp>

#include "comm/service_thread.hpp"
#include "config/yaml_catalog.hpp"
#include "grid/distributed/mpi_team.hpp"
#include "grid/report.hpp"

namespace gridcache::mpi {

using detail::Communicator;

Grid open(MPI_Comm comm, const std::filesystem::path& file, const Options& options) {
  return open(comm, GridSpec{.levels = {{file, options}}});
}

Grid open(MPI_Comm comm, const GridSpec& spec) {
  detail::MpiTeam team{comm, "open " + (spec.levels.empty() ? spec.name : spec.levels.front().file.string())};
  return team.open({&spec, 1}).front();
}

Catalog load(MPI_Comm comm, const std::filesystem::path& yaml_file) {
  detail::MpiTeam team{comm, "load " + yaml_file.string()};
  std::string text;
  team.together([&] {
    if (team.seat().rank == 0) text = detail::read_yaml_text(yaml_file);
  });
  text = team.share(text);
  std::vector<GridSpec> specs;
  team.together([&] { specs = detail::parse_catalog(text, yaml_file); });
  std::vector<std::pair<std::string, Grid>> named;
  for (const Grid& grid : team.open(specs)) named.emplace_back(specs[named.size()].name, grid);
  return Catalog{std::move(named)};
}

Counters counters(MPI_Comm comm, const Grid& grid) {
  return sum_over_ranks(Communicator::duplicate(comm, "sum the counters"), grid.counters());
}

std::string report(MPI_Comm comm, const Grid& grid) {
  const Communicator job = Communicator::duplicate(comm, "make a report");
  std::string text;
  for (const auto& level : grid.state().levels)
    text += format_report(*level->ledger, sum_over_ranks(job, level->ledger->threads.total()), job.size());
  return job.broadcast(text, 0);
}

void pin_service_thread(int cpu) { detail::ServiceThread::instance().pin(cpu); }

}  // namespace gridcache::mpi
