// Which variables give the coordinates, and when a point has no one meaning.
#include <cmath>

#include <gridcache/array.hpp>
#include <gridcache/describe.hpp>
#include <gridcache/stats.hpp>
#include "support/every_path.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using ::testing::IsNan;

std::filesystem::path map_with(const std::string& declarations, const std::string& data) {
  return cdl("dimensions: j = 2; i = 3; variables: float u(j, i); " + declarations + " data: u = 1, 2, 3, 4, 5, 6; " +
             data);
}

// NOLINTBEGIN(bugprone-throwing-static-initialization)
const std::string kPair =
    R"(float lon(j, i); lon:units = "degrees_east"; float lat(j, i); lat:units = "degrees_north"; u:coordinates = "lon lat";)";
const std::string kStraight = "lon = 5, 6, 7, 5, 6, 7; lat = 60, 60, 60, 61, 61, 61;";
const std::string kSheared = "lon = 5, 6, 7, 5.1, 6.1, 7.1; lat = 60, 60, 60, 61, 61, 61;";
// NOLINTEND(bugprone-throwing-static-initialization)

void expect_refusal(const std::string& words, const std::filesystem::path& file, const Options& options = {}) {
  const EveryPath grid(file, options);
  const std::vector<double> point(grid->dimensions(), 1);
  std::vector<std::byte> cell(grid->cell_bytes());
  expect_error(ErrorKind::file, words, [&] { return grid.at(point); });
  expect_error(ErrorKind::file, words, [&] { grid->raw_at(point, cell); });
  expect_error(ErrorKind::file, words, [&] { return grid->cells_in({point, point}); });
  expect_error(ErrorKind::file, words, [&] { grid->prefetch({point, point}); });
}

TEST(Coordinates, AListedVariableBeatsOthersAndANamesakeThatCounts) {
  const std::string layers =
      R"(dimensions: k = 3; variables: double depth(k); depth:Unit = "km"; float v(k); v:coordinates = "depth";)";
  const std::string data = "data: depth = 0, 0.5, 3; v = 7, 8, 9;";
  EXPECT_EQ(EveryPath(cdl(layers + "double thickness(k);" + data), with("variables=v")).at({3}), 9);
  const auto counted = cdl(layers + "int k(k);" + data + "k = 1, 2, 3;");
  EXPECT_EQ(EveryPath(counted).at({0.5}), 8);
  EXPECT_EQ(EveryPath(counted)->axes()[0].units, "km");
  EXPECT_EQ(EveryPath(counted, with("axes=k")).at({1}), 7);
  EXPECT_EQ(EveryPath(cdl(layers + "int k(k);" + data + "k = 10, 20, 30;")).at({20}), 8);
}

TEST(Coordinates, AGroupsDimensionIsNotTheRootsOfThatName) {
  const auto file = cdl(R"(dimensions: x = 3; variables: double x(x); data: x = 100, 200, 300;
      group: g { dimensions: x = 3; variables: double pos(x); float v(x); v:coordinates = "pos"; data: pos = 1, 2, 3; v = 7, 8, 9; })");
  EXPECT_EQ(EveryPath(file, with("variables=g/v")).at({2}), 8);
}

TEST(Coordinates, NeitherAValidRangeNorAFillValueMasksAnAxis) {
  EXPECT_EQ(EveryPath(line("0, 90, 270", "1, 2, 3", "x:valid_max = 180.; x:_FillValue = 0.;")).at({270}), 3);
}

TEST(Coordinates, StationsHaveNoAxisUntilOneIsNamed) {
  const auto file = cdl(
      R"(dimensions: n = 2; variables: float lon(n); lon:units = "degrees_east"; float lat(n); lat:units = "degrees_north";
      float v(n); v:coordinates = "lon lat"; data: lon = 5, 6; lat = 1, 2; v = 7, 8;)");
  expect_refusal("could have 'lon' or 'lat'", file);
  EXPECT_EQ(EveryPath(file, with("axes=lat")).at({1}), 7);
  EXPECT_EQ(EveryPath(file, with("axes=n")).at({1}), 8);
}

TEST(Coordinates, RectilinearOnesInTwoDimensionsAreTheAxes) {
  for (const auto& file : {map_with(kPair, kStraight), map_with(kPair + R"(int i(i); i:units = "1"; int j(j);)",
                                                                kStraight + "i = 1, 2, 3; j = 1, 2;")}) {
    const EveryPath grid(file, with(""));
    EXPECT_EQ(grid.at({-354, 61}), 5);
    EXPECT_TRUE(grid.is_outside({2, 1}));
    EXPECT_FALSE(EveryPath(file, with("axes=i,j")).is_outside({2, 1}));
  }
}

TEST(Coordinates, AmongSeveralPairsTheOptionNamesOne) {
  const auto file = map_with(
      "float lon_z(j, i); float lat_z(j, i); float lon_u(j, i); float lat_u(j, i);",
      "lon_z = 5, 6, 7, 5, 6, 7; lon_u = 4, 5, 6, 4, 5, 6; lat_z = 1, 1, 1, 2, 2, 2; lat_u = 1, 1, 1, 2, 2, 2;");
  expect_refusal("could have 'lon_z' or 'lon_u'", file, with("variables=u"));
  EXPECT_EQ(EveryPath(file, with("variables=u; axes=lon_u,lat_u")).at({5, 1}), 2);
}

