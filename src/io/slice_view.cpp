#include "io/slice_view.hpp"

#include <algorithm>

#include "model/decoding.hpp"
#include "model/geometry.hpp"
#include "numa/memory_claim.hpp"

namespace gridcache::detail {
namespace {

class BlendedCells final : public CellView {
public:
  BlendedCells(SharedReader inner, GridDescription description, const std::vector<Cut>& cuts)
      : CellView{std::move(inner), std::move(description)}, stored_{inner_->description()} {
    std::ranges::copy_if(cuts, std::back_inserter(blended_), [](const Cut& cut) { return cut.count() > 1; });
    description_.cell_bytes = 0;
    for (Field& field : description_.fields) {
      field = as_decoded(field, NumberType::float64, description_.cell_bytes);
      description_.cell_bytes += sizeof(double);
    }
  }

  void read(const IndexBox& box, std::byte* cells) const override {
    const IndexBox planes = planes_around(box);
    Scratch scratch;
    std::byte* raw = scratch.of(static_cast<std::size_t>(planes.cells()) * stored_.cell_bytes, description_.source);
    inner_->read(planes, raw);

    const std::size_t plane_bytes = static_cast<std::size_t>(box.cells()) * stored_.cell_bytes;
    std::vector<double> corners(rules::corner_count<rules::Linear>(blended_.size()));
    for (std::size_t offset = 0; offset < plane_bytes; offset += stored_.cell_bytes)
      for (const FieldCodec& codec : stored_.fields) {
        for (std::size_t c = 0; c < corners.size(); ++c) corners[c] = codec.decode(&raw[c * plane_bytes + offset]);
        const auto weight_of = [&](std::size_t n) {
          return codec.categorical ? blended_[n].class_weight : blended_[n].weight;
        };
        const double value = rules::visit_blending(rules::Linear{}, codec, [&](auto blending) {
          return rules::blend_corners<ScalarOps>(corners.data(), blended_.size(), weight_of, blending);
        });
        std::memcpy(cells, &value, sizeof value);
        cells += sizeof value;
      }
  }

  [[nodiscard]] bool stage(const IndexBox& box) const override { return inner_->stage(planes_around(box)); }

private:
  [[nodiscard]] IndexBox planes_around(IndexBox box) const {
    const Index shape = inner_->description().shape();
    std::copy(shape.begin() + description_.axes.size(), shape.end(), box.count.begin() + description_.axes.size());
    return box;
  }

  Decoding stored_;
  std::vector<Cut> blended_;
};

}  // namespace

Cut::Cut(const Axis& axis, double coordinate, const Options& options) {
  const Geometry geometry{{axis}, options};
  const AxisView& view = geometry.axis(0);
  const double shifted = rules::shift_longitude<ScalarOps>(view, coordinate);

  const double index = rules::locate<ScalarOps, Indexing::between_nodes>(view, shifted, inside);
  first = rules::wrap<ScalarOps>(view, rules::Linear::first_tap<ScalarOps>(view, index, weight));
  class_weight = rules::NearestTap::weight_of(view, shifted);

  fixed = {.name = axis.name,
           .dimension = axis.dimension,
           .units = axis.units,
           .nodes = {coordinate},
           .lower = coordinate,
           .upper = coordinate,
           .step = kInfinity,
           .longitude = axis.longitude,
           .latitude = axis.latitude,
           .projected = axis.projected,
           .attributes = axis.attributes,
           .file_units = axis.file_units};
}

SharedReader slice_view(SharedReader inner, const std::vector<Cut>& cuts) {
  if (cuts.empty()) return inner;
  GridDescription grid = inner->description();
  grid.axes.resize(grid.axes.size() - cuts.size());
  std::fill(grid.chunk.begin() + grid.axes.size(), grid.chunk.end(), 1);
  std::fill(grid.chunk_shift.begin() + grid.axes.size(), grid.chunk_shift.end(), 0);
  for (const Cut& cut : cuts) grid.slices.push_back(cut.fixed);
  if (std::ranges::all_of(cuts, [](const Cut& cut) { return cut.count() == 1; }))
    return std::make_shared<CellView>(std::move(inner), std::move(grid));
  return std::make_shared<BlendedCells>(std::move(inner), std::move(grid), cuts);
}

}  // namespace gridcache::detail
