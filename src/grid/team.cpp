#include "grid/team.hpp"

#include <fmt/format.h>

#include <set>

#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "config/option_table.hpp"
#include "grid/report.hpp"
#include "grid/storage_plan.hpp"
#include "io/grid_file.hpp"
#include "numa/memory_limit.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

class Opening {
public:
  Opening(Team& team, const LevelSpec& spec) : team_{team}, seat_{team.seat()}, options_{spec.options} {
    agree_on_options(spec.file);
    std::string fingerprint;
    team_.together([&] {
      reader_ = open_grid_file(spec.file, options_);
      if (options_.block.size() > description().axes.size())
        fail(ErrorKind::option, "{}: block: {} edges for {} dimensions", description().source, options_.block.size(),
             description().axes.size());
      if (seat_.ranks > 1) fingerprint = reader_->fingerprint();
      memory_bytes_ = node_memory_bytes();
      if (options_.cache == 0) options_.cache = default_cache_bytes(memory_bytes_, team_.neighbours());
      if (options_.threads == 0) options_.threads = static_cast<int>(numa::process_cpus().size());
    });
    require_same(fingerprint, [&](const std::string&) {
      return fmt::format("{}: rank 0 sees a different file under this name", description().source);
    });
  }

  std::shared_ptr<Level> finish(const std::string& title) {
    plan();
    if (resident()) load_store();
    connect();
    std::shared_ptr<Level> level;
    team_.together([&] {
      auto ledger = std::make_shared<Ledger>();
      ledger->title = title;
      ledger->placement = placement();
      level = std::make_shared<Level>(description(), options_, std::move(supply_), std::move(ledger));
    });
    team_.arrange_end(*level);
    return level;
  }

private:
  [[nodiscard]] const GridDescription& description() const { return reader_->description(); }
  [[nodiscard]] bool resident() const {
    return options_.storage == Storage::replicated || options_.storage == Storage::distributed;
  }

  void require_same(const std::string& mine, auto&& complaint) {
    const std::string first = team_.share(mine);
    team_.together([&] {
      if (mine != first) throw Error{ErrorKind::usage, complaint(first)};
    });
  }

  void agree_on_options(const std::filesystem::path& file) {
    std::string values, tuning;
    team_.together([&] {
      values = print_options(options_, false);
      if (seat_.rank == 0) tuning = print_options(with_environment(options_), true);
    });
    parse_options(options_, team_.share(tuning));
    require_same(values, [&](const std::string& first) {
      const auto only_in = [](const std::string& lines, const std::string& others) {
        auto kept = split(lines, "\n");
        for (const std::string& line : split(others, "\n")) std::erase(kept, line);
        return fmt::to_string(fmt::join(kept, " "));
      };
      return fmt::format("{}: the ranks pass different options: {} here, but {} on rank 0", file.string(),
                         only_in(values, first), only_in(first, values));
    });
  }

  void plan() {
    if (options_.storage == Storage::automatic || options_.storage == Storage::loaded)
      options_.storage = automatic_storage();
    const bool distributed = options_.storage == Storage::distributed;
    if (distributed && seat_.ranks > 1) options_.transport = team_.choose_transport(options_.transport);
    spans_nodes_ = distributed && !seat_.one_node();
    copies_ = resident() && options_.numa == Numa::copy && !team_.all(numa::domain_count() == 1);
    in_blocks_ = !resident() || spans_nodes_ || copies_;

    // All ranks must cut the grid alike, though their nodes may differ in memory and CPUs.
    Options cut;
    team_.together([&] {
      const bool from_file = !resident() || (spans_nodes_ && options_.transport == Transport::file);
      const Index edges = in_blocks_ ? choose_block(description(), options_, from_file) : description().shape();
      cut.block.assign(edges.begin(), edges.end());
    });
    parse_options(cut, team_.share(print_options(cut, true)));
    Index edges{};
    std::ranges::copy(cut.block, edges.begin());
    supply_->layout = BlockLayout{description().shape(), edges};
    supply_->cell_bytes = store_->cell_bytes = description().cell_bytes;
    supply_->store = store_;
  }

