// The rules of a lookup, each on a file small enough to check by eye.
#include <cmath>
#include <limits>

#include <gridcache/grid.hpp>
#include "support/every_path.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsNan;

const Options kLinear{.interpolation = Interpolation::linear};
const double kNan = std::nan("");
const double kInfinity = std::numeric_limits<double>::infinity();

std::vector<double> decoded(const std::string& declaration, const std::string& data, const Options& options = {}) {
  return EveryPath(cdl("dimensions: n = 4; variables: " + declaration + " data: v = " + data + ";"), options)
      .all_values();
}

TEST(Axes, CoordinatesGoXFirst) {
  const EveryPath grid(cdl("dimensions: y = 2; x = 3; variables: int z(y, x); data: z = 1, 2, 3, 4, 5, 6;"));
  EXPECT_EQ(grid.at({2, 0}), 3);
  EXPECT_EQ(grid->axes()[0].name, "x");
  expect_error(ErrorKind::usage, "the grid needs 2, but 1 were given", [&] { return grid.at({1}); });
}

TEST(Axes, TheOnlyOtherVariableAlongADimensionIsItsAxis) {
  const auto file =
      cdl("dimensions: n = 2; m = 2; variables: float depth(n); float a(m); float b(m); float v(n, m);"
          "data: depth = 10, 30; a = 5, 6; b = 7, 8; v = 1, 2, 3, 4;");
  EXPECT_EQ(EveryPath(file).at({1, 30}), 4);
}

TEST(Axes, Float32NoiseLeavesAnAxisEvenAndItsNodesExact) {
  const EveryPath grid(line("-66, -65.916667, -65.833333, -65.75", "1, _, 3, _", "", "float"), kLinear);
  EXPECT_TRUE(grid->axes()[0].even);
  EXPECT_EQ(grid.at({-65.833333F}), 3);
  EXPECT_THAT(grid.at({-65.83}), IsNan());
}

TEST(Axes, ADecimalThatRoundsToTheLastFloatNodeIsInside) {
  EXPECT_EQ(EveryPath(line("0, 5, 80.1", "1, 2, 3", "", "float")).at({80.1}), 3);
}

TEST(Axes, ATieGoesToTheHigherIndex) {
  EXPECT_EQ(EveryPath(line("0, 2, 4", "1, 2, 3")).at({1}), 2);
  EXPECT_EQ(EveryPath(line("4, 2, 0", "1, 2, 3")).at({1}), 3);
  EXPECT_EQ(EveryPath(line("0, 2, 10", "1, 2, 3")).at({6}), 3);
  EXPECT_EQ(EveryPath(line("0, 90, 180, 270", "1, 2, 3, 4", "x:units = \"degrees_east\";")).at({315}), 1);
}

TEST(Axes, LengthOneMatchesAnyNumber) {
  const EveryPath grid(line("5", "7"), kLinear);
  for (const double x : {-1e300, 0.0, kInfinity}) EXPECT_EQ(grid.at({x}), 7);
  expect_error(ErrorKind::outside, "x is NaN", [&] { return grid.at({kNan}); });
}

TEST(Axes, MustBeMonotonic) {
  expect_error(ErrorKind::file, "axis 'x' is not monotonic: 1 at index 2 follows 2",
               [] { Grid::open(line("0, 2, 1, 3", "1, 2, 3, 4")); });
  expect_error(ErrorKind::file, "only a discontinuity may repeat a node, once",
               [] { Grid::open(line("0, 1, 1, 1", "1, 2, 3, 4")); });
  expect_error(ErrorKind::file, "'x' has a missing value at index 1", [] { Grid::open(line("0, _, 2", "1, 2, 3")); });
}

