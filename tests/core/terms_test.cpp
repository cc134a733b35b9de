// The options that put a grid in the caller's terms, and fields that are no plain numbers.
#include <cmath>

#include <gridcache/catalog.hpp>
#include <gridcache/describe.hpp>
#include "support/every_path.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsNan;

std::filesystem::path section(const std::string& more = "") {
  return cdl(
      R"(dimensions: depth = 3; x = 2; variables: double depth(depth); depth:units = "km"; double x(x); float vs(depth, x); vs:units = "kmps";)" +
      more + "data: depth = 0, 1, 1.1; x = 0, 10; vs = 1, 2, 3, 4, 5, _;");
}

TEST(Units, OfAxesAndFieldsAreConvertedOrDeclared) {
  for (const char* storage : {"replicated", "on_demand", "direct"}) {
    const EveryPath grid(
        section(),
        with(std::string{"units=depth=m,vs=m/s,x=ft; file_units=vs=km/s; region=:,500:; storage="} + storage));
    EXPECT_EQ(grid.at({0, 1100}), 5000);
    EXPECT_THAT(grid.at({10, 1100}), IsNan());
    EXPECT_EQ(grid->axes()[0].units, "ft");
  }
  EXPECT_EQ(EveryPath(section(), with("axes=depth:-1; units=depth=m")).at({0, -1000}), 3);
  EXPECT_EQ(EveryPath(section(), with("axes=depth:-1000; units=depth=m")).at({0, -1000}), 3);
  const auto packed = cdl(
      R"(dimensions: n = 1; variables: short t(n); t:units = "K"; t:scale_factor = 0.5; t:add_offset = 273.15; data: t = 4;)");
  EXPECT_THAT(EveryPath(packed, with("units=t=degC")).at({0}), DoubleNear(2, 1e-12));
  const auto radians =
      line("0, 1.5707963267948966, 3.141592653589793, 4.71238898038469", "1, 2, 3, 4", "x:units = \"radians\";");
  EXPECT_EQ(EveryPath(radians, with("units=x=degrees_east")).at({-90}), 4);
}

TEST(Units, OfTimeMoveTheEpochOnlyInTheStandardCalendar) {
  const std::string days = "x:units = \"days since 2001-01-01\";", noleap = days + "x:calendar = \"noleap\";";
  EXPECT_EQ(EveryPath(line("0, 1, 2", "1, 2, 3", days), with("units=x=hours since 2001-01-02")).at({24}), 3);
  EXPECT_EQ(EveryPath(line("0, 1, 2", "1, 2, 3", noleap), with("units=x=hours")).at({24}), 2);
  expect_error(ErrorKind::option, "in the calendar noleap",
               [&] { Grid::open(line("0, 1", "1, 2", noleap), with("units=x=days since 2005-01-01")); });
}

TEST(Units, ThatCannotBeConvertedAreRefused) {
  for (const auto& [settings, words] :
       {std::pair{"units=vs=m/s", "does not know 'kmps'; if the file misspells them, set file_units"},
        {"units=depth=s", "they measure different things"},
        {"units=vs=s/km; file_units=vs=km/s", "they measure different things"},
        {"units=vs=m/s; file_units=vs=km/s; decode=off", "while decode is off"},
        {"units=dept=m", "did you mean 'depth'"},
        {"interpolation=vs=linear", "add default=linear"},
        {"units=m", "is not NAME=VALUE"},
        {"outside=vs=clamp", "no axis 'vs'"}})
    expect_error(ErrorKind::option, words, [&, settings = settings] { Grid::open(section(), with(settings)); });
}

TEST(Units, LevelsTakeThoseOfLevel0) {
  const auto coarse = line("0, 10000", "-4000, -4000", R"(x:units = "m"; v:units = "METERS";)");
  const auto fine = line("4, 6", "-4.5, -4.5", R"(x:units = "km"; v:units = "km";)");
  const EveryPath grid(GridSpec{.levels = {{coarse}, {fine}}});
  EXPECT_TRUE(grid.at({5}) == -4000 && grid.at({5000}) == -4500);
  EXPECT_EQ(EveryPath(GridSpec{.levels = {{line("0, 9", "1, 1", "v:units = \"1\";")},
                                          {line("4, 6", "2, 2", "v:units = \"unitless\";")}}})
                .at({5}),
            2);
  EXPECT_EQ(describe(GridSpec{.levels = {{coarse}, {fine}}})[1].axes[0].upper, 6000);
}

