#include "grid/open/storage_plan.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace gridcache::detail {
namespace {

constexpr std::int64_t kCompactBlockBytes = 60 << 10;  // from 64 KiB, MPI over TCP needs a handshake for each
constexpr std::int64_t kFileBlockBytes = 256 << 10;
constexpr std::int64_t kFileRowBytes = 16 << 10;  // HDF5 reads 64 KiB for any shorter run of a contiguous variable
constexpr std::int64_t kLargestChunkAsBlock = 16 << 20;

}  // namespace

std::uint64_t largest_automatic_store(const NodeMemory& memory, bool shared) {
  const std::uint64_t most = std::min(memory.limit_bytes / 8, memory.free_bytes / 2);
  return shared ? std::min(most, free_shared_memory_bytes() / 2) : most;  // MPI needs some of /dev/shm too
}

std::uint64_t default_cache_bytes(std::uint64_t node_memory_bytes, int ranks_on_node) {
  return node_memory_bytes / 32 / static_cast<std::uint64_t>(ranks_on_node);
}

std::int64_t stencil_blocks(const GridDescription& description, const Options& options) {
  if (options.interpolation == Interpolation::nearest) return 1;
  return std::int64_t{1} << std::ranges::count_if(description.axes, [](const Axis& axis) { return axis.size > 1; });
}

Index choose_block(const GridDescription& description, const Options& options, bool read_from_file) {
  const auto cell_bytes = static_cast<std::int64_t>(description.cell_bytes);
  const auto thread_cells = static_cast<std::int64_t>(options.cache) / options.threads / cell_bytes;
  const std::int64_t stencil = stencil_blocks(description, options);
  const std::int64_t preferred = (read_from_file ? kFileBlockBytes : kCompactBlockBytes) / cell_bytes;
  const std::int64_t most_cells = std::min(preferred, std::max<std::int64_t>(thread_cells / (4 * stencil), 64));

  Index edges = kOnes;
  Index longest = description.shape();
  const std::int64_t chunk_cells = product(description.chunk);
  if (read_from_file && chunk_cells == 1) {
    edges[0] = std::clamp<std::int64_t>(std::min(kFileRowBytes / cell_bytes, most_cells / 16), 1, longest[0]);
  } else if (read_from_file) {
    const std::int64_t affordable = std::min(kLargestChunkAsBlock / cell_bytes, thread_cells / stencil);
    (chunk_cells <= (description.compressed ? affordable : most_cells) ? edges : longest) = description.chunk;
  }
  for (std::size_t d = 0; d < options.block.size(); ++d)
    if (options.block[d] > 0) edges[d] = longest[d] = std::min(options.block[d], description.shape()[d]);
  if (product(edges) > kMaxBlockBytes / cell_bytes)
    fail(ErrorKind::option, "{}: block: a block may have at most {}", description.source, format_bytes(kMaxBlockBytes));

  for (;;) {  // double the shortest edge that can still grow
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

bool follows_chunks(const GridDescription& description, const Index& edges) {
  const Index shape = description.shape();
  for (std::size_t d = 0; d < kMaxDimensions; ++d)
    if (edges[d] < shape[d] && edges[d] % description.chunk[d] != 0) return false;
  return true;
}

}  // namespace gridcache::detail
