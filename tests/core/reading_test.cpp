// How lookups read their file: by whole chunks, ahead of a sweep, and by what that costs.
#include <fcntl.h>
#include <fmt/format.h>
#include <netcdf.h>
#include <sys/stat.h>

#include <fstream>
#include <random>
#include <thread>

#include <gridcache/grid.hpp>
#include <gridcache/netcdf_lock.hpp>
#include "base/stopwatch.hpp"
#include "grid/cache/cost_meter.hpp"
#include "grid/cache/fetch_policy.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

double step_value(double x, double y, double step) { return x + 1024 * y + 2 * step; }

/// Each variable has `step_value` plus its number. With a chunk edge, each step is deflated in such squares.
std::filesystem::path steps(std::size_t edge, std::size_t count, std::size_t chunk, int variables = 1) {
  auto path = scratch_path(".nc");
  int file = 0, variable = 0;
  std::array<int, 3> dimensions{};
  check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file));
  check_netcdf(nc_def_dim(file, "step", count, dimensions.data()));
  check_netcdf(nc_def_dim(file, "y", edge, &dimensions[1]));
  check_netcdf(nc_def_dim(file, "x", edge, &dimensions[2]));
  std::vector<float> values;
  for (std::size_t step = 0; step < count; ++step)
    for (std::size_t y = 0; y < edge; ++y)
      for (std::size_t x = 0; x < edge; ++x) values.push_back(static_cast<float>(step_value(x, y, step)));
  for (int n = 0; n < variables; ++n) {
    check_netcdf(nc_def_var(file, fmt::format("v{}", n).c_str(), NC_FLOAT, 3, dimensions.data(), &variable));
    if (chunk > 0) {
      check_netcdf(nc_def_var_chunking(file, variable, NC_CHUNKED, std::array{std::size_t{1}, chunk, chunk}.data()));
      check_netcdf(nc_def_var_deflate(file, variable, 1, 1, 1));
    }
    check_netcdf(nc_put_var_float(file, variable, values.data()));
    for (float& value : values) ++value;
  }
  check_netcdf(nc_close(file));
  return path;
}

/// Random points, halfway between two steps.
void check_batch(const Grid& grid, std::size_t count) {
  std::mt19937 random{1};
  std::vector<double> points, values(count);
  for (std::size_t i = 0; i < 3 * count; ++i) {
    const Axis& axis = grid.axes()[i % 3];
    points.push_back(axis.lower + static_cast<double>(random() % (axis.size - 1)) + (i % 3 == 2 ? 0.5 : 0));
  }
  grid.sample(points, values);
  for (std::size_t i = 0; i < count; ++i)
    ASSERT_EQ(values[i], step_value(points[3 * i], points[3 * i + 1], points[3 * i + 2]));
}

