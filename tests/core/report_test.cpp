#include <thread>

#include <gridcache/grid.hpp>
#include "base/json.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using ::testing::HasSubstr;

Grid swept(const std::filesystem::path& file, std::uint64_t cache, int edge) {
  const Grid grid =
      Grid::open(file, {.storage = Storage::on_demand, .cache = cache, .numa = Numa::off, .block = {edge, edge}});
  for (int sweep = 0; sweep < 4; ++sweep)
    for (int y = 0; y < 1024; y += edge)
      for (int x = 0; x < 1024; x += edge) (void)grid.at({1.0 * x, 1.0 * y});
  return grid;
}

TEST(Advice, TheCacheThatItNamesEndsTheThrashing) {
  for (const auto& [edge, chunk] : {std::pair{64, 64}, {16, 16}, {64, 128}}) {
    const auto file = ramp(1024, 1024, chunk);
    const auto advice = swept(file, 1 << 20, edge).report().levels.at(0).advice;
    ASSERT_THAT(advice, ::testing::ElementsAre(HasSubstr("the cache thrashes; set cache to ")));
    const std::uint64_t mebibytes = std::stoul(advice[0].substr(advice[0].find_first_of("0123456789")));
    EXPECT_LE(mebibytes, 22);
    const LevelReport cured = swept(file, mebibytes << 20, edge).report().levels.at(0);
    EXPECT_EQ(cured.total.evictions, 0);
    EXPECT_EQ(cured.total.file_loads, 1024 * 1024 / chunk / chunk);
    EXPECT_TRUE(cured.advice.empty());
  }
}

TEST(Report, HasEveryThreadAndLevelInEveryForm) {
  const Options options{.outside = Outside::clamp, .numa = Numa::off};
  const Grid grid = Grid::open({"quoted \"name\"", {{ramp(8, 8), options}, {ramp(2, 2), options}}});
  (void)grid.at({9, 9});
  std::jthread{[&] { (void)grid.at({1, 1}), (void)grid.at({5, 5}), (void)grid.at({6, 6}); }}.join();
  const Report report = grid.report();
  EXPECT_THAT(report.table(), HasSubstr("advice: 1 points lay outside and were clamped; set outside to error"));
  const auto levels = detail::Json::parse(report.json())["levels"];
  EXPECT_EQ(levels[0]["grid"], "quoted \"name\"");
  EXPECT_EQ(levels[0]["job"]["accesses"]["sum"], 3);
  EXPECT_EQ(levels[0]["threads"].size(), 2);
  EXPECT_EQ(levels[1]["ranks"][0]["hits"], 1);
  EXPECT_EQ(levels[1]["storage"], "replicated");
}

}  // namespace
}  // namespace gridcache::test
