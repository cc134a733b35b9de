// Times any library that offers <asagi.h>, and checks every value that it returns; versus_asagi.py runs it.
//
//   probe make DIR                        writes the grids (about 950 MB)
//   mpirun -np N probe DIR/GRID.nc PATTERN [threads=T] [points=N] [values=stored] [PARAM=VALUE...]
//
// Grids and patterns are those of workload.hpp. Prints the slowest rank's open seconds, its nanoseconds per lookup
// per thread (first touches included) and the sum of all ranks' PSS. `values=stored` is for a library that
// returns packed and missing cells as the file has them.
#include <asagi.h>
#include <omp.h>

#include "workload.hpp"

using namespace perf;

namespace {

double look_up(asagi::Grid& grid, const GridKind& kind, const std::vector<double>& positions) {
  double sum = 0;
  float cell[3];
  if (kind.dims == 3) {
    for (std::size_t p = 0; p < positions.size(); p += 3) grid.getBuf(cell, &positions[p]), sum += cell[2];
  } else if (kind.content == Content::complete) {
    for (std::size_t p = 0; p < positions.size(); p += 2) sum += grid.getFloat(&positions[p]);
  } else {
    for (std::size_t p = 0; p < positions.size(); p += 2) sum += checksum_term(grid.getFloat(&positions[p]));
  }
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  require(argc >= 3, "see the top of asagi_probe.cpp for usage");
  const std::string path = argv[1], pattern = argv[2];
  if (path == "make") {
    for (const GridKind& kind : kGridKinds) provide(kind, pattern);
    return 0;
  }
  require(pattern == "mesh" || pattern == "random" || pattern == "corners", "unknown pattern");
  const std::string stem = std::filesystem::path{path}.stem();
  const auto kind = std::ranges::find(kGridKinds, stem, &GridKind::name);
  require(kind != kGridKinds.end(), "unknown grid");

  int provided, rank, ranks, threads = 1;
  std::size_t points = 4'000'000;
  MPI_Init_thread(&argc, &argv, std::getenv("PROBE_SERIALIZED") ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  asagi::Grid* grid = kind->fields > 1 ? asagi::Grid::createArray() : asagi::Grid::create();
  bool comm_thread = false, decodes = true;
  for (int a = 3; a < argc; ++a) {
    const std::string argument = argv[a], name = argument.substr(0, argument.find('='));
    const std::string value = argument.substr(name.size() + 1);
    comm_thread |= argument == "MPI_COMMUNICATION=THREAD";
    if (name == "threads")
      threads = std::stoi(value);
    else if (name == "points")
      points = std::stoul(value);
    else if (argument == "values=stored")
      decodes = false;
    else
      grid->setParam(name.c_str(), value.c_str());
  }
  if (comm_thread) require(asagi::Grid::startCommThread(1 << 20) == asagi::Grid::SUCCESS, "no communication thread");
  grid->setComm(MPI_COMM_WORLD);
  grid->setThreads(threads);

  const double idle_memory = pss_megabytes();
  MPI_Barrier(MPI_COMM_WORLD);
  double figures[2] = {-MPI_Wtime(), 0};
#pragma omp parallel num_threads(threads)
  require(grid->open(path.c_str()) == asagi::Grid::SUCCESS, "open failed");
  figures[0] += MPI_Wtime();

  std::vector<Work> work;
  work.reserve(threads);
  for (int t = 0; t < threads; ++t) work.push_back(plan(pattern, *kind, points, rank * threads + t, ranks * threads));

  MPI_Barrier(MPI_COMM_WORLD);
  figures[1] = -MPI_Wtime();
#pragma omp parallel num_threads(threads)
  {
    const Work& mine = work[omp_get_thread_num()];
    require(look_up(*grid, *kind, mine.positions) == (decodes ? mine.expected : mine.expected_stored), "WRONG VALUES");
  }
  figures[1] = (figures[1] + MPI_Wtime()) * 1e9 / static_cast<double>(points);
  work = {};

  MPI_Barrier(MPI_COMM_WORLD);
  double memory = pss_megabytes() - idle_memory;
  MPI_Allreduce(MPI_IN_PLACE, figures, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &memory, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) std::printf("open_s %.4f ns_per_lookup %.2f memory_mb %.0f\n", figures[0], figures[1], memory);

  delete grid;
  if (comm_thread) asagi::Grid::stopCommThread();
  MPI_Finalize();
}