TEST(Chunks, ABatchInflatesEachOnceThoughTheCacheIsSmallerThanOne) {
  const auto file = steps(256, 10, 256);
  for (const Storage storage : {Storage::on_demand, Storage::direct})
    for (const std::size_t count : {300, 400'000}) {
      const Options options{.interpolation = Interpolation::linear, .storage = storage, .cache = 1000};
      const Grid grid = Grid::open(file, options);
      check_batch(grid, count);
      EXPECT_EQ(grid.counters().file_loads, 10) << count;

      const Grid nested = Grid::open({.levels = {{file, options}, {file, options}}});
      check_batch(nested, count);
      EXPECT_EQ(nested.counters().file_loads, 10) << count;
    }
}

TEST(Chunks, TwoStepsDoNotEvictEachOther) {
  const Grid grid = Grid::open(steps(256, 10, 256),
                               {.interpolation = Interpolation::linear, .storage = Storage::on_demand, .cache = 1000});
  for (int i = 0; i < 200; ++i) EXPECT_EQ(grid.at({1.0 * i, 7, 3.5}), step_value(i, 7, 3.5));
  EXPECT_EQ(grid.counters().file_loads, 2);
}

TEST(Chunks, BlocksFollowThemWhereARegionCutsThem) {
  Options options{.interpolation = Interpolation::linear, .storage = Storage::on_demand, .cache = 1000};
  options.set_all("region=40:200,70:130; block=10,10");
  const Grid grid = Grid::open(steps(256, 3, 64), options);
  check_batch(grid, 5000);
  EXPECT_EQ(grid.counters().file_loads, 4 * 2 * 3);
}

TEST(Misses, InHundredsOfVariablesReadLittle) {
  Options options{.storage = Storage::on_demand};
  for (int n = 0; n < 200; ++n) options.variables.push_back(fmt::format("v{}", n));
  const Grid grid = Grid::open(steps(128, 2, 0, 200), options);
  std::vector<double> values(200);
  grid.at(std::array{100.0, 90.0, 1.0}, values);
  EXPECT_EQ(values[199], step_value(100, 90, 1) + 199);
  EXPECT_LE(grid.counters().file_bytes, 256 << 10);
}

bool loads_in_time(const Grid& grid, std::uint64_t count) {
  for (const detail::Stopwatch watch; grid.counters().file_loads < count && watch.seconds() < 30;)
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  return grid.counters().file_loads == count;
}

TEST(ReadAhead, LoadsTheNextStepWhileTheCallerHasNetcdf) {
  const Grid grid = Grid::open(steps(1024, 8, 1024), {.storage = Storage::on_demand, .cache = 16 << 20});
  for (int step = 0; step < 8; ++step) {
    EXPECT_EQ(grid.at({5, 6, 1.0 * step}), step_value(5, 6, step));
    const std::scoped_lock own_use{netcdf_mutex()};
    ASSERT_TRUE(loads_in_time(grid, step == 0 ? 1 : std::min(step + 2, 8))) << step;
  }
  EXPECT_EQ(grid.counters().background_loads, 6);
}

TEST(ReadAhead, FollowsAWalkBackwardsAndLeavesJumpsAlone) {
  const auto file = steps(1024, 8, 1024);
  const Grid backwards = Grid::open(file, {.storage = Storage::on_demand});
  for (const double step : {7, 6, 5}) EXPECT_EQ(backwards.at({5, 6, step}), step_value(5, 6, step));
  EXPECT_TRUE(loads_in_time(backwards, 4));

  Grid jumping = Grid::open(file, {.storage = Storage::on_demand});
  for (const double step : {0, 6, 2, 4}) EXPECT_EQ(jumping.at({5, 6, step}), step_value(5, 6, step));
  jumping.close();
  EXPECT_EQ(jumping.counters().file_loads, 4);
}

TEST(ReadAhead, ADamagedChunkFailsOnlyTheLookupThatNeedsIt) {
  const auto file = steps(1024, 3, 1024);
  std::fstream{file, std::ios::in | std::ios::out | std::ios::binary}.seekp(-40, std::ios::end)
      << "damaged by the test";
  const Grid grid = Grid::open(file, {.storage = Storage::on_demand});
  for (const double step : {0, 1, 0}) EXPECT_EQ(grid.at({5, 6, step}), step_value(5, 6, step));
  expect_error(ErrorKind::file, "damaged", [&] { return grid.at({5, 6, 2}); });
}

TEST(Costs, AreThoseThatWereMeasuredAndDecideTheFetch) {
  using namespace detail;
  const auto keeps_for_50_cells = [](const FetchCosts& truth) {
    CostMeter meter{{.round_trip = 20'000, .cell = 50, .block = 20'000}};
    for (std::size_t trip = 0; trip < 1000; ++trip) {
      const std::size_t cells = 1 << trip % 12, blocks = 1 + trip % 5;
      meter.note_cells(cells, truth.round_trip + truth.cell * static_cast<double>(cells));
      meter.note_blocks(blocks, truth.round_trip + truth.block * static_cast<double>(blocks));
    }
    meter.note_blocks(1, 1e9);  // the thread was descheduled
    EXPECT_NEAR(meter.costs().cell / truth.cell, 1, 0.5);
    EXPECT_NEAR(meter.costs().block / truth.block, 1, 0.5);
    Payments payments{1000, 10};
    const std::vector<WantedCell> cells(50);
    return FetchPolicy{payments, 0}.batch_keeps({.cells = cells}, meter.costs(), false, 10'000, 0);
  };
  EXPECT_TRUE(keeps_for_50_cells({.round_trip = 2000, .cell = 300, .block = 4000})) << "a fast network";
  EXPECT_FALSE(keeps_for_50_cells({.round_trip = 100'000, .cell = 20, .block = 500'000})) << "a slow one";
}

TEST(KeptFile, MayBeTouchedButNotChanged) {
  for (const auto& file : {steps(64, 4, 0), steps(64, 4, 64), steps(1024, 4, 0)}) {
    const Grid grid = Grid::open(file, {.storage = Storage::on_demand, .cache = 1});
    for (const double step : {0, 1}) {
      std::this_thread::sleep_for(std::chrono::milliseconds{20});  // past the file system's tick
      ASSERT_EQ(utimensat(AT_FDCWD, file.c_str(), nullptr, 0), 0);
      EXPECT_EQ(grid.at({5, 6, step}), step_value(5, 6, step));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    std::fstream{file, std::ios::in | std::ios::out | std::ios::binary}.seekp(-9000, std::ios::end) << "changed";
    expect_error(ErrorKind::file, "changed while it was open", [&] { return grid.at({5, 6, 3}); });
  }
}

}  // namespace
}  // namespace gridcache::test
