#include "io/array/array_reader.hpp"

#include <fmt/format.h>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/strided_copy.hpp"
#include "model/axis_geometry.hpp"
#include "model/axis_options.hpp"
#include "model/cell_edges.hpp"
#include "model/coordinate_box.hpp"
#include "model/description_archive.hpp"

namespace gridcache::detail {
namespace {

class ArrayReader final : public CellReader {
public:
  ArrayReader(const ArrayLayout& layout, const Numbers& values, const CellBox* held, const Options& options)
      : values_{values.bytes} {
    description_.source = layout.name;
    if (!options.variables.empty() || !options.axes.empty() || options.region || !options.slice.empty())
      fail(ErrorKind::option,
           "{}: variables, axes, region and slice pick from files; describe an array as it is to be used", layout.name);
    for (const std::string& name : layout.fields) {
      description_.fields.push_back({.name = name, .type = values.type, .offset_bytes = description_.cell_bytes});
      if (options.file_units.contains(name)) description_.fields.back().units = options.file_units.at(name);
      description_.cell_bytes += size_of(values.type);
    }
    std::vector<std::int64_t> lengths;
    lengths.reserve(layout.axes.size());
    for (const Axis& axis : layout.axes) lengths.push_back(axis.nodes.empty() ? axis.size : std::ssize(axis.nodes));
    require_within_limits(layout.name, lengths, layout.fields.size(), description_.cell_bytes);
    for (Axis axis : layout.axes) {
      const std::size_t d = description_.axes.size();
      axis.size = lengths[d];
      axis.dimension = axis.name = axis.name.empty() ? fmt::format("x{}", d) : axis.name;
      if (const std::string* units = entry_for(options.file_units, axis)) axis.units = *units;
      if (!axis.edges.empty()) check_edges(axis);
      if (axis.slack.size() != axis.nodes.size()) axis.slack.clear();
      axis.latitude = false;  // the caller has chosen the order
      pin_single_node(axis);
      unwrap_longitudes(axis);
      derive_geometry(axis, layout.name, options.registration);
      description_.axes.push_back(std::move(axis));
    }

    const IndexBox all{.count = description_.shape()};
    held_ = held == nullptr ? all : to_index_box(description_.axes, *held);
    if (held_.cells() > 0 && intersect(held_, all) != held_)
      fail(ErrorKind::usage, "{}: this rank's box reaches past the array", layout.name);
    require_count("values", values_.size() / size_of(values.type),
                  static_cast<std::size_t>(held_.cells()) * layout.fields.size());
  }

  [[nodiscard]] const GridDescription& description() const override { return description_; }
  [[nodiscard]] std::string fingerprint() const override {
    return fmt::format("{:x}", std::hash<std::string>{}(pack_description(description_)));
  }
  [[nodiscard]] std::optional<IndexBox> held_box() const override { return held_; }
  void read(const IndexBox& box, std::byte* cells) const override {
    copy_overlap(values_.data(), held_, cells, box, description_.cell_bytes);
  }

private:
  void check_edges(Axis& axis) const {
    if (axis.edges.size() != 2 * axis.nodes.size())
      fail(ErrorKind::usage, "{}: axis '{}' needs two edges for each of its nodes", description_.source, axis.name);
    std::vector<double> edges = std::exchange(axis.edges, {});
    if (axis.size == 1 && edges[0] == edges[1]) return;  // as another grid describes a single node
    if (const EdgeFault fault = adopt_edges(axis, std::move(edges), 0); fault != EdgeFault::none)
      fail(ErrorKind::usage, "{}: the edges of axis '{}': {}", description_.source, axis.name, describe(fault));
  }

  GridDescription description_;
  IndexBox held_;
  std::span<const std::byte> values_;
};

}  // namespace

std::shared_ptr<const CellReader> open_array(const ArrayLayout& layout, const Numbers& values, const CellBox* held,
                                             const Options& options) {
  return std::make_shared<ArrayReader>(layout, values, held, options);
}

}  // namespace gridcache::detail
