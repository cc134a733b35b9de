#include "cli/points/grid_points.hpp"

#include <algorithm>
#include <cmath>

namespace gridcache::cli {
namespace {

/// 1.1 km times 1000 is not quite 1100, which may be the last node. So a converted number is rounded to 14 digits of
/// the axis's size, of which this is the last.
double last_digit_per_unit(const Axis& axis) {
  const double largest = std::max({std::abs(axis.node(0)), std::abs(axis.node(axis.size - 1)), 1e-8});
  return std::pow(10, std::max(13 - std::floor(std::log10(largest)), 0.0));
}

}  // namespace

void GridPoints::assign(const PointRows& rows) {
  const std::size_t count = rows.lines.size(), width = format_.axis_columns.size();
  columns_.clear();
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    converted_[d].assign(1, axes_[d].node(0));
    columns_.emplace_back(converted_[d].data(), count, 0);
  }
  for (std::size_t n = 0; n < width && count > 0; ++n) {
    const AxisColumn& each = format_.axis_columns[n];
    columns_[each.axis] = {&rows.coordinates[n], count, static_cast<std::ptrdiff_t>(width)};
    if (each.conversion.is_identity()) continue;
    const double power = last_digit_per_unit(axes_[each.axis]);
    std::vector<double>& converted = converted_[each.axis];
    converted.resize(count);
    for (std::size_t row = 0; row < count; ++row)
      converted[row] = std::rint(each.conversion(rows.coordinates[row * width + n]) * power) / power;
    columns_[each.axis] = converted;
  }
}

std::vector<double> GridPoints::point(std::size_t row) const {
  std::vector<double> copy(columns_.size());
  copy_point(row, copy.data());
  return copy;
}

}  // namespace gridcache::cli
