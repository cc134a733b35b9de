#include "io/netcdf/inflating.hpp"

#include <algorithm>
#include <vector>

#include "base/strided_copy.hpp"

#ifdef GRIDCACHE_HAS_LIBDEFLATE
#include <libdeflate.h>
#include <zlib.h>
#endif

namespace gridcache::detail {

bool Inflater::goes_in_place(const IndexBox& chunk) const { return !is_shuffled_ && box_.holds_in_one_run(chunk); }

bool Inflater::prepare(const IndexBox& chunk) {
  return goes_in_place(chunk) || scratch_.try_of(static_cast<std::size_t>(chunk.cells()) * element_bytes_) != nullptr;
}

#ifdef GRIDCACHE_HAS_LIBDEFLATE
namespace {

/// Shuffling has put all first bytes of a chunk's `plane` elements first, then all second ones. `Bytes` is 0 for any.
template <std::size_t Bytes>
void unshuffle_as(const std::byte* __restrict from, std::byte* __restrict to, std::size_t count, std::size_t plane,
                  std::size_t bytes) {
  const std::size_t each = Bytes > 0 ? Bytes : bytes;
  for (std::size_t i = 0; i < count; ++i)
    for (std::size_t b = 0; b < each; ++b) to[i * each + b] = from[b * plane + i];
}

void unshuffle(const std::byte* from, std::byte* to, std::size_t count, std::size_t plane, std::size_t bytes) {
  switch (bytes) {
    case 2: return unshuffle_as<2>(from, to, count, plane, bytes);
    case 4: return unshuffle_as<4>(from, to, count, plane, bytes);
    case 8: return unshuffle_as<8>(from, to, count, plane, bytes);
    default: return unshuffle_as<0>(from, to, count, plane, bytes);
  }
}

/// A deflated part of a file, read from start to end.
class DeflatedStream {
public:
  DeflatedStream(const FileOnDisk& file, std::int64_t offset, std::size_t bytes)
      : file_{file}, offset_{offset}, bytes_left_{bytes} {
    if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc{};
  }
  DeflatedStream(const DeflatedStream&) = delete;
  DeflatedStream& operator=(const DeflatedStream&) = delete;
  ~DeflatedStream() { inflateEnd(&stream_); }

  /// False unless it fills all.
  bool read(std::span<std::byte> inflated) {
    stream_.next_out = reinterpret_cast<Bytef*>(inflated.data());
    stream_.avail_out = static_cast<uInt>(inflated.size());
    while (stream_.avail_out > 0 && status_ == Z_OK) {
      if (stream_.avail_in == 0) refill();
      if (status_ == Z_OK) status_ = inflate(&stream_, Z_NO_FLUSH);
    }
    return stream_.avail_out == 0;
  }

  /// Whether nothing follows, and the checksum is right.
  bool ends_here() {
    std::byte more{};
    return !read({&more, 1}) && status_ == Z_STREAM_END;
  }

private:
  void refill() {
    input_.resize(std::min<std::size_t>(bytes_left_, 256 << 10));
    if (!file_.read(input_, offset_)) status_ = Z_ERRNO;
    offset_ += std::ssize(input_);
    bytes_left_ -= input_.size();
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = static_cast<uInt>(input_.size());
  }

  const FileOnDisk& file_;
  std::int64_t offset_;
  std::size_t bytes_left_;
  std::vector<std::byte> input_;
  z_stream stream_{};
  int status_ = Z_OK;
};

}  // namespace

bool can_inflate() { return true; }

bool Inflater::inflate(std::span<const std::byte> deflated, const IndexBox& chunk) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor{
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
  const std::size_t each = element_bytes_, count = static_cast<std::size_t>(chunk.cells());
  const bool in_place = goes_in_place(chunk);
  std::byte* inflated = in_place ? elements_ + box_.offset_of(chunk.first) * each : scratch_.try_of(count * each);
  if (!decompressor || libdeflate_zlib_decompress(decompressor.get(), deflated.data(), deflated.size(), inflated,
                                                  count * each, nullptr) != LIBDEFLATE_SUCCESS)
    return false;
  if (!is_shuffled_) {
    if (!in_place) copy_overlap(inflated, chunk, elements_, box_, each);
    return true;
  }
  // Runs are found as if elements had one byte, which is how they lie in each plane.
  const IndexBox part = intersect(chunk, box_);
  const StridedCopy runs{{chunk.offset_of(part.first), strides_of(chunk.count, 1)},
                         {box_.offset_of(part.first), strides_of(box_.count, 1)},
                         part.count,
                         1};
  runs.for_each_run(inflated, elements_, [&](const std::byte* to, const std::byte* from, std::size_t length) {
    unshuffle(from, elements_ + (to - elements_) * each, length, count, each);
  });
  return true;
}

bool Inflater::inflate_in_pieces(const FileOnDisk& file, std::int64_t offset, std::size_t bytes,
                                 const IndexBox& chunk) {
  DeflatedStream stream{file, offset, bytes};
  const std::size_t planes = is_shuffled_ ? element_bytes_ : 1, width = element_bytes_ / planes;
  const Index edges = slab_edges(kOnes, chunk.count, static_cast<std::int64_t>((256 << 10) / width));
  std::vector<std::byte> inflated;
  bool is_sound = true;
  for (std::size_t plane = 0; plane < planes; ++plane)
    for_each_tile({.count = chunk.count}, edges, [&](IndexBox piece) {
      std::ranges::transform(piece.first, chunk.first, piece.first.begin(), std::plus{});
      inflated.resize(static_cast<std::size_t>(piece.cells()) * width);
      is_sound = is_sound && stream.read(inflated);
      const IndexBox part = intersect(piece, box_);
      if (!is_sound || part.cells() == 0) return;
      StridedCopy{{0, strides_of(piece.count, width)}, {0, strides_of(box_.count, element_bytes_)}, part.count, width}(
          &inflated[piece.offset_of(part.first) * width],
          elements_ + box_.offset_of(part.first) * element_bytes_ + plane);
    });
  return is_sound && stream.ends_here();
}
#else
bool can_inflate() { return false; }
bool Inflater::inflate(std::span<const std::byte> /*deflated*/, const IndexBox& /*chunk*/) { return false; }
bool Inflater::inflate_in_pieces(const FileOnDisk& /*file*/, std::int64_t /*offset*/, std::size_t /*bytes*/,
                                 const IndexBox& /*chunk*/) {
  return false;
}
#endif

}  // namespace gridcache::detail
