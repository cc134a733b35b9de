// These run on any ranks, hosts and thread level, and expect what each combination should give.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include <gridcache/mpi.hpp>
#include "comm/mpi/transfer_limit.hpp"
#include "numa/topology.hpp"
#include "support/files.hpp"
#include "support/model.hpp"
#include "support/transfer_watch.hpp"
#include "support/world.hpp"

namespace gridcache::test {
namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const Options kDistributed{.storage = Storage::distributed, .block = {8, 8}};

/// Between TCP hosts a get waits for its target, so `auto` prefers messages.
Transport meant_by(Transport transport) {
  if (transport != Transport::automatic) return transport;
  if (has_thread_multiple()) return Transport::messages;
  return has_windows() ? Transport::rma : Transport::file;
}

void expect_whole_ramp(const Grid& grid) {
  for (std::int64_t y = 0; y < grid.axes()[1].size; y += 3)
    for (std::int64_t x = 0; x < grid.axes()[0].size; x += 5) {
      const std::array point{static_cast<double>(x), static_cast<double>(y)};
      ASSERT_EQ(grid.at(point), ramp_value(point[0], point[1]));
    }
}

void expect_path(const Grid& grid, Storage storage, Transport transport, bool on_other_thread) {
  const bool crosses = storage == Storage::distributed && !on_one_node();
  EXPECT_EQ(grid.placement().storage, storage);
  EXPECT_EQ(grid.placement().transport, crosses ? std::optional{meant_by(transport)} : std::nullopt);
  const bool by_mpi = crosses && meant_by(transport) != Transport::file && (!on_other_thread || has_thread_multiple());
  const bool by_file = storage == Storage::on_demand || storage == Storage::direct || (crosses && !by_mpi);
  const Counters counters = mpi::counters(MPI_COMM_WORLD, grid);
  EXPECT_EQ(counters.mpi_transfers > 0, by_mpi);
  EXPECT_EQ(counters.file_loads > 0, by_file);
}

TEST(Fork, AChildReadsItsNodeAndNeverWaitsForAnother) {
  Grid grid = mpi::open(MPI_COMM_WORLD, shared_file([] { return ramp(64, 64); }), kDistributed);
  const bool has_all = on_one_node();
  const pid_t child = fork();
  for (int y = 0; child == 0 && y < 64; ++y) try {
      alarm(30);
      if (grid.at({63, 1.0 * y}) != ramp_value(63, y)) _exit(1);
    } catch (const Error& error) {
      if (has_all || !std::string_view{error.what()}.starts_with("a child of fork")) _exit(1);
    }
  if (child == 0) _exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  grid.close();
}

TEST(SpareCpu, DiffersForRanksThatShareTheirCpus) {
  const std::vector<int> own = detail::numa::process_cpus();
  const int cpu = mpi::spare_cpu(MPI_COMM_WORLD);
  EXPECT_THAT(own, ::testing::Contains(cpu));
  EXPECT_EQ(mpi::spare_cpu(MPI_COMM_WORLD, static_cast<int>(own.size())), -1);
  int first_ranks = cpu;
  MPI_Bcast(&first_ranks, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (world_rank() == 1 && own.size() > 1) {
    EXPECT_NE(cpu, first_ranks);
  }
}

TEST(Matrix, EveryStorageAndTransportGivesTheSameBitsByItsOwnPath) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    const Model model{seed};
    const auto file = shared_file([&] { return model.write(); });
    const std::uint64_t mine = seed + 10 * static_cast<std::uint64_t>(world_rank());
    const auto expected = model.check(Grid::open(file, model.options()), mine);
    for (const Storage storage : {Storage::replicated, Storage::distributed, Storage::on_demand, Storage::direct})
      for (const Transport transport : {Transport::automatic, Transport::rma, Transport::messages, Transport::file}) {
        SCOPED_TRACE(::testing::Message()
                     << "seed " << seed << ", storage " << int(storage) << ", transport " << int(transport));
        Options options = model.tuned(storage, seed);
        options.transport = transport;
        options.block.assign(options.block.size(), 3);
        options.cache = 1024;
        if (storage == Storage::distributed && !transport_works(transport)) {
          expect_error(ErrorKind::mpi, "transport", [&] { mpi::open(MPI_COMM_WORLD, file, options); });
          continue;
        }
        Grid grid = mpi::open(MPI_COMM_WORLD, file, options);
        EXPECT_TRUE(same_bits(model.check(grid, mine), expected));
        expect_path(grid, storage, transport, false);
        grid.close();
        grid = mpi::open(MPI_COMM_WORLD, file, options);  // else the cache might have all that the thread needs
        std::jthread{[&] { EXPECT_TRUE(same_bits(model.check(grid, mine), expected)); }}.join();
        expect_path(grid, storage, transport, true);
        grid.close();
      }
  }
}