TEST(Coordinates, ACurvilinearGridIsReadButNotLookedUp) {
  const std::string nominal = R"(float i(i); i:units = "degrees_east"; float j(j); j:units = "degrees_north";)";
  for (const auto& file :
       {map_with(kPair, kSheared), map_with(kPair + "int i(i); int j(j);", kSheared + "i = 0, 1, 2; j = 0, 1;"),
        map_with(kPair, "lon = _, 6, 7, 5, 6, 7; lat = 60, 60, 60, 61, 61, 61;"),
        map_with(kPair + nominal, kSheared + "i = 0, 1, 2; j = 0, 1;")}) {
    expect_refusal("curvilinear", file);
    EXPECT_EQ(stats(Grid::open(file)).front().sum, 21);
    EXPECT_EQ(EveryPath(file, with("axes=i,j")).at({2, 1}), 6);
    EXPECT_EQ(EveryPath(file, with("coordinates=basic")).at({2, 1}), 6);
    expect_error(ErrorKind::file, "curvilinear", [&] { Grid::open(file, with("region=0:1")); });
    expect_error(ErrorKind::file, "curvilinear", [&] { Grid::open(file, with("axes=lon,lat")); });
  }
  expect_error(ErrorKind::file, "curvilinear",
               [] { Grid::open({.levels = {{ramp(9, 9)}, {map_with(kPair, kSheared)}}}); });
}

TEST(Coordinates, ProjectedAxesStayAndOnesThatAreNoDegreesDoNotCount) {
  const EveryPath projected(
      map_with(kPair + R"(int i(i); i:units = "km"; int j(j); j:units = "km";)", kSheared + "i = 0, 1, 2; j = 0, 1;"));
  EXPECT_EQ(projected.at({2, 1}), 6);
  EXPECT_TRUE(projected->axes()[0].projected);
  EXPECT_EQ(EveryPath(map_with(kPair, "lon = 0, 1e4, 2e4, 9, 1e4, 2e4; lat = 0, 0, 0, 0, 0, 0;")).at({2, 1}), 6);
}

TEST(Coordinates, GatheredCellsAreRefused) {
  expect_refusal("holds only some cells of (lat lon)", line("3, 4, 9", "1, 2, 3", "x:compress = \"lat lon\";", "int"));
}

TEST(Coordinates, LatitudeFirstNeedsTheOrder) {
  const auto file = cdl(
      R"(dimensions: time = 2; lon = 2; lat = 2; variables: double lon(lon); double lat(lat); float z(time, lon, lat);
      data: lon = 0, 2; lat = 0, 2; z = 0, 2, 20, 22, 0, 0, 0, 0;)");
  expect_refusal("as lat,lon or lon,lat", file);
  expect_refusal("as lat,lon or lon,lat", file, with("axes=time:2"));
  for (const char* settings : {"axes=lon,lat", "axes=lon,lat,time"})
    EXPECT_EQ(EveryPath(file, with(settings)).at({2, 0, 0}), 20);
  for (const char* settings : {"axes=lat,lon", "coordinates=basic"})
    EXPECT_EQ(EveryPath(file, with(settings)).at({2, 0, 0}), 2);
}

TEST(Longitudes, AreKnownByNameIfTheirValuesFit) {
  const auto named = [](const std::string& attributes, const std::string& nodes = "0, 90, 180, 270") {
    return describe(line(nodes, "1, 2, 3, 4", attributes)).axes[0];
  };
  EXPECT_EQ(named("x:long_name = \"Longitude\";").period, 4);
  EXPECT_EQ(named("x:units = \"longitude [degrees_east]\";").period, 4);
  EXPECT_FALSE(named("x:long_name = \"longitude\"; x:units = \"km\";").longitude);
  EXPECT_FALSE(named("x:long_name = \"longitude\";", "0, 900, 1800, 2700").longitude);
  const Axis rotated = named(R"(x:standard_name = "grid_longitude"; x:units = "degrees";)");
  EXPECT_TRUE(rotated.period == 4 && rotated.projected);
  EXPECT_EQ(EveryPath(line("195, 200", "1, 2"), with("file_units=x=degrees_east")).at({-160}), 2);
  expect_refusal("is marked as a longitude, but reaches 600000",
                 line("5e5, 6e5", "1, 2", "x:units = \"degrees_east\";"));
}

TEST(Longitudes, ABoxAcrossTheSeamHasItsHoleOutside) {
  const std::string east = "x:units = \"degrees_east\";";
  for (const auto& file :
       {line("0, 1, 358, 359", "3, 4, 1, 2", east), line("358, 359, 0, 1", "1, 2, 3, 4", east),
        line("359, 358, 1, 0", "2, 1, 4, 3", east), line("0, 1, 358, 359, 360", "3, 4, 1, 2, 3", east)})
    for (const char* storage : {"storage=replicated", "storage=on_demand", "storage=direct; region=-1:0.5"}) {
      const EveryPath grid(file, with(std::string{"interpolation=linear;"} + storage));
      EXPECT_EQ(grid.at({-0.5}), 2.5);
      EXPECT_EQ(grid.at({0.5}), 3.5);
      EXPECT_TRUE(grid.is_outside({120}));
    }
}

TEST(Longitudes, TwoBoxesAndAnArrayKeepTheirOrderAndTheirHoles) {
  const EveryPath boxes(line("0, 1, 200, 201", "1, 2, 3, 4", "x:units = \"degrees_east\";"),
                        with("interpolation=linear"));
  EXPECT_TRUE(boxes.is_outside({100}) && boxes.is_outside({300}));
  EXPECT_EQ(boxes.at({200.5}), 3.5);
  const Grid array = from_array({{{.nodes = {0, 1, 358, 359}, .longitude = true}}}, std::array{3, 4, 1, 2},
                                with("interpolation=linear"));
  EXPECT_EQ(array.at({-0.5}), 2.5);
  EXPECT_THAT(array.at({120}), IsNan());
}

}  // namespace
}  // namespace gridcache::test