  Storage automatic_storage() {
    // Ranks that open on their own each hold a copy.
    const auto copies = static_cast<std::uint64_t>(std::max(team_.neighbours() / seat_.ranks_on_node, 1));
    const std::uint64_t most = largest_automatic_store(memory_bytes_, seat_.ranks_on_node > 1) / copies;
    const auto bytes = static_cast<std::int64_t>(description().bytes());
    if (team_.all(description().bytes() <= most)) return Storage::replicated;
    const auto share = static_cast<std::uint64_t>(part_begin(bytes, seat_.ranks_on_node, seat_.ranks));
    return options_.storage == Storage::loaded || team_.all(share <= most) ? Storage::distributed : Storage::on_demand;
  }

  /// A replicated grid is dealt out anew on each node.
  [[nodiscard]] Seat holder_seat() const {
    return spans_nodes_ ? seat_ : Seat{seat_.rank - seat_.first_on_node, seat_.ranks_on_node, 0, seat_.ranks_on_node};
  }

  void load_store() {
    const Seat seat = holder_seat();
    const BlockLayout& layout = supply_->layout;
    const Partition blocks{layout, seat.ranks};
    store_->range = blocks.range_of(seat.first_on_node, seat.first_on_node + seat.ranks_on_node);
    const std::size_t bytes = static_cast<std::size_t>(store_->range.end - store_->range.first) * store_->cell_bytes;
    team_.together([&] {
      if (bytes > memory_bytes_)
        fail(ErrorKind::memory, "{}: storage '{}' needs {} on a node that may use {}; choose on_demand",
             description().source, keyword(options_.storage), format_bytes(bytes), format_bytes(memory_bytes_));
    });
    store_->pages = team_.allocate_on_node(bytes);

    std::vector<DomainShare> own;
    team_.together([&] { own = place_own_share(seat); });
    store_->shares = team_.gather_on_node(own);
    team_.together([&] {
      reader_->keep_chunks(0);
      // One array has no blocks to deal out, so the ranks deal out its slabs.
      const Partition slabs{BlockLayout{description().shape(), load_edges(description())}, seat.ranks};
      for (const IndexBox& box : (in_blocks_ ? blocks : slabs).boxes_of(seat.rank))
        load_box(*reader_, box, layout, *store_);
    });
    store_->pages.finish_sharing();

    const std::vector<FieldCodec> codecs(description().fields.begin(), description().fields.end());
    const bool only_floats = are_plain_floats(codecs) && codecs.size() * sizeof(float) == store_->cell_bytes;
    const auto own_bytes = store_->bytes_of({own.front().range.first, own.back().range.end});
    store_->has_only_values = !in_blocks_ && only_floats && team_.all(has_no_holes(codecs.front(), own_bytes));
  }

  /// Splits this rank's share over the NUMA domains that it runs on, at the borders of blocks.
  [[nodiscard]] std::vector<DomainShare> place_own_share(const Seat& seat) const {
    const std::vector<int> domains = options_.numa == Numa::off ? std::vector{0} : numa::process_domains();
    const BlockLayout& layout = supply_->layout;
    const std::int64_t units = in_blocks_ ? layout.block_count() : layout.all_cells().cells();
    const std::int64_t first = part_begin(units, seat.rank, seat.ranks);
    const std::int64_t count = part_begin(units, seat.rank + 1, seat.ranks) - first;
    const auto border = [&](std::size_t n) {
      const std::int64_t unit = first + part_begin(count, static_cast<std::int64_t>(n), std::ssize(domains));
      return in_blocks_ ? layout.position_of(unit) : unit;
    };
    std::vector<DomainShare> shares;
    for (std::size_t n = 0; n < domains.size(); ++n) {
      shares.push_back({{border(n), border(n + 1)}, domains[n]});
      const auto memory = store_->bytes_of(shares.back().range);
      // Where the kernel refuses, as in some containers, pages lie where they are first touched.
      if (options_.numa != Numa::off && numa::domain_count() > 1) numa::place(memory, domains[n]);
    }
    store_->pages.commit(store_->bytes_of({border(0), border(domains.size())}));
    return shares;
  }

