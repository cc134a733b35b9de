#include <netcdf.h>

#include <atomic>
#include <latch>
#include <random>
#include <thread>

#include <gridcache/grid.hpp>
#include "grid/storage/store.hpp"
#include "numa/topology.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

constexpr std::uint64_t kBlockBytes = sizeof(float) * 16 * 16;

Grid on_demand(const std::filesystem::path& file, std::uint64_t blocks) {
  return Grid::open(
      file, {.outside = Outside::nan, .storage = Storage::on_demand, .cache = blocks * kBlockBytes, .block = {16, 16}});
}

TEST(Counters, AreExactForAKnownPattern) {
  const Grid grid = on_demand(ramp(64, 16, 16), 1);
  for (const double x : {0, 1, 15, 16, 17, 0, 99}) (void)grid.at({x, 0});
  Counters counters = grid.counters();
  EXPECT_GT(std::exchange(counters.nanoseconds_waited, 0), 0);
  EXPECT_GT(std::exchange(counters.nanoseconds_opening, 0), 0);
  counters.unbound_threads = 0;  // that depends on the machine
  EXPECT_EQ(counters, (Counters{.accesses = 7,
                                .misses = 3,
                                .outside = 1,
                                .file_loads = 3,
                                .file_bytes = 3 * kBlockBytes,
                                .evictions = 2,
                                .distinct_blocks = 2}));
  EXPECT_EQ(counters.hits(), 4);
}

TEST(Counters, KeepThoseOfThousandsOfEndedThreads) {
  const Grid grid = Grid::open(ramp(4, 4));
  for (int wave = 0; wave < 1000; ++wave) {
    std::array<std::jthread, 3> threads;
    for (auto& thread : threads) thread = std::jthread{[&] { EXPECT_EQ(grid.at({1, 2}), ramp_value(1, 2)); }};
  }
  EXPECT_EQ(grid.counters().accesses, 3000);
  EXPECT_LE(grid.thread_counters().size(), 3);
}

TEST(Cache, ABatchLoadsEachCompressedChunkOnceEvenIfOnlyOneFits) {
  const Grid grid = on_demand(ramp(128, 128, 16), 1);
  std::mt19937 random{1};
  std::vector<double> points(20'000), values(10'000);
  for (double& coordinate : points) coordinate = static_cast<double>(random() % 128);
  grid.sample(points, values);
  EXPECT_EQ(grid.counters().file_loads, 64);
  for (std::size_t p = 0; p < values.size(); ++p) ASSERT_EQ(values[p], ramp_value(points[2 * p], points[2 * p + 1]));
}

TEST(Cache, SurvivesASweepALittleLargerThanItself) {
  const Grid grid = on_demand(ramp(1760, 16, 16), 100);  // 110 blocks
  for (int sweep = 0; sweep < 20; ++sweep)
    for (int block = 0; block < 110; ++block) EXPECT_EQ(grid.at({16.0 * block, 0}), 16 * block);
  EXPECT_LT(grid.counters().file_loads, 20 * 110 / 3);
}

TEST(Cache, FewCellsOfABlockAreFetchedAlone) {
  const auto file = ramp(1024, 1024);
  const Options options{.storage = Storage::on_demand, .cache = 1 << 18, .block = {128, 128}};
  const Grid batch = Grid::open(file, options);
  std::array<double, 2> values{};
  batch.sample(std::array{5.0, 5.0, 900.0, 900.0}, values);
  EXPECT_EQ(batch.counters().file_bytes, 8);

  const Grid single = Grid::open(file, options);
  for (int i = 0; i < 6400; ++i)
    EXPECT_EQ(single.at({128.0 * (i % 8), 128.0 * (i / 8 % 8)}),
              ramp_value(128 * (i % 8), 128 * (i / 8 % 8)));  // NOLINT(bugprone-integer-division)
  const Counters thrashed = single.counters();
  EXPECT_LT(thrashed.file_bytes, 400 << 16) << "a thrashing cache should stop taking whole blocks";
  const auto misses_after = [&](int lookups) {
    for (int i = 0; i < lookups; ++i) (void)single.at({200.0 + i % 10, 200});
    return single.counters().misses;
  };
  const std::uint64_t settled = misses_after(1000);
  EXPECT_EQ(misses_after(1000), settled) << "and take one again once its cells have cost as much";
}

