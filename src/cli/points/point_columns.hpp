#pragma once

#include <string>
#include <vector>

#include <gridcache/description.hpp>
#include <gridcache/units.hpp>

namespace gridcache::cli {

/// A column that holds a coordinate.
struct AxisColumn {
  std::size_t axis = 0;
  std::size_t column = 0;
  bool by_position = false;
  bool declares_units = false;  ///< the axis has none, so it is taken to have the column's
  std::string units{};          ///< the column's, if they are declared or converted
  UnitConversion conversion{};
};

/// What a file of points says of its columns. `names` and `units` may be empty.
struct ColumnFacts {
  std::vector<std::string> names;
  std::vector<std::string> units;  ///< from a row below the header
  std::vector<bool> numeric;
};

/// The column of each axis, in their order, but for axes of length 1 that are left out. It goes by name or, if no name
/// tells anything, by position among the numeric columns. Throws if that is ambiguous; `where` starts the message.
std::vector<AxisColumn> match_columns(const ColumnFacts& facts, const std::vector<Axis>& axes,
                                      const std::string& where);

/// The first `count` columns, if they are all axes or all that are longer than 1; else none.
std::vector<AxisColumn> columns_by_count(std::size_t count, const std::vector<Axis>& axes);

/// How many axes a point cannot leave out; at least 1.
std::size_t least_coordinates(const std::vector<Axis>& axes);
/// As in "2 coordinates (x, y)".
std::string needed_coordinates(const std::vector<Axis>& axes);

}  // namespace gridcache::cli
