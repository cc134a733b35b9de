#include "grid/open/plan.hpp"

#include "support/files.hpp"

namespace gridcache::test {
namespace {

using detail::Holding;
using detail::Resources;

constexpr std::uint64_t kMiB = 1 << 20;

/// A square of floats.
GridDescription grid_of(std::int64_t edge, std::int64_t compressed_chunk = 0) {
  GridDescription grid;
  grid.source = "square";
  grid.cell_bytes = 4;
  grid.fields.resize(1);
  grid.axes.resize(2);
  for (Axis& axis : grid.axes) axis.size = edge;
  grid.chunk.fill(1);
  grid.compressed = compressed_chunk > 0;
  if (grid.compressed) grid.chunk[0] = grid.chunk[1] = compressed_chunk;
  return grid;
}

Resources resources_of(int nodes, Transport transport = Transport::rma) {
  return {.largest_replicated_bytes = 64 * kMiB,
          .largest_distributed_bytes = 64 * kMiB * nodes,
          .owners = 2 * nodes,
          .one_node = nodes == 1,
          .several_domains = true,
          .transport = transport,
          .least_cache_bytes = 32 * kMiB,
          .cache_bytes = 32 * kMiB,
          .threads = 2};
}

struct Row {
  const char* name;
  std::int64_t edge;  // 4096 is the largest that one node holds
  Options options;
  bool in_memory;
  Resources resources;
  Storage storage;
  Holding holding;
  std::optional<Transport> transport{};
};

TEST(Plan, FollowsFromTheGridTheOptionsAndTheResources) {
  using enum Storage;
  const Resources one = resources_of(1), four = resources_of(4), by_file = resources_of(4, Transport::file);
  Resources clients = four;
  clients.every_node_has_an_owner = false;
  Resources funneled = four;
  funneled.every_thread_can_fetch = false;
  funneled.largest_possible_bytes = 512 * kMiB;
  const auto blocks = Holding::stored_blocks, dense = Holding::dense;
  const std::vector<Row> rows{
      {"fits a node", 4096, {}, false, four, replicated, dense},
      {"fits the job", 4097, {}, false, four, distributed, blocks, Transport::rma},
      {"fits nowhere", 8193, {}, false, four, on_demand, Holding::on_demand},
      {"too large for one node", 4097, {}, false, one, on_demand, Holding::on_demand},
      {"must be loaded", 8193, {.storage = loaded}, false, four, distributed, blocks, Transport::rma},
      {"must be loaded for threads that cannot fetch", 8193, {.storage = loaded}, false, funneled, replicated, dense},
      {"must be loaded with no transport", 8193, {.storage = loaded}, false, by_file, replicated, dense},
      {"has few readers", 8193, {.readers = 1}, false, four, distributed, blocks, Transport::rma},
      {"distributed over one node", 64, {.storage = distributed}, false, one, distributed, dense},
      {"copied between domains", 64, {.numa = Numa::copy}, false, one, replicated, blocks},
      {"direct", 64, {.storage = direct}, false, four, direct, Holding::direct},
      {"an array cannot be read later", 64, {.storage = on_demand}, true, four, replicated, dense},
      {"nor through the file", 64, {.storage = distributed}, true, by_file, replicated, dense},
      {"a node has only clients", 64, {}, false, clients, distributed, blocks, Transport::rma},
  };
  for (const Row& row : rows) {
    SCOPED_TRACE(row.name);
    const detail::Plan plan = make_plan(grid_of(row.edge), row.options, row.in_memory, row.resources);
    EXPECT_EQ(plan.storage, row.storage);
    EXPECT_EQ(plan.holding, row.holding);
    EXPECT_EQ(plan.transport, row.transport);
    EXPECT_EQ(plan.layout.block_count() == 1, row.holding == dense || row.edge == 64);
  }
}

TEST(Plan, ShapesBlocksForWhereTheyComeFrom) {
  const auto edges = [](const GridDescription& grid, const Options& options) {
    const auto all = make_plan(grid, options, false, resources_of(4)).layout.edges();
    return std::pair{all[0], all[1]};
  };
  using Edges = std::pair<std::int64_t, std::int64_t>;
  EXPECT_EQ(edges(grid_of(8192), {.storage = Storage::distributed}), Edges(128, 64));
  EXPECT_EQ(edges(grid_of(8192), {.storage = Storage::on_demand}), Edges(512, 128));
  EXPECT_EQ(edges(grid_of(8192, 500), {.storage = Storage::on_demand}), Edges(500, 500));
  EXPECT_EQ(edges(grid_of(8192), {.storage = Storage::on_demand, .block = {10, 9000}}), Edges(10, 8192));

  for (GridDescription steps : {grid_of(4096), grid_of(4096, 32)}) {
    steps.axes.emplace_back().size = 24;
    EXPECT_EQ(make_plan(steps, {.storage = Storage::on_demand}, false, resources_of(1)).layout.edges()[2], 1);
  }
}

TEST(Plan, HasOneBudgetForAllThreads) {
  const Options options{.interpolation = Interpolation::linear, .storage = Storage::distributed, .block = {512, 512}};
  const detail::Plan plan = make_plan(grid_of(8192), options, false, resources_of(4));
  EXPECT_EQ(plan.budget.blocks, 32);
  EXPECT_EQ(plan.budget.blocks_of_lookup, 4);
}

TEST(Plan, RefusesWhatCannotBeMet) {
  const Resources by_file = resources_of(4, Transport::file);
  expect_error(ErrorKind::option, "3 edges for 2",
               [&] { make_plan(grid_of(9), {.block = {1, 1, 1}}, false, by_file); });
  expect_error(ErrorKind::option, "from memory", [&] {
    make_plan(grid_of(9), {.storage = Storage::distributed, .transport = Transport::file}, true, by_file);
  });
}

}  // namespace
}  // namespace gridcache::test