TEST(Cache, PrefetchLeavesNothingToMiss) {
  const Grid grid = on_demand(ramp(128, 128, 16), 9);
  for (int x = 0; x < 128; x += 16) (void)grid.at({1.0 * x, 127});
  EXPECT_TRUE(grid.prefetch({{10, 10}, {40, 40}}));
  const Counters before = grid.counters();
  for (int i = 0; i < 961; ++i) (void)grid.at({10.0 + i % 31, 10.0 + std::floor(i / 31.0)});
  EXPECT_EQ(grid.counters().misses, before.misses);
  EXPECT_FALSE(grid.prefetch({{0, 0}, {127, 127}}));
}

TEST(Cache, HoldsEachBlockOnceWhateverThreadsAsk) {
  const auto file = ramp(128, 128, 16);
  for (const auto& [planned, threads] : {std::pair{8, 1}, {1, 8}, {0, 2}}) {
    const Grid grid = Grid::open(
        file, {.storage = Storage::on_demand, .cache = 64 * kBlockBytes, .threads = planned, .block = {16, 16}});
    std::latch all_done{threads};
    std::vector<std::jthread> team(threads);
    for (auto& thread : team)
      thread = std::jthread{[&] {
        for (int i = 0; i < 5000; ++i)
          EXPECT_EQ(grid.at({i * 37 % 128 * 1.0, i % 127 * 1.0}), ramp_value(i * 37 % 128, i % 127));
        all_done.arrive_and_wait();
      }};
    team.clear();
    EXPECT_EQ(grid.counters().file_loads, 64);
    EXPECT_EQ(grid.counters().evictions, 0);
  }
}

