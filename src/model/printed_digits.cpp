#include "model/printed_digits.hpp"

#include <algorithm>
#include <cmath>

#include "base/number_type.hpp"
#include "model/axis_geometry.hpp"

namespace gridcache::detail {
namespace {

/// Rounds numbers to significant digits. It keeps the last one's power of ten, since nodes come in order.
class Rounder {
public:
  explicit Rounder(int digits) : digits_{digits} {}

  double error_of(double number) {
    const double size = std::abs(number);
    if (size < 1e-200 || size > 1e200) return 0;
    if (size < decade_ || size >= 10 * decade_) {
      const double exponent = std::floor(std::log10(size));
      decade_ = std::pow(10, exponent);
      has_decimals_ = exponent < digits_;
      power_ = std::pow(10, std::abs(digits_ - 1 - exponent));
    }
    return std::abs(size - (has_decimals_ ? std::rint(size * power_) / power_ : std::rint(size / power_) * power_));
  }

private:
  int digits_;
  double decade_ = 0;
  double power_ = 1;  ///< never below 1, where no power of ten is exact
  bool has_decimals_ = true;
};

}  // namespace

bool were_floats(const std::vector<double>& coordinates) {
  if (!are_floats(coordinates)) return false;
  // Rounding would have left its traces in the steps.
  for (std::size_t i = 2; i < coordinates.size(); ++i)
    if (coordinates[i] - coordinates[i - 1] != coordinates[1] - coordinates[0]) return true;
  return coordinates.size() <= 3;
}

void allow_for_printing(Axis& axis, int node_digits, int edge_digits) {
  Rounder nodes{node_digits}, edges{edge_digits};
  axis.slack.resize(axis.nodes.size());
  for (std::int64_t i = 0; i < std::ssize(axis.nodes); ++i) {
    double slack = nodes.error_of(axis.node(i)), step = kInfinity;
    if (!axis.edges.empty())
      slack = std::max({slack, edges.error_of(axis.cell_begin(i)), edges.error_of(axis.cell_end(i))});
    for (const std::int64_t other : {i - 1, i + 1})
      if (other >= 0 && other < axis.size && axis.node(other) != axis.node(i))
        step = std::min(step, std::abs(axis.node(other) - axis.node(i)));
    axis.slack[static_cast<std::size_t>(i)] = std::max(axis.slack_at(i), std::min(slack, 0.01 * step));
  }
  if (std::ranges::all_of(axis.slack, [](double slack) { return slack == 0; })) axis.slack = {};
}

}  // namespace gridcache::detail
