#include "io/netcdf/deflated_chunks.hpp"

#ifdef GRIDCACHE_HAS_LIBDEFLATE
#include <libdeflate.h>

#include <algorithm>
#include <span>

#include "base/strided_copy.hpp"
#include "io/netcdf/hdf5_file.hpp"
#include "io/netcdf/netcdf_call.hpp"

namespace gridcache::detail {
namespace {

constexpr int kDeflateFilter = 1, kShuffleFilter = 2;

/// Shuffling has put all first bytes of the elements first, then all second ones. `Bytes` is 0 for any.
template <std::size_t Bytes>
void unshuffle_as(const std::byte* __restrict from, std::byte* __restrict to, std::size_t count, std::size_t bytes) {
  const std::size_t each = Bytes > 0 ? Bytes : bytes;
  for (std::size_t i = 0; i < count; ++i)
    for (std::size_t b = 0; b < each; ++b) to[i * each + b] = from[b * count + i];
}

void unshuffle(const std::byte* from, std::byte* to, std::size_t count, std::size_t bytes) {
  switch (bytes) {
    case 2: return unshuffle_as<2>(from, to, count, bytes);
    case 4: return unshuffle_as<4>(from, to, count, bytes);
    case 8: return unshuffle_as<8>(from, to, count, bytes);
    default: return unshuffle_as<0>(from, to, count, bytes);
  }
}

/// Grows, and is not zeroed.
class Scratch {
public:
  std::byte* of(std::size_t bytes) {
    if (bytes > bytes_) data_ = std::make_unique_for_overwrite<std::byte[]>(bytes_ = bytes + bytes / 8);
    return data_.get();
  }

private:
  std::unique_ptr<std::byte[]> data_;
  std::size_t bytes_ = 0;
};

class Hdf5Chunks final : public DeflatedChunks {
public:
  Hdf5Chunks(const FileOnDisk& file, std::string path, const Variable& variable, const Chunking& chunking)
      : on_disk_{file}, path_{std::move(path)}, variable_{variable}, file_{on_disk_} {
    all_ = variable.all_cells();
    std::ranges::copy(chunking.edges, edges_.begin());
  }

  /// Says whether `read` can serve the variable.
  bool inspect() {
    const Hdf5Handle dataset = file_.dataset(path_);
    if (!std::ranges::equal(extents_of(dataset), variable_.dimensions, {}, {}, &Dimension::length)) return false;
    const std::lock_guard lock{netcdf_mutex()};
    const Hdf5Handle type{H5Dget_type(dataset.get())}, native{H5Tget_native_type(type.get(), 0)},
        properties{H5Dget_create_plist(dataset.get())};
    const auto filter = [&](int index) {
      return H5Pget_filter2(properties.get(), static_cast<unsigned>(index), nullptr, nullptr, nullptr, 0, nullptr,
                            nullptr);
    };
    const int filters = H5Pget_nfilters(properties.get());
    shuffled_ = filters == 2 && filter(0) == kShuffleFilter;
    return filters == (shuffled_ ? 2 : 1) && filter(filters - 1) == kDeflateFilter &&
           H5Tequal(type.get(), native.get()) > 0 && H5Tget_size(type.get()) == variable_.element_bytes;
  }

  bool read(const IndexBox& box, std::byte* elements) const override {
    const IndexBox tiles = tiles_under(box, edges_);
    if (cells_under(tiles, edges_, all_) != box) return false;
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater{
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
    const Hdf5Handle dataset = file_.dataset(path_);
    const std::size_t each = variable_.element_bytes, count = static_cast<std::size_t>(product(edges_));
    Scratch stored, shuffled, plain;
    bool sound = inflater != nullptr;
    for_each_index(tiles, [&](const Index& tile) {
      IndexBox chunk{.count = edges_};
      std::ranges::transform(tile, edges_, chunk.first.begin(), std::multiplies{});
      const auto deflated = sound ? read_stored(dataset, chunk.first, stored) : std::span<const std::byte>{};
      if (sound = !deflated.empty(); !sound) return;
      const bool in_place = box.holds_in_one_run(chunk);
      std::byte* cells = in_place ? elements + box.offset_of(chunk.first) * each : plain.of(count * each);
      std::byte* inflated = shuffled_ ? shuffled.of(count * each) : cells;
      sound = libdeflate_zlib_decompress(inflater.get(), deflated.data(), deflated.size(), inflated, count * each,
                                         nullptr) == LIBDEFLATE_SUCCESS;
      if (shuffled_) unshuffle(inflated, cells, count, each);
      if (!in_place) copy_overlap(cells, chunk, elements, box, each);
    });
    on_disk_.require_unchanged();
    return sound;
  }

private:
  /// Empty if that fails.
  std::span<const std::byte> read_stored(const Hdf5Handle& dataset, const Index& first, Scratch& scratch) const {
    const ChunkOffsets offsets = chunk_offsets(first, variable_.dimensions.size());
    const std::uint64_t bytes = stored_bytes_of_chunk(dataset, offsets);
    std::uint32_t skipped_filters = 0;
    const std::lock_guard lock{netcdf_mutex()};
    if (bytes == 0 || bytes > static_cast<std::uint64_t>(on_disk_.bytes()) ||
        H5Dread_chunk(dataset.get(), kHdf5Default, offsets.data(), &skipped_filters, scratch.of(bytes)) < 0 ||
        skipped_filters != 0)
      return {};
    return {scratch.of(bytes), bytes};
  }

  const FileOnDisk& on_disk_;
  std::string path_;
  const Variable& variable_;
  Hdf5File file_;
  IndexBox all_;
  Index edges_ = kOnes;
  bool shuffled_ = false;
};

}  // namespace

std::unique_ptr<DeflatedChunks> DeflatedChunks::open(const FileOnDisk& file, const std::string& hdf5_path,
                                                     const Variable& variable, const Chunking& chunking) {
  if (!chunking.filtered || H5Dread_chunk == nullptr) return nullptr;
  auto chunks = std::make_unique<Hdf5Chunks>(file, hdf5_path, variable, chunking);
  return chunks->inspect() ? std::move(chunks) : nullptr;
}

}  // namespace gridcache::detail
#else
namespace gridcache::detail {

std::unique_ptr<DeflatedChunks> DeflatedChunks::open(const FileOnDisk& /*file*/, const std::string& /*hdf5_path*/,
                                                     const Variable& /*variable*/, const Chunking& /*chunking*/) {
  return nullptr;
}

}  // namespace gridcache::detail
#endif
