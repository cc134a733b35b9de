// Faults that need a whole process: faults SCENARIO FILE, where FILE has z = x + 100 y. tests/programs/test_faults.py
// runs it.
#include <netcdf.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <future>
#include <latch>
#include <map>
#include <thread>

#include <gridcache/mpi.hpp>
#include <gridcache/netcdf_lock.hpp>
#include "asagi/expect.h"

namespace {

using gridcache::Grid;

const char* file = nullptr;
int rank = 0;

Grid open() {
  return gridcache::mpi::open(MPI_COMM_WORLD, file, {.storage = gridcache::Storage::distributed, .block = {8, 8}});
}

void check(const Grid& grid) {
  for (const double y : {grid.axes()[1].lower, grid.axes()[1].upper}) EXPECT(grid.at({3, y}) == 3 + 100 * y);
}

void late_rank() {
  if (rank == 1) std::this_thread::sleep_for(std::chrono::seconds{11});
  check(open());
}

/// Rank 1 keeps its grid until rank 0's has been destroyed.
void exception_on_one_rank() try {
  const Grid grid = open();
  if (rank == 0) (void)grid.at({-5, 0});
  EXPECT(rank == 1);
  MPI_Recv(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  check(grid);
} catch (const gridcache::Error& error) {
  EXPECT(rank == 0 && error.kind() == gridcache::ErrorKind::outside);
  MPI_Send(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
}

void outlives_finalize() {
  static const Grid grid = open();
  MPI_Finalize();
  try {
    check(grid);
  } catch (const gridcache::Error& error) {
    std::puts(error.what());
  }
  std::exit(0);
}

void killed() {
  const Grid grid = open();
  std::ofstream{"maps." + std::to_string(rank)} << std::ifstream{"/proc/self/maps"}.rdbuf();
  MPI_Barrier(MPI_COMM_WORLD);
  std::raise(SIGKILL);
}

void many_grids() {
  std::vector<Grid> grids;
  while (grids.size() < 300) grids.push_back(open());
  for (const Grid& grid : grids) check(grid);
}

/// Of 16 MiB.
void write_large_file() {
  constexpr std::size_t kEdge = 2048;
  std::vector<float> cells;
  for (std::size_t y = 0; y < kEdge; ++y)
    for (std::size_t x = 0; x < kEdge; ++x) cells.push_back(static_cast<float>(x + 100 * y));
  int id = 0, variable = 0, edge = 0;
  EXPECT(nc_create(file, NC_CLOBBER, &id) == NC_NOERR && nc_def_dim(id, "edge", kEdge, &edge) == NC_NOERR);
  EXPECT(nc_def_var(id, "z", NC_FLOAT, 2, std::array{edge, edge}.data(), &variable) == NC_NOERR);
  EXPECT(nc_enddef(id) == NC_NOERR && nc_put_var_float(id, variable, cells.data()) == NC_NOERR);
  EXPECT(nc_close(id) == NC_NOERR);
}

bool is_loaded(const Grid& grid) { return grid.placement().storage == gridcache::Storage::replicated; }

// These three write their own file, and expect to be limited to 300 MiB.

void more_grids_than_memory() {
  write_large_file();
  std::vector<Grid> grids;
  while (grids.size() < 24) grids.push_back(Grid::open(file, {.share = false}));
  EXPECT(std::ranges::count_if(grids, is_loaded) == 4);  // a quarter of the memory
  for (const Grid& grid : grids) grid.prefetch({{0, 0}, {2047, 2047}});
  for (const Grid& grid : grids) check(grid);
}

void opens_at_once() {
  write_large_file();
  constexpr int kOpens = 24;
  std::latch start{kOpens}, all_hold{kOpens};
  std::atomic<int> refused = 0;
  std::vector<std::jthread> threads(kOpens);
  for (std::jthread& thread : threads)
    thread = std::jthread{[&] {
      start.arrive_and_wait();
      try {
        const Grid grid = Grid::open(file, {.storage = gridcache::Storage::replicated, .share = false});
        check(grid);
        all_hold.arrive_and_wait();
      } catch (const gridcache::Error& error) {
        EXPECT(error.kind() == gridcache::ErrorKind::memory);
        ++refused;
        all_hold.count_down();
      }
    }};
  threads.clear();
  EXPECT(refused > 0 && refused < kOpens / 2);

  std::vector<std::future<Grid>> opens(kOpens);
  for (auto& open : opens) open = std::async(std::launch::async, [] { return Grid::open(file, {.share = false}); });
  std::vector<Grid> grids;
  for (auto& open : opens) check(grids.emplace_back(open.get()));
  EXPECT(std::ranges::count_if(grids, is_loaded) == 4);
}

void chunk_larger_than_memory() {
  // Writing a chunk takes as much memory, but reading one that was never written is refused all the same.
  int id = 0, variable = 0;
  std::array<int, 2> dimensions{};
  const std::array<std::size_t, 2> shape{8192, 16384};
  EXPECT(nc_create(file, NC_NETCDF4, &id) == NC_NOERR && nc_def_dim(id, "y", shape[0], dimensions.data()) == NC_NOERR);
  EXPECT(nc_def_dim(id, "x", shape[1], &dimensions[1]) == NC_NOERR);
  EXPECT(nc_def_var(id, "z", NC_FLOAT, 2, dimensions.data(), &variable) == NC_NOERR);
  EXPECT(nc_def_var_chunking(id, variable, NC_CHUNKED, shape.data()) == NC_NOERR);
  EXPECT(nc_def_var_deflate(id, variable, 0, 1, 1) == NC_NOERR && nc_close(id) == NC_NOERR);
  std::string refusal;
  try {
    (void)Grid::open(file).at({0, 0});
  } catch (const gridcache::Error& error) {
    refusal = error.what();
  }
  EXPECT(refusal.starts_with(file + std::string{": reading one chunk needs 512 MiB"}));
}

void own_netcdf_thread() {
  const std::jthread own{[](const std::stop_token& stop) {
    for (int id = 0; !stop.stop_requested(); std::this_thread::yield()) {
      const std::scoped_lock lock{gridcache::netcdf_mutex()};
      EXPECT(nc_open(file, NC_NOWRITE, &id) == NC_NOERR && nc_close(id) == NC_NOERR);
    }
  }};
  for (int again = 0; again < 30; ++again) check(Grid::open(file, {.storage = gridcache::Storage::direct}));
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT(argc == 3);
  file = argv[2];
  const std::map<std::string, void (*)()> scenarios{{"late_rank", late_rank},
                                                    {"exception", exception_on_one_rank},
                                                    {"outlives_finalize", outlives_finalize},
                                                    {"killed", killed},
                                                    {"many_grids", many_grids},
                                                    {"own_netcdf_thread", own_netcdf_thread},
                                                    {"more_grids_than_memory", more_grids_than_memory},
                                                    {"opens_at_once", opens_at_once},
                                                    {"chunk_larger_than_memory", chunk_larger_than_memory}};
  scenarios.at(argv[1])();
  MPI_Finalize();
}
