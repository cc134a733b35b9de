#include "grid/lookup/box_read.hpp"

#include "grid/lookup/kernels.hpp"
#include "grid/report/tally.hpp"
#include "model/coordinate_box.hpp"

namespace gridcache::detail {
namespace {

/// Decodes a box in tiles that stay in the processor's cache.
template <class Value>
class TileDecoder {
public:
  TileDecoder(const Level& level, ThreadState& thread) : level_{level}, thread_{thread} {
    for (std::size_t i = 0; !in_runs_ && i < kRun; ++i) offsets_[i] = static_cast<std::int64_t>(i * level.cell_bytes);
  }

  void decode(const std::byte* cells, const IndexBox& cells_box, const IndexBox& part, Value* output,
              const IndexBox& output_box) {
    const std::size_t fields = level_.field_count;
    const auto tile_cells = static_cast<std::int64_t>(kTileBytes / std::max(level_.cell_bytes, fields * sizeof(Value)));
    for_each_tile({.count = part.count}, slab_edges(kOnes, part.count, tile_cells), [&](IndexBox tile) {
      for (std::size_t d = 0; d < kMaxDimensions; ++d) tile.first[d] += part.first[d];
      const auto count = static_cast<std::size_t>(tile.cells());
      const std::byte* raw = cells + cells_box.offset_of(tile.first) * level_.cell_bytes;
      if (!in_runs_ || !cells_box.holds_in_one_run(tile)) {
        raw_.resize(kernels::pad(count) * level_.cell_bytes);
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
  static constexpr std::size_t kRun = 256;

  void decode_tile(const std::byte* raw, const IndexBox& tile, Value* values) {
    const std::size_t fields = level_.field_count;
    const auto cells = static_cast<std::size_t>(tile.cells());
    if (in_runs_) {
      if (kernels::decode_run(level_.first_codec, raw, cells * fields, values)) count_missing(tile, values, 0, cells);
      return;
    }
    alignas(kernels::kAlignment) std::array<double, kRun> decoded;
    for (std::size_t first = 0; first < cells; first += kRun) {
      const std::size_t count = std::min(kRun, cells - first);
      const auto base = reinterpret_cast<std::uintptr_t>(raw + first * level_.cell_bytes);
      bool any_missing = false;
      for (std::size_t f = 0; f < fields; ++f) {
        kernels::decode(level_.codecs[f], base, offsets_.data(), kernels::pad(count), decoded.data());
        any_missing |= kernels::emit(decoded.data(), count, values + first * fields + f, fields);
      }
      if (any_missing) count_missing(tile, values, first, first + count);
    }
  }

  void count_missing(const IndexBox& tile, const Value* values, std::size_t first, std::size_t end) {
    const std::size_t fields = level_.field_count;
    std::uint64_t count = 0;
    for (std::size_t i = first; i < end; ++i) {
      const bool missing = has_nan(values + i * fields, fields);
      count += missing ? 1 : 0;
      if (level_.options.missing == Missing::error && missing) {
        const Index index = tile.index_at(static_cast<std::int64_t>(i));
        std::array<double, kMaxDimensions> point{};
        for (std::size_t d = 0; d < level_.dimensions; ++d) point[d] = level_.description.axes[d].node(index[d]);
        bump(thread_.counters.missing);
        level_.fail_missing(point.data());
      }
    }
    bump(thread_.counters.missing, count);
  }

  alignas(kernels::kAlignment) std::array<std::int64_t, kRun> offsets_;
  const Level& level_;
  ThreadState& thread_;
  /// Whether cells that follow each other are one run of numbers.
  bool in_runs_ = level_.alike && level_.cell_bytes == level_.field_count * size_of(level_.first_codec.type);
  std::vector<std::byte> raw_;
  std::vector<Value> values_;
};

/// Calls `visit(cells, their box, the part of it that is wanted, the output's box in the same indices)`.
void for_each_array(const Level& level, ThreadState& thread, const IndexBox& box, auto&& visit) {
  bump(thread.counters.accesses, static_cast<std::uint64_t>(box.cells()));
  for (const BoxPiece& piece : unwrap(level.description.axes, box)) {
    IndexBox output_box = box;
    for (std::size_t d = 0; d < kMaxDimensions; ++d)
      output_box.first[d] += piece.cells.first[d] - piece.unwrapped_first[d];
    const auto visit_array = [&](const std::byte* cells, const IndexBox& their_box) {
      visit(cells, their_box, intersect(their_box, piece.cells), output_box);
    };
    if (level.dense != nullptr)
      visit_array(level.dense, level.layout.all_cells());
    else
      thread.blocks->visit(piece.cells, visit_array);
  }
}

}  // namespace

template <class Value>
void read_box(const Level& level, const CellBox& box, std::span<Value> output) {
  const IndexBox checked = to_index_box(level.description.axes, box);
  ThreadState& thread = level.thread();
  if constexpr (std::is_same_v<Value, std::byte>) {
    require_count("bytes", output.size(), box.cells() * level.cell_bytes);
    for_each_array(level, thread, checked,
                   [&](const std::byte* cells, const IndexBox& from, const IndexBox& part, const IndexBox& to) {
                     copy_part(cells, from, output.data(), to, part, level.cell_bytes);
                   });
  } else {
    require_count("values", output.size(), box.cells() * level.field_count);
    TileDecoder<Value> decoder{level, thread};
    for_each_array(level, thread, checked,
                   [&](const std::byte* cells, const IndexBox& from, const IndexBox& part, const IndexBox& to) {
                     decoder.decode(cells, from, part, output.data(), to);
                   });
  }
}

template void read_box(const Level&, const CellBox&, std::span<float>);
template void read_box(const Level&, const CellBox&, std::span<double>);
template void read_box(const Level&, const CellBox&, std::span<std::byte>);

bool prefetch_box(const Level& level, const Box& box) {
  const auto& axes = level.description.axes;
  std::vector<IndexBox> boxes;
  for (const BoxPiece& piece : unwrap(axes, to_index_box(axes, cells_in(axes, box)))) boxes.push_back(piece.cells);
  ThreadState& thread = level.thread();
  return level.dense != nullptr || boxes.empty() || thread.blocks->prefetch(boxes);
}

}  // namespace gridcache::detail