TEST(Levels, InOtherFramesAreRefused) {
  const auto refused = [](const char* words, const std::string& coarse, const std::string& fine,
                          const std::string& nodes = "4, 6") {
    expect_error(ErrorKind::levels, words,
                 [&] { Grid::open({.levels = {{line("0, 10", "1, 1", coarse)}, {line(nodes, "2, 2", fine)}}}); });
  };
  refused("reproject", "x:units = \"degrees_east\";", "x:units = \"m\";", "5e5, 6e5");
  refused("reproject", "x:units = \"degrees_east\";", "", "5e5, 6e5");
  refused("set axes to x:-1", "x:positive = \"up\";", "x:positive = \"down\";");
  refused("calendars", "x:units = \"days since 2001-1-1\";",
          R"(x:units = "days since 2001-1-1"; x:calendar = "360_day";)");
  const std::string zone =
      R"(int crs; v:grid_mapping = "crs"; crs:grid_mapping_name = "transverse_mercator"; crs:longitude_of_central_meridian = )";
  refused("differ in longitude_of_central_meridian", zone + "9.;", zone + "15.;");
}

TEST(Levels, TheFirstFieldAloneIsNotRefusedForAnother) {
  const auto file = [](const std::string& x) {
    return cdl("dimensions: x = 2; variables: double x(x); float a(x); float b(x); data: x = " + x + "; a = 1, 2;");
  };
  const Options options{.variables = {"a", "b"}, .missing = Missing::error};
  EXPECT_EQ(Grid::open({.levels = {{file("0, 10"), options}, {file("4, 6"), options}}}).at({0}), 1);
}

TEST(Slice, FixesAnAxisByTheGridsInterpolation) {
  EXPECT_THAT(EveryPath(section(), with("slice=depth=0.75")).all_values(), ElementsAre(3, 4));
  EXPECT_THAT(EveryPath(section(), with("slice=depth=0.75; interpolation=linear")).all_values(), ElementsAre(2.5, 3.5));
  EXPECT_THAT(EveryPath(section(), with("slice=x=5; interpolation=linear; region=0.5:; storage=direct")).all_values(),
              ElementsAre(1.5, 3.5, IsNan()));
  EXPECT_EQ(EveryPath(section(), with("slice=depth=1000; units=depth=m")).at({10}), 4);
  EXPECT_EQ(EveryPath(section(), with("slice=depth=-5; outside=depth=clamp")).at({10}), 2);
  expect_error(ErrorKind::option, "depth = 5 is outside the axis",
               [] { Grid::open(section(), with("slice=depth=5; outside=clamp")); });
  expect_error(ErrorKind::option, "at least one axis", [] { Grid::open(section(), with("slice=depth=1,x=0")); });
}

TEST(Slice, AndAScaleMeanTheSameOnEveryLevel) {
  const auto level = [](const std::string& units, const std::string& rest) {
    return cdl(
        "dimensions: depth = 2; x = 2; variables: double depth(depth); double x(x); float v(depth, x); depth:units = "
        "\"" +
        units + "\";" + rest);
  };
  const auto coarse = level("km", "depth:positive = \"down\"; data: depth = 0, 20; x = 0, 9; v = 1, 1, 1, 1;");
  const auto fine = level("m", "data: depth = 0, 5000; x = 4, 6; v = 2, 2, 3, 3;");
  const auto nested = [&](const char* settings) {
    return EveryPath(GridSpec{.levels = {{coarse, with(settings)}, {fine, with(settings)}}});
  };
  EXPECT_EQ(nested("slice=depth=4").at({5}), 3);
  EXPECT_EQ(nested("slice=depth=15; outside=clamp").at({5}), 1);
  EXPECT_EQ(nested("slice=depth=15; interpolation=linear").at({5}), 1);
  EXPECT_EQ(nested("axes=depth:-1000").at({5, -4000}), 3);
  EXPECT_EQ(nested("axes=depth:1:5").at({5, 6}), 2);
  const auto upward = level("m", "depth:positive = \"up\"; data: depth = 0, 5000; x = 4, 6;");
  expect_error(ErrorKind::levels, "counts up",
               [&] { Grid::open({.levels = {{coarse, with("slice=depth=4")}, {upward, with("slice=depth=4")}}}); });
}

