#include "io/grid_view.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.hpp"
#include "base/strided_copy.hpp"
#include "base/text.hpp"
#include "model/axis_geometry.hpp"
#include "model/coordinate_box.hpp"

namespace gridcache::detail {
namespace {

void rescale(Axis& axis, const AxisChoice& choice, const std::string& source) {
  if (choice.scale == 1 && choice.offset == 0) return;
  std::vector<double> nodes(static_cast<std::size_t>(axis.size));
  for (std::int64_t i = 0; i < axis.size; ++i)
    nodes[static_cast<std::size_t>(i)] = choice.scale * axis.node(i) + choice.offset;
  axis.nodes = std::move(nodes);
  // 1.1 km times 1000 is not quite 1100, which must still be inside.
  const double largest = std::max({std::abs(axis.nodes.front()), std::abs(axis.nodes.back()), std::abs(choice.offset)});
  axis.rounding =
      std::max(axis.rounding * std::abs(choice.scale), 2 * std::numeric_limits<double>::epsilon() * largest);
  if (std::abs(choice.scale) != 1) {
    axis.units.clear();
    axis.longitude = false;
  }
  derive_geometry(axis, source);
}

/// Returns the index of the first node that stays.
std::int64_t crop(Axis& axis, double lower, double upper, const std::string& source) {
  const CellBox cells = cells_in({axis}, {{lower}, {upper}});
  std::int64_t first = cells.first[0], count = cells.count[0];
  if (count == 0)
    fail(ErrorKind::option, "{}: region: {} to {} lies outside axis '{}', which runs from {} to {}", source, lower,
         upper, axis.name, axis.lower, axis.upper);
  if (count >= (axis.period > 0 ? axis.period : axis.size)) return 0;
  if (count == 1) {  // an axis of length 1 would match any coordinate
    count = 2;
    if (axis.period == 0) first = std::min(first, axis.size - 2);
  }

  const Axis whole = axis;
  const double turn = axis.descending ? -kFullCircle : kFullCircle;
  axis.size = count;
  axis.nodes.clear();
  for (std::int64_t i = first; i < first + count; ++i) {
    const std::int64_t turns = i < whole.size ? 0 : i / whole.period;
    axis.nodes.push_back(whole.node(i - turns * whole.period) + turn * static_cast<double>(turns));
  }
  if (whole.period > 0) {  // in the turn of the globe that the user wrote
    const double shift = turns_towards(lower, std::ranges::min(axis.nodes));
    for (double& node : axis.nodes) node += shift;
  }
  derive_geometry(axis, source);
  // Past a cut the edge value does not hold, since the true one depends on a cell that was left out.
  const auto end_at = [&](bool is_first) {
    (is_first == axis.descending ? axis.upper : axis.lower) = axis.node(is_first ? 0 : count - 1);
  };
  if (whole.period > 0 || first > 0) end_at(true);
  if (whole.period > 0 || first + count < whole.size) end_at(false);
  return first;
}

class GridView final : public CellReader {
public:
  GridView(std::shared_ptr<const CellReader> whole, const Options& options)
      : whole_{std::move(whole)}, description_{whole_->description()} {
    std::iota(stored_as_.begin(), stored_as_.end(), 0);
    choose_axes(options.axes);
    if (!options.region) return;
    const auto& [lower, upper] = *options.region;
    if (lower.size() != upper.size() || lower.size() > description_.axes.size())
      fail(ErrorKind::option, "{}: region: {} ranges for {} dimensions", description_.source, lower.size(),
           description_.axes.size());
    for (std::size_t d = 0; d < lower.size(); ++d) {
      first_[d] = crop(description_.axes[d], lower[d], upper[d], description_.source);
      cuts_chunks_ |= first_[d] % description_.chunk[d] != 0;
      description_.chunk[d] = std::min(description_.chunk[d], description_.axes[d].size);
    }
  }

  [[nodiscard]] const GridDescription& description() const override { return description_; }
  [[nodiscard]] std::string fingerprint() const override { return whole_->fingerprint(); }
  [[nodiscard]] const FileOnDisk* file() const override { return whole_->file(); }

  void keep_chunks(std::size_t bytes) const override {
    constexpr std::size_t kForNeighbours = 32 << 20;
    whole_->keep_chunks(bytes == 0 && cuts_chunks_ ? kForNeighbours : bytes);
  }

  void read(const IndexBox& box, std::byte* cells) const override {
    const std::size_t cell_bytes = description_.cell_bytes;
    const Index strides = strides_of(box.count, cell_bytes);
    IndexBox stored;
    Strided target;
    for (std::size_t d = 0; d < kMaxDimensions; ++d) {
      stored.first[stored_as_[d]] = box.first[d] + first_[d];
      stored.count[stored_as_[d]] = box.count[d];
      target.strides[stored_as_[d]] = strides[d];
    }
    const auto pieces = unwrap(whole_->description().axes, stored);
    if (pieces.size() == 1 && std::ranges::is_sorted(stored_as_)) return whole_->read(pieces[0].cells, cells);
    std::vector<std::byte> buffer;
    for (const BoxPiece& piece : pieces) {
      buffer.resize(static_cast<std::size_t>(piece.cells.cells()) * cell_bytes);
      whole_->read(piece.cells, buffer.data());
      target.offset = 0;
      for (std::size_t d = 0; d < kMaxDimensions; ++d)
        target.offset += (piece.unwrapped_first[d] - stored.first[d]) * target.strides[d];
      StridedCopy{{0, strides_of(piece.cells.count, cell_bytes)}, target, piece.cells.count, cell_bytes}(buffer.data(),
                                                                                                         cells);
    }
  }

private:
  /// Naming all axes sets their order; naming fewer only rescales those.
  void choose_axes(const std::vector<AxisChoice>& choices) {
    const GridDescription& whole = whole_->description();
    const auto names = each_text(whole.axes, &Axis::name);
    std::vector<bool> chosen(names.size());
    for (std::size_t n = 0; n < choices.size(); ++n) {
      const AxisChoice& choice = choices[n];
      auto found = std::ranges::find(whole.axes, choice.name, &Axis::name);
      if (found == whole.axes.end()) found = std::ranges::find(whole.axes, choice.name, &Axis::dimension);
      if (found == whole.axes.end())
        fail(ErrorKind::option, "{}: axes: no axis '{}'; {}", whole.source, choice.name, suggest(choice.name, names));
      const auto stored = static_cast<std::size_t>(found - whole.axes.begin());
      if (chosen[stored]) fail(ErrorKind::option, "{}: axes: '{}' is named twice", whole.source, choice.name);
      chosen[stored] = true;
      const std::size_t d = choices.size() == names.size() ? n : stored;
      stored_as_[d] = stored;
      description_.chunk[d] = whole.chunk[stored];
      rescale(description_.axes[d] = *found, choice, whole.source);
    }
  }

  std::shared_ptr<const CellReader> whole_;
  GridDescription description_;
  std::array<std::size_t, kMaxDimensions> stored_as_{};  ///< the file's dimension for each of ours
  Index first_{};                                        ///< of the region, along our dimensions
  bool cuts_chunks_ = false;
};

}  // namespace

std::shared_ptr<const CellReader> view_of(std::shared_ptr<const CellReader> whole, const Options& options) {
  if (options.axes.empty() && !options.region) return whole;
  return std::make_shared<GridView>(std::move(whole), options);
}

}  // namespace gridcache::detail