TEST(Axes, GmtsOldLayoutIsTwoDimensional) {
  const std::string header =
      "dimensions: side = 2; xysize = 6; variables: double x_range(side); double y_range(side); int dimension(side); "
      "float z(xysize);";
  const std::string data = "data: x_range = 0, 6; y_range = 10, 12; dimension = 3, 2; z = 1, 2, 3, 4, 5, 6;";
  for (const Storage storage : {Storage::replicated, Storage::direct})
    EXPECT_EQ(EveryPath(cdl(header + data, "classic"), {.storage = storage}).at({3, 10}), 5);
  const EveryPath pixels(cdl(header + "z:node_offset = 1;" + data, "classic"));
  EXPECT_THAT(pixels->axes()[0].nodes, ElementsAre(1, 3, 5));
  EXPECT_EQ(pixels.at({6, 12}), 3);
}

TEST(Variables, SeveralAreListedOrBecomeFields) {
  const auto file =
      cdl("dimensions: y = 1; x = 2; variables: float vp(y, x); short vs(y, x); float other(x, y); data: vp = 1, 2; vs "
          "= 3, 4;");
  expect_error(ErrorKind::variable, "vp, vs, other", [&] { Grid::open(file); });
  expect_error(ErrorKind::variable, "did you mean 'vp'", [&] { Grid::open(file, {.variables = {"Vp"}}); });
  expect_error(ErrorKind::variable, "not on the same axes", [&] { Grid::open(file, {.variables = {"vp", "other"}}); });
  EXPECT_THAT(EveryPath(file, {.variables = {"vs", "vp"}}).all_values(), ElementsAre(3, 1, 4, 2));
}

TEST(Decoding, FollowsCf) {
  EXPECT_THAT(decoded("short v(n); v:_FillValue = -1s; v:scale_factor = 0.5; v:add_offset = 10.;", "-1, 0, 2, -32767"),
              ElementsAre(IsNan(), 10, 11, -16373.5));
  EXPECT_THAT(decoded("float v(n);", "_, 1, NaN, 2"), ElementsAre(IsNan(), 1, IsNan(), 2));
  EXPECT_THAT(decoded("float v(n); v:missing_value = -999.9, 5.;", "-999.9, 5, _, 1"),
              ElementsAre(IsNan(), IsNan(), IsNan(), 1));
  EXPECT_THAT(decoded("float v(n); v:missing_value = \"-9.f\";", "-9, 5, 6, 1"), ElementsAre(IsNan(), 5, 6, 1));
  EXPECT_THAT(decoded("int v(n); v:valid_range = 1, 3;", "0, 1, 3, 4"), ElementsAre(IsNan(), 1, 3, IsNan()));
  EXPECT_THAT(decoded("int v(n); v:valid_min = 1;", "0, 1, 3, 4"), ElementsAre(IsNan(), 1, 3, 4));
  EXPECT_THAT(
      decoded("short v(n); v:valid_range = 100.f, 101.f; v:scale_factor = 0.5; v:add_offset = 100.;", "-1, 0, 2, 3"),
      ElementsAre(IsNan(), 100, 101, IsNan()));
  EXPECT_THAT(decoded("byte v(n); v:_Unsigned = \"true\"; v:_FillValue = -1b;", "-1, -2, -127, 1"),
              ElementsAre(IsNan(), 254, 129, 1));
  EXPECT_THAT(decoded("byte v(n);", "-127, -128, 0, 1"), ElementsAre(-127, -128, 0, 1));
  EXPECT_THAT(decoded("int64 v(n);", "_, -9223372036854775805, 0, 1"), ElementsAre(IsNan(), -0x1p63, 0, 1));
}

TEST(Decoding, CanBeTurnedOffOrMadeStrict) {
  const std::string packed = "short v(n); v:_FillValue = -1s; v:scale_factor = 0.5;";
  EXPECT_THAT(decoded(packed, "-1, 0, 2, 3", {.decode = false}), ElementsAre(-1, 0, 2, 3));
  expect_error(ErrorKind::missing, "the value at (1) is missing",
               [&] { decoded(packed, "0, -1, 2, 3", {.missing = Missing::error}); });
  const EveryPath strict(line("0, 1", "1, _"), {.missing = Missing::error});
  std::vector<float> values(9);
  expect_error(ErrorKind::missing, "(1) is missing", [&] { return strict.at({1}); });
  expect_error(ErrorKind::missing, "(1) is missing", [&] { strict->sample(std::vector<double>(9, 1), values); });
  std::int16_t raw = 0;
  Grid::open(cdl("dimensions: n = 1; variables: " + packed + "data: v = 6;"))
      .raw_at(std::array{0.0}, std::as_writable_bytes(std::span{&raw, 1}));
  EXPECT_EQ(raw, 6);
}

