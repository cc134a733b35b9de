// The kernels at work for grids: readers, arrays, subdomains, statistics and the service.
#include <thread>

#include <gridcache/mpi.hpp>
#include <gridcache/service.hpp>
#include <gridcache/stats.hpp>
#include <gridcache/subdomain.hpp>
#include "support/files.hpp"
#include "support/model.hpp"
#include "support/world.hpp"

namespace gridcache::test {
namespace {

std::vector<double> read(const Grid& grid, const CellBox& box) {
  std::vector<double> values(box.cells() * grid.fields().size());
  grid.read(box, values);
  return values;
}

bool needs_no_file() { return has_thread_multiple() || has_windows() || on_one_node(); }

TEST(Readers, OnlyTheyNeedTheFile) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    const Model model{seed};
    const auto file = shared_file([&] { return model.write(); });
    Options options = model.tuned(seed % 2 == 0 || !needs_no_file() ? Storage::replicated : Storage::distributed, seed);
    options.readers = seed < 7 ? 1 : 2;
    const Grid plain = Grid::open(file, model.options());
    const bool reads = world_rank() == 0 || (options.readers == 2 && world_rank() == world_size() / 2);
    Grid grid = mpi::open(MPI_COMM_WORLD, reads ? file : "absent.nc", options);
    EXPECT_TRUE(same_bits(model.check(grid, seed), model.check(plain, seed)));
    EXPECT_EQ(mpi::counters(MPI_COMM_WORLD, grid).scattered_bytes,
              world_size() > options.readers ? plain.placement().store_bytes : 0);
    grid.close();
  }
}

TEST(Readers, ManySlabsAndAThreadWithNoFile) {
  const auto file = shared_file([] { return ramp(1500, 1500, 200); });
  if (!needs_no_file())
    return expect_error(ErrorKind::file, "absent.nc", [&] {
      mpi::open(MPI_COMM_WORLD, world_rank() == 0 ? file : "absent.nc",
                {.storage = Storage::distributed, .readers = 1});
    });
  Grid grid = mpi::open(MPI_COMM_WORLD, world_rank() == 0 ? file : "absent.nc",
                        {.storage = Storage::distributed, .numa = Numa::off, .readers = 1});
  if (!has_thread_multiple() && !on_one_node() && world_rank() > 0)
    std::jthread{[&] {
      expect_error(ErrorKind::mpi, "this rank has no file", [&] { read(grid, grid.all_cells()); });
    }}.join();
  EXPECT_TRUE(read(grid, grid.all_cells()) == read(Grid::open(file), grid.all_cells()));
  grid.close();
}

TEST(FromArray, AnswersLikeTheFile) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    const Model model{seed, /*for_array=*/true};
    const Grid file = Grid::open(shared_file([&] { return model.write(); }), model.options());
    const ArrayLayout layout{file.axes(), model.options().variables};
    Options options = model.tuned(seed % 2 == 0 ? Storage::on_demand : Storage::distributed, seed);
    options.variables.clear();
    options.axes.clear();
    options.fill.clear();  // of raw numbers, which the values no longer are
    CellBox mine = file.all_cells();
    const std::int64_t width = mine.count[0];
    mine.first[0] = width * world_rank() / world_size();
    mine.count[0] = width * (world_rank() + 1) / world_size() - mine.first[0];
    const auto all = read(file, file.all_cells());
    for (Grid grid : {from_array(layout, all, options),
                      mpi::from_array(MPI_COMM_WORLD, layout,
                                      world_rank() == world_size() - 1 ? all : std::vector<double>{}, options),
                      mpi::from_array(MPI_COMM_WORLD, layout, mine, read(file, mine), options)}) {
      EXPECT_TRUE(same_bits(model.check(grid, seed), model.check(file, seed)));
      grid.close();
    }
  }
  const ArrayLayout line{{{.size = 4}}};
  EXPECT_EQ(from_array(line, std::array<std::uint16_t, 4>{1, 2, 65535, 4}).at({2}), 65535);
  expect_error(ErrorKind::usage, "each cell of the array once",
               [&] { mpi::from_array(MPI_COMM_WORLD, line, {{0}, {2}}, std::array{1, 2}); });
  expect_error(ErrorKind::usage, "needs 4, but 2", [&] { from_array(line, std::array{1, 2}); });
}

