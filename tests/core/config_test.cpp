#include <fstream>

#include <gridcache/catalog.hpp>
#include "numa/memory_limit.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using ::testing::ElementsAre;

std::vector<GridSpec> parse(const std::string& yaml) { return Catalog::read(write_text(yaml, ".yaml")); }

std::uint64_t size(const char* text) {
  Options options;
  options.set("cache", text);
  return options.cache;
}

TEST(Options, SizesAsPeopleWriteThem) {
  EXPECT_EQ(size("512MB"), 512'000'000);
  EXPECT_EQ(size("0.5 GiB"), 1 << 29);
  EXPECT_EQ(size("2g"), 1U << 31);
  EXPECT_EQ(size("1e3"), 1000);
  for (const char* bad : {"", "-1", "MB", "5 bananas", "0.5", "1e30", "1,5 GB"})
    expect_error(ErrorKind::option, "cache: ", [&] { size(bad); });
}

TEST(Options, TheEnvironmentOverridesTuningOnly) {
  const auto file = ramp(4, 4);
  const ScopedVariable storage{"GRIDCACHE_STORAGE", "On-Demand"}, ignored{"GRIDCACHE_INTERPOLATION", "linear"};
  const Grid grid = Grid::open(file, {.storage = Storage::replicated});
  EXPECT_EQ(grid.placement().storage, Storage::on_demand);
  EXPECT_EQ(grid.at({0.25, 0}), 0);
  expect_error(ErrorKind::option, "threads: '-2'", [&] { Grid::open(file, {.threads = -2}); });
  const ScopedVariable bad{"GRIDCACHE_NUMA", "cpy"};
  expect_error(ErrorKind::option, "GRIDCACHE_NUMA: unknown value 'cpy'; did you mean 'copy'",
               [&] { Grid::open(file); });
}

TEST(Yaml, OptionsAreInheritedAndPathsAreRelative) {
  const auto specs = parse(
      "grids:\n  rock: &rock {file: a.nc, variables: [rho, vp], Interpolation: LINEAR, block: 8x4}\n"
      "  copy: {<<: *rock, file: /b.nc}\n  short: c.nc\n"
      "  depth:\n    outside: clamp\n    levels: [{file: d.nc}, {file: e.nc, cache: 1 KiB}]\ndefaults: {cache: 2 "
      "KiB}\n");
  ASSERT_EQ(specs.size(), 4);
  EXPECT_EQ(specs[0].levels[0].file, scratch_path("").parent_path() / "a.nc");
  EXPECT_EQ(specs[1].levels[0].file, "/b.nc");
  EXPECT_THAT(specs[1].levels[0].options.variables, ElementsAre("rho", "vp"));
  EXPECT_THAT(specs[1].levels[0].options.block, ElementsAre(8, 4));
  EXPECT_EQ(specs[1].levels[0].options.interpolation, Interpolation::linear);
  EXPECT_EQ(specs[2].levels[0].options.cache, 2048);
  EXPECT_EQ(specs[3].levels[1].options.outside, Outside::clamp);
  EXPECT_EQ(specs[3].levels[1].options.cache, 1024);
}

TEST(Yaml, AsWindowsSavesIt) {
  const auto specs =
      parse("\xEF\xBB\xBF# a comment\r\n---\r\nGrids:\r\n\r\n  rock:\r\n    file: \"a.nc\"\r\n    decode: Off\r\n");
  EXPECT_EQ(specs.at(0).levels.at(0).file.filename(), "a.nc");
  EXPECT_FALSE(specs[0].levels[0].options.decode);
}

TEST(Yaml, MistakesGetTheirLineAndCause) {
  for (const auto& [yaml, words] : std::vector<std::pair<std::string, std::string>>{
           {"grids:\n  a:\n    file: a.nc\n    interpolaton: linear",
            ".yaml:4: unknown key 'interpolaton'; did you mean 'interpolation'"},
           {"grid: {}", ":1: unknown key 'grid'; did you mean 'grids'"},
           {"grids:\n  a: {file: a.nc, outside: clmp}", ":2: outside: unknown value 'clmp'"},
           {"grids:\n  a: a.nc\n  a: b.nc", ":3: 'a' is given twice"},
           {"grids:\n  a: {cache: 1}", ":2: grid 'a' needs either 'file' or 'levels'"},
           {"grids:\n  a: {file: a.nc, cache: }", "'cache' has no value"},
           {"grids:\n\ta: a.nc", "spaces, not tabs"},
           {"grids:\u00A0{a: a.nc}", "no-break spaces"},
           {"grids: [a.nc]", "'key: value'"},
           {"grids: {a: a.nc}\n---\ngrids: {b: b.nc}", ":3: a second YAML document"},
           {"{grids: {a: a.nc}},\n", ":1: not valid YAML: a stray character"},
           {"", "no grid is listed"}})
    expect_error(ErrorKind::option, words, [&, text = yaml] { parse(text); });
  EXPECT_THAT([] { parse("#\u00A0\n\t# notes\ngrid: {}"); },
              testing::ThrowsMessage<Error>(testing::Not(testing::HasSubstr("spaces"))));
}

TEST(Catalog, OpensItsGridsByName) {
  const Catalog catalog = Catalog::load(write_text("grids: {ramp: " + ramp(4, 4).filename().string() + "}", ".yaml"));
  EXPECT_EQ(catalog.grid("ramp").at({1, 2}), ramp_value(1, 2));
  expect_error(ErrorKind::variable, "did you mean 'ramp'", [&] { return catalog.grid("rmap"); });
}

TEST(Memory, TheTightestControlGroupCounts) {
  const auto root = scratch_path("");
  const auto put = [&](const std::string& path, const char* text) {
    create_directories((root / path).parent_path());
    std::ofstream{root / path} << text;
  };
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.current", "3000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 2300\ninactive_file 500\nactive_file 200\n");
  EXPECT_EQ(detail::node_memory(root).limit_bytes, 5000);
  EXPECT_EQ(detail::node_memory(root).free_bytes, 2700);
  put("proc/meminfo", "MemFree: 1 kB\nMemAvailable: 2 kB\n");
  EXPECT_EQ(detail::node_memory(root).free_bytes, 2048);
  put("proc/self/cgroup", "4:memory:/job\n0::/\n");
  put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4000\n");
  EXPECT_EQ(detail::node_memory(root).limit_bytes, 4000);
  put("proc/self/cgroup", "0::/slurmstepd.scope/job_7/step_0/user/task_3\n");
  EXPECT_EQ(detail::job_control_group(root), "/slurmstepd.scope/job_7");
}

TEST(Memory, LaunchersTellHowManyRanksShareIt) {
  const ScopedVariable tasks{"SLURM_STEP_TASKS_PER_NODE", "1,128(x3),64"};
  EXPECT_EQ(detail::launched_ranks_on_node(), 128);
  for (const auto& [node, ranks] : {std::pair{"0", 1}, {"1", 128}, {"3", 128}, {"4", 64}}) {
    const ScopedVariable own{"SLURM_NODEID", node};
    EXPECT_EQ(detail::launched_ranks_on_node(), ranks);
  }
  const ScopedVariable pals{"PALS_LOCAL_SIZE", "12"};
  EXPECT_EQ(detail::launched_ranks_on_node(), 12);
}

}  // namespace
}  // namespace gridcache::test
