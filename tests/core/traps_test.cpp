// A caller that has floating-point traps on, as gfortran's -ffpe-trap gives. Where one is raised, the process ends.
#include <cfenv>

#include <gridcache/describe.hpp>
#include <gridcache/grid.hpp>
#include <gridcache/stats.hpp>
#include "support/files.hpp"

namespace gridcache::test {
namespace {

constexpr int kTraps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

class Traps : public ::testing::Test {
protected:
  void SetUp() override {
    std::feclearexcept(FE_ALL_EXCEPT);
    if (feenableexcept(kTraps) < 0) GTEST_SKIP() << "this processor has no traps";
  }
  void TearDown() override { fedisableexcept(kTraps); }
};

TEST_F(Traps, MissingValuesRaiseNone) {
  for (const char* attributes : {"", "v:valid_range = 0.f, 100.f;", "v:scale_factor = 1.; v:_FillValue = NaNf;"})
    for (const Interpolation method : {Interpolation::nearest, Interpolation::linear})
      for (const Storage storage : {Storage::replicated, Storage::on_demand}) {
        const auto file = line("0, 1, 2, 3", "1, 2, NaNf, 4", attributes);
        const Grid grid = Grid::open(file, {.interpolation = method, .outside = Outside::nan, .storage = storage});
        for (int again = 0; again < 3; ++again) {
          EXPECT_EQ(grid.at({1}), 2);
          EXPECT_TRUE(std::isnan(grid.at({1.75})));
          EXPECT_TRUE(std::isnan(grid.at({9})));
        }
        std::vector<double> points(100, 1.75), values(100);
        points[1] = 3, points[2] = NAN, points[3] = INFINITY;
        grid.sample(points, values);
        EXPECT_TRUE(std::isnan(values[0]) && values[1] == 4 && std::isnan(values[2]));
        grid.read(grid.all_cells(), std::span{values}.first(4));
        EXPECT_EQ(values[3], 4);
        EXPECT_EQ(stats(grid).front().sum, 7);
        EXPECT_FALSE(grid.report().table().empty());
        EXPECT_EQ(describe(file).axes.front().size, 4);
        EXPECT_EQ(fegetexcept(), kTraps);
      }
}

}  // namespace
}  // namespace gridcache::test
