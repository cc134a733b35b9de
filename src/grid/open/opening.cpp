#include "grid/open/opening.hpp"

#include <fmt/format.h>

#include <set>

#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "config/option_table.hpp"
#include "grid/open/storage_plan.hpp"
#include "grid/open/store_loading.hpp"
#include "io/array/array_reader.hpp"
#include "io/grid_file.hpp"
#include "model/description_archive.hpp"
#include "numa/memory_limit.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

std::string lines_only_in(const std::string& lines, const std::string& others) {
  auto kept = split(lines, "\n");
  for (const std::string& line : split(others, "\n")) std::erase(kept, line);
  return fmt::to_string(fmt::join(kept, " "));
}

class Opening {
public:
  Opening(Team& team, const Origin& origin)
      : team_{team}, origin_{origin}, seat_{team.seat()}, options_{origin.options} {}

  std::shared_ptr<Level> run() {
    agree_on_options();
    describe();
    choose_storage();
    choose_layout();
    if (resident())
      ledger_->at_open.scattered_bytes = load_store(
          team_, {description_, supply_->layout, in_blocks_, spans_nodes_, options_.numa, reader_.get(), supplies()},
          *store_);
    connect();
    std::shared_ptr<Level> level;
    team_.together([&] {
      record();
      level = std::make_shared<Level>(description_, options_, std::move(supply_), ledger_);
    });
    team_.arrange_end(*level);
    return level;
  }

private:
  [[nodiscard]] bool resident() const {
    return options_.storage != Storage::on_demand && options_.storage != Storage::direct;
  }

  void agree_on_options() {
    std::string values, tuning;
    team_.together([&] {
      values = print_options(options_, false);
      if (seat_.rank == 0) tuning = print_options(with_environment(options_), true);
    });
    parse_options(options_, team_.share(tuning));
    const std::string first = team_.share(values);
    team_.together([&] {
      if (values != first)
        fail(ErrorKind::usage, "{}: the ranks pass different options: {} here, but {} on rank 0", origin_.source,
             lines_only_in(values, first), lines_only_in(first, values));
    });
    // Storage that goes back to the source cannot work where only some ranks have it, or have it only for now.
    if (options_.readers >= seat_.holders || !resident()) options_.readers = 0;
    if (origin_.in_memory ? !resident() || options_.storage == Storage::automatic
                          : options_.readers > 0 && options_.storage == Storage::automatic)
      options_.storage = Storage::loaded;
  }

  /// Readers are spread evenly over the seats, from rank 0. Returns this rank's number among them, or -1.
  [[nodiscard]] std::int64_t reader_number() const {
    if (!seat_.holds()) return -1;
    const std::int64_t readers = options_.readers > 0 ? options_.readers : seat_.holders;
    const std::int64_t number = part_of(seat_.holders, seat_.rank, readers);
    return part_begin(seat_.holders, number, readers) == seat_.rank ? number : -1;
  }

  void require_same(bool same) const {
    if (!same)
      fail(ErrorKind::usage, "{}: rank 0 {}", origin_.source,
           origin_.in_memory ? "describes the array differently" : "sees a different file under this name");
  }

  void open_source() {
    if (reader_) return;
    auto reader = origin_.open(options_);
    require_same(seat_.rank == 0 || reader->fingerprint() == fingerprint_);
    reader_ = std::move(reader);
  }

  void describe() {
    team_.together([&] {
      if (options_.cache == 0) options_.cache = default_cache_bytes(node_memory().limit_bytes, team_.neighbours());
      if (options_.threads == 0) options_.threads = static_cast<int>(numa::process_cpus().size());
      if (seat_.rank != 0) return;
      open_source();
      description_ = reader_->description();
      if (seat_.ranks > 1) fingerprint_ = reader_->fingerprint();
      if (options_.block.size() > description_.axes.size())
        fail(ErrorKind::option, "{}: block: {} edges for {} dimensions", origin_.source, options_.block.size(),
             description_.axes.size());
    });
    if (seat_.ranks == 1) return;
    fingerprint_ = team_.share(fingerprint_);
    description_ = unpack_description(team_.share(pack_description(description_)));
    team_.together([&] {
      if (origin_.in_memory || reader_number() >= 0) open_source();
    });
  }

