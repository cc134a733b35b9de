#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <gridcache/counters.hpp>
#include <gridcache/error.hpp>
#include "base/strided_copy.hpp"
#include "grid/storage/block_layout.hpp"
#include "grid/storage/store.hpp"
#include "io/kept_file.hpp"

namespace gridcache::detail {

struct WantedBlock {
  std::int64_t block = 0;
  std::byte* destination = nullptr;
};

struct WantedCell {
  std::uint32_t offset;        ///< in cells, within its block
  std::uint32_t buffer_index;  ///< in cells, within the caller's buffer
};

struct WantedCells {
  std::int64_t block = 0;
  std::int64_t block_position = 0;
  std::span<const WantedCell> cells{};
};

/// Nanoseconds, by which a miss chooses between a block and some of its cells.
struct FetchCosts {
  double round_trip = 0;  ///< shared by all that is fetched together
  double cell = 0;
  double block = 0;
};

/// Where blocks come from that a thread cannot read in place. Thread-safe. Requests are best ascending by block, and
/// `counters` are the calling thread's.
class BlockSource {
public:
  virtual ~BlockSource() = default;

  /// The source that the calling thread may use.
  [[nodiscard]] virtual const BlockSource& for_this_thread() const { return *this; }
  /// Where measuring starts from.
  [[nodiscard]] virtual FetchCosts guess_costs() const = 0;
  /// Whether a cell costs as much as its block, which must first be inflated.
  [[nodiscard]] virtual bool inflates() const { return false; }

  virtual void fetch(std::span<const WantedBlock> blocks, Counters& counters) const = 0;
  /// `costs` are the calling thread's measurements.
  virtual void fetch(std::span<const WantedCells> groups, std::byte* buffer, const FetchCosts& costs,
                     Counters& counters) const = 0;
  [[nodiscard]] virtual bool can_fetch_in_background() const { return false; }
  /// Does now what only a caller's thread may do. True if a background thread can then fetch the block.
  [[nodiscard]] virtual bool stage(std::int64_t /*block*/) const { return false; }
};

std::shared_ptr<const BlockSource> make_file_source(std::shared_ptr<KeptFile> file, const GridDescription& grid,
                                                    const BlockLayout& layout);
/// Throws `cause` at any fetch.
GRIDCACHE_PRIVATE_API std::shared_ptr<const BlockSource> make_refusing_source(const Error& cause);
/// Copies from the parts of the store on other NUMA domains.
std::shared_ptr<const BlockSource> make_store_source(std::shared_ptr<const Store> store, const BlockLayout& layout);

/// Copies the wanted cells out of their block.
inline void pick_cells(const std::byte* block, std::span<const WantedCell> cells, std::byte* buffer,
                       std::size_t cell_bytes) {
  for (const WantedCell& cell : cells)
    copy_element(buffer + cell.buffer_index * cell_bytes, block + cell.offset * cell_bytes, cell_bytes);
}

}  // namespace gridcache::detail
