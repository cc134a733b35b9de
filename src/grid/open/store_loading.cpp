#include "grid/open/store_loading.hpp"

#include <atomic>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "grid/lookup/passes.hpp"
#include "grid/open/shared_source.hpp"
#include "io/file_on_disk.hpp"
#include "numa/memory_claim.hpp"
#include "numa/published_store.hpp"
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

/// Of this process's stores that are not published, with the copies that its neighbours will have of them.
std::atomic<std::uint64_t> unpublished_bytes = 0;

/// One node's store on its way to being read-only.
///
/// It holds locks that other opens on the node wait for. So it must not wait for another node meanwhile, whose ranks
/// may be waiting for those very opens: errors are put off, and only the ranks of this node meet.
class StoreLoading {
public:
  StoreLoading(const Participants& who, const Plan& plan, const StoreSupply& supply, Store& store)
      : who_{who}, plan_{plan}, supply_{supply}, store_{store} {
    store.range = range_on_node(plan, who.layout);
    bytes_ = static_cast<std::size_t>(store.range.end - store.range.first) * store.cell_bytes;
  }

  /// All that a node can do alone.
  void load_on_node(Numa placing) {
    if (claim_memory(placing) && !supply_.boxes) {
      attempt([&] { read_own_share(); });
      finish();
    }
    published_.reset();
  }

  /// Throws what was put off, on all ranks.
  LoadOutcome agree_on_outcome() {
    who_.ranks.together([&] {
      if (error_) std::rethrow_exception(error_);
    });
    std::array worst{-static_cast<std::int64_t>(found_.outcome)};
    who_.ranks.minimize(worst);
    return static_cast<LoadOutcome>(-worst[0]);
  }

  /// Returns the bytes that were scattered to this rank.
  std::uint64_t deliver_boxes() {
    const BlockLayout slabs = slabs_of(supply_.description);
    Delivery delivery{supply_.reader, {}, plan_.layout, store_, !plan_.transport};
    for (const IndexBox& box : *supply_.boxes)
      slabs.for_each_piece(box, [&](const IndexBox& slab) { delivery.slabs.push_back(slab); });
    const std::uint64_t scattered = who_.stores.deliver(delivery);
    finish();
    return scattered;
  }

private:
  /// What the rank that leads a node tells the others.
  struct Found {
    LoadOutcome outcome = LoadOutcome::loaded;
    int segment = -1;
    bool is_published = false;
    bool is_filled = false;
    StoreSummary summary{};
  };

  void attempt(auto&& step) try {
    if (!error_) step();
  } catch (...) {
    error_ = std::current_exception();
  }

  /// Notes where the system refuses.
  bool try_sharing(auto&& share) try {
    share();
    return true;
  } catch (const Error&) {
    found_.outcome = LoadOutcome::not_shared;
    return false;
  }

  bool goes_well_on_node() { return who_.stores.on_all_of_node(!error_ && found_.outcome == LoadOutcome::loaded); }

  bool claim_memory(Numa placing) {
    MemoryTurn turn;
    if (who_.layout.leads_node) attempt([&] { allocate_as_leader(turn); });
    const std::string told = who_.stores.broadcast_on_node({reinterpret_cast<const char*>(&found_), sizeof found_});
    std::memcpy(&found_, told.data(), sizeof found_);
    if (!who_.layout.leads_node && found_.segment >= 0)
      try_sharing([&] { store_.pages = Pages::attach_segment(found_.segment, bytes_); });
    if (!goes_well_on_node()) return false;

    if (!found_.is_published) charge();
    if (who_.layout.owns() && !found_.is_filled) attempt([&] { place_own_share(placing); });
    store_.shares = who_.stores.gather_on_node(own_);
    std::set<int> domains;
    for (const DomainShare& share : store_.shares) domains.insert(share.domain);
    store_.domains = found_.is_filled ? found_.summary.domains : static_cast<int>(domains.size());
    return true;
  }

  void allocate_as_leader(MemoryTurn& turn) {
    if (bytes_ == 0) return;
    turn = MemoryTurn{bytes_};
    const bool is_allowed = !plan_.store_is_optional || bytes_ <= store_allowance(turn.memory());
    if (!supply_.name.empty() && plan_.holding == Holding::dense) {
      if (!try_sharing([&] { published_.emplace(supply_.name, bytes_, store_.pages); })) return;
      if (!published_->is_new()) turn = {};
      const PublishedStore::Turn next = published_->await_turn();
      if (next == PublishedStore::Turn::stalled) return void(found_.outcome = LoadOutcome::not_shared);
      found_ = {LoadOutcome::loaded, store_.pages.segment(), true, next == PublishedStore::Turn::filled};
      if (found_.is_filled) found_.summary = published_->summary();
      if (found_.is_filled || published_->was_begun()) return;
      if (!published_->is_new()) turn = MemoryTurn{bytes_};
    }
    const NodeMemory& memory = turn.memory();
    const bool fits = has_room(memory, bytes_, Need::vital), is_counted = published_ && !published_->is_new();
    if (plan_.store_is_optional && !(fits && (is_allowed || is_counted)))
      return void(found_.outcome = LoadOutcome::no_room);
    if (!fits)
      fail(ErrorKind::memory,
           "{}: the store needs {} on a node that may use {} and has {} free; a file can be read on_demand",
           supply_.description.source, format_bytes(bytes_), format_bytes(memory.limit_bytes),
           format_bytes(memory.free_bytes));
    if (published_) return;
    if (who_.layout.ranks_on_node == 1)
      store_.pages = Pages{bytes_};
    else if (try_sharing([&] { store_.pages = Pages::create_segment(bytes_, bytes_); }))
      found_.segment = store_.pages.segment();
  }