  void choose_storage() {
    options_.storage = decide_storage(team_, options_.storage, description_.bytes());
    const Transport asked = options_.transport;
    if (options_.storage == Storage::distributed && seat_.ranks > 1) options_.transport = team_.choose_transport(asked);
    spans_nodes_ = options_.storage == Storage::distributed && !seat_.one_node();
    if (origin_.in_memory && spans_nodes_ && options_.transport == Transport::file) {
      team_.together([&] {
        if (asked == Transport::file)
          fail(ErrorKind::option, "{}: transport 'file' cannot serve a grid from memory", origin_.source);
      });
      options_.storage = Storage::replicated;
      spans_nodes_ = false;
    }
    from_file_ = !resident() || (spans_nodes_ && options_.transport == Transport::file);
  }

  void choose_layout() {
    copies_ = resident() && options_.numa == Numa::copy && !team_.all(numa::domain_count() == 1);
    in_blocks_ = !resident() || spans_nodes_ || copies_;
    Index edges = description_.shape();
    team_.together([&] {
      if (from_file_) open_source();
      if (in_blocks_) edges = choose_block(description_, options_, from_file_);
    });
    // All ranks must cut the grid alike, though their nodes may differ in memory and CPUs.
    const std::string first = team_.share({reinterpret_cast<const char*>(edges.data()), sizeof edges});
    std::memcpy(edges.data(), first.data(), sizeof edges);
    supply_->layout = BlockLayout{description_.shape(), edges};
    supply_->cell_bytes = store_->cell_bytes = description_.cell_bytes;
    supply_->store = store_;
  }

  std::optional<std::vector<IndexBox>> supplies() {
    if (const auto held = origin_.in_memory ? reader_->held_box() : std::nullopt) {
      const std::vector<IndexBox> boxes = team_.gather(*held);
      team_.together([&] {
        std::int64_t cells = 0, overlapping = 0;
        for (const IndexBox& box : boxes) cells += box.cells(), overlapping += intersect(box, *held).cells();
        if (overlapping != held->cells() || cells != product(description_.shape()))
          fail(ErrorKind::usage, "{}: the ranks' boxes must hold each cell of the array once", origin_.source);
      });
      return std::vector{*held};
    }
    if (options_.readers == 0) return std::nullopt;
    if (reader_number() < 0) return std::vector<IndexBox>{};
    return Partition{BlockLayout{description_.shape(), load_edges(description_)}, options_.readers}.boxes_of(
        reader_number());
  }

  /// The file as a source of blocks; on a rank that lacks it, a source that says so.
  std::shared_ptr<const BlockSource> file_source(std::uint64_t chunk_bytes) {
    std::string cause = "the grid came from memory";
    if (!origin_.in_memory && (from_file_ || team_.bars_threads())) try {
        open_source();
        reader_->keep_chunks(chunk_bytes);
        return make_file_source(reader_, supply_->layout);
      } catch (const Error& error) {
        if (from_file_) throw;
        cause = error.what();
      }
    return make_refusing_source(
        {ErrorKind::mpi, fmt::format("{}: below MPI_THREAD_MULTIPLE only the main thread can fetch from other nodes, "
                                     "and this rank has no file to read instead ({})",
                                     origin_.source, cause)});
  }

  void connect() {
    const BlockLayout& layout = supply_->layout;
    const bool needs_chunks = options_.storage == Storage::direct || !follows_chunks(description_, layout.edges());
    const std::uint64_t chunk_bytes = needs_chunks ? std::max<std::uint64_t>(options_.cache / 2, 1) : 0;
    if (copies_) supply_->other_domains = make_store_source(store_, layout);
    if (options_.storage == Storage::direct) supply_->uncached = reader_;
    if (!resident() || spans_nodes_) team_.together([&] { supply_->elsewhere = file_source(chunk_bytes); });
    // Only now have all ranks that need the file opened it.
    const bool same = team_.matches_first(reader_ ? reader_->file() : nullptr);
    team_.together([&] { require_same(same); });
    if (spans_nodes_)
      supply_->elsewhere = team_.connect(options_.transport, {layout, seat_.holders}, store_, supply_->elsewhere);

    // So that tiny blocks cannot spend the budget many times on bookkeeping.
    constexpr std::size_t kFrameOverhead = 128;
    CacheBudget& budget = supply_->budget;
    budget.block_bytes = static_cast<std::size_t>(product(layout.edges())) * supply_->cell_bytes;
    const bool halved = from_file_ && needs_chunks;
    ledger_->cache_per_block = std::max(budget.block_bytes, kFrameOverhead) * (halved ? 2 : 1);
    budget.left = static_cast<std::int64_t>(options_.cache / ledger_->cache_per_block);
    budget.most_for_each = std::min(budget.left / options_.threads, layout.block_count());
    budget.least_for_each = stencil_blocks(description_, options_);
    supply_->siblings_share = options_.numa != Numa::off;
    supply_->round_bytes = (std::size_t{32} << 20) / static_cast<std::size_t>(options_.threads);
  }