TEST(Decoding, KeepsInfinityAndTheSignOfZeroAtNodes) {
  const EveryPath grid(line("0, 1, 2", "Infinity, -0., 1"), kLinear);
  EXPECT_EQ(grid.at({0}), kInfinity);
  EXPECT_TRUE(std::signbit(grid.at({1})));
  EXPECT_EQ(EveryPath(line("0, 1", "Infinity, 1", "v:_FillValue = NaNf;")).at({0}), kInfinity);
}

TEST(Bounds, CellRegisteredGridsReachHalfACellFurther) {
  const std::string bounded =
      "dimensions: x = 2; two = 2; variables: double x(x); x:bounds = \"edges\"; double edges(x, two); float v(x); "
      "data: x = 0, 2; edges = -1, 1, 1, 3; v = 1, 3;";
  const Options forced{.interpolation = Interpolation::linear, .registration = Registration::cell};
  for (const EveryPath& grid : {EveryPath(line("0, 2", "1, 3", ":node_offset = 1;"), kLinear),
                                EveryPath(cdl(bounded), kLinear), EveryPath(line("0, 2", "1, 3"), forced)}) {
    EXPECT_EQ(grid.at({-1}), 1);
    EXPECT_EQ(grid.at({3}), 3);
    expect_error(ErrorKind::outside, ".nc: the point (3.01) is outside the grid: x = 3.01 is not in [-1, 3]",
                 [&] { return grid.at({3.01}); });
  }
  expect_error(ErrorKind::outside, "not in [0, 2]",
               [] { return EveryPath(line("0, 2", "1, 3")).at({std::nextafter(2.0, 3.0)}); });
}

TEST(Bounds, NanIsNeverClampedButInfinityIs) {
  const auto file = line("0, 1", "1, 2");
  const EveryPath clamped(file, {.outside = Outside::clamp});
  EXPECT_EQ(clamped.at({kInfinity}), 2);
  EXPECT_EQ(clamped.at({-1e308}), 1);
  std::vector<double> points(20), values(20);
  points[13] = kNan;
  expect_error(ErrorKind::outside, "x is NaN", [&] { return clamped.at({kNan}); });
  expect_error(ErrorKind::outside, "x is NaN", [&] { clamped->sample(points, values); });
  std::vector<Status> status(20);
  Grid::open(file, {.outside = Outside::nan}).sample(points, values, status);
  EXPECT_THAT(values[13], IsNan());
  EXPECT_EQ(status[13], Status::outside);
  EXPECT_EQ(std::ranges::count(status, Status::ok), 19);
  EXPECT_EQ(EveryPath(file, {.outside = Outside::nan}).look_up({kNan}).status, Status::outside);
}

TEST(Longitude, IsKnownByUnitsOrStandardName) {
  EXPECT_EQ(EveryPath(line("195, 200", "1, 2", "x:units = \"degrees_east\";")).at({-160}), 2);
  EXPECT_EQ(
      EveryPath(line("195, 200", "1, 2", "x:standard_name = \"longitude\";"), {.outside = Outside::clamp}).at({-159}),
      2);
  expect_error(ErrorKind::outside, "outside",
               [] { return EveryPath(line("195, 200", "1, 2", "x:units = \"degrees\";")).at({-160}); });
}

TEST(Longitude, GlobalGridsAndBoxesCrossTheSeam) {
  const std::string units = "x:units = \"degrees_east\";";
  for (const auto& file :
       {line("0, 90, 180, 270", "1, 2, 3, 5", units), line("0, 90, 180, 270, 360", "1, 2, 3, 5, 1", units)}) {
    const EveryPath grid(file, kLinear);
    EXPECT_EQ(grid.at({-45}), 3);
    EXPECT_EQ(grid.at({720 + 45}), 1.5);
    EXPECT_FALSE(std::isnan(grid.at({1e300})));
    for (const Box& box : {Box{{-100}, {80}}, Box{{260}, {80}}}) {
      std::vector<double> values(grid->cells_in(box).cells());
      grid->read(grid->cells_in(box), values);
      EXPECT_THAT(values, ElementsAre(3, 5, 1, 2));
    }
  }
}

