// Grids of hundreds and thousands of levels.
#include <netcdf.h>
#include <sys/resource.h>

#include <algorithm>
#include <random>

#include <gridcache/grid.hpp>
#include <ranges>
#include "support/files.hpp"

namespace gridcache::test {
namespace {

struct Tile {
  double west, south, width, height;
  float value;

  [[nodiscard]] bool covers(double x, double y, bool turns) const {
    const double east = turns ? x - west - 360 * std::floor((x - west) / 360) : x - west;
    return east >= 0 && east <= width && y >= south && y <= south + height;
  }

  /// It has the one value at all its 3 x 3 nodes.
  [[nodiscard]] std::filesystem::path write(bool is_longitude) const {
    auto path = scratch_path(".nc");
    int file = 0, x = 0, y = 0, z = 0;
    std::array<int, 2> dimensions{};
    check_netcdf(nc_create(path.c_str(), NC_CLOBBER, &file));
    check_netcdf(nc_def_dim(file, "y", 3, dimensions.data()));
    check_netcdf(nc_def_dim(file, "x", 3, &dimensions[1]));
    check_netcdf(nc_def_var(file, "y", NC_DOUBLE, 1, dimensions.data(), &y));
    check_netcdf(nc_def_var(file, "x", NC_DOUBLE, 1, &dimensions[1], &x));
    if (is_longitude) check_netcdf(nc_put_att_text(file, x, "units", 12, "degrees_east"));
    check_netcdf(nc_def_var(file, "z", NC_FLOAT, 2, dimensions.data(), &z));
    check_netcdf(nc_enddef(file));
    check_netcdf(nc_put_var_double(file, x, std::array{west, west + width / 2, west + width}.data()));
    check_netcdf(nc_put_var_double(file, y, std::array{south, south + height / 2, south + height}.data()));
    check_netcdf(nc_put_var_float(file, z, std::vector(9, value).data()));
    check_netcdf(nc_close(file));
    return path;
  }
};

Grid open_tiles(const std::vector<Tile>& tiles, bool is_longitude, Storage storage) {
  GridSpec spec;
  for (const Tile& tile : tiles) spec.levels.push_back({tile.write(is_longitude), {.storage = storage}});
  return Grid::open(spec);
}

TEST(Tiles, TheFinestWithAValueAnswersHoweverTheyLie) {
  for (const bool is_longitude : {false, true}) {
    // Eighths, so that many points lie on borders. Half of the tiles crowd round longitude 0, and some have no value.
    std::mt19937 random{1};
    const auto eighths = [&](int least, int most) {
      return std::uniform_int_distribution{8 * least, 8 * most}(random) / 8.0;
    };
    std::vector<Tile> tiles{{-180, -90, 360, 180, 0}};
    for (int n = 1; n < 300; ++n) {
      const int reach = n % 2 == 0 ? 4 : 60, size = n < 20 ? 30 : n < 100 ? 8 : 1;
      const double west = eighths(-2 * reach, reach) + (is_longitude && n % 3 == 0 ? 360 : 0);
      tiles.push_back(
          {west, eighths(-reach, reach - 1), size * 1.0, size * 1.0, n % 7 == 0 ? NAN : static_cast<float>(n)});
    }
    const Grid grid = open_tiles(tiles, is_longitude, Storage::automatic);

    std::vector<double> points, expected;
    for (int i = 0; i < 40'000; ++i) {
      const int reach = i % 2 == 0 ? 9 : 89;
      const double x = eighths(-2 * reach, reach) + (is_longitude ? 360 * (i % 5 - 2) : 0), y = eighths(-reach, reach);
      const auto answers = [&](const Tile& tile) { return !std::isnan(tile.value) && tile.covers(x, y, is_longitude); };
      points.insert(points.end(), {x, y});
      expected.push_back(std::ranges::find_if(std::views::reverse(tiles), answers)->value);
      ASSERT_EQ(grid.at({x, y}), expected.back()) << x << ", " << y;
    }
    std::vector<double> values(expected.size());
    grid.sample(points, values);
    EXPECT_EQ(values, expected);

    points[2001] = 91, points[3001] = 92, points[4000] = NAN;
    expect_error(ErrorKind::outside, "y = 91 is not", [&] { grid.sample(points, values); });
    expect_error(ErrorKind::outside, "x is NaN", [&] { return grid.at({NAN, 0}); });
  }
}

class FewDescriptors : public ::testing::Test {
protected:
  void SetUp() override {
    ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual_), 0);
    const rlimit few{128, usual_.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
  }
  void TearDown() override { setrlimit(RLIMIT_NOFILE, &usual_); }

private:
  rlimit usual_{};
};

TEST_F(FewDescriptors, AThousandTilesOpenAndAreReadOnDemand) {
  std::vector<Tile> tiles{{0, 0, 2000, 2000, 0}};
  for (int n = 1; n < 1100; ++n) tiles.push_back({1.0 * n, 1.0 * (n % 40), 0.5, 0.5, static_cast<float>(n)});
  for (const Storage storage : {Storage::automatic, Storage::on_demand}) {
    const Grid grid = open_tiles(tiles, false, storage);
    for (const Tile& tile : tiles) ASSERT_EQ(grid.at({tile.west + 0.25, tile.south + 0.25}), tile.value);
  }
}

TEST_F(FewDescriptors, AFileThatIsReplacedWhileClosedIsNotRead) {
  const auto file = Tile{0, 0, 1, 1, 5}.write(false);
  const Grid grid = Grid::open(file, {.storage = Storage::on_demand});
  const Grid others = open_tiles(std::vector(50, Tile{0, 0, 1, 1, 6}), false, Storage::on_demand);
  std::filesystem::rename(Tile{0, 0, 1, 1, 7}.write(false), file);
  expect_error(ErrorKind::file, "replaced while it was closed", [&] { return grid.at({0, 0}); });
}

}  // namespace
}  // namespace gridcache::test