  void record() {
    std::set<int> domains;
    for (const DomainShare& share : store_->shares) domains.insert(share.domain);
    const Index& edges = supply_->layout.edges();
    ledger_->grid = origin_.grid;
    ledger_->level = origin_.level;
    ledger_->source = origin_.source;
    ledger_->outside = options_.outside;
    ledger_->placement = {.storage = options_.storage,
                          .transport = spans_nodes_ ? std::optional{options_.transport} : std::nullopt,
                          .numa = options_.numa,
                          .domains = static_cast<int>(domains.size()),
                          .block = {edges.begin(), edges.begin() + (in_blocks_ ? description_.axes.size() : 0)},
                          .store_bytes = store_->pages.size(),
                          .cache_bytes = options_.cache,
                          .threads = options_.threads};
    ledger_->at_open.nanoseconds_opening = static_cast<std::uint64_t>(watch_.elapsed().count());
  }

  Stopwatch watch_;
  Team& team_;
  const Origin& origin_;
  Seat seat_;
  Options options_;
  std::shared_ptr<const CellReader> reader_;
  std::string fingerprint_;  ///< rank 0's
  GridDescription description_;
  bool spans_nodes_ = false;
  bool from_file_ = false;  ///< whether lookups read it
  bool copies_ = false;
  bool in_blocks_ = false;
  std::shared_ptr<Store> store_ = std::make_shared<Store>();
  std::unique_ptr<BlockSupply> supply_ = std::make_unique<BlockSupply>();
  std::shared_ptr<Ledger> ledger_ = std::make_shared<Ledger>();
};

}  // namespace

std::vector<Origin> origins_of(const GridSpec& spec) {
  std::vector<Origin> origins;
  for (const LevelSpec& level : spec.levels)
    origins.push_back({spec.name, origins.size(), level.file.string(), level.options,
                       [file = level.file](const Options& options) { return open_grid_file(file, options); }});
  return origins;
}

Origin origin_of(const ArrayLayout& layout, const Numbers& values, const CellBox* held, const Options& options) {
  return {"",
          0,
          layout.name,
          options,
          [&, held](const Options& chosen) { return open_array(layout, values, held, chosen); },
          true};
}

Storage decide_storage(Team& team, Storage asked, std::uint64_t grid_bytes) {
  const Seat seat = team.seat();
  if (asked == Storage::automatic || asked == Storage::loaded) {
    // Ranks that open on their own each hold a copy.
    const auto copies = static_cast<std::uint64_t>(std::max(team.neighbours() / seat.ranks_on_node, 1));
    const std::uint64_t most = largest_automatic_store(node_memory(), seat.ranks_on_node > 1) / copies;
    const auto share = static_cast<std::uint64_t>(
        part_begin(static_cast<std::int64_t>(grid_bytes), seat.holders_on_node, seat.holders));
    if (!team.all(grid_bytes <= most))
      return asked == Storage::loaded || team.all(share <= most) ? Storage::distributed : Storage::on_demand;
    asked = Storage::replicated;
  }
  // A node with only clients of a service has nobody to hold a copy.
  return asked == Storage::replicated && !team.all(seat.holders_on_node > 0) ? Storage::distributed : asked;
}

std::shared_ptr<Level> open_level(Team& team, const Origin& origin) { return Opening{team, origin}.run(); }

}  // namespace gridcache::detail