TEST(Property, RandomGridsFromSeveralThreadsOfEveryRank) {
  for (std::uint64_t seed = 2000; seed < 2028; ++seed) {
    const Model model{seed};
    Options options = model.tuned(seed % 4 == 0 ? Storage::replicated : Storage::distributed, seed);
    if (has_windows()) options.transport = Transport::rma;
    Grid grid = mpi::open(MPI_COMM_WORLD, shared_file([&] { return model.write(); }), options);
    const auto check = [&](std::uint64_t thread) {
      SCOPED_TRACE(seed);
      model.check(grid, seed + 2 * static_cast<std::uint64_t>(world_rank()) + thread);
    };
    std::jthread other{check, 1};
    check(0);
    other.join();
    grid.close();
  }
}

TEST(Counters, ArePredictedExactlyAcrossNodes) {
  // Twelve blocks of 8 x 8 floats. Rank 0 looks up two points in each; the others, none.
  Grid grid = mpi::open(MPI_COMM_WORLD, shared_file([] { return ramp(8, 96); }), kDistributed);
  for (int y = 0; y < 96 && world_rank() == 0; y += 4) EXPECT_EQ(grid.at({1, 1.0 * y}), ramp_value(1, y));
  const LevelReport report = mpi::report(MPI_COMM_WORLD, grid).levels.at(0);
  const bool crosses_nodes = !on_one_node();
  if (world_rank() == 0) {
    const std::uint64_t far = 12 - grid.placement().store_bytes / 256;
    Counters expected{.accesses = 24, .misses = far, .distinct_blocks = far};
    const bool by_file = grid.placement().transport == Transport::file;
    (by_file ? expected.file_loads : expected.mpi_transfers) = far;
    (by_file ? expected.file_bytes : expected.mpi_bytes) = far * 256;
    for (const auto member :
         {&Counters::nanoseconds_opening, &Counters::nanoseconds_waited, &Counters::unbound_threads})
      expected.*member = report.total.*member;
    EXPECT_EQ(report.total, expected);
    EXPECT_EQ(far > 0, crosses_nodes);
  }
  const CounterSpread& accesses = *std::ranges::find(report.spreads, "accesses", &CounterSpread::name);
  EXPECT_EQ(std::tuple(accesses.sum, accesses.min, accesses.max, accesses.worst_rank),
            std::tuple(24, world_size() > 1 ? 0 : 24, 24, 0));
  grid.close();
}

class Transfers : public ::testing::TestWithParam<Transport> {};
INSTANTIATE_TEST_SUITE_P(By, Transfers, ::testing::Values(Transport::rma, Transport::messages));

TEST_P(Transfers, AreCutAtTheLimit) {
  if (on_one_node() || !transport_works(GetParam())) GTEST_SKIP() << "this transport carries nothing here";
  const auto file = shared_file([] { return ramp(40, 40); });
  const std::size_t limit = std::exchange(detail::largest_transfer_bytes, 22);
  Options options = kDistributed;
  options.transport = GetParam();
  Grid blocks = mpi::open(MPI_COMM_WORLD, file, options);
  EXPECT_EQ(largest_fetch_bytes([&] { expect_whole_ramp(blocks); }), 22) << "of a block's 256";
  blocks.close();

  options.cache = 1;
  options.threads = 1;
  Grid cells = mpi::open(MPI_COMM_WORLD, file, options);
  std::vector<double> points, values(40);
  for (int i = 0; i < 40; ++i) points.insert(points.end(), {1.0 * (i % 5) * 8, 1.0 * i});
  EXPECT_EQ(largest_fetch_bytes([&] { cells.sample(points, values); }), 20) << "whole cells";
  for (std::size_t p = 0; p < 40; ++p) EXPECT_EQ(values[p], ramp_value(points[2 * p], points[2 * p + 1]));
  cells.close();
  detail::largest_transfer_bytes = limit;
}

