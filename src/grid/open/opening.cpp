#include "grid/open/opening.hpp"

#include <fmt/format.h>

#include "base/default_arithmetic.hpp"
#include "base/stopwatch.hpp"
#include "grid/open/decision.hpp"
#include "grid/open/shared_source.hpp"
#include "grid/open/store_loading.hpp"
#include "grid/open/store_name.hpp"
#include "numa/published_store.hpp"

namespace gridcache::detail {
namespace {

/// Whom a node's store is for. Where the system does not allow one, the next is tried.
enum class Sharing { with_other_opens, among_ranks, none };

/// Makes a plan for one level, and carries it out.
class Opening {
public:
  Opening(const Participants& who, const SourceSpec& spec, const LevelUnits& units)
      : who_{who},
        spec_{spec},
        units_{units},
        options_{agree_on_options(who.ranks, spec.name, spec.options)},
        source_{who.ranks, spec, options_, units} {}

  std::shared_ptr<OpenLevel> run() {
    std::shared_ptr<Store> store;
    if (can_publish(source_.description(), options_, spec_.in_memory, who_.layout))
      store = try_plan(Sharing::with_other_opens);
    if (!store && options_.share) store = try_plan(Sharing::among_ranks);
    if (!store) store = try_plan(Sharing::none);
    auto blocks = connect(store);

    std::shared_ptr<OpenLevel> opened;
    who_.ranks.together([&] {
      at_open_.nanoseconds_opening = static_cast<std::uint64_t>(watch_.elapsed().count());
      opened = std::make_shared<OpenLevel>(source_.description(), options_, std::move(blocks), make_recorder(*store));
    });
    opened->bars_threads = plan_.transport && who_.transports.bars_threads();
    opened->ending = who_.transports.arrange_end(options_.report ? opened->level.recorder : nullptr);
    return opened;
  }

private:
  /// Collective. Decides, and loads the store, which may be empty. Null if it cannot be shared so.
  std::shared_ptr<Store> try_plan(Sharing sharing) {
    const GridDescription& grid = source_.description();
    who_.layout = who_.stores.form_nodes(sharing != Sharing::none);
    Publication publication = sharing == Sharing::with_other_opens ? Publication::possible : Publication::none;
    std::string name;
    who_.ranks.together([&] {
      if (publication == Publication::none || !who_.layout.leads_node || !who_.layout.owns()) return;
      source_.open_here();
      name = store_name(*source_.reader(), options_, units_);
      if (PublishedStore::exists(name, grid.bytes())) publication = Publication::exists;
    });
    for (Options options = options_;; options.storage = Storage::on_demand) {
      decision_ = decide(who_, grid, options, spec_.in_memory, publication);
      open_source();
      auto store = std::make_shared<Store>();
      store->cell_bytes = grid.cell_bytes;
      if (!plan_.has_store()) return store;
      const StoreSupply supply{grid, source_.reader().get(), supplied_boxes(), name};
      const LoadOutcome outcome = load_store(who_, plan_, options_.numa, supply, *store, at_open_);
      if (outcome != LoadOutcome::no_room) return outcome == LoadOutcome::loaded ? store : nullptr;
    }
  }

  /// Collective. On the ranks that must read it, and if they can on those whose threads may have to.
  void open_source() {
    who_.ranks.together([&] {
      if (spec_.in_memory || plan_.reads_file() || reader_number() >= 0) source_.open_here();
      if (!threads_read_file()) return;
      try {
        source_.open_here();
      } catch (const Error& error) {
        why_no_file_ = error.what();
      }
    });
    source_.require_same_file();
  }

  /// Whether threads that may not call MPI are to read the cells of other nodes from the file.
  [[nodiscard]] bool threads_read_file() const {
    return plan_.transport && who_.transports.bars_threads() && !spec_.in_memory && options_.storage != Storage::loaded;
  }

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
    return Partition{slabs_of(source_.description()), plan_.readers}.boxes_of(reader_number());
  }

  /// Stands in for the file where there is none to read.
  [[nodiscard]] std::shared_ptr<const BlockSource> refusing_source() const {
    std::string cause = spec_.in_memory ? "the grid came from memory" : why_no_file_;
    if (cause.empty()) cause = "the storage 'loaded' keeps none open; 'distributed' does";
    return make_refusing_source(
        {ErrorKind::mpi, fmt::format("{}: below MPI_THREAD_MULTIPLE only the main thread can fetch from other nodes, "
                                     "and this rank has no file to read instead ({})",
                                     spec_.name, cause)});
  }

  /// Collective. Sets up the ways to the blocks that a thread cannot read in place.
  std::unique_ptr<SharedBlockState> connect(const std::shared_ptr<const Store>& store) {
    std::unique_ptr<SharedBlockState> shared;
    who_.ranks.together([&] {
      shared = std::make_unique<SharedBlockState>(plan_.layout, store, plan_.budget, spec_.name);
      shared->tells_domains_apart = options_.numa != Numa::off;
      if (plan_.copies_between_domains) shared->other_domains = make_store_source(store, plan_.layout);
      if (plan_.reads_file() || (threads_read_file() && source_.reader())) {
        const std::shared_ptr<KeptFile> file = source_.keep_file();
        shared->remote_or_file = make_file_source(file, source_.description(), plan_.layout);
        if (plan_.holding == Holding::direct) shared->uncached = file;
      } else if (plan_.transport) {
        shared->remote_or_file = refusing_source();
      }
    });
    if (plan_.transport)
      shared->remote_or_file =
          who_.transports.connect(*plan_.transport, {plan_.layout, who_.layout.owners}, store, shared->remote_or_file);
    return shared;
  }

  [[nodiscard]] std::shared_ptr<Recorder> make_recorder(const Store& store) const {
    Placement placement = decision_.placement;
    placement.domains = plan_.has_store() ? store.domains : 0;
    return std::make_shared<Recorder>(RecordedLevel{spec_.grid, spec_.level, spec_.name, options_.outside, placement,
                                                    plan_.cache_per_block, at_open_,
                                                    static_cast<std::uint64_t>(plan_.layout.block_count())});
  }

  const Stopwatch watch_{};
  Participants who_;
  const SourceSpec& spec_;
  const LevelUnits& units_;
  const Options options_;
  SharedSource source_;
  Decision decision_;
  const Plan& plan_ = decision_.plan;
  Counters at_open_;
  std::string why_no_file_;
};

}  // namespace

void open_levels(const Participants& who, const std::vector<SourceSpec>& sources,
                 std::vector<std::shared_ptr<OpenLevel>>& opened) {
  const DefaultArithmetic arithmetic;
  LevelUnits units;
  for (const SourceSpec& spec : sources) {
    opened.push_back(Opening{who, spec, units}.run());
    units.add(opened.back()->level.description, spec.options);
  }
}

}  // namespace gridcache::detail
