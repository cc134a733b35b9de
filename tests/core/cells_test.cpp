// Where a cell begins and ends: bounds, single nodes, discontinuities and rounded coordinates.
#include <cmath>

#include <gridcache/array.hpp>
#include <gridcache/describe.hpp>
#include "support/every_path.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;

std::filesystem::path bounded(const std::string& nodes, const std::string& bounds, const std::string& values,
                              const std::string& more = "", const std::string& type = "double") {
  return cdl("dimensions: x = UNLIMITED; two = 2; variables: " + type + " x(x); x:bounds = \"b\"; " + type +
             " b(x, two); float v(x); " + more + " data: x = " + nodes + "; b = " + bounds + "; v = " + values + ";");
}

TEST(Edges, TheCellThatHoldsThePointAnswers) {
  const EveryPath layers(bounded("1, 16, 115", "0, 2, 2, 30, 30, 200", "1, 3, 4"), with(""));
  EXPECT_TRUE(layers.is_outside({-0.01}) && layers.is_outside({200.01}));
  for (const auto& [x, value] : {std::pair{0.0, 1}, {1.99, 1}, {2.0, 3}, {50.0, 4}, {200.0, 4}})
    EXPECT_EQ(layers.at({x}), value);
  const auto months = bounded("31, 59, 90", "0, 31, 31, 59, 59, 90", "1, 2, 3");
  for (const auto& [day, month] : {std::pair{10, 1}, {31, 2}, {40, 2}, {90, 3}})
    EXPECT_EQ(EveryPath(months).at({1.0 * day}), month);
  EXPECT_EQ(EveryPath(months, with("registration=node")).at({40}), 1);
  EXPECT_EQ(EveryPath(months, with("coordinates=basic")).at({40}), 1);
  EXPECT_EQ(EveryPath(months, with("region=35:59")).at({59}), 3);

  EXPECT_TRUE(EveryPath(months, with("region=35:40")).is_outside({59}));

  const EveryPath linear(months, with("interpolation=linear"));
  EXPECT_EQ(linear.at({5}), 1);
  EXPECT_EQ(linear.at({45}), 1.5);
  float raw = 0;
  linear->raw_at(std::array{32.0}, std::as_writable_bytes(std::span{&raw, 1}));
  EXPECT_EQ(raw, 2);
}

TEST(Edges, ASharedOneTypedAsItPrintsBelongsToTheLaterCell) {
  for (const char* type : {"float", "double"}) {
    const EveryPath grid(
        bounded("0.05, 0.15, 0.25, 0.35", "0, 0.1, 0.1, 0.2, 0.2, 0.3, 0.3, 0.4", "0, 1, 2, 3", "", type));
    for (const double cell : {0, 1, 2, 3}) EXPECT_EQ(grid.at({cell / 10}), cell) << type;
  }
}

TEST(Edges, BetweenCellsIsOutside) {
  const auto summers = bounded("1, 11", "0, 2, 10, 12", "1, 2");
  EXPECT_EQ(EveryPath(summers).at({2}), 1);
  expect_error(ErrorKind::outside, "x = 5 lies in a gap between the cells", [&] { return EveryPath(summers).at({5}); });
  const EveryPath clamped(summers, with("outside=clamp"));
  EXPECT_TRUE(clamped.is_outside({7}) && clamped.at({5}) == 1 && clamped.at({7}) == 2);
  const EveryPath levels(GridSpec{.levels = {{line("0, 12", "9, 9")}, {summers}}});
  EXPECT_TRUE(levels.at({5}) == 9 && levels.at({10}) == 2);
}

TEST(Edges, LongitudesMayGiveThemInAnotherTurn) {
  const EveryPath grid(bounded("0, 120, 240", "330, 90, 90, 210, 210, 330", "1, 2, 3", "x:units = \"degrees_east\";"));
  for (const auto& [x, value] : {std::pair{89.0, 1}, {329.0, 3}, {330.0, 1}, {-10.0, 1}})
    EXPECT_EQ(grid.at({x}), value);
}

TEST(Edges, GiveClassesTheirCellBesideFieldsThatBlend) {
  const auto file = bounded("1, 2, 3", "0, 1, 1, 2, 2, 3", "1, 2, 3", "float w(x); v:flag_values = 1.f;");
  const EveryPath grid(file, with("variables=v,w; interpolation=linear"));
  EXPECT_EQ(grid.at({1}), 2);
  EXPECT_EQ(grid.at({1.1}), 2);
}

TEST(Seam, ThatIsNarrowerThanRoundingStillWraps) {
  const auto file = cdl(
      R"(dimensions: y = 2; lon = 3; variables: float lon(lon); int z(y, lon); data: lon = -179.999954, 0, 180; z = 1, 2, 3, 4, 5, 6;)");
  EXPECT_EQ(EveryPath(file, with("interpolation=linear")).at({180, 0}), 1);
}

TEST(Seam, OfARegionStaysOpenHoweverLittleIsLeftOut) {
  const auto file = line("0, 10, 20, 180, 350", "1, 100, 1, 1, 1", "x:units = \"degrees_east\";");
  EXPECT_TRUE(EveryPath(file, with("region=20:359; interpolation=linear")).is_outside({10}));
}

