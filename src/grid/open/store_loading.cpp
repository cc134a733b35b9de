#include "grid/open/store_loading.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"
#include "numa/memory_limit.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

/// The holders over which one copy of the grid is dealt out: all, or those of this node.
Seat seat_in_copy(Seat seat, bool spans_nodes) {
  if (spans_nodes) return seat;
  seat.rank = seat.holds() ? seat.rank - seat.first_on_node : seat.holders_on_node;
  seat.holders = seat.holders_on_node;
  seat.first_on_node = 0;
  return seat;
}

/// Splits this rank's share over the NUMA domains that it runs on, at the borders of blocks, and allocates it.
std::vector<DomainShare> place_share(const StorePlan& plan, const Seat& seat, Store& store) {
  const std::vector<int> domains = plan.numa == Numa::off ? std::vector{0} : numa::process_domains();
  const std::int64_t units = plan.in_blocks ? plan.layout.block_count() : plan.layout.all_cells().cells();
  const std::int64_t first = part_begin(units, seat.rank, seat.holders);
  const std::int64_t count = part_begin(units, seat.rank + 1, seat.holders) - first;
  const auto border = [&](std::size_t n) {
    const std::int64_t unit = first + part_begin(count, static_cast<std::int64_t>(n), std::ssize(domains));
    return plan.in_blocks ? plan.layout.position_of(unit) : unit;
  };
  std::vector<DomainShare> shares;
  for (std::size_t n = 0; n < domains.size(); ++n) {
    shares.push_back({{border(n), border(n + 1)}, domains[n]});
    // Where the kernel refuses, as in some containers, pages lie where they are first touched.
    if (plan.numa != Numa::off && numa::domain_count() > 1)
      numa::place(store.bytes_of(shares.back().range), domains[n]);
  }
  store.pages.commit(store.bytes_of({border(0), border(domains.size())}));
  return shares;
}

std::uint64_t fill(Team& team, const StorePlan& plan, const Seat& seat, const Store& store) {
  const Index edges = load_edges(plan.description);
  team.together([&] {
    if (plan.reader != nullptr) plan.reader->keep_chunks(0);
    if (plan.supplies || !seat.holds()) return;
    // One array has no blocks to deal out, so the ranks deal out its slabs.
    const Partition partition{plan.in_blocks ? plan.layout : BlockLayout{plan.description.shape(), edges},
                              seat.holders};
    for (const IndexBox& box : partition.boxes_of(seat.rank)) load_box(*plan.reader, box, plan.layout, store);
  });
  if (!plan.supplies) return 0;
  Delivery delivery{plan.reader, {}, plan.layout, store, !plan.spans_nodes};
  for (const IndexBox& box : *plan.supplies)
    for_each_tile(box, edges, [&](const IndexBox& slab) { delivery.slabs.push_back(slab); });
  return team.deliver(delivery);
}

}  // namespace

std::uint64_t load_store(Team& team, const StorePlan& plan, Store& store) {
  const Seat seat = seat_in_copy(team.seat(), plan.spans_nodes);
  store.range =
      Partition{plan.layout, seat.holders}.range_of(seat.first_on_node, seat.first_on_node + seat.holders_on_node);
  const std::size_t bytes = static_cast<std::size_t>(store.range.end - store.range.first) * store.cell_bytes;
  team.together([&] {
    if (const NodeMemory memory = node_memory(); bytes > memory.free_bytes)
      fail(ErrorKind::memory,
           "{}: the store needs {} on a node that may use {} and has {} free; a file can be read on_demand",
           plan.description.source, format_bytes(bytes), format_bytes(memory.limit_bytes),
           format_bytes(memory.free_bytes));
  });
  store.pages = team.allocate_on_node(bytes);

  std::vector<DomainShare> own;
  team.together([&] {
    if (seat.holds()) own = place_share(plan, seat, store);
  });
  store.shares = team.gather_on_node(own);
  const std::uint64_t scattered = fill(team, plan, seat, store);
  store.pages.finish_sharing();

  const std::vector<FieldCodec> codecs(plan.description.fields.begin(), plan.description.fields.end());
  if (!plan.in_blocks && are_plain_floats(codecs) && codecs.size() * sizeof(float) == store.cell_bytes)
    store.has_only_values = team.all(
        own.empty() || has_no_holes(codecs.front(), store.bytes_of({own.front().range.first, own.back().range.end})));
  return scattered;
}

}  // namespace gridcache::detail
