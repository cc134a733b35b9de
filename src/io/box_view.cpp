#include "io/box_view.hpp"

#include <algorithm>

#include "base/strided_copy.hpp"
#include "model/coordinate_box.hpp"
#include "numa/memory_claim.hpp"

namespace gridcache::detail {
namespace {

class BoxView final : public CellView {
public:
  BoxView(SharedReader inner, GridDescription description, const CellMapping& mapping)
      : CellView{std::move(inner), std::move(description)}, mapping_{mapping} {
    const GridDescription& whole = inner_->description();
    for (const Axis& axis : whole.axes)
      periods_.push_back({.size = axis.size, .period = axis.period > 0 ? axis.period : axis.size});
    for (std::size_t d = 0; d < description_.axes.size(); ++d) {
      const std::size_t stored_as = mapping.stored_as[d];
      const std::int64_t size = description_.axes[d].size, period = periods_[stored_as].period;
      const std::int64_t first = (mapping.first[d] % period + period) % period, edge = whole.chunk[stored_as];
      const bool is_one_chunk = edge >= periods_[stored_as].size;
      const std::int64_t in_first =
          is_one_chunk ? size : std::min(edge - (first + whole.chunk_shift[stored_as]) % edge, size);
      // No longer than the longest part of a chunk that the view has.
      description_.chunk[d] = std::max(in_first, std::min(edge, size - in_first));
      description_.chunk_shift[d] = description_.chunk[d] - in_first;
    }
  }

  void read(const IndexBox& box, std::byte* cells) const override {
    const std::size_t cell_bytes = description_.cell_bytes;
    const IndexBox stored = stored_box(box);
    const auto pieces = unwrap(periods_, stored);
    if (pieces.size() == 1 && std::ranges::is_sorted(mapping_.stored_as)) return inner_->read(pieces[0].cells, cells);

    const Index strides = strides_of(box.count, cell_bytes);
    Strided target;
    for (std::size_t d = 0; d < kMaxDimensions; ++d) target.strides[mapping_.stored_as[d]] = strides[d];
    Scratch scratch;
    for (const IndexBox& source : boxes_to_read(pieces)) {
      std::byte* buffer = scratch.of(static_cast<std::size_t>(source.cells()) * cell_bytes, description_.source);
      inner_->read(source, buffer);
      for (const BoxPiece& piece : pieces) {
        if (intersect(source, piece.cells) != piece.cells) continue;
        target.offset = 0;
        for (std::size_t d = 0; d < kMaxDimensions; ++d)
          target.offset += (piece.unwrapped_first[d] - stored.first[d]) * target.strides[d];
        StridedCopy{{0, strides_of(source.count, cell_bytes)}, target, piece.cells.count, cell_bytes}(
            buffer + source.offset_of(piece.cells.first) * cell_bytes, cells);
      }
    }
  }

  [[nodiscard]] bool stage(const IndexBox& box) const override {
    return std::ranges::all_of(boxes_to_read(unwrap(periods_, stored_box(box))),
                               [&](const IndexBox& source) { return inner_->stage(source); });
  }

private:
  [[nodiscard]] IndexBox stored_box(const IndexBox& box) const {
    IndexBox stored;
    for (std::size_t d = 0; d < kMaxDimensions; ++d) {
      stored.first[mapping_.stored_as[d]] = box.first[d] + mapping_.first[d];
      stored.count[mapping_.stored_as[d]] = box.count[d];
    }
    return stored;
  }

  /// The pieces on both sides of a seam are read as one where they lie in the same compressed chunks.
  [[nodiscard]] std::vector<IndexBox> boxes_to_read(const std::vector<BoxPiece>& pieces) const {
    const GridDescription& whole = inner_->description();
    std::vector<IndexBox> boxes;
    std::int64_t chunks = 0;
    IndexBox around = pieces.empty() ? IndexBox{} : pieces.front().cells;
    for (const BoxPiece& piece : pieces) {
      chunks += tiles_under(boxes.emplace_back(piece.cells), whole.chunk).cells();
      around = enclose(around, piece.cells);
    }
    return whole.compressed && tiles_under(around, whole.chunk).cells() < chunks ? std::vector{around} : boxes;
  }

  CellMapping mapping_;
  std::vector<Axis> periods_;  ///< the inner axes, as far as `unwrap` reads them
};

}  // namespace

SharedReader box_view(SharedReader inner, GridDescription description, const CellMapping& mapping) {
  if (mapping == CellMapping{} && description.shape() == inner->description().shape())
    return std::make_shared<CellView>(std::move(inner), std::move(description));
  return std::make_shared<BoxView>(std::move(inner), std::move(description), mapping);
}

}  // namespace gridcache::detail
