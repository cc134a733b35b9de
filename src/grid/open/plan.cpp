#include "grid/open/plan.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "model/axis_options.hpp"
#include "rules/rules.hpp"

namespace gridcache::detail {
namespace {

constexpr std::int64_t kMaxBlockBytes = std::int64_t{1} << 30;
constexpr std::int64_t kCompactBlockBytes = 60 << 10;  // from 64 KiB, MPI over TCP needs a handshake for each
constexpr std::int64_t kFileBlockBytes = 256 << 10;
constexpr std::int64_t kFileRowBytes = 16 << 10;  // HDF5 reads 64 KiB for any shorter run of a contiguous variable
constexpr std::int64_t kLargestChunkAsBlock = 16 << 20;
/// So that tiny blocks cannot spend the budget many times on bookkeeping.
constexpr std::uint64_t kLeastCachePerBlock = 128;

bool has_store(Storage storage) { return storage != Storage::on_demand && storage != Storage::direct; }

int count_readers(const Options& options, const Resources& resources) {
  return has_store(options.storage) && options.readers < resources.owners ? options.readers : 0;
}

/// The most blocks that one lookup touches.
std::int64_t stencil_blocks(const GridDescription& grid, Interpolation interpolation) {
  const auto axes = std::ranges::count_if(grid.axes, [](const Axis& axis) { return axis.size > 1; });
  return rules::visit_method(interpolation, [&]<class Method>(Method) { return rules::corner_count<Method>(axes); });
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

/// Blocks that are read from the file one by one follow its chunks or rows; the others are compact.
Index choose_edges(const GridDescription& grid, const Options& options, const Resources& resources, bool reads_file) {
  const auto cell_bytes = static_cast<std::int64_t>(grid.cell_bytes);
  const auto thread_cells = static_cast<std::int64_t>(resources.least_thread_cache_bytes) / cell_bytes;
  const std::int64_t stencil = stencil_blocks(grid, method_of(grid, options));
  const std::int64_t preferred = (reads_file ? kFileBlockBytes : kCompactBlockBytes) / cell_bytes;
  const std::int64_t most_cells = std::min(preferred, std::max<std::int64_t>(thread_cells / (4 * stencil), 64));

  Index edges = kOnes;
  Index longest = grid.shape();
  const std::int64_t chunk_cells = product(grid.chunk);
  if (reads_file && chunk_cells == 1) {
    edges[0] = std::clamp<std::int64_t>(std::min(kFileRowBytes / cell_bytes, most_cells / 16), 1, longest[0]);
  } else if (reads_file) {
    const std::int64_t affordable = std::min(kLargestChunkAsBlock / cell_bytes, thread_cells / stencil);
    const bool takes_whole_chunks = chunk_cells <= (grid.compressed ? affordable : most_cells);
    (takes_whole_chunks ? edges : longest) = grid.chunk;
  }
  for (std::size_t d = 0; d < options.block.size(); ++d)
    if (options.block[d] > 0) edges[d] = longest[d] = std::min(options.block[d], grid.shape()[d]);
  if (product(edges) > kMaxBlockBytes / cell_bytes)
    fail(ErrorKind::option, "{}: block: a block may have at most {}", grid.source, format_bytes(kMaxBlockBytes));
  return grow(edges, longest, most_cells);
}

/// Whether reading such blocks inflates no chunk twice.
bool follows_chunks(const GridDescription& grid, const Index& edges) {
  const Index shape = grid.shape();
  for (std::size_t d = 0; d < kMaxDimensions; ++d)
    if (edges[d] < shape[d] && edges[d] % grid.chunk[d] != 0) return false;
  return true;
}

Holding holding_of(const Plan& plan) {
  if (plan.storage == Storage::on_demand) return Holding::on_demand;
  if (plan.storage == Storage::direct) return Holding::direct;
  return plan.transport || plan.copies_between_domains ? Holding::stored_blocks : Holding::dense;
}

void size_caches(Plan& plan, const GridDescription& grid, const Options& options, const Resources& resources) {
  const bool keeps_chunks = plan.holding == Holding::direct || !follows_chunks(grid, plan.layout.edges());
  plan.chunk_cache_bytes = keeps_chunks ? std::max<std::uint64_t>(resources.cache_bytes / 2, 1) : 0;
  const std::uint64_t block_bytes = static_cast<std::uint64_t>(product(plan.layout.edges())) * grid.cell_bytes;
  plan.cache_per_block = std::max(block_bytes, kLeastCachePerBlock) * (plan.reads_file() && keeps_chunks ? 2 : 1);
  plan.cache_blocks = static_cast<std::int64_t>(resources.cache_bytes / plan.cache_per_block);
  plan.most_blocks_for_each = std::min(plan.cache_blocks / resources.threads, plan.layout.block_count());
  plan.least_blocks_for_each = stencil_blocks(grid, method_of(grid, options));
}

}  // namespace

Storage choose_storage(const GridDescription& grid, const Options& options, bool in_memory,
                       const Resources& resources) {
  Storage asked = options.storage;
  // Storage that goes back to the source cannot work where only some ranks have it, or have it only for now.
  const bool source_is_limited = in_memory || count_readers(options, resources) > 0;
  if (source_is_limited && (asked == Storage::automatic || !has_store(asked))) asked = Storage::loaded;

  if (asked == Storage::automatic || asked == Storage::loaded) {
    const bool fits_the_job = asked == Storage::loaded || grid.bytes() <= resources.largest_distributed_bytes;
    if (grid.bytes() > resources.largest_replicated_bytes)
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
  plan.copies_between_domains = has_store(plan.storage) && options.numa == Numa::copy && resources.several_domains;
  plan.holding = holding_of(plan);
  plan.readers = count_readers(options, resources);
  const bool dense = plan.holding == Holding::dense;
  plan.layout = {grid.shape(), dense ? grid.shape() : choose_edges(grid, options, resources, plan.reads_file())};
  size_caches(plan, grid, options, resources);
  return plan;
}

}  // namespace gridcache::detail