  void connect() {
    const BlockLayout& layout = supply_->layout;
    std::uint64_t cache_bytes = options_.cache;
    if (copies_) supply_->other_domains = make_store_source(store_, layout);
    if (!resident() || spans_nodes_) supply_->elsewhere = make_file_source(reader_, layout);
    if (options_.storage == Storage::direct) supply_->uncached = reader_;
    if (supply_->elsewhere) {
      const bool needs_chunks = supply_->uncached || !follows_chunks(description(), layout.edges());
      const std::uint64_t chunk_bytes = needs_chunks ? std::max<std::uint64_t>(cache_bytes / 2, 1) : 0;
      team_.together([&] { reader_->keep_chunks(chunk_bytes); });
      if (!spans_nodes_ || options_.transport == Transport::file) cache_bytes -= chunk_bytes;
    }
    if (spans_nodes_)
      supply_->elsewhere = team_.connect(options_.transport, {layout, seat_.ranks}, store_, supply_->elsewhere);

    constexpr std::size_t kFrameOverhead =
        128;  // so that tiny blocks cannot spend the budget many times on bookkeeping
    CacheBudget& budget = supply_->budget;
    budget.block_bytes = static_cast<std::size_t>(product(layout.edges())) * supply_->cell_bytes;
    budget.left = static_cast<std::int64_t>(cache_bytes / std::max(budget.block_bytes, kFrameOverhead));
    budget.most_for_each = std::min(budget.left / options_.threads, layout.block_count());
    budget.least_for_each = stencil_blocks(description(), options_);
    supply_->siblings_share = options_.numa != Numa::off;
    supply_->round_bytes = (std::size_t{32} << 20) / static_cast<std::size_t>(options_.threads);
  }

  [[nodiscard]] Placement placement() const {
    std::set<int> domains;
    for (const DomainShare& share : store_->shares) domains.insert(share.domain);
    const Index& edges = supply_->layout.edges();
    return {.storage = options_.storage,
            .transport = spans_nodes_ ? std::optional{options_.transport} : std::nullopt,
            .numa = options_.numa,
            .domains = static_cast<int>(domains.size()),
            .block = {edges.begin(), edges.begin() + (in_blocks_ ? description().axes.size() : 0)},
            .store_bytes = store_->pages.size(),
            .cache_bytes = options_.cache,
            .threads = options_.threads,
            .open_seconds = watch_.seconds()};
  }

  Stopwatch watch_;
  Team& team_;
  Seat seat_;
  Options options_;
  std::shared_ptr<const CellReader> reader_;
  std::uint64_t memory_bytes_ = 0;
  bool spans_nodes_ = false;
  bool copies_ = false;
  bool in_blocks_ = false;
  std::shared_ptr<Store> store_ = std::make_shared<Store>();
  std::unique_ptr<BlockSupply> supply_ = std::make_unique<BlockSupply>();
};

}  // namespace

int Team::neighbours() const { return launched_ranks_on_node(); }

void Team::arrange_end(Level& level) {
  if (level.options.report) level.while_open = report_at_end(level.ledger);
}

std::shared_ptr<Level> open_level(Team& team, const LevelSpec& spec, const std::string& title) {
  return Opening{team, spec}.finish(title);
}

std::string title_of(const GridSpec& spec, std::size_t level) {
  const std::string file = spec.levels[level].file.string();
  const std::string name = spec.levels.size() > 1 ? fmt::format("{} level {}", spec.name, level) : spec.name;
  return name.empty() ? file : fmt::format("{} ({})", trim(name), file);
}

}  // namespace gridcache::detail
