// Memory that a grid adds, summed over all ranks (PSS), beside the data that it holds. Run it on any ranks and hosts.
#include <malloc.h>

#include <optional>
#include <thread>

#include <gridcache/mpi.hpp>
#include "job_timing.hpp"

namespace perf {
namespace {

using gridcache::Grid;
using gridcache::Storage;

double job_megabytes() {
  malloc_trim(0);
  MPI_Barrier(MPI_COMM_WORLD);
  double memory = pss_megabytes();
  MPI_Allreduce(MPI_IN_PLACE, &memory, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return memory;
}

double data_megabytes(const GridKind& kind) {
  return static_cast<double>(kind.cells() * kind.fields * sizeof(float)) / (1 << 20);
}

void resident(Bench& bench, const GridKind& kind, int ranks) {
  const auto open_and_touch = [&] {
    Grid grid =
        gridcache::mpi::open(MPI_COMM_WORLD, kind.path(bench.folder()), {.storage = Storage::distributed, .cache = 1});
    std::vector<float> values(kind.cells() * kind.fields);
    grid.read(grid.all_cells(), values);
    require(values == cells_of(kind), "WRONG VALUES");
    return grid;
  };
  open_and_touch().close();  // the libraries' own start-up is not the grid's
  const double before = job_megabytes();
  Grid grid = open_and_touch();
  const double added = job_megabytes() - before;
  const bool spread = grid.placement().transport.has_value();
  // Across hosts each rank has a cache of one block.
  double caches = spread ? ranks * static_cast<double>(kind.fields * sizeof(float)) / (1 << 20) : 0;
  for (const std::int64_t edge : grid.placement().block) caches *= static_cast<double>(edge);
  bench.row(fmt::format("memory less caches, {}, {} ranks{}", kind.name, ranks, spread ? " on hosts" : ""), "MiB",
            added - caches, "the data", data_megabytes(kind), 1 / 1.1);
  grid.close();
}

/// As SeisSol's ranks do by default.
void without_communicator(Bench& bench, const GridKind& kind, int ranks) {
  const auto open_and_touch = [&] {
    Grid grid = Grid::open(kind.path(bench.folder()));
    std::vector<float> values(kind.cells());
    grid.read(grid.all_cells(), values);
    require(values == cells_of(kind), "WRONG VALUES");
    return grid;
  };
  open_and_touch().close();
  const double before = job_megabytes();
  Grid grid = open_and_touch();
  bench.row(fmt::format("memory, {}, {} ranks with no communicator", kind.name, ranks), "MiB", job_megabytes() - before,
            "the data", data_megabytes(kind), 1 / 1.1);

  // Rank 0 opens again, while only the others hold the store. They sleep, as MPI would spin.
  if (world_rank() != 0) return std::this_thread::sleep_for(std::chrono::milliseconds{bench.quick() ? 0 : 1000});
  grid.close();
  const Trial open_again = [&] {
    std::optional<Grid> later;
    return 1e3 * seconds_of([&] { later = Grid::open(kind.path(bench.folder())); });
  };
  bench.row(fmt::format("a later open, {}", kind.name), "ms", bench.medians(9, {open_again})[0], "limit", 10, 1);
}

void on_demand(Bench& bench, const GridKind& kind) {
  const double budget = data_megabytes(kind) / 10;
  std::vector<float> values(bench.scaled(4'000'000));
  const std::array work{plan("mesh", kind, values.size()), plan("random", kind, values.size())};
  malloc_trim(0);
  std::ofstream{"/proc/self/clear_refs"} << "5";  // resets the peak
  const double before = megabytes("/proc/self/status", "VmRSS:");
  const Grid grid = Grid::open(kind.path(bench.folder()), {.registration = gridcache::Registration::cell,
                                                           .storage = Storage::on_demand,
                                                           .cache = static_cast<std::uint64_t>(budget * (1 << 20))});
  for (const Work& each : work) {
    grid.sample(each.positions, values);
    require(sum_of_last_fields(values, 1) == each.expected, "WRONG VALUES");
  }
  bench.row(fmt::format("peak memory, on_demand, {} = 10 budgets", kind.name), "MiB",
            megabytes("/proc/self/status", "VmHWM:") - before, "budget + 64", budget + 64, 1);
}

int run(int argc, char** argv) {
  const int rank = world_rank(), ranks = world_size();
  Bench bench{argc, argv, rank == 0};
  for (const GridKind& kind : {kBathymetry, kDeflated, kOddCube, kOddMap})
    if (rank == 0) provide(bench.scaled(kind), bench.folder());
  MPI_Barrier(MPI_COMM_WORLD);
  if (ranks == 1)
    for (const GridKind& kind : {kBathymetry, kDeflated}) on_demand(bench, bench.scaled(kind));
  if (ranks > 1 && on_one_host()) without_communicator(bench, bench.scaled(kBathymetry), ranks);
  for (const GridKind& kind : {kBathymetry, kOddCube, kOddMap}) resident(bench, bench.scaled(kind), ranks);
  return bench.exit_status();
}

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  const int status = perf::run(argc, argv);
  MPI_Finalize();
  return status;
}
