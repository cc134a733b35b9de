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
Resources measure_here(const Participants& who, const Options& options, Publication publication) {
  const ForkDelay delay;  // the first call reads the topology, once for all threads
  const RankLayout& layout = who.layout;
  const NodeMemory memory = node_memory();
  const int processes = std::max(launched_ranks_on_node(), layout.processes_on_host);
  const int copies = publication == Publication::none ? processes / layout.ranks_on_node : 1;

  Resources own{kMaxGridBytes, kMaxGridBytes, kMaxGridBytes, layout.owners, layout.one_node()};
  own.every_node_has_an_owner = layout.owners_on_node > 0;
  if (layout.leads_node && own.every_node_has_an_owner && publication != Publication::exists) {
    own.largest_replicated_bytes = store_allowance(memory) / copies;
    own.largest_distributed_bytes = own.largest_replicated_bytes / layout.owners_on_node * layout.owners;
    own.largest_possible_bytes = memory.free_bytes / 2 / copies;
  }
  own.several_domains = options.numa == Numa::copy && numa::domain_count() > 1;
  own.threads = options.threads > 0 ? options.threads : static_cast<int>(numa::process_cpus().size());
  own.every_thread_can_fetch = own.threads == 1 || !who.transports.bars_threads();
  own.least_cache_bytes = own.cache_bytes = options.cache > 0 ? options.cache : memory.limit_bytes / 32 / processes;
  own.all_caches_bytes = options.cache > 0 ? 0 : memory.limit_bytes / 8 / processes;
  return own;
}

/// All ranks must plan alike, though their nodes may differ in memory and CPUs.
Resources measure(const Participants& who, const Options& options, Publication publication) {
  Resources resources;
  who.ranks.together([&] { resources = measure_here(who, options, publication); });
  const std::array sizes{&resources.largest_replicated_bytes, &resources.largest_distributed_bytes,
                         &resources.largest_possible_bytes, &resources.least_cache_bytes};
  bool one_domain = !resources.several_domains;
  const std::array on_all{&resources.every_node_has_an_owner, &resources.every_thread_can_fetch, &one_domain};
  std::vector<std::int64_t> least;
  least.reserve(sizes.size() + on_all.size());
  for (const std::uint64_t* bytes : sizes)
    least.push_back(
        static_cast<std::int64_t>(std::min<std::uint64_t>(*bytes, std::numeric_limits<std::int64_t>::max())));
  for (const bool* holds : on_all) least.push_back(*holds ? 1 : 0);
  who.ranks.minimize(least);
  auto next = least.begin();
  for (std::uint64_t* bytes : sizes) *bytes = static_cast<std::uint64_t>(*next++);
  for (bool* holds : on_all) *holds = *next++ == 1;
  resources.several_domains = !one_domain;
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

bool can_publish(const GridDescription& grid, const Options& options, bool in_memory, const RankLayout& layout) {
  constexpr std::uint64_t kLeastBytes = 64 << 10;  // a system has only a few thousand segments
  const bool may_be_dense = options.storage != Storage::on_demand && options.storage != Storage::direct;
  return options.share && may_be_dense && !in_memory && grid.bytes() >= kLeastBytes && options.numa != Numa::copy &&
         count_readers(options, layout.owners) == 0;
}

Decision decide(const Participants& who, const GridDescription& grid, const Options& options, bool in_memory,
                Publication publication) {
  Resources resources = measure(who, options, publication);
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
           .shared = plan.has_store() && (who.layout.ranks_on_node > 1 ||
                                          (publication != Publication::none && plan.holding == Holding::dense)),
           .cache_bytes = resources.cache_bytes,
           .threads = resources.threads}};
}

Placement plan_placement(const Participants& who, const GridDescription& grid, const Options& options) {
  const Options agreed = agree_on_options(who.ranks, grid.source, options);
  const Participants formed{who.ranks, who.stores.form_nodes(agreed.share), who.stores, who.transports};
  const bool publishes = can_publish(grid, agreed, /*in_memory=*/false, formed.layout);
  return decide(formed, grid, agreed, /*in_memory=*/false, publishes ? Publication::possible : Publication::none)
      .placement;
}

}  // namespace gridcache::detail
