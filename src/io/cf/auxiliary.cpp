#include "io/cf/auxiliary.hpp"

#include <algorithm>

#include "io/cf/attributes.hpp"
#include "io/cf/axis_variable.hpp"
#include "io/cf/coordinate_values.hpp"
#include "model/axis_geometry.hpp"

namespace gridcache::detail {
namespace {

double difference(const Auxiliary& auxiliary, double a, double b) {
  const double plain = std::abs(a - b);
  return auxiliary.direction == Direction::east && plain > kFullCircle / 2 ? std::abs(plain - kFullCircle) : plain;
}

/// The coordinates along one dimension, through the middle of the others, which is seldom masked.
struct Line {
  std::vector<double> values;
  double length = 0;  ///< the sum of its steps
  double largest = 0;
  std::size_t missing = 0;
  std::size_t unfit = 0;

  Line(const CoordinateValues& source, const Auxiliary& auxiliary, const IndexBox& all, std::size_t d) {
    IndexBox box;
    std::ranges::transform(all.count, box.first.begin(), [](std::int64_t count) { return count / 2; });
    box.first[d] = 0;
    box.count[d] = all.count[d];
    values = source.read(box);
    double last = kNaN;
    for (const double value : values) {
      missing += std::isfinite(value) ? 0 : 1;
      if (!std::isfinite(value)) continue;
      unfit += auxiliary.direction == Direction::none || fits_degrees(auxiliary.direction, value) ? 0 : 1;
      length += std::isnan(last) ? 0 : difference(auxiliary, value, last);
      largest = std::max(largest, std::abs(value));
      last = value;
    }
  }
};

/// Whether every line along `d` is that one, as near as a thousandth of a cell or the rounding of float32.
bool repeats(const CoordinateValues& source, const Auxiliary& auxiliary, const IndexBox& all, const Line& line,
             std::size_t d, bool whole) {
  const double step = line.length / static_cast<double>(line.values.size() - 1);
  const double allowed = std::clamp(4 * float32_rounding(line.largest), 1e-3 * step, 1e-2 * step);
  const Index edges = slab_edges(kOnes, all.count, 1 << 18);
  const IndexBox slabs = tiles_under(all, edges);
  const std::int64_t count = slabs.cells();
  for (std::int64_t n = 0; n < count; ++n) {
    if (!whole && n != 0 && n != count / 2 && n != count - 1) continue;
    const IndexBox slab = cells_under({slabs.index_at(n), kOnes}, edges, all);
    const std::vector<double> values = source.read(slab);
    bool same = true;
    auto value = values.begin();
    for_each_index(slab, [&](const Index& index) {
      same &= difference(auxiliary, *value++, line.values[static_cast<std::size_t>(index[d])]) <= allowed;
    });
    if (!same) return false;
  }
  return true;
}

}  // namespace

bool lies_on(const Variable& variable, const Variable& data) {
  const auto is_shared = [&](const Dimension& one) { return data.spans(one); };
  return variable.is_plain() && variable.dimensions.size() > 1 &&
         variable.dimensions.size() <= data.dimensions.size() && std::ranges::all_of(variable.dimensions, is_shared);
}

std::vector<Auxiliary> find_auxiliaries(const Dataset& dataset, std::span<const Variable* const> data,
                                        bool reads_attributes) {
  const auto listed = listed_coordinates(dataset, data);
  std::vector<Auxiliary> found;
  for (const Variable& variable : dataset.variables()) {
    if (!lies_on(variable, *data.front())) continue;
    const bool is_listed = std::ranges::count(listed, &variable) > 0 ||
                           std::ranges::count(variable.dimensions, variable.name, &Dimension::name) > 0;
    if (!is_listed && !reads_attributes && direction_by_name(variable.name) == Direction::none) continue;
    Axis label = label_axis(dataset, variable, {});
    // A field's long name may speak of a longitude too.
    if (!is_listed) std::erase_if(label.attributes, [](const Attribute& one) { return one.name == "long_name"; });
    const Direction direction = geography_of(label).direction;
    if (is_listed || direction != Direction::none) found.push_back({&variable, direction, is_listed});
  }
  if (std::ranges::any_of(found,
                          [](const Auxiliary& one) { return one.is_listed && one.direction != Direction::none; }))
    std::erase_if(found, [](const Auxiliary& one) { return !one.is_listed; });
  return found;
}

Variation survey(const Dataset& dataset, const Auxiliary& auxiliary, bool whole) {
  const std::vector<Dimension>& dimensions = auxiliary.variable->dimensions;
  const CoordinateValues source{dataset, *auxiliary.variable, /*masked=*/true};
  const IndexBox all = auxiliary.variable->all_cells();
  std::vector<Line> lines;
  std::size_t count = 0, missing = 0, unfit = 0;
  for (std::size_t d = 0; d < dimensions.size(); ++d) {
    const Line& line = lines.emplace_back(source, auxiliary, all, d);
    count += line.values.size();
    missing += line.missing;
    unfit += line.unfit;
  }
  const auto longest = std::ranges::max_element(lines, {}, &Line::length);
  if (2 * unfit > count - missing || (longest->length == 0 && missing == 0)) return {};

  const auto main = static_cast<std::size_t>(longest - lines.begin());
  if (missing == 0 && repeats(source, auxiliary, all, *longest, main, whole))
    return {{dimensions[main].id}, std::move(longest->values), source.have_float_digits()};
  Variation curved;
  for (std::size_t d = 0; d < dimensions.size(); ++d)
    if (dimensions[d].length > 1 && (d < 2 || lines[d].length > 0)) curved.along.push_back(dimensions[d].id);
  return curved;
}

}  // namespace gridcache::detail
