// What a layer over a grid uses: describing, planning, raw cells, the point functions and events.
#include <gridcache/collective.hpp>
#include <gridcache/describe.hpp>
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::filesystem::path packed_globe() {
  return cdl(R"(dimensions: lon = 4; variables: double lon(lon); lon:units = "degrees_east";
                short z(lon); z:scale_factor = 0.5; z:_FillValue = -9s; data: lon = 0, 10, 20, 30; z = 2, 4, -9, 8;)");
}

TEST(Embedding, AFileIsDescribedAndPlannedAsItOpens) {
  const auto file = ramp(300, 200);
  EXPECT_THAT(list_variables(file), ElementsAre("z"));
  const GridDescription description = describe(file);
  EXPECT_EQ(description.bytes(), 300 * 200 * 4);
  for (const Storage storage : {Storage::automatic, Storage::on_demand}) {
    const Options options{.storage = storage};
    const Placement planned = Collective{}.plan(description, options), opened = Grid::open(file, options).placement();
    EXPECT_EQ(planned.storage, opened.storage);
    EXPECT_EQ(planned.block, opened.block);
    EXPECT_EQ(planned.store_bytes, opened.store_bytes);
  }
}

TEST(Embedding, RawCellsDecodeToWhatLookupsGive) {
  const Grid grid = Grid::open(packed_globe());
  const PointFunctions& functions = grid.point_functions();
  std::array<std::byte, 2> cell{};
  std::array<double, 1> value{};
  double longitude = 370;
  functions.raw_cell(functions, &longitude, cell.data());
  grid.decode(cell, value);
  EXPECT_EQ(value[0], 2);
  EXPECT_EQ(functions.first_field(functions, &longitude), 2);

  longitude = 20;
  functions.raw_cell(functions, &longitude, cell.data());
  grid.decode(cell, value);
  EXPECT_TRUE(std::isnan(value[0]));
  expect_error(ErrorKind::usage, "bytes", [&] { grid.decode(std::span{cell}.first(1), value); });
}

TEST(Embedding, EachKindOfEventIsToldOnceAndEveryError) {
  Grid grid = Grid::open(packed_globe(), {.outside = Outside::clamp});
  for (const double longitude : {370, 20}) (void)grid.at({longitude});  // what went before does not count
  std::vector<Event> events;
  grid.on_event([&](const Event& event) { events.push_back(event); });
  for (int round = 0; round < 2; ++round) {
    for (const double longitude : {10, 370, 20, 100}) (void)grid.at({longitude});
    expect_error(ErrorKind::outside, "NaN", [&] { (void)grid.at({std::nan("")}); });
  }
  std::vector<Event::Kind> kinds(events.size());
  std::ranges::transform(events, kinds.begin(), &Event::kind);
  using enum Event::Kind;
  ASSERT_THAT(kinds, ElementsAre(longitude_wrapped, missing_value, outside, error, error));
  EXPECT_EQ(events[0].number, 370);
  EXPECT_EQ(events[1].number, -9);
  EXPECT_THAT(events[2].message, HasSubstr("lon = 100 is not in [0, 30]"));
}

}  // namespace
}  // namespace gridcache::test