TEST(Outside, MayDifferAlongEachAxis) {
  const auto yaml =
      write_text("grids: {a: {file: " + section().string() + ", outside: {depth: clamp, default: error}}}", ".yaml");
  const EveryPath grid(Catalog::read(yaml).front());
  EXPECT_TRUE(grid.at({10, -3}) == 2 && grid.is_outside({10, -3}));
  expect_error(ErrorKind::outside, "x = 11", [&] { return grid.at({11, -3}); });
  const EveryPath lenient(section(), with("outside=depth=clamp"));
  EXPECT_THAT(lenient.at({11, -3}), IsNan());
  EXPECT_THAT(lenient.at({10, std::nan("")}), IsNan());
}

TEST(Maps, AddToWhatIsInherited) {
  const auto yaml = write_text("defaults: {units: {depth: m}}\ngrids: {a: {file: " + section().string() +
                                   ", units: {x: km}, interpolation: {depth: linear}}}",
                               ".yaml");
  EXPECT_EQ(Catalog::load(yaml).grid("a").at({4, 500}), 2);
}

TEST(Fill, ComesInManyForms) {
  const auto values = [](const std::string& declaration, const std::string& data, const char* settings = "") {
    return EveryPath(cdl("dimensions: n = 2; variables: " + declaration + " data: v = " + data + ";"), with(settings))
        .all_values();
  };
  EXPECT_THAT(values("byte v(n); v:valid_range = 0s, 250s;", "-56, -1"), ElementsAre(200, IsNan()));
  EXPECT_THAT(values("byte v(n); v:valid_range = 0b, -2b;", "-56, -1"), ElementsAre(200, IsNan()));
  EXPECT_THAT(values("byte v(n); v:missing_value = 255s;", "-56, -1"), ElementsAre(-56, IsNan()));
  EXPECT_THAT(values("double v(n); v:missing_value = -999.9f;", "-999.8, -999.9"), ElementsAre(-999.8, IsNan()));
  EXPECT_THAT(values("double v(n); v:valid_min = 0.1f;", "0.1, 0.09"), ElementsAre(0.1, IsNan()));
  EXPECT_THAT(values("int v(n); v:missing_value = -99999999.f;", "5, -99999999"), ElementsAre(5, IsNan()));
  EXPECT_THAT(values("float v(n);", "5, -1e30", "fill=-1e30"), ElementsAre(5, IsNan()));
}

TEST(Blending, DirectionsTakeTheShorterArcAndClassesTheNearestCell) {
  const auto file = cdl(
      R"(dimensions: x = 4; variables: int x(x); float wind(x); wind:units = "degree"; wind:standard_name = "wind_from_direction";
      byte soil(x); soil:flag_values = 1b, 3b, 7b; data: x = 0, 1, 2, 3; wind = 350, 30, 170, -150; soil = 1, 7, 3, 3;)");
  const EveryPath grid(file, with("variables=wind,soil; interpolation=linear"));
  EXPECT_THAT(grid.fields_at({0.125}), ElementsAre(355, 1));
  EXPECT_THAT(grid.fields_at({0.75}), ElementsAre(20, 7));
  EXPECT_THAT(grid.fields_at({2.5}), ElementsAre(-170, 3));
  EXPECT_THAT(
      EveryPath(file, with("variables=wind,soil; interpolation=linear,wind=linear,soil=linear")).fields_at({0.5}),
      ElementsAre(190, 4));
  EXPECT_THAT(EveryPath(file, with("variables=wind; interpolation=linear; units=wind=rad")).at({0.5}),
              DoubleNear(M_PI / 18, 1e-6));
}

TEST(Blending, BesideInfinityGivesInfinity) {
  const EveryPath grid(line("0, 1, 2, 3, 4, 5", "1, -Infinity, -Infinity, 1, -Infinity, _"),
                       with("interpolation=linear"));
  for (const double x : {0.5, 1.5, 2.5}) EXPECT_EQ(grid.at({x}), -HUGE_VAL);
  EXPECT_EQ(grid.look_up({4.5}).status, Status::missing);
}

}  // namespace
}  // namespace gridcache::test
