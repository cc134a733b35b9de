#include "io/box_view.hpp"

#include <algorithm>

#include "base/strided_copy.hpp"
#include "model/coordinate_box.hpp"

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
      const std::int64_t edge = whole.chunk[mapping.stored_as[d]];
      cuts_chunks_ |= mapping.first[d] % edge != 0;
      description_.chunk[d] = std::min(edge, description_.axes[d].size);
    }
  }

  void keep_chunks(std::size_t bytes) const override {
    constexpr std::size_t kForNeighbours = 32 << 20;
    inner_->keep_chunks(bytes == 0 && cuts_chunks_ ? kForNeighbours : bytes);
  }

  void read(const IndexBox& box, std::byte* cells) const override {
    const std::size_t cell_bytes = description_.cell_bytes;
    const Index strides = strides_of(box.count, cell_bytes);
    IndexBox stored;
    Strided target;
    for (std::size_t d = 0; d < kMaxDimensions; ++d) {
      const std::size_t stored_as = mapping_.stored_as[d];
      stored.first[stored_as] = box.first[d] + mapping_.first[d];
      stored.count[stored_as] = box.count[d];
      target.strides[stored_as] = strides[d];
    }
    const auto pieces = unwrap(periods_, stored);
    if (pieces.size() == 1 && std::ranges::is_sorted(mapping_.stored_as)) return inner_->read(pieces[0].cells, cells);
    std::vector<std::byte> buffer;
    for (const BoxPiece& piece : pieces) {
      buffer.resize(static_cast<std::size_t>(piece.cells.cells()) * cell_bytes);
      inner_->read(piece.cells, buffer.data());
      target.offset = 0;
      for (std::size_t d = 0; d < kMaxDimensions; ++d)
        target.offset += (piece.unwrapped_first[d] - stored.first[d]) * target.strides[d];
      StridedCopy{{0, strides_of(piece.cells.count, cell_bytes)}, target, piece.cells.count, cell_bytes}(buffer.data(),
                                                                                                         cells);
    }
  }

private:
  CellMapping mapping_;
  std::vector<Axis> periods_;  ///< the inner axes, as far as `unwrap` reads them
  bool cuts_chunks_ = false;
};

}  // namespace

SharedReader box_view(SharedReader inner, GridDescription description, const CellMapping& mapping) {
  if (mapping == CellMapping{} && description.shape() == inner->description().shape())
    return std::make_shared<CellView>(std::move(inner), std::move(description));
  return std::make_shared<BoxView>(std::move(inner), std::move(description), mapping);
}

}  // namespace gridcache::detail
