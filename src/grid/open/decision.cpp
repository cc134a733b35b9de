#include "grid/open/decision.hpp"

#include <fmt/format.h>

#include <limits>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "config/option_table.hpp"
#include "grid/open/store_loading.hpp"
#include "numa/fork.hpp"
#include "numa/memory_limit.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

std::string lines_only_in(const std::string& lines, const std::string& others) {
  auto kept = split(lines, "\n");
  for (const std::string& line : split(others, "\n")) std::erase(kept, line);
  return fmt::to_string(fmt::join(kept, " "));
}

/// What this rank alone would allow.
Resources measure_here(const RankLayout& layout, const Options& options) {
  const ForkDelay delay;  // the first call reads the topology, once for all threads
  const NodeMemory memory = node_memory();
  const int processes_on_node = std::max(launched_ranks_on_node(), layout.ranks_on_node);
  // The simulation has yet to allocate its own memory, and MPI needs some of /dev/shm too.
  std::uint64_t store_bytes = std::min(memory.limit_bytes / 8, memory.free_bytes / 2);
  if (layout.ranks_on_node > 1) store_bytes = std::min(store_bytes, free_shared_memory_bytes() / 2);
  store_bytes /= processes_on_node / layout.ranks_on_node;  // ranks that open on their own each hold a copy

  Resources own{.largest_replicated_bytes = store_bytes, .owners = layout.owners, .one_node = layout.one_node()};
  own.every_node_has_an_owner = layout.owners_on_node > 0;
  own.largest_distributed_bytes =
      own.every_node_has_an_owner ? store_bytes / layout.owners_on_node * layout.owners : kMaxGridBytes;
  own.several_domains = options.numa == Numa::copy && numa::domain_count() > 1;
  own.cache_bytes = options.cache > 0 ? options.cache : memory.limit_bytes / 32 / processes_on_node;
  own.threads = options.threads > 0 ? options.threads : static_cast<int>(numa::process_cpus().size());
  own.least_thread_cache_bytes = own.cache_bytes / own.threads;
  return own;
}

/// All ranks must plan alike, though their nodes may differ in memory and CPUs.
Resources measure(const Participants& who, const Options& options) {
  Resources resources;
  who.ranks.together([&] { resources = measure_here(who.layout, options); });
  const auto as_signed = [](std::uint64_t bytes) {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(bytes, std::numeric_limits<std::int64_t>::max()));
  };
  std::array<std::int64_t, 5> least{as_signed(resources.largest_replicated_bytes),
                                    as_signed(resources.largest_distributed_bytes),
                                    as_signed(resources.least_thread_cache_bytes),
                                    resources.every_node_has_an_owner ? 1 : 0, resources.several_domains ? 0 : 1};
  who.ranks.minimize(least);
  const auto [replicated, distributed, thread_cache, has_owner, one_domain] = least;
  resources.largest_replicated_bytes = replicated;
  resources.largest_distributed_bytes = distributed;
  resources.least_thread_cache_bytes = thread_cache;
  resources.every_node_has_an_owner = has_owner == 1;
  resources.several_domains = one_domain == 0;
  return resources;
}

}  // namespace

Options agree_on_options(const Collective& ranks, const std::string& source, Options options) {
  std::string values, tuning;
  ranks.together([&] {
    values = print_options(options, false);
    if (ranks.rank() == 0) tuning = print_options(with_environment(options), true);
  });
  options.set_all(ranks.broadcast(tuning));
  const std::string first = ranks.broadcast(values);
  ranks.together([&] {
    if (values != first)
      fail(ErrorKind::usage, "{}: the ranks pass different options: {} here, but {} on rank 0", source,
           lines_only_in(values, first), lines_only_in(first, values));
  });
  return options;
}

Decision decide(const Participants& who, const GridDescription& grid, const Options& options, bool in_memory) {
  Resources resources = measure(who, options);
  // Trying the transports takes time.
  if (who.layout.ranks > 1 && choose_storage(grid, options, in_memory, resources) == Storage::distributed)
    resources.transport = who.transports.choose(options.transport);

  Plan plan;
  who.ranks.together([&] { plan = make_plan(grid, options, in_memory, resources); });
  const PositionRange stored = range_on_node(plan, who.layout);
  const Index& edges = plan.layout.edges();
  return {plan,
          {.storage = plan.storage,
           .transport = plan.transport,
           .numa = options.numa,
           .domains = 0,
           .block = {edges.begin(), edges.begin() + (plan.holding == Holding::dense ? 0 : grid.axes.size())},
           .store_bytes = static_cast<std::uint64_t>(stored.end - stored.first) * grid.cell_bytes,
           .cache_bytes = resources.cache_bytes,
           .threads = resources.threads}};
}

Placement plan_placement(const Participants& who, const GridDescription& grid, const Options& options) {
  return decide(who, grid, agree_on_options(who.ranks, grid.source, options), /*in_memory=*/false).placement;
}

}  // namespace gridcache::detail
