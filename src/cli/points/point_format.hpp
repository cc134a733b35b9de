#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <gridcache/description.hpp>
#include "cli/points/point_columns.hpp"
#include "cli/points/records.hpp"

namespace gridcache::cli {

enum class Decimal { automatic, point, comma };

/// How a file of points is laid out.
struct PointFormat {
  std::string source;  ///< names the file in messages
  Dialect dialect;
  std::vector<std::string> columns;  ///< from the header, or made up
  std::vector<AxisColumn> axis_columns;
  std::string header;  ///< as it stands in the file, if there is one
  std::size_t data_offset = 0;
  std::size_t data_line = 1;

  /// As in "column 2 ('Depth (m)') as depth, converted from m".
  [[nodiscard]] std::string describe(const AxisColumn& column, const std::vector<Axis>& axes) const;
};

/// Works out the format from the start of a file. Throws where it is ambiguous.
PointFormat detect_format(std::string_view start, const std::string& source, const std::vector<Axis>& axes,
                          Decimal decimal);

/// Points, and what else their rows hold.
struct PointRows {
  std::vector<double> coordinates;  ///< for each row, those of the format's `axis_columns`, as they are written
  std::vector<std::size_t> lines;
  std::vector<std::string_view> fields;  ///< every column of every row
};

/// Parses whole records. An error names the file, line and cause.
void parse_rows(std::string_view text, std::size_t first_line, const PointFormat& format, PointRows& rows);

}  // namespace gridcache::cli
