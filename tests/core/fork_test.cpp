// Children of fork, as Python's multiprocessing makes them.
#include <netcdf.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <random>
#include <thread>

#include <gridcache/grid.hpp>
#include "support/files.hpp"

namespace gridcache::test {
namespace {

constexpr std::size_t kEdge = 300;

std::filesystem::path classic_ramp() {
  auto path = scratch_path(".nc");
  int file = 0, variable = 0;
  std::array<int, 2> dimensions{};
  check_netcdf(nc_create(path.c_str(), NC_CLOBBER, &file));
  check_netcdf(nc_def_dim(file, "y", kEdge, &dimensions[0]));
  check_netcdf(nc_def_dim(file, "x", kEdge, &dimensions[1]));
  check_netcdf(nc_def_var(file, "z", NC_FLOAT, 2, dimensions.data(), &variable));
  check_netcdf(nc_enddef(file));
  std::vector<double> values;
  for (std::size_t y = 0; y < kEdge; ++y)
    for (std::size_t x = 0; x < kEdge; ++x) values.push_back(ramp_value(x, y));
  check_netcdf(nc_put_var_double(file, variable, values.data()));
  check_netcdf(nc_close(file));
  return path;
}

bool reads_right(const Grid& grid, std::uint64_t seed, int count) {
  std::mt19937_64 random{seed};
  bool right = true;
  for (int n = 0; n < count; ++n) {
    const auto x = static_cast<double>(random() % kEdge), y = static_cast<double>(random() % kEdge);
    right &= grid.at({x, y}) == ramp_value(x, y);
  }
  return right;
}

pid_t start_child(const Grid& grid, std::uint64_t seed, int count) {
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(30);  // a hang ends it
  _exit(reads_right(grid, seed, count) ? 0 : 1);
}

void expect_success(pid_t child) {
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(Fork, ParentAndChildrenReadAtOnce) {
  for (const auto& file : {classic_ramp(), ramp(kEdge, kEdge)}) {
    const Grid grid = Grid::open(file, {.storage = Storage::direct});
    const std::array children{start_child(grid, 1, 20'000), start_child(grid, 2, 20'000)};
    EXPECT_TRUE(reads_right(grid, 3, 20'000));
    for (const pid_t child : children) expect_success(child);
  }
}

TEST(Fork, WhileOtherThreadsMiss) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's allocator can itself stay locked in the child";
#endif
  for (const auto& file : {classic_ramp(), ramp(kEdge, kEdge, 50)}) {
    const Grid grid = Grid::open(file, {.storage = Storage::on_demand, .cache = 1, .block = {50, 50}});
    std::atomic<bool> right = true;
    const auto look_up = [&](const std::stop_token& stop) {
      for (std::uint64_t seed = 0; !stop.stop_requested(); ++seed)
        if (!reads_right(grid, seed, 20)) right = false;
    };
    const std::array threads{std::jthread{look_up}, std::jthread{look_up}};
    for (std::uint64_t seed = 0; seed < 30; ++seed) expect_success(start_child(grid, seed, 50));
    EXPECT_TRUE(right);
  }
}

}  // namespace
}  // namespace gridcache::test
