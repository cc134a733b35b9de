#include "grid/open/opening.hpp"

#include <fmt/format.h>

#include <set>

#include "base/stopwatch.hpp"
#include "grid/open/decision.hpp"
#include "grid/open/shared_source.hpp"
#include "grid/open/store_loading.hpp"

namespace gridcache::detail {
namespace {

/// Carries out a plan.
class Opening {
public:
  Opening(const Participants& who, const SourceSpec& spec, const LevelUnits& units)
      : who_{who},
        spec_{spec},
        options_{agree_on_options(who.ranks, spec.name, spec.options)},
        source_{who.ranks, spec, options_, units},
        decision_{decide(who, source_.description(), options_, spec.in_memory)} {}

  std::shared_ptr<OpenLevel> run() {
    who_.ranks.together([&] {
      if (spec_.in_memory || plan_.reads_file() || reader_number() >= 0) source_.open_here();
    });
    const auto store = std::make_shared<Store>();
    store->cell_bytes = source_.description().cell_bytes;
    Counters at_open;
    if (plan_.has_store())
      at_open.scattered_bytes = load_store(who_, plan_, options_.numa,
                                           {source_.description(), source_.reader().get(), supplied_boxes()}, *store);
    auto blocks = connect(store);

    std::shared_ptr<OpenLevel> opened;
    who_.ranks.together([&] {
      at_open.nanoseconds_opening = static_cast<std::uint64_t>(watch_.elapsed().count());
      opened = std::make_shared<OpenLevel>(source_.description(), options_, std::move(blocks),
                                           make_recorder(*store, at_open));
    });
    opened->bars_threads = plan_.transport && who_.transports.bars_threads();
    opened->ending = who_.transports.arrange_end(options_.report ? opened->level.recorder : nullptr);
    return opened;
  }

private:
  /// Readers are spread evenly over the owners, from rank 0. Returns this rank's number among them, or -1.
  [[nodiscard]] std::int64_t reader_number() const {
    const RankLayout& layout = who_.layout;
    if (!layout.owns()) return -1;
    const std::int64_t readers = plan_.readers > 0 ? plan_.readers : layout.owners;
    const std::int64_t number = part_of(layout.owners, layout.rank, readers);
    return part_begin(layout.owners, number, readers) == layout.rank ? number : -1;
  }

  /// Collective. See `StoreSupply::boxes`.
  [[nodiscard]] std::optional<std::vector<IndexBox>> supplied_boxes() const {
    if (spec_.in_memory) return std::vector{source_.held_box()};
    if (plan_.readers == 0) return std::nullopt;
    if (reader_number() < 0) return std::vector<IndexBox>{};
    const BlockLayout slabs{source_.description().shape(), load_edges(source_.description())};
    return Partition{slabs, plan_.readers}.boxes_of(reader_number());
  }

  /// The file as a source of blocks; on a rank that lacks it, a source that says so.
  std::shared_ptr<const BlockSource> file_source() {
    std::string cause = "the grid came from memory";
    if (!spec_.in_memory && (plan_.reads_file() || who_.transports.bars_threads())) {
      try {
        source_.open_here();
        source_.reader()->keep_chunks(plan_.chunk_cache_bytes);
        return make_file_source(source_.reader(), plan_.layout);
      } catch (const Error& error) {
        if (plan_.reads_file()) throw;
        cause = error.what();
      }
    }
    return make_refusing_source(
        {ErrorKind::mpi, fmt::format("{}: below MPI_THREAD_MULTIPLE only the main thread can fetch from other nodes, "
                                     "and this rank has no file to read instead ({})",
                                     spec_.name, cause)});
  }

  /// Collective. Sets up the ways to the blocks that a thread cannot read in place.
  std::unique_ptr<SharedBlockState> connect(const std::shared_ptr<const Store>& store) {
    auto shared = std::make_unique<SharedBlockState>();
    shared->layout = plan_.layout;
    shared->cell_bytes = store->cell_bytes;
    shared->store = store;
    if (plan_.copies_between_domains) shared->other_domains = make_store_source(store, plan_.layout);
    if (plan_.holding == Holding::direct) shared->uncached = source_.reader();
    if (!plan_.has_store() || plan_.transport) who_.ranks.together([&] { shared->remote_or_file = file_source(); });
    source_.require_same_file();
    if (plan_.transport)
      shared->remote_or_file =
          who_.transports.connect(*plan_.transport, {plan_.layout, who_.layout.owners}, store, shared->remote_or_file);

    shared->budget.block_bytes = static_cast<std::size_t>(product(plan_.layout.edges())) * store->cell_bytes;
    shared->budget.left = plan_.cache_blocks;
    shared->budget.most_for_each = plan_.most_blocks_for_each;
    shared->budget.least_for_each = plan_.least_blocks_for_each;
    shared->siblings_share = options_.numa != Numa::off;
    shared->round_bytes = (std::size_t{32} << 20) / static_cast<std::size_t>(decision_.placement.threads);
    return shared;
  }

  [[nodiscard]] std::shared_ptr<Recorder> make_recorder(const Store& store, const Counters& at_open) const {
    std::set<int> domains;
    for (const DomainShare& share : store.shares) domains.insert(share.domain);
    Placement placement = decision_.placement;
    placement.domains = static_cast<int>(domains.size());
    return std::make_shared<Recorder>(RecordedLevel{spec_.grid, spec_.level, spec_.name, options_.outside, placement,
                                                    plan_.cache_per_block, at_open});
  }

  const Stopwatch watch_{};
  const Participants& who_;
  const SourceSpec& spec_;
  const Options options_;
  SharedSource source_;
  const Decision decision_;
  const Plan& plan_ = decision_.plan;
};

}  // namespace

void open_levels(const Participants& who, const std::vector<SourceSpec>& sources,
                 std::vector<std::shared_ptr<OpenLevel>>& opened) {
  LevelUnits units;
  for (const SourceSpec& spec : sources) {
    opened.push_back(Opening{who, spec, units}.run());
    units.add(opened.back()->level.description, spec.options);
  }
}

}  // namespace gridcache::detail