TEST(Cache, AWorkingSetSettlesInACacheThatIsFull) {
  const Grid grid = on_demand(ramp(1024, 256, 16), 100);
  EXPECT_FALSE(grid.prefetch({{0, 16}, {1023, 255}}));
  const std::uint64_t before = grid.counters().file_loads;
  for (int i = 0; i < 20'000; ++i) (void)grid.at({i * 37 % 800 * 1.0, 0});
  EXPECT_LE(grid.counters().file_loads - before, 60) << "for 50 blocks";
}

TEST(Siblings, ABlockIsReadWhileAnotherThreadEvicts) {
  const Grid grid = on_demand(ramp(96, 16, 16), 4);
  std::atomic<bool> enough = false;
  const auto walk = [&](unsigned seed) {
    std::minstd_rand random{seed};
    for (int i = 0; i < 2'000'000 && !enough; ++i) {
      const auto x = static_cast<double>(random() % 96), y = static_cast<double>(random() % 16);
      ASSERT_EQ(grid.at({x, y}), ramp_value(x, y));
      if (i % 256 != 255) continue;
      const auto threads = grid.thread_counters();
      if (threads.size() == 2 &&
          std::ranges::all_of(threads, [](const Counters& c) { return c.sibling_copies > 2000 && c.evictions > 2000; }))
        enough = true;
    }
  };
  std::jthread other{walk, 1};
  walk(2);
  other.join();
  EXPECT_TRUE(enough);
}

TEST(Domains, AThreadThatMovesReadsWhatItHadCopiedInPlace) {
  namespace numa = detail::numa;
  if (numa::domain_count() != 2) GTEST_SKIP() << "this machine does not have two NUMA domains";
  const Grid grid = Grid::open(ramp(64, 64), {.numa = Numa::copy, .block = {16, 16}});
  const std::vector<int> cpus = numa::process_cpus();
  std::jthread{[&] {
    ASSERT_TRUE(numa::bind_thread(cpus.front()));
    EXPECT_EQ(grid.at({63, 63}), ramp_value(63, 63));
    EXPECT_EQ(grid.counters().numa_copies, 1);
    ASSERT_TRUE(numa::bind_thread(cpus.back()));
    EXPECT_EQ(grid.at({0, 63}), ramp_value(0, 63));
    std::vector<double> values(100);
    grid.sample(std::vector<double>(200, 63), values);
    EXPECT_THAT(values, ::testing::Each(ramp_value(63, 63)));
  }}.join();
}

TEST(Storage, DirectReadsTheFileAtEachLookup) {
  const Grid grid = Grid::open(ramp(8, 8), {.storage = Storage::direct});
  for (int i = 0; i < 5; ++i) EXPECT_EQ(grid.at({1, 1}), ramp_value(1, 1));
  EXPECT_EQ(grid.counters().file_loads, 5);
}

TEST(Storage, ASparseTerabyteOpensOnDemandAndReadsItsFarCorner) {
  const auto path = scratch_path(".nc");
  constexpr std::size_t kEdge = 600'000;
  int file = 0, variable = 0;
  std::array<int, 2> ids{};
  check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file));
  check_netcdf(nc_def_dim(file, "y", kEdge, ids.data()));
  check_netcdf(nc_def_dim(file, "x", kEdge, &ids[1]));
  check_netcdf(nc_def_var(file, "z", NC_FLOAT, 2, ids.data(), &variable));
  check_netcdf(nc_def_var_chunking(file, variable, NC_CHUNKED, std::array<std::size_t, 2>{70, 70}.data()));
  check_netcdf(nc_put_vara_float(file, variable, std::array{kEdge - 2, kEdge - 2}.data(),
                                 std::array<std::size_t, 2>{2, 2}.data(), std::array{1.F, 2.F, 3.F, 4.F}.data()));
  check_netcdf(nc_close(file));

  const Grid grid = Grid::open(path, {.interpolation = Interpolation::linear});
  EXPECT_EQ(grid.placement().storage, Storage::on_demand);
  EXPECT_EQ(grid.counters().file_bytes, 0);
  std::array<double, 3> values{};
  grid.sample(std::array<double, 6>{kEdge - 1, kEdge - 1, kEdge - 1.5, kEdge - 1.5, 0, 0}, values);
  EXPECT_THAT(values, ::testing::ElementsAre(4, 2.5, ::testing::IsNan()));
  EXPECT_EQ(grid.at({kEdge - 2, kEdge - 1}), 3);
  expect_error(ErrorKind::memory, "read on_demand", [&] { Grid::open(path, {.storage = Storage::replicated}); });
}

TEST(Storage, AClosedGridRefusesLookupsAndKeepsItsCounters) {
  Grid grid = Grid::open(ramp(4, 4));
  const Grid copy = grid;
  EXPECT_EQ(copy.at({1, 1}), ramp_value(1, 1));
  grid.close();
  grid.close();
  expect_error(ErrorKind::usage, "has been closed", [&] { return copy.at({1, 1}); });
  EXPECT_EQ(copy.counters().accesses, 1);
}

TEST(Partition, DealsATerabyteTo65536Ranks) {
  using namespace detail;
  constexpr std::int64_t kRanks = 65'536;
  const BlockLayout layout{{6501, 6502, 6503, 1, 1, 1, 1}, {32, 16, 16, 1, 1, 1, 1}};
  const Partition partition{layout, kRanks};
  std::int64_t next = 0;
  for (std::int64_t rank = 0; rank < kRanks; ++rank) {
    const PositionRange share = partition.range_of(rank, rank + 1);
    ASSERT_EQ(share.first, std::exchange(next, share.end));
    ASSERT_LE((share.end - share.first) * 4, 17 << 20);
    ASSERT_EQ(partition.owner_of(partition.first_block_of(rank)), rank);
    ASSERT_EQ(partition.owner_of(partition.first_block_of(rank + 1) - 1), rank);
    std::int64_t boxed = 0;
    const auto boxes = partition.boxes_of(rank);
    for (const IndexBox& box : boxes) boxed += box.cells();
    ASSERT_EQ(boxed, share.end - share.first);
    ASSERT_LE(boxes.size(), 5);
  }
  EXPECT_EQ(next, std::int64_t{6501} * 6502 * 6503);
}

}  // namespace
}  // namespace gridcache::test
