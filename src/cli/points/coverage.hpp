#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include <gridcache/description.hpp>

namespace gridcache::cli {

/// How points lie to a grid's bounds.
class Coverage {
public:
  struct Side {
    std::uint64_t count = 0;
    double farthest = 0;
  };
  struct Along {
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();
    Side below, above;
    std::uint64_t in_gaps = 0;
    std::uint64_t not_a_number = 0;
  };

  explicit Coverage(const std::vector<Axis>& axes) : axes_{axes}, along_(axes.size()) {}

  /// Says whether the point is inside.
  bool add(std::span<const double> point);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t outside() const { return outside_; }
  [[nodiscard]] const Along& along(std::size_t d) const { return along_[d]; }
  /// What would put the points inside along `d`, if one of the usual mistakes explains it.
  [[nodiscard]] std::string hint(std::size_t d) const;

private:
  [[nodiscard]] bool fits(std::size_t points, std::size_t axis, double scale) const;

  std::vector<Axis> axes_;
  std::vector<Along> along_;
  std::uint64_t count_ = 0;
  std::uint64_t outside_ = 0;
};

}  // namespace gridcache::cli
