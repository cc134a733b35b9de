#include "grid/open/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "model/axis_options.hpp"
#include "rules/rules.hpp"

namespace gridcache::detail {
namespace {

constexpr std::int64_t kMaxBlockBytes = std::int64_t{1} << 30;
constexpr std::int64_t kCompactBlockBytes = 60 << 10;  // from 64 KiB, MPI over TCP needs a handshake for each
constexpr std::int64_t kFileBlockBytes = 256 << 10;
/// Each row of a block takes a call to the kernel, which costs as much as copying a row of the shorter length.
constexpr std::int64_t kShortestRowBytes = 2 << 10, kLongestRowBytes = 16 << 10;
/// So that tiny blocks cannot spend the budget many times on bookkeeping.
constexpr std::uint64_t kLeastCachePerBlock = 128;

bool has_store(Storage storage) { return storage != Storage::on_demand && storage != Storage::direct; }

/// The most blocks that one lookup touches, if a grid of that shape is cut by those edges.
std::int64_t stencil_blocks(const Index& shape, const Index& edges, Interpolation interpolation) {
  std::size_t cut_axes = 0;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) cut_axes += edges[d] < shape[d] ? 1 : 0;
  return rules::visit_method(interpolation,
                             [&]<class Method>(Method) { return rules::corner_count<Method>(cut_axes); });
}

/// The edge of the largest cube of cells that the cache holds, where an axis that is shorter counts whole.
double side_of_cache(const GridDescription& grid, std::int64_t cache_cells) {
  Index sizes = grid.shape();
  std::ranges::sort(sizes);
  auto cells = static_cast<double>(cache_cells);
  for (std::size_t d = 0;; cells /= static_cast<double>(sizes[d++])) {
    const double side = std::pow(cells, 1.0 / static_cast<double>(kMaxDimensions - d));
    if (side < static_cast<double>(sizes[d]) || d + 1 == kMaxDimensions) return side;
  }
}

/// Rows are read faster the longer they are.
std::int64_t row_cells(const GridDescription& grid, std::int64_t most_cells) {
  const auto element_bytes =
      static_cast<std::int64_t>(grid.cell_bytes / std::max<std::size_t>(grid.variables.size(), 1));
  const auto cells_in = [&](std::int64_t bytes) { return static_cast<std::uint64_t>(divide_up(bytes, element_bytes)); };
  return static_cast<std::int64_t>(std::clamp(std::bit_floor(static_cast<std::uint64_t>(most_cells)),
                                              std::bit_ceil(cells_in(kShortestRowBytes)),
                                              std::bit_ceil(cells_in(kLongestRowBytes))));
}

/// Doubles the shortest edge that can still grow, while the block has at most `most_cells`.
Index grow(Index edges, const Index& longest, std::int64_t most_cells) {
  for (;;) {
    std::size_t shortest = kMaxDimensions;
    for (std::size_t d = 0; d < kMaxDimensions; ++d)
      if (edges[d] < longest[d] && (shortest == kMaxDimensions || edges[d] < edges[shortest])) shortest = d;
    if (shortest == kMaxDimensions) return edges;
    Index grown = edges;
    grown[shortest] = std::min(2 * edges[shortest], longest[shortest]);
    if (product(grown) > most_cells) return edges;
    edges = grown;
  }
}

/// The longest edges with which lookups that need half the cache fit it, wherever their borders lie, be they in a cube
/// or in one step or layer. `reach` is a third of the cache's side.
Index edges_that_waste_little(const Index& shape, std::int64_t reach, std::int64_t cache_cells) {
  Index edges = kOnes;
  std::int64_t layer_cells = 1;
  for (std::size_t d = 0, axes = 0; d < kMaxDimensions; layer_cells *= shape[d++]) {
    if (shape[d] == 1) continue;
    edges[d] = shape[d] <= 3 * reach ? shape[d] : reach;
    if (++axes > 2) edges[d] = std::min(edges[d], cache_cells / layer_cells / 8);
  }
  return edges;
}

/// Blocks that are read from the file one by one follow its chunks or rows; the others are compact. A compressed chunk
/// is never cut, however large: it would be inflated for each of its blocks.
BlockLayout choose_blocks(const GridDescription& grid, const Options& options, const Resources& resources,
                          bool reads_file) {
  const auto cell_bytes = static_cast<std::int64_t>(grid.cell_bytes);
  const auto cache_cells = static_cast<std::int64_t>(resources.least_cache_bytes / grid.cell_bytes);
  const Index shape = grid.shape();
  const std::int64_t stencil = stencil_blocks(shape, kOnes, method_of(grid, options));
  const std::int64_t preferred = (reads_file ? kFileBlockBytes : kCompactBlockBytes) / cell_bytes;
  // A batch groups its misses by block, which takes longer than fetching them from other nodes if blocks are tiny.
  const std::int64_t least = reads_file ? 64 : std::max<std::int64_t>(preferred / 2, 1);
  const std::int64_t most_cells = std::min(preferred, std::max(cache_cells / (8 * stencil), least));

  const auto reach = static_cast<std::int64_t>(side_of_cache(grid, cache_cells) / 3);

  Index edges = kOnes, longest = shape, unit = kOnes;
  const std::int64_t chunk_cells = product(grid.chunk);
  const bool takes_whole_chunks = reads_file && chunk_cells > 1 && (grid.compressed || chunk_cells <= most_cells);
  if (takes_whole_chunks) {
    edges = grid.chunk;
    if (grid.compressed) unit = grid.chunk;
  } else if (reads_file) {
    if (chunk_cells > 1) longest = grid.chunk;
    edges[0] = std::max<std::int64_t>(std::min({row_cells(grid, reach), most_cells, longest[0]}), 1);
  }
  Index asked = kOnes;
  for (std::size_t d = 0; d < options.block.size(); ++d) {
    if (options.block[d] <= 0) continue;
    asked[d] = std::min(options.block[d], shape[d]);
    edges[d] = longest[d] = std::min(divide_up(asked[d], unit[d]) * unit[d], shape[d]);
  }
  if (product(asked) > 1 && product(edges) > std::max(kMaxBlockBytes / cell_bytes, product(unit)))
    fail(ErrorKind::option, "{}: block: a block may have at most {}", grid.source, format_bytes(kMaxBlockBytes));
  const Index thrifty = edges_that_waste_little(shape, reach, cache_cells);
  for (std::size_t d = 0; reads_file && d < kMaxDimensions; ++d)
    if (thrifty[d] < longest[d]) longest[d] = std::max<std::int64_t>(thrifty[d] / edges[d], 1) * edges[d];
  edges = grow(edges, longest, most_cells);

  Index shift{};
  for (std::size_t d = 0; reads_file && d < kMaxDimensions; ++d) shift[d] = grid.chunk_shift[d] % edges[d];
  return {shape, edges, shift};
}

Holding holding_of(const Plan& plan, const GridDescription& grid) {
  // An inflated chunk is too dear to throw away.
  if (plan.storage == Storage::direct && !grid.compressed) return Holding::direct;
  if (!has_store(plan.storage)) return Holding::on_demand;
  return plan.transport || plan.copies_between_domains ? Holding::stored_blocks : Holding::dense;
}

void size_cache(Plan& plan, const GridDescription& grid, const Options& options, const Resources& resources) {
  const std::uint64_t block_bytes = static_cast<std::uint64_t>(product(plan.layout.edges())) * grid.cell_bytes;
  plan.cache_per_block = std::max(block_bytes, kLeastCachePerBlock);
  plan.budget = {.blocks = static_cast<std::int64_t>(resources.cache_bytes / plan.cache_per_block),
                 .blocks_of_lookup = stencil_blocks(grid.shape(), plan.layout.edges(), method_of(grid, options)),
                 .shared_limit_bytes = resources.all_caches_bytes};
}

}  // namespace