TEST(Boxes, CoverWhatLookupsTouchAndAreChecked) {
  const EveryPath grid(line("40, 30, 20, 10", "1, 2, 3, 4"));
  EXPECT_THAT(grid->cells_in({{20}, {25}}).first, ElementsAre(1));
  EXPECT_THAT(grid->cells_in({{20}, {25}}).count, ElementsAre(2));
  EXPECT_EQ(grid->cells_in({{50}, {60}}).cells(), 0);
  std::vector<float> values(2);
  expect_error(ErrorKind::usage, "2 cells from index 3 do not fit", [&] { grid->read({{3}, {2}}, values); });
  expect_error(ErrorKind::usage, "wrong number of values", [&] { grid->read({{0}, {3}}, values); });
  grid->sample({}, std::span<float>{});
  EXPECT_EQ(grid->counters().accesses, 0);
}

TEST(Levels, TheFinestWithAValueAnswers) {
  const EveryPath grid(GridSpec{.levels = {{line("0, 10", "1, 1"), {.outside = Outside::nan}},
                                           {line("2, 3, 4, 5", "2, 2, _, 2"), {.missing = Missing::error}},
                                           {line("2.5, 3", "3, 3")}}});
  const std::vector<double> points{1, 2, 2.7, 4, 5, 11, 2.5, 9, 3.2};
  std::vector<float> values(points.size());
  std::vector<Status> status(points.size());
  grid->sample(points, values, status);
  EXPECT_THAT(values, ElementsAre(1, 2, 3, 1, 2, IsNan(), 3, 1, 2));
  EXPECT_EQ(status[5], Status::outside);
  for (std::size_t p = 0; p < points.size(); ++p)
    EXPECT_THAT(grid.at({points[p]}), ::testing::NanSensitiveDoubleEq(values[p]));
  EXPECT_EQ(grid->level(1).at({2.7}), 2);
  expect_error(ErrorKind::usage, "no level 3", [&] { return grid->level(3); });
  expect_error(ErrorKind::levels, "levels do not match",
               [] { Grid::open({.levels = {{line("0", "1")}, {ramp(2, 2)}}}); });
}

TEST(Levels, ThatWouldBeMisreadAreRefused) {
  const auto file = cdl("dimensions: y = 2; x = 2; variables: float rho(y, x); float mu(y, x);");
  const auto refused = [](const char* words, const LevelSpec& coarse, const LevelSpec& fine) {
    expect_error(ErrorKind::levels, words, [&] { Grid::open({.levels = {coarse, fine}}); });
  };
  refused("the fields rho, mu, but", {file, {.variables = {"rho", "mu"}}}, {file, {.variables = {"mu", "rho"}}});
  refused("the axes x, y, but", {file, {.variables = {"mu"}}}, {file, {.variables = {"mu"}, .axes = {{"y"}, {"x"}}}});
  const auto globe = line("-180, -90, 0, 90", "1, 2, 3, 4", "x:units = \"degrees_east\";");
  refused("set file_units x=degrees_east", {globe}, {line("200, 210", "1, 2")});
  refused("from coarse to fine", {line("20, 21", "1, 2")}, {globe});
}

TEST(Longitude, MistakesAreNamed) {
  expect_error(ErrorKind::outside, "with the option file_units x=degrees_east",
               [] { return EveryPath(line("195, 200", "1, 2", "x:units = \"degrees\";")).at({-160}); });
  // The longitude is outside only by rounding, so it is no cause and gets no hint.
  expect_error(ErrorKind::outside, "outside the grid: y = 9", [] {
    return EveryPath(cdl("dimensions: y = 2; lon = 2; variables: float lon(lon); int z(y, lon); data: lon = 0, 360;"))
        .at({-1e-6, 9});
  });
}

}  // namespace
}  // namespace gridcache::test
