#include "io/netcdf/direct_reader.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/strided_copy.hpp"
#include "io/netcdf/hdf5_file.hpp"
#include "io/netcdf/inflating.hpp"
#include "io/netcdf/netcdf_call.hpp"
#include "numa/background.hpp"

namespace gridcache::detail {
namespace {

constexpr int kDeflateFilter = 1, kShuffleFilter = 2;
/// HDF5 finds a chunk's address by walking over all chunks, and each step takes as long as reading some hundred bytes.
constexpr std::int64_t kChunkBytesPerChunk = 1000;
/// Chunks that were staged for a read that never came must not pile up.
constexpr std::size_t kMostStagedBytes = 64 << 20;

enum class Filters { none, deflate, shuffle_and_deflate, other };

Filters filters_of(const Hdf5Handle& dataset) {
  const std::scoped_lock lock{netcdf_mutex()};
  const Hdf5Handle properties{H5Dget_create_plist(dataset.get())};
  const auto filter = [&](unsigned index) {
    return H5Pget_filter2(properties.get(), index, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
  };
  const int count = H5Pget_nfilters(properties.get());
  if (count == 0) return Filters::none;
  if (!can_inflate()) return Filters::other;
  if (count == 1 && filter(0) == kDeflateFilter) return Filters::deflate;
  const bool shuffles = count == 2 && filter(0) == kShuffleFilter && filter(1) == kDeflateFilter;
  return shuffles ? Filters::shuffle_and_deflate : Filters::other;
}

bool needs_no_conversion(const Hdf5Handle& dataset, const Variable& variable) {
  if (!std::ranges::equal(extents_of(dataset), variable.dimensions, {}, {}, &Dimension::length)) return false;
  const std::scoped_lock lock{netcdf_mutex()};
  const Hdf5Handle type{H5Dget_type(dataset.get())}, native{H5Tget_native_type(type.get(), 0)};
  return H5Tequal(type.get(), native.get()) > 0 && H5Tget_size(type.get()) == variable.element_bytes;
}

/// Versions of HDF5 differ on whether an address counts a block of the user's own before the file's signature.
bool begins_with_signature(const FileOnDisk& file) {
  std::array<char, 4> start{};
  return file.read(std::as_writable_bytes(std::span{start}), 0) && std::string_view{start.data(), 4} == "\x89HDF";
}

/// A chunk as the file stores it: where that is, or else its bytes. Neither, if it cannot be read directly.
struct StoredChunk {
  std::int64_t offset = -1;
  std::size_t bytes = 0;
  std::vector<std::byte> copy{};
};

class StoredChunks final : public DirectReader {
public:
  StoredChunks(const FileOnDisk& file, const std::string& path, const Variable& variable, const Chunking& chunking,
               Filters filters)
      : on_disk_{file}, variable_{variable}, file_{file}, dataset_{file_.dataset(path)}, filters_{filters} {
    std::ranges::copy(chunking.edges, edges_.begin());
    all_tiles_ = tiles_under(variable.all_cells(), edges_);
    chunk_bytes_ = static_cast<std::size_t>(product(edges_)) * variable.element_bytes;
    // The walk of HDF5 before 1.14 mixes up the chunks of a variable that can grow along a faster dimension.
    uses_addresses_ = H5Dget_chunk_info_by_coord != nullptr && grows_only_along_slowest(dataset_) &&
                      all_tiles_.cells() <= static_cast<std::int64_t>(chunk_bytes_) / kChunkBytesPerChunk &&
                      begins_with_signature(file);
  }

  bool read(const IndexBox& box, std::byte* elements) const override {
    Reading reading{box, elements, {box, elements, variable_.element_bytes, filters_ == Filters::shuffle_and_deflate}};
    bool is_sound = true;
    for_each_index(tiles_under(box, edges_), [&](const Index& tile) {
      if (is_sound) is_sound = filters_ == Filters::none ? read_plain(tile, reading) : read_deflated(tile, reading);
    });
    return is_sound;
  }

  [[nodiscard]] bool stage(const IndexBox& box) const override {
    bool all = true;
    for_each_index(tiles_under(box, edges_), [&](const Index& tile) {
      if (all) all = uses_addresses_ ? address_of(tile).offset >= 0 : stage_copy(tile);
    });
    return all;
  }

private:
  struct Reading {
    const IndexBox& box;
    std::byte* elements;
    Inflater inflater;
    Scratch stored{};
  };

  [[nodiscard]] IndexBox cells_of(const Index& tile) const {
    IndexBox chunk{.count = edges_};
    std::ranges::transform(tile, edges_, chunk.first.begin(), std::multiplies{});
    return chunk;
  }
  [[nodiscard]] ChunkOffsets offsets_of(const Index& tile) const {
    return chunk_offsets(cells_of(tile).first, variable_.dimensions.size());
  }
  [[nodiscard]] bool is_plausible(std::uint64_t stored_bytes) const {
    if (filters_ == Filters::none) return stored_bytes == chunk_bytes_;
    return stored_bytes > 0 && std::cmp_less_equal(stored_bytes, on_disk_.bytes());
  }

  StoredChunk address_of(const Index& tile) const {
    const std::int64_t number = all_tiles_.offset_of(tile);
    std::unique_lock known{known_mutex_};
    if (const auto found = known_.find(number); found != known_.end()) return found->second;
    known.unlock();
    background::require_caller();
    std::uint64_t address = 0, bytes = 0;
    unsigned skipped_filters = 0;
    std::unique_lock lock{netcdf_mutex()};
    const int status =
        H5Dget_chunk_info_by_coord(dataset_.get(), offsets_of(tile).data(), &skipped_filters, &address, &bytes);
    lock.unlock();
    const bool is_usable =
        status >= 0 && skipped_filters == 0 && is_plausible(bytes) && std::cmp_less(address, on_disk_.bytes());
    known.lock();
    return known_[number] = is_usable ? StoredChunk{static_cast<std::int64_t>(address), bytes} : StoredChunk{};
  }

  /// Through HDF5, into the buffer that `allocate(bytes)` gives. Empty if that fails.
  std::span<const std::byte> copy_out(const Index& tile, auto&& allocate) const {
    background::require_caller();
    const ChunkOffsets offsets = offsets_of(tile);
    const std::uint64_t bytes = stored_bytes_of_chunk(dataset_, offsets);
    if (!is_plausible(bytes)) return {};
    std::byte* buffer = allocate(bytes);
    std::uint32_t skipped_filters = 0;
    const std::scoped_lock lock{netcdf_mutex()};
    const int status = H5Dread_chunk(dataset_.get(), kHdf5Default, offsets.data(), &skipped_filters, buffer);
    return {buffer, status >= 0 && skipped_filters == 0 ? bytes : 0};
  }

  /// Without addresses the caller must do the reading, so only inflating is left to gain.
  bool stage_copy(const Index& tile) const {
    if (filters_ == Filters::none || chunk_bytes_ > kMostStagedBytes) return false;
    StoredChunk chunk;
    const auto allocate = [&](std::size_t bytes) { return chunk.copy.resize(bytes), chunk.copy.data(); };
    if (copy_out(tile, allocate).empty()) return false;
    const std::scoped_lock known{known_mutex_};
    if (staged_bytes_ > kMostStagedBytes) known_.clear(), staged_bytes_ = 0;
    const std::size_t bytes = chunk.copy.size();
    if (known_.emplace(all_tiles_.offset_of(tile), std::move(chunk)).second) staged_bytes_ += bytes;
    return true;
  }

  std::vector<std::byte> take_staged(const Index& tile) const {
    const std::scoped_lock known{known_mutex_};
    auto entry = known_.extract(all_tiles_.offset_of(tile));
    if (!entry) return {};
    staged_bytes_ -= entry.mapped().copy.size();
    return std::move(entry.mapped().copy);
  }

  bool read_deflated(const Index& tile, Reading& reading) const {
    const IndexBox chunk = cells_of(tile);
    if (!uses_addresses_) {
      if (!reading.inflater.prepare(chunk)) refuse_chunk(on_disk_.name(), chunk_bytes_);
      const std::vector<std::byte> staged = take_staged(tile);
      const auto allocate = [&](std::size_t bytes) { return reading.stored.of(bytes, on_disk_.name()); };
      const std::span<const std::byte> deflated = staged.empty() ? copy_out(tile, allocate) : staged;
      return !deflated.empty() && reading.inflater.inflate(deflated, chunk);
    }
    const StoredChunk stored = address_of(tile);
    if (stored.offset < 0) return false;
    std::byte* buffer = reading.inflater.prepare(chunk) ? reading.stored.try_of(stored.bytes) : nullptr;
    if (buffer == nullptr) return reading.inflater.inflate_in_pieces(on_disk_, stored.offset, stored.bytes, chunk);
    const std::span deflated{buffer, stored.bytes};
    return on_disk_.read(deflated, stored.offset) && reading.inflater.inflate(deflated, chunk);
  }

  bool read_plain(const Index& tile, Reading& reading) const {
    const IndexBox chunk = cells_of(tile);
    const IndexBox part = uses_addresses_ ? intersect(chunk, reading.box) : chunk;
    if (!uses_addresses_ && 2 * intersect(chunk, reading.box).cells() < intersect(chunk, variable_.all_cells()).cells())
      return false;  // netCDF reads only the rows that are needed
    const std::size_t each = variable_.element_bytes;
    const bool in_place = reading.box.holds_in_one_run(part);
    std::byte* cells = in_place ? reading.elements + reading.box.offset_of(part.first) * each
                                : reading.stored.of(static_cast<std::size_t>(part.cells()) * each, on_disk_.name());
    if (uses_addresses_) {
      const std::int64_t offset = address_of(tile).offset;
      IndexBox in_chunk = part;
      std::ranges::transform(part.first, chunk.first, in_chunk.first.begin(), std::minus{});
      if (offset < 0 || !read_array(on_disk_, {offset, strides_of(edges_, each), each}, in_chunk, cells)) return false;
    } else if (copy_out(tile, [&](std::size_t) { return cells; }).empty()) {
      return false;
    }
    if (!in_place) copy_overlap(cells, part, reading.elements, reading.box, each);
    return true;
  }

  const FileOnDisk& on_disk_;
  const Variable& variable_;
  Hdf5File file_;
  Hdf5Handle dataset_;
  Filters filters_;
  Index edges_ = kOnes;
  IndexBox all_tiles_;
  std::size_t chunk_bytes_ = 0;
  bool uses_addresses_ = false;

  mutable std::mutex known_mutex_;
  mutable std::map<std::int64_t, StoredChunk> known_;  ///< by the chunk's number: all addresses, or else staged copies
  mutable std::size_t staged_bytes_ = 0;
};

}  // namespace

std::unique_ptr<DirectReader> hdf5_reader(const FileOnDisk& file, const std::string& hdf5_path,
                                          const Variable& variable, const Chunking& chunking) {
  const Hdf5File hdf5{file};
  const Hdf5Handle dataset = hdf5.dataset(hdf5_path);
  if (dataset.get() < 0 || !needs_no_conversion(dataset, variable)) return nullptr;
  if (!chunking.edges.empty()) {
    const Filters filters = filters_of(dataset);
    if (filters == Filters::other || H5Dread_chunk == nullptr) return nullptr;
    return std::make_unique<StoredChunks>(file, hdf5_path, variable, chunking, filters);
  }
  const std::scoped_lock lock{netcdf_mutex()};
  // There is none if the variable was never written, or lies in its header or in other files.
  const std::uint64_t address = H5Dget_offset(dataset.get());
  const IndexBox all = variable.all_cells();
  const auto end = static_cast<double>(address) + static_cast<double>(all.cells() * variable.element_bytes);
  if (end > static_cast<double>(file.bytes()) || !begins_with_signature(file)) return nullptr;
  return array_reader(file, {static_cast<std::int64_t>(address), strides_of(all.count, variable.element_bytes),
                             variable.element_bytes});
}

}  // namespace gridcache::detail
