#pragma once

#include <gridcache/points.hpp>
#include "cli/points/point_format.hpp"

namespace gridcache::cli {

/// The rows of a file as points of the grid: in its units, and at the one node of each axis that they leave out.
class GridPoints {
public:
  GridPoints(const PointFormat& format, const std::vector<Axis>& axes)
      : format_{format}, axes_{axes}, converted_(axes.size()) {}

  /// It borrows the rows.
  void assign(const PointRows& rows);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::vector<double> point(std::size_t row) const;
  void copy_point(std::size_t row, double* point) const {
    for (const Column& column : columns_) *point++ = column.data[static_cast<std::ptrdiff_t>(row) * column.stride];
  }

private:
  const PointFormat& format_;
  const std::vector<Axis>& axes_;
  std::vector<std::vector<double>> converted_;
  std::vector<Column> columns_;
};

}  // namespace gridcache::cli
