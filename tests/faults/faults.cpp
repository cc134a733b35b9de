// Faults that need a whole process: faults SCENARIO FILE, where FILE has z = x + 100 y. tests/programs/test_faults.py
// runs it.
#include <asagi.h>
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

#include <gridcache/endpoint.hpp>
#include <gridcache/halo.hpp>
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

void late_asagi_rank() {
  const std::unique_ptr<asagi::Grid> grid{asagi::Grid::create()};
  grid->setComm(MPI_COMM_WORLD);
  if (rank == 1) std::this_thread::sleep_for(std::chrono::seconds{11});
  EXPECT(grid->open(file) == asagi::Grid::SUCCESS);
}

/// Rank 0 drops its exchange, and its array, before rank 1 has sent. Windows are needed only if it `puts`.
void drop_exchange(bool puts) {
  constexpr std::int64_t kEdge = 1 << 16;
  gridcache::Halo halo{MPI_COMM_WORLD, {{kEdge, {}, false, 1}, {8, {2, 2}, true, 2}}, sizeof(double), {.puts = puts}};
  std::vector<double> cells(halo.stored().cells(), rank + 1);
  if (rank == 0) return void(halo.start(cells));
  std::this_thread::sleep_for(std::chrono::milliseconds{20});
  halo.exchange(cells);
  EXPECT(cells.front() == 1 && cells.back() == 1);
}

/// The ranks finish their two opens in different orders, and leave the grids to MPI_Finalize.
void concurrent_opens() {
  std::array<MPI_Comm, 2> comms{};
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  const auto open_on = [](MPI_Comm comm) {
    for (int again = 0; again < 6; ++again)
      check(gridcache::mpi::open(comm, file, {.storage = gridcache::Storage::distributed, .block = {8, 8}}));
  };
  const std::array threads{std::jthread{open_on, comms[0]}, std::jthread{open_on, comms[1]}};
}

std::atomic<int> sends_until_failure = -1;

/// The replies to the first requests arrive after the lookup has failed.
void failed_request() {
  const Grid grid = gridcache::mpi::open(
      MPI_COMM_WORLD, file,
      {.storage = gridcache::Storage::distributed, .transport = gridcache::Transport::messages, .block = {8, 8}});
  if (rank == 0) try {
      sends_until_failure = 3;
      grid.prefetch({{0, 0}, {31, 31}});
      EXPECT(false);
    } catch (const gridcache::Error& error) {
      EXPECT(error.kind() == gridcache::ErrorKind::mpi);
    }
  MPI_Barrier(MPI_COMM_WORLD);
  for (int y = 31; y >= 0; --y)
    for (int x = 31; x >= 0; --x) EXPECT(grid.at({1.0 * x, 1.0 * y}) == x + 100 * y);
}

std::atomic<int> frees_by_other_threads = 0;

void endpoint_ends_on_worker() {
  std::jthread{[endpoints = gridcache::Endpoint::create(MPI_COMM_WORLD, 1)]() mutable { endpoints.clear(); }}.join();
  EXPECT(frees_by_other_threads == 0);
}

/// Rank 1 stays outside MPI for two seconds.
void busy_owner() {
  const Grid grid = gridcache::mpi::open(MPI_COMM_WORLD, file, {.storage = gridcache::Storage::distributed});
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) return std::this_thread::sleep_for(std::chrono::seconds{2});
  std::this_thread::sleep_for(std::chrono::milliseconds{100});
  std::array<double, 3> values{};
  const double start = MPI_Wtime();
  grid.sample(std::array<double, 6>{5, 4000, 2000, 3000, 4000, 3500}, values);
  std::printf("%.4f\n", MPI_Wtime() - start);
  EXPECT(values[1] == 302'000 && grid.counters().mpi_transfers > 0);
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

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request) {
  if (sends_until_failure.fetch_sub(1) == 0) return MPI_ERR_OTHER;
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Comm_free(MPI_Comm* comm) {
  int is_main = 0;
  MPI_Is_thread_main(&is_main);
  frees_by_other_threads += 1 - is_main;
  return PMPI_Comm_free(comm);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, std::getenv("TEST_FUNNELED") != nullptr ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT(argc == 3);
  file = argv[2];
  const std::map<std::string, void (*)()> scenarios{{"late_rank", late_rank},
                                                    {"late_asagi_rank", late_asagi_rank},
                                                    {"dropped_exchange", [] { drop_exchange(false); }},
                                                    {"dropped_puts", [] { drop_exchange(true); }},
                                                    {"concurrent_opens", concurrent_opens},
                                                    {"failed_request", failed_request},
                                                    {"endpoint_ends_on_worker", endpoint_ends_on_worker},
                                                    {"busy_owner", busy_owner},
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
