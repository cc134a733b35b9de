#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include <gridcache/description.hpp>
#include "rules/rules.hpp"

namespace gridcache::detail {

/// A grid's axes as the rules read them. It owns the tables that its views point to.
class Geometry {
public:
  explicit Geometry(const std::vector<Axis>& axes);
  Geometry(const Geometry&) = delete;
  Geometry& operator=(const Geometry&) = delete;

  [[nodiscard]] const AxisView& axis(std::size_t d) const noexcept { return views_[d]; }
  [[nodiscard]] std::span<const AxisView> axes() const noexcept { return {views_.data(), dimensions_}; }
  [[nodiscard]] bool covers(const double* point) const noexcept {
    bool inside = true;
    for (std::size_t d = 0; d < dimensions_; ++d) inside &= rules::covers<ScalarOps>(views_[d], point[d]);
    return inside;
  }

private:
  struct NodeTable {
    std::vector<double> nodes;
    std::vector<double> inverse_steps;
    std::vector<std::uint32_t> node_before_bucket;
  };

  NodeTableView make_table(std::vector<double> nodes);
  AxisView make_view(const Axis& axis);

  std::array<AxisView, kMaxDimensions> views_;
  std::size_t dimensions_;
  std::vector<NodeTable> tables_;  ///< moving one leaves its arrays where they are
};

/// Names the coordinates that put a point outside.
std::string outside_message(const GridDescription& grid, const double* point);

}  // namespace gridcache::detail
