#pragma once

#include <cstdint>

#include <gridcache/options.hpp>
#include "io/cell_reader.hpp"
#include "numa/memory_limit.hpp"

namespace gridcache::detail {

inline constexpr std::int64_t kMaxBlockBytes = std::int64_t{1} << 30;

/// The largest store that `auto` puts on a node: the simulation has yet to allocate its own memory.
std::uint64_t largest_automatic_store(const NodeMemory& memory, bool shared);

/// The default of `cache`.
std::uint64_t default_cache_bytes(std::uint64_t node_memory_bytes, int ranks_on_node);

/// Block edges, where `options.block` leaves them open. Blocks that are read from the file one by one follow its
/// chunks or rows; the others are compact. `options.cache` and `options.threads` have been decided.
Index choose_block(const GridDescription& description, const Options& options, bool read_from_file);

/// Whether reading such blocks inflates no chunk twice.
bool follows_chunks(const GridDescription& description, const Index& edges);

/// The most blocks that one lookup touches.
std::int64_t stencil_blocks(const GridDescription& description, const Options& options);

}  // namespace gridcache::detail
