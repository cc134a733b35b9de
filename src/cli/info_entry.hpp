#pragma once

#include <gridcache/report.hpp>
#include "base/json.hpp"
#include "cli/points/coverage.hpp"
#include "cli/points/point_format.hpp"

namespace gridcache::cli {

/// What `info` shows of one level, or of one of a file's variables, as text and as JSON.
class InfoEntry {
public:
  /// `catalog_name` may be empty. With `repeats_axes`, the text leaves out what the entry before has said.
  InfoEntry(const std::string& catalog_name, std::size_t level, const GridDescription& grid, bool repeats_axes);

  void add_storage(const GridDescription& grid, const Placement& plan);
  void add_points(const PointFormat& format, const Coverage& coverage, const std::vector<Axis>& axes);

  std::string text;
  detail::Json json;

private:
  void row(std::string_view label, std::string_view value);
  void add_field(const Field& field);
  void add_axis(const Axis& axis, bool quietly);
  void add_reference_system(const GridDescription& grid, bool quietly);
};

}  // namespace gridcache::cli
