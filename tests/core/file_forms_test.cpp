// Grid files in all their forms, and the options that spare people a converted copy.
#include <fmt/core.h>

#include <cmath>

#include <gridcache/catalog.hpp>
#include "support/every_path.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using ::testing::ElementsAre;

TEST(Forms, EveryFormatWithUnlimitedDimensions) {
  for (const char* kind : {"classic", "64-bit-offset", "cdf5", "nc4"})
    for (const Storage storage : {Storage::replicated, Storage::on_demand, Storage::direct}) {
      const auto file =
          cdl("dimensions: t = UNLIMITED; x = 3; variables: double t(t); short z(t, x); data: t = 5, 7; z = 1, 2, 3, "
              "4, 5, 6;",
              kind);
      EXPECT_EQ(EveryPath(file, {.storage = storage}).at({1, 7}), 5) << kind;
    }
}

TEST(Forms, EitherByteOrder) {
  for (const char* order : {"big", "little"}) {
    const auto file =
        cdl(fmt::format("dimensions: x = 2; variables: float x(x); x:_Endianness = \"{0}\"; int z(x); z:_Endianness = "
                        "\"{0}\"; data: x = 1, 3; z = 7, 258;",
                        order));
    EXPECT_EQ(EveryPath(file).at({3}), 258);
  }
}

TEST(Forms, DeflatedInEveryWay) {
  for (const char* more : {"", "z:_Shuffle = \"true\";", "z:_Endianness = \"big\";", "z:_Fletcher32 = \"true\";"})
    for (const char* type : {"byte", "short", "float", "double"})
      for (const Storage storage : {Storage::replicated, Storage::on_demand}) {
        // In the second, t is longer than z.
        for (const std::string times : {"0, 1, 2", "0, 1, 2, 3, 4, 5"}) {
          const EveryPath grid(
              cdl(fmt::format(
                  "dimensions: t = UNLIMITED; x = 3; variables: int t(t); {} z(t, x); z:_FillValue = 99;"
                  "z:_ChunkSizes = 2, 2; z:_DeflateLevel = 1; {} data: t = {}; z = 1, 2, 3, 4, 5, 6, 7, 8, 9;",
                  type, more, times)),
              {.storage = storage});
          std::vector<double> values(grid->all_cells().cells());
          grid->read(grid->all_cells(), values);
          for (std::size_t i = 0; i < values.size(); ++i)
            ASSERT_THAT(values[i], ::testing::NanSensitiveDoubleEq(i < 9 ? 1.0 + i : std::nan(""))) << type << more;
        }
      }
}

TEST(Forms, GroupsUseTheAxesOfTheirParents) {
  const auto file =
      cdl("dimensions: x = 2; variables: double x(x); data: x = 10, 20;"
          "group: a { variables: int v(x); int only(x); data: v = 1, 2; only = 5, 6; } group: b { variables: int v(x); "
          "data: v = 3, 4; }");
  EXPECT_EQ(EveryPath(file, {.variables = {"b/v"}}).at({20}), 4);
  EXPECT_THAT(EveryPath(file, {.variables = {"only", "/a/v"}}).fields_at({10}), ElementsAre(5, 1));
  expect_error(ErrorKind::variable, "name 'a/v' or 'b/v' in full", [&] { Grid::open(file, {.variables = {"v"}}); });
}

TEST(Forms, CompoundsWithMixedPaddedAndArrayMembers) {
  const auto file =
      cdl("types: compound inner { short p; }; compound cell { byte flag; double rho; inner nested; float c(3); };"
          "dimensions: x = 2; variables: cell data(x); data: data = {1, 2, {3}, {4, 5, 0}}, {6, 7, {8}, {9, 10, 11}};");
  const EveryPath grid(file);
  EXPECT_THAT(grid.fields_at({1}), ElementsAre(6, 7, 8, 9, 10, 11));
  EXPECT_EQ(grid->fields()[3].name + grid->fields()[4].name, "c[0]c[1]");
  EXPECT_THAT(EveryPath(file, {.variables = {"c", "data.rho"}}).fields_at({0}), ElementsAre(4, 5, 0, 2));
}

