#include "grid/open/store_loading.hpp"
#include "grid/lookup/passes.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"
#include "grid/open/shared_source.hpp"
#include "numa/memory_limit.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

/// Of cells that are `Decoding::plain_floats`.
bool finds_missing(const Decoding& decoding, std::span<const std::byte> cells) {
  const auto decode_run = pick_evaluating_passes(Interpolation::nearest, 0, decoding).decode_run;
  std::array<float, 2048> values;
  for (std::size_t count = cells.size() / sizeof(float), i = 0; i < count; i += values.size())
    if (decode_run(decoding.fields[0], &cells[i * sizeof(float)], std::min(values.size(), count - i), values.data()))
      return true;
  return false;
}

/// The owners over which one copy of the grid is dealt out: all, or those of this node.
RankLayout owners_of_one_copy(RankLayout layout, const Plan& plan) {
  if (plan.transport) return layout;
  layout.rank = layout.owns() ? layout.rank - layout.first_on_node : layout.owners_on_node;
  layout.owners = layout.owners_on_node;
  layout.first_on_node = 0;
  return layout;
}

/// Splits this rank's share over the NUMA domains that it runs on, at the borders of blocks, and allocates it.
std::vector<DomainShare> place_share(const Plan& plan, Numa placing, const RankLayout& copy, Store& store) {
  const std::vector<int> domains = placing == Numa::off ? std::vector{0} : numa::process_domains();
  const bool dense = plan.holding == Holding::dense;
  const std::int64_t units = dense ? plan.layout.all_cells().cells() : plan.layout.block_count();
  const std::int64_t first = part_begin(units, copy.rank, copy.owners);
  const std::int64_t count = part_begin(units, copy.rank + 1, copy.owners) - first;
  const auto border = [&](std::size_t n) {
    const std::int64_t unit = first + part_begin(count, static_cast<std::int64_t>(n), std::ssize(domains));
    return dense ? unit : plan.layout.position_of(unit);
  };
  std::vector<DomainShare> shares;
  for (std::size_t n = 0; n < domains.size(); ++n) {
    shares.push_back({{border(n), border(n + 1)}, domains[n]});
    // Where the kernel refuses, as in some containers, pages lie where they are first touched.
    if (placing != Numa::off && numa::domain_count() > 1) numa::place(store.bytes_of(shares.back().range), domains[n]);
  }
  store.pages.commit(store.bytes_of({border(0), border(domains.size())}));
  return shares;
}

std::uint64_t fill(const Participants& who, const Plan& plan, const StoreSupply& supply, const Store& store) {
  const RankLayout copy = owners_of_one_copy(who.layout, plan);
  const Index edges = load_edges(supply.description);
  who.ranks.together([&] {
    if (supply.reader != nullptr) supply.reader->keep_chunks(0);
    if (supply.boxes || !copy.owns()) return;
    // A dense grid has no blocks to deal out, so the ranks deal out its slabs.
    const bool dense = plan.holding == Holding::dense;
    const Partition partition{dense ? BlockLayout{supply.description.shape(), edges} : plan.layout, copy.owners};
    for (const IndexBox& box : partition.boxes_of(copy.rank)) load_box(*supply.reader, box, plan.layout, store);
  });
  if (!supply.boxes) return 0;
  Delivery delivery{supply.reader, {}, plan.layout, store, !plan.transport};
  for (const IndexBox& box : *supply.boxes)
    for_each_tile(box, edges, [&](const IndexBox& slab) { delivery.slabs.push_back(slab); });
  return who.stores.deliver(delivery);
}

}  // namespace

PositionRange range_on_node(const Plan& plan, const RankLayout& layout) {
  if (!plan.has_store()) return {};
  const RankLayout copy = owners_of_one_copy(layout, plan);
  return Partition{plan.layout, copy.owners}.range_of(copy.first_on_node, copy.first_on_node + copy.owners_on_node);
}

std::uint64_t load_store(const Participants& who, const Plan& plan, Numa placing, const StoreSupply& supply,
                         Store& store) {
  store.range = range_on_node(plan, who.layout);
  const std::size_t bytes = static_cast<std::size_t>(store.range.end - store.range.first) * store.cell_bytes;
  who.ranks.together([&] {
    if (const NodeMemory memory = node_memory(); bytes > memory.free_bytes)
      fail(ErrorKind::memory,
           "{}: the store needs {} on a node that may use {} and has {} free; a file can be read on_demand",
           supply.description.source, format_bytes(bytes), format_bytes(memory.limit_bytes),
           format_bytes(memory.free_bytes));
  });
  store.pages = who.stores.allocate_on_node(bytes);

  std::vector<DomainShare> own;
  who.ranks.together([&] {
    if (who.layout.owns()) own = place_share(plan, placing, owners_of_one_copy(who.layout, plan), store);
  });
  store.shares = who.stores.gather_on_node(own);
  const std::uint64_t scattered = fill(who, plan, supply, store);
  store.pages.finish_sharing();

  // Many grids of floats have no missing value, and lookups are faster for knowing it.
  if (const Decoding decoding{supply.description}; plan.holding == Holding::dense && decoding.plain_floats) {
    const bool found =
        !own.empty() && finds_missing(decoding, store.bytes_of({own.front().range.first, own.back().range.end}));
    store.may_have_missing = !on_all_ranks(who.ranks, !found);
  }
  return scattered;
}

}  // namespace gridcache::detail
