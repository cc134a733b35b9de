#include "io/netcdf/direct_reader.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/strided_copy.hpp"

namespace gridcache::detail {
namespace {

/// Copying this much takes as long as one more call to the kernel.
constexpr std::int64_t kBytesWorthARead = 2 << 10;
constexpr std::int64_t kMostSiftedBytes = 256 << 10;

template <class Word>
void swap_bytes_as(std::byte* elements, std::size_t count) {
  for (std::byte* element = elements; element != elements + count * sizeof(Word); element += sizeof(Word)) {
    const Word word = std::byteswap(load<Word>(element));
    std::memcpy(element, &word, sizeof word);
  }
}

void swap_bytes(std::byte* elements, std::size_t count, std::size_t element_bytes) {
  if (element_bytes == 2) swap_bytes_as<std::uint16_t>(elements, count);
  if (element_bytes == 4) swap_bytes_as<std::uint32_t>(elements, count);
  if (element_bytes == 8) swap_bytes_as<std::uint64_t>(elements, count);
}

/// The edges of the pieces that one read each should fetch: runs, or several with short gaps between them.
Index piece_edges(const ArrayInFile& array, const Index& count) {
  Index edges = kOnes;
  auto span = static_cast<std::int64_t>(array.element_bytes);
  bool has_gaps = false;
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    if (count[d] == 1) continue;
    const std::int64_t stride = array.strides[d];
    if (stride - span > kBytesWorthARead) break;
    has_gaps |= stride > span;
    edges[d] = has_gaps ? std::clamp<std::int64_t>(kMostSiftedBytes / stride, 1, count[d]) : count[d];
    span += (edges[d] - 1) * stride;
    if (edges[d] < count[d]) break;
  }
  return edges;
}

class ArrayReader final : public DirectReader {
public:
  ArrayReader(const FileOnDisk& file, const ArrayInFile& array) : file_{file}, array_{array} {}

  bool read(const IndexBox& box, std::byte* elements) const override {
    if (!read_array(file_, array_, box, elements)) fail(ErrorKind::file, "{}: the file was cut short", file_.name());
    return true;
  }
  [[nodiscard]] bool stage(const IndexBox& /*box*/) const override { return true; }

private:
  const FileOnDisk& file_;
  ArrayInFile array_;
};

}  // namespace

bool read_array(const FileOnDisk& file, const ArrayInFile& array, const IndexBox& box, std::byte* elements) {
  if (box.cells() == 0) return true;
  const std::size_t each = array.element_bytes;
  const Index edges = piece_edges(array, box.count);
  IndexBox pieces;
  std::ranges::transform(box.count, edges, pieces.count.begin(), [](std::int64_t count, std::int64_t edge) {
    return count == edge || edge == 1 ? count - edge + 1 : divide_up(count, edge);
  });
  std::vector<std::byte> sifted;
  bool is_whole = true;
  for_each_index(pieces, [&](const Index& piece) {
    Index count{};
    std::int64_t offset = array.offset;
    std::size_t span = each;
    for (std::size_t d = 0; d < kMaxDimensions; ++d) {
      count[d] = std::min(edges[d], box.count[d] - piece[d] * edges[d]);
      offset += (box.first[d] + piece[d] * edges[d]) * array.strides[d];
      span += static_cast<std::size_t>((count[d] - 1) * array.strides[d]);
    }
    const auto cells = static_cast<std::size_t>(product(count));
    const bool has_gaps = span > cells * each;
    if (has_gaps) sifted.resize(span);
    is_whole = is_whole && file.read({has_gaps ? sifted.data() : elements, span}, offset);
    if (has_gaps) StridedCopy{{0, array.strides}, {0, strides_of(count, each)}, count, each}(sifted.data(), elements);
    if (array.is_byte_swapped) swap_bytes(elements, cells, each);
    elements += cells * each;
  });
  return is_whole;
}

std::unique_ptr<DirectReader> array_reader(const FileOnDisk& file, const ArrayInFile& array) {
  return std::make_unique<ArrayReader>(file, array);
}

}  // namespace gridcache::detail