  /// Commits it, after splitting it over the NUMA domains at the borders of blocks.
  void place_own_share(Numa placing) {
    const std::vector<int> domains = domains_of_readers(placing);
    const bool dense = plan_.holding == Holding::dense;
    const std::int64_t units = dense ? plan_.layout.all_cells().cells() : plan_.layout.block_count();
    const std::int64_t first = part_begin(units, copy_.rank, copy_.owners);
    const std::int64_t count = part_begin(units, copy_.rank + 1, copy_.owners) - first;
    const auto border = [&](std::size_t n) {
      const std::int64_t unit = first + part_begin(count, static_cast<std::int64_t>(n), std::ssize(domains));
      return dense ? unit : plan_.layout.position_of(unit);
    };
    for (std::size_t n = 0; n < domains.size(); ++n) {
      own_.push_back({{border(n), border(n + 1)}, domains[n]});
      // Where the kernel refuses, as in some containers, pages lie where they are first touched.
      if (placing != Numa::off && numa::domain_count() > 1) numa::place(store_.bytes_of(own_.back().range), domains[n]);
    }
    commit(own_bytes());
  }

  void read_own_share() {
    if (!copy_.owns() || found_.is_filled) return;
    // A dense grid has no blocks to deal out, so the ranks deal out its slabs.
    const Partition partition{plan_.holding == Holding::dense ? slabs_of(supply_.description) : plan_.layout,
                              copy_.owners};
    for (const IndexBox& box : partition.boxes_of(copy_.rank))
      load_box(*supply_.reader, box, plan_.layout, store_, [&] { note_progress(); });
  }

  void finish() {
    if (supply_.reader != nullptr && supply_.reader->file() != nullptr)
      attempt([&] { supply_.reader->file()->require_unchanged(); });
    if (!goes_well_on_node()) return;
    store_.pages.finish_sharing();
    // Many grids of floats have no missing value, and lookups are faster for knowing it.
    if (const Decoding decoding{supply_.description}; plan_.holding == Holding::dense && decoding.plain_floats) {
      const bool has_missing =
          found_.is_filled ? found_.summary.may_have_missing : finds_missing(decoding, own_bytes());
      store_.may_have_missing = !who_.stores.on_all_of_node(!has_missing);
    }
    attempt([&] {
      if (published_ && !found_.is_filled) published_->finish({store_.may_have_missing, store_.domains});
      if (found_.is_published) store_.pages.make_read_only();
    });
  }

  [[nodiscard]] int copies_on_node() const {
    return std::max(launched_ranks_on_node(), who_.layout.processes_on_host) / who_.layout.ranks_on_node;
  }

  void charge() {
    const std::uint64_t bytes = bytes_ * static_cast<std::uint64_t>(copies_on_node());
    unpublished_bytes += bytes;
    store_.charge = {nullptr, [bytes](void*) { unpublished_bytes -= bytes; }};
  }

  [[nodiscard]] std::vector<int> domains_of_readers(Numa placing) const {
    if (placing == Numa::off) return {0};
    // The launcher's other ranks will find this store too, wherever they run.
    return found_.is_published && copies_on_node() > 1 ? numa::job_domains() : numa::process_domains();
  }

  [[nodiscard]] std::span<std::byte> own_bytes() const {
    return own_.empty() ? std::span<std::byte>{} : store_.bytes_of({own_.front().range.first, own_.back().range.end});
  }

  void commit(std::span<std::byte> part) {
    constexpr std::size_t kStep = 128 * kHugePage;
    while (!part.empty()) {
      const std::size_t bytes = std::min(part.size(), kStep - (part.data() - store_.pages.data()) % kStep);
      store_.pages.commit(part.first(bytes));
      part = part.subspan(bytes);
      note_progress();
    }
  }

  void note_progress() {
    if (published_) published_->note_progress();
  }

  const Participants& who_;
  const Plan& plan_;
  const StoreSupply& supply_;
  Store& store_;
  const RankLayout copy_ = owners_of_one_copy(who_.layout, plan_);
  std::size_t bytes_ = 0;
  std::optional<PublishedStore> published_;  ///< on the rank that leads the node
  Found found_;
  std::exception_ptr error_;
  std::vector<DomainShare> own_;
};

}  // namespace

PositionRange range_on_node(const Plan& plan, const RankLayout& layout) {
  if (!plan.has_store()) return {};
  const RankLayout copy = owners_of_one_copy(layout, plan);
  return Partition{plan.layout, copy.owners}.range_of(copy.first_on_node, copy.first_on_node + copy.owners_on_node);
}

std::uint64_t store_allowance(const NodeMemory& memory) {
  // The simulation has yet to allocate its own memory.
  const std::uint64_t for_all = memory.limit_bytes / 4, taken = PublishedStore::bytes_of_job() + unpublished_bytes;
  return std::min({memory.limit_bytes / 8, for_all - std::min(for_all, taken), memory.free_bytes / 2});
}

LoadOutcome load_store(const Participants& who, const Plan& plan, Numa placing, const StoreSupply& supply, Store& store,
                       Counters& counters) {
  StoreLoading loading{who, plan, supply, store};
  loading.load_on_node(placing);
  const LoadOutcome outcome = loading.agree_on_outcome();
  if (outcome != LoadOutcome::loaded || !supply.boxes) return outcome;
  counters.scattered_bytes = loading.deliver_boxes();
  return loading.agree_on_outcome();
}

}  // namespace gridcache::detail