TEST(Lifetime, ARankThatFinishesFirstKeepsServing) {
  const auto file = shared_file([] { return ramp(64, 64); });
  for (int slow = 0; slow < world_size(); ++slow) {
    Grid grid = mpi::open(MPI_COMM_WORLD, file, kDistributed);
    if (world_rank() == slow) {
      std::this_thread::sleep_for(std::chrono::milliseconds{30});
      expect_whole_ramp(grid);
    }
    grid.close();
  }
}

TEST(Lifetime, AGridThatOneRankDropsServesTheOthersUntilFinalize) {
  std::optional grid{mpi::open(MPI_COMM_WORLD, shared_file([] { return ramp(64, 64); }), kDistributed)};
  if (world_rank() == 0) grid.reset();
  MPI_Barrier(MPI_COMM_WORLD);
  if (grid) expect_whole_ramp(*grid);
}

TEST(Layout, MoreRanksThanBlocks) {
  Grid grid = mpi::open(MPI_COMM_WORLD, shared_file([] { return ramp(6, 4); }), kDistributed);
  expect_whole_ramp(grid);
  grid.close();
}

TEST(Layout, RanksDealtRoundRobinOverNodes) {
  MPI_Comm mixed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, world_rank() % 2, &mixed);
  Grid grid = mpi::open(mixed, shared_file([] { return ramp(50, 70); }), kDistributed);
  MPI_Comm_free(&mixed);
  expect_whole_ramp(grid);
  grid.close();
}

TEST(Failure, OnOneRankIsTheSameErrorOnAll) {
  if (world_size() == 1) GTEST_SKIP() << "needs two ranks";
  const auto file = shared_file([] { return ramp(8, 8); });
  const bool odd = world_rank() == 1;
  expect_error(ErrorKind::file, "on rank 1: nowhere.nc: No such file",
               [&] { mpi::open(MPI_COMM_WORLD, odd ? "nowhere.nc" : file); });
  expect_error(ErrorKind::usage, "rank 0 sees a different file",
               [&] { mpi::open(MPI_COMM_WORLD, odd ? ramp(8, 9) : file); });
  expect_error(ErrorKind::usage, "outside=clamp here, but outside=error on rank 0",
               [&] { mpi::open(MPI_COMM_WORLD, file, {.outside = odd ? Outside::clamp : Outside::error}); });
  EXPECT_EQ(
      mpi::open(MPI_COMM_WORLD, file, {.storage = odd ? Storage::direct : Storage::on_demand}).placement().storage,
      Storage::on_demand);
}

TEST(Catalog, IsReadByRankZeroAndFailsOnAll) {
  const auto yaml = [](const std::string& more) {
    return shared_file([&] {
      return write_text(
          "defaults: {storage: distributed, block: [8, 8]}\ngrids:\n  a: " + ramp(30, 30).string() + "\n" + more,
          ".yaml");
    });
  };
  Catalog catalog = mpi::load(MPI_COMM_WORLD, yaml(""));
  if (world_rank() == world_size() - 1) expect_whole_ramp(catalog.grid("a"));
  EXPECT_THAT(mpi::report(MPI_COMM_WORLD, catalog.grid("a")).table(), ::testing::ContainsRegex("accesses +60"));
  catalog.close();
  expect_error(ErrorKind::file, "b.nc: No such file", [&] { mpi::load(MPI_COMM_WORLD, yaml("  b: b.nc")); });
  expect_error(ErrorKind::option, ":4: unknown key 'fil'",
               [&] { mpi::load(MPI_COMM_WORLD, yaml("  b: {fil: b.nc}")); });
}

}  // namespace
}  // namespace gridcache::test