TEST(Edges, ThatAreNoneLeaveTheNodesToRule) {
  for (const auto& [bounds, cause] :
       {std::pair{"-5, 7, 3, 15", "cells overlap"}, {"0, 0, 10, 10", "no width"}, {"_, _, _, _", "missing"}}) {
    const EveryPath grid(bounded("0, 10", bounds, "1, 2"), with(""));
    EXPECT_TRUE(grid.is_outside({-1}) && grid.at({6}) == 2);
    EXPECT_THAT(grid->axes()[0].remark, HasSubstr(cause));
  }
  EXPECT_TRUE(describe(line("0, 10", "1, 2", "x:climatology = \"v\";"), with("variables=v")).axes[0].edges.empty());
  expect_error(ErrorKind::file, "registration=node",
               [] { return EveryPath(bounded("0, 10", "100, 101, 101, 102", "1, 2")).at({0}); });
}

TEST(Edges, GdalsPixelsAreCells) {
  EXPECT_EQ(EveryPath(line("5, 15", "1, 2", ":GDAL_AREA_OR_POINT = \"Area\";")).at({0}), 1);
  EXPECT_TRUE(
      EveryPath(line("5, 15", "1, 2", ":GDAL = \"3\"; :GDAL_AREA_OR_POINT = \"Point\";"), with("")).is_outside({0}));
}

TEST(Edges, AnArrayMayHaveThem) {
  EXPECT_EQ(from_array({{{.nodes = {1, 16}, .edges = {0, 2, 2, 30}}}}, std::array{1, 3}).at({3}), 3);
  expect_error(ErrorKind::usage, "cells overlap",
               [] { from_array({{{.nodes = {1, 16}, .edges = {0, 9, 2, 30}}}}, std::array{1, 3}); });
}

TEST(SingleNode, WithUnitsOrBoundsHoldsOnlyThere) {
  const auto day = line("0.494025", "7", "x:units = \"m\";", "float");
  EXPECT_EQ(EveryPath(day).at({0.494025}), 7);
  expect_error(ErrorKind::outside, "its only node", [&] { return EveryPath(day).at({0.5}); });
  EXPECT_EQ(EveryPath(day)->cells_in({{1}, {2}}).cells(), 0);
  EXPECT_TRUE(EveryPath(day, with("axes=x:-1000")).is_outside({0}));
  for (const char* settings : {"outside=x=clamp", "coordinates=basic"})
    EXPECT_EQ(EveryPath(day, with(settings)).at({99}), 7);
  const EveryPath layer(bounded("0", "0, 2.5", "7"), with(""));
  EXPECT_TRUE(layer.at({2.5}) == 7 && layer.is_outside({2.6}));
}

TEST(Discontinuity, EachSideInterpolatesByItself) {
  const auto file = line("0, 20.1, 20.1, 80.1", "3, 4, 6, 9", "", "float");
  const EveryPath linear(file, with("interpolation=linear"));
  EXPECT_THAT(linear.at({20.09}), DoubleNear(4, 1e-3));
  EXPECT_EQ(linear.at({20.1}), 6);
  EXPECT_THAT(linear.at({50.1}), DoubleNear(7.5, 1e-6));
  EXPECT_EQ(EveryPath(file).at({20.09}), 4);
  EXPECT_EQ(EveryPath(file, with("region=0:20.1")).at({20.1}), 6);
  EXPECT_EQ(EveryPath(line("80, 20, 20, 0", "9, 6, 4, 3")).at({20}), 4);
}

TEST(Rounding, ANodeTypedAsItPrintsIsThatNode) {
  const Options linear = with("interpolation=linear");
  EXPECT_EQ(
      EveryPath(line("0.494025, 1.541375, 2.645669, 3.819495", "20, _, 18, _", "", "float"), linear).at({2.645669}),
      18);
  EXPECT_EQ(EveryPath(line("0, 1234.5678, 2000", "_, 5, _", "", "float"), linear).at({1234.568}), 5);
  EXPECT_EQ(
      EveryPath(line("279.1199951171875, 279.20001220703125, 279.279998779296875", "_, _, 3"), linear).at({279.28}), 3);
  EXPECT_EQ(EveryPath(line("0.1, 0.2, 0.29999999999999993", "_, _, 3"), linear).at({0.3}), 3);
  EXPECT_EQ(EveryPath(line("-100, 0, 100", "1, _, _", "x:scale_factor = 0.01f; x:add_offset = 100.f;", "short"), linear)
                .at({99}),
            1);
}

TEST(Boxes, AllowTheSlackOfLookups) {
  for (const auto& file : {line("0, 5, 80.1", "1, 2, 3", "", "float"), line("1e7, 10000001", "1, 2", "", "float"),
                           line("0.1, 0.3", "1, 2", ":node_offset = 1;")}) {
    const Grid grid = Grid::open(file, with(""));
    for (int power = -55; power < 0; ++power) {
      const double x = grid.axes()[0].upper + std::ldexp(1.0, power);
      EXPECT_EQ(grid.cells_in({{x}, {x}}).cells() > 0, !std::isnan(grid.at({x}))) << x;
    }
  }
}

}  // namespace
}  // namespace gridcache::test