int count_readers(const Options& options, int owners) {
  return has_store(options.storage) && options.readers < owners ? options.readers : 0;
}

Storage choose_storage(const GridDescription& grid, const Options& options, bool in_memory,
                       const Resources& resources) {
  Storage asked = options.storage;
  // Storage that goes back to the source cannot work where only some ranks have it, or have it only for now.
  const bool source_is_limited = in_memory || count_readers(options, resources.owners) > 0;
  if (source_is_limited && (asked == Storage::automatic || !has_store(asked))) asked = Storage::loaded;

  if (asked == Storage::automatic || asked == Storage::loaded) {
    const bool fits_the_job = asked == Storage::loaded || grid.bytes() <= resources.largest_distributed_bytes;
    // Threads that cannot fetch would have to read the file, which `loaded` rules out.
    const bool needs_copy = options.storage == Storage::loaded && !resources.every_thread_can_fetch;
    if (grid.bytes() > std::max(resources.largest_replicated_bytes, needs_copy ? resources.largest_possible_bytes : 0))
      return fits_the_job ? Storage::distributed : Storage::on_demand;
    asked = Storage::replicated;
  }
  // A node with only clients of a service has nobody to hold a copy.
  return asked == Storage::replicated && !resources.every_node_has_an_owner ? Storage::distributed : asked;
}

Plan make_plan(const GridDescription& grid, const Options& options, bool in_memory, const Resources& resources) {
  if (options.block.size() > grid.axes.size())
    fail(ErrorKind::option, "{}: block: {} edges for {} dimensions", grid.source, options.block.size(),
         grid.axes.size());
  Plan plan{.storage = choose_storage(grid, options, in_memory, resources)};
  if (plan.storage == Storage::distributed && !resources.one_node) plan.transport = resources.transport;
  if (in_memory && plan.transport == Transport::file) {
    if (options.transport == Transport::file)
      fail(ErrorKind::option, "{}: transport 'file' cannot serve a grid from memory", grid.source);
    plan = {.storage = Storage::replicated};
  }
  if (options.storage == Storage::loaded && plan.transport == Transport::file && options.transport != Transport::file &&
      resources.every_node_has_an_owner)
    plan = {.storage = Storage::replicated};
  plan.copies_between_domains = has_store(plan.storage) && options.numa == Numa::copy && resources.several_domains;
  plan.holding = holding_of(plan, grid);
  plan.readers = count_readers(options, resources.owners);
  plan.store_is_optional = options.storage == Storage::automatic && !in_memory && plan.readers == 0;
  const bool dense = plan.holding == Holding::dense;
  plan.layout =
      dense ? BlockLayout{grid.shape(), grid.shape()} : choose_blocks(grid, options, resources, plan.reads_file());
  size_cache(plan, grid, options, resources);
  return plan;
}

}  // namespace gridcache::detail