std::filesystem::path section() {
  return cdl(
      "dimensions: depth = 3; x = 2; variables: double depth(depth); double x(x); float v(depth, x); data: depth = 0, "
      "1, 1.1; x = 0, 10; v = 1, 2, 3, 4, 5, 6;");
}

TEST(AxesOption, ReordersAndRescales) {
  for (const Storage storage : {Storage::replicated, Storage::on_demand, Storage::direct}) {
    const EveryPath grid(section(), {.axes = {{"depth", -1000, 100}, {"x"}}, .storage = storage});
    EXPECT_EQ(grid.at({-900, 10}), 4);
    EXPECT_EQ(grid.at({-1000, 0}), 5);
    std::vector<float> values(6);
    grid->read(grid->all_cells(), values);
    EXPECT_THAT(values, ElementsAre(1, 3, 5, 2, 4, 6));
  }
  EXPECT_EQ(EveryPath(section(), {.axes = {{"depth", 1000}}}).at({10, 1100}), 6);
  expect_error(ErrorKind::option, "did you mean 'depth'", [] { Grid::open(section(), {.axes = {{"dept"}}}); });
  expect_error(ErrorKind::option, "named twice", [] { Grid::open(section(), {.axes = {{"x"}, {"x"}}}); });
}

TEST(RegionOption, HoldsOnlyItsCells) {
  const auto file = ramp(200, 100, 16);
  const EveryPath grid(file, {.interpolation = Interpolation::linear,
                              .registration = Registration::cell,
                              .region = Box{{20.5, 30}, {23.5, 30}}});
  EXPECT_EQ(grid->placement().store_bytes, sizeof(float) * 5 * 2);
  EXPECT_EQ(grid.at({20.5, 30}), ramp_value(20.5, 30));
  expect_error(ErrorKind::outside, "not in [20, 24]", [&] { return grid.at({19.9, 30}); });
  expect_error(ErrorKind::option, "lies outside axis 'x'", [&] { Grid::open(file, {.region = Box{{300}, {400}}}); });
}

TEST(RegionOption, CrossesTheSeam) {
  const auto file =
      cdl("dimensions: lon = 8; variables: double lon(lon); lon:units = \"degrees_east\"; float v(lon); data: lon = 0, "
          "45, 90, 135, 180, 225, 270, 315; v = 0, 1, 2, 3, 4, 5, 6, 8;");
  const EveryPath grid(file, {.interpolation = Interpolation::linear, .region = Box{{-50}, {40}}});
  EXPECT_THAT(grid->axes()[0].nodes, ElementsAre(-90, -45, 0, 45));
  EXPECT_EQ(grid.at({337.5}), 4);
  expect_error(ErrorKind::outside, "outside", [&] { return grid.at({180}); });
}

TEST(Yaml, SpellsAxesAndRegionsInSeveralWays) {
  const std::string head = "grids: {a: {missing: ERROR, file: " + section().string() + ", ";
  for (const char* options :
       {"axes: [{name: depth, scale: -1.0D3}, x], region: [[-500, 0]]",
        "axes: {depth: {scale: -1000, offset: 0}, x: }, region: {lower: [-500], upper: [0]}",
        "axes: 'depth:-1000,x', region: '-500:,:'", "axes: [{depth: {scale: -1e3}}, x], region: -500/0/0/10"}) {
    const EveryPath grid{Catalog::read(write_text(head + options + "}}", ".yaml")).front()};
    EXPECT_EQ(grid.at({-900, 10}), 4) << options;
    EXPECT_EQ(grid->axes()[0].size, 2) << options;
  }
  expect_error(ErrorKind::option, "unknown key 'scal'",
               [&] { Catalog::read(write_text(head + "axes: [{name: x, scal: 2}]}}", ".yaml")); });
}

}  // namespace
}  // namespace gridcache::test