TEST(Subdomain, EqualsReadWithItsGhostCells) {
  for (std::uint64_t seed = 0; seed < 21; ++seed) {
    const Model model{seed};
    Grid grid =
        mpi::open(MPI_COMM_WORLD, shared_file([&] { return model.write(); }), model.tuned(Storage::distributed, seed));
    const auto part = mpi::subdomain<double>(
        MPI_COMM_WORLD, grid, std::vector<HaloWidth>(grid.dimensions(), {1, grid.dimensions() < 4 ? 2 : 0}));
    const CellBox& stored = part.halo.stored();
    const Grid whole = grid;
    std::vector<double> expected;
    for (std::size_t i = 0; i < stored.cells(); ++i) {
      CellBox cell{stored.first, std::vector<std::int64_t>(grid.dimensions(), 1)};
      bool exists = true;
      for (std::size_t d = 0, rest = i; d < grid.dimensions(); rest /= stored.count[d++]) {
        cell.first[d] += static_cast<std::int64_t>(rest % stored.count[d]);
        exists &= grid.axes()[d].period > 0 || (cell.first[d] >= 0 && cell.first[d] < grid.axes()[d].size);
      }
      for (const double value : exists ? read(whole, cell) : std::vector(grid.fields().size(), std::nan("")))
        expected.push_back(value);
    }
    EXPECT_TRUE(same_bits(part.values, expected)) << seed;
    grid.close();
  }
}

TEST(Stats, AreTheSameInEveryStorage) {
  const auto file = shared_file([] { return ramp(800, 500, 64); });  // enough for threads on three ranks
  for (const Storage storage : {Storage::replicated, Storage::distributed, Storage::on_demand, Storage::direct}) {
    Grid grid = mpi::open(MPI_COMM_WORLD, file, {.storage = storage, .threads = 1 + world_rank() % 3});
    for (const FieldStats& z : {mpi::stats(MPI_COMM_WORLD, grid).at(0), stats(grid).at(0)})
      EXPECT_EQ(std::tuple(z.count, z.missing, z.min, z.max, z.mean),
                std::tuple(400'000, 0, 0, ramp_value(799, 499), ramp_value(399.5, 249.5)));
    grid.close();
  }
}

TEST(Service, OwnRanksServeUntilTheLastClientLeaves) {
  expect_error(ErrorKind::usage, "no rank serves", [] { mpi::connect(); });
  if (world_size() == 1) return;
  const auto yaml = shared_file(
      [] { return write_text("grids: {a: {storage: distributed, file: " + ramp(300, 200).string() + "}}", ".yaml"); });
  for (int server = 0; server < world_size(); ++server) {
    if (world_rank() == server) {
      expect_error(ErrorKind::file, "absent.yaml", [] { mpi::serve(MPI_COMM_WORLD, "absent.yaml"); });
      mpi::serve(MPI_COMM_WORLD, yaml);
      continue;
    }
    expect_error(ErrorKind::file, "absent.yaml", [] { mpi::connect(); });
    mpi::Connection connection = mpi::connect();
    int clients = 0;
    MPI_Comm_size(connection.comm, &clients);
    EXPECT_EQ(clients, world_size() - 1);
    std::this_thread::sleep_for(std::chrono::milliseconds{20 * world_rank()});
    EXPECT_EQ(connection.catalog.grid("a").at({299, 199}), ramp_value(299, 199));
    connection.leave();
    MPI_Comm_free(&connection.comm);
  }
}

}  // namespace
}  // namespace gridcache::test
