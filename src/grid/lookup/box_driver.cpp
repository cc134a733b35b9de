// The box driver: whole boxes of cells, by index.
#include "base/default_arithmetic.hpp"
#include "grid/lookup/level.hpp"
#include "model/coordinate_box.hpp"

namespace gridcache::detail {
namespace {

/// Decodes a box in tiles that stay in the processor's cache.
template <class Value>
class TileDecoder {
public:
  TileDecoder(const Level& level, ThreadState& thread) : level_{level}, thread_{thread} {
    strip_.shape = &kOneCell;
    for (std::size_t i = 0; i < kMostStripPoints && !level.decoding.gapless; ++i)
      strip_.offsets[i] = static_cast<std::int64_t>(i * level.cell_bytes);
  }

  void decode(const std::byte* cells, const IndexBox& cells_box, const IndexBox& part, const IndexBox& output_box,
              Value* output) {
    const std::size_t fields = level_.field_count;
    const auto tile_cells = static_cast<std::int64_t>(kTileBytes / std::max(level_.cell_bytes, fields * sizeof(Value)));
    for_each_tile({.count = part.count}, slab_edges(kOnes, part.count, tile_cells), [&](IndexBox tile) {
      for (std::size_t d = 0; d < kMaxDimensions; ++d) tile.first[d] += part.first[d];
      const auto count = static_cast<std::size_t>(tile.cells());
      const std::byte* raw = cells + cells_box.offset_of(tile.first) * level_.cell_bytes;
      if (!level_.decoding.gapless || !cells_box.holds_in_one_run(tile)) {
        raw_.resize(pad(count) * level_.cell_bytes);
        copy_overlap(cells, cells_box, raw_.data(), tile, level_.cell_bytes);
        raw = raw_.data();
      }
      if (output_box.holds_in_one_run(tile))
        return decode_tile(raw, tile, output + output_box.offset_of(tile.first) * fields);
      values_.resize(count * fields);
      decode_tile(raw, tile, values_.data());
      copy_overlap(reinterpret_cast<const std::byte*>(values_.data()), tile, reinterpret_cast<std::byte*>(output),
                   output_box, fields * sizeof(Value));
    });
  }

private:
  static constexpr std::size_t kTileBytes = 1 << 16;
  static constexpr StencilShape kOneCell{};

  void decode_tile(const std::byte* raw, const IndexBox& tile, Value* values) {
    const std::size_t fields = level_.field_count;
    const auto cells = static_cast<std::size_t>(tile.cells());
    const Decoding& decoding = level_.decoding;
    bool any_missing = decoding.gapless && passes_.decode_run(decoding.fields[0], raw, cells * fields, values);
    for (std::size_t first = 0; first < cells && !decoding.gapless; first += kMostStripPoints) {
      strip_.count = std::min(kMostStripPoints, cells - first);
      strip_.padded = pad(strip_.count);
      strip_.base = reinterpret_cast<std::uintptr_t>(raw + first * level_.cell_bytes);
      any_missing |= passes_.evaluate(decoding, strip_, values + first * fields, nullptr);
    }
    if (!any_missing) return;

    std::uint64_t count = 0;
    for (std::size_t i = 0; i < cells; ++i) {
      const bool missing = rules::has_nan(values + i * fields, fields);
      count += missing ? 1 : 0;
      if (level_.own_missing == Missing::error && missing) {
        const Index index = tile.index_at(static_cast<std::int64_t>(i));
        std::array<double, kMaxDimensions> point{};
        for (std::size_t d = 0; d < level_.dimensions; ++d) point[d] = level_.description.axes[d].node(index[d]);
        level_.refuse_missing(point.data());
      }
    }
    increment(thread_.counters.missing, count);
  }

  Strip strip_;
  const Level& level_;
  ThreadState& thread_;
  EvaluatingPasses passes_ = pick_evaluating_passes(Interpolation::nearest, 0, level_.decoding);
  std::vector<std::byte> raw_;
  std::vector<Value> values_;
};

/// Calls `visit(cells, their box, the part of it that is wanted, the output's box in the same indices)`.
void for_each_array(const Level& level, const IndexBox& box, auto&& visit) {
  ThreadState& thread = level.cells.thread();
  increment(thread.counters.accesses, static_cast<std::uint64_t>(box.cells()));
  for (const BoxPiece& piece : unwrap(level.description.axes, box)) {
    IndexBox output_box = box;
    for (std::size_t d = 0; d < kMaxDimensions; ++d)
      output_box.first[d] += piece.cells.first[d] - piece.unwrapped_first[d];
    const auto visit_array = [&](const std::byte* cells, const IndexBox& their_box) {
      visit(cells, their_box, intersect(their_box, piece.cells), output_box);
    };
    if (level.cells.dense() != nullptr)
      visit_array(level.cells.dense(), level.cells.layout().all_cells());
    else
      thread.blocks->visit(piece.cells, visit_array);
  }
}

}  // namespace

template <class Value>
void Level::read(const CellBox& box, std::span<Value> output) const {
  const DefaultArithmetic arithmetic;
  const IndexBox checked = to_index_box(description.axes, box);
  require_count("values", output.size(), box.cells() * field_count);
  TileDecoder<Value> decoder{*this, cells.thread()};
  for_each_array(*this, checked, [&](const auto&... arrays) { decoder.decode(arrays..., output.data()); });
}
template void Level::read(const CellBox&, std::span<float>) const;
template void Level::read(const CellBox&, std::span<double>) const;

void Level::read_raw(const CellBox& box, std::span<std::byte> output) const {
  const DefaultArithmetic arithmetic;
  const IndexBox checked = to_index_box(description.axes, box);
  require_count("bytes", output.size(), box.cells() * cell_bytes);
  for_each_array(*this, checked, [&](const std::byte* raw, const auto& from, const auto& part, const auto& to) {
    copy_part(raw, from, output.data(), to, part, cell_bytes);
  });
}

bool Level::prefetch(const Box& box) const {
  const DefaultArithmetic arithmetic;
  require_coordinates();
  const auto& axes = description.axes;
  std::vector<IndexBox> boxes;
  for (const BoxPiece& piece : unwrap(axes, to_index_box(axes, cells_in(axes, box)))) boxes.push_back(piece.cells);
  ThreadState& thread = cells.thread();
  return cells.dense() != nullptr || boxes.empty() || thread.blocks->prefetch(boxes);
}

}  // namespace gridcache::detail
