#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <gridcache/export.h>
#include <gridcache/box.hpp>

/// These are plain values: no call is collective, and threads may share them.
namespace gridcache {

/// One of CF's attributes, with text or with numbers.
struct Attribute {
  std::string name{};
  std::string text{};
  std::vector<double> numbers{};

  bool operator==(const Attribute&) const = default;
};

/// Empty if there is no such attribute.
inline std::string text_of(const std::vector<Attribute>& attributes, std::string_view name) {
  for (const Attribute& attribute : attributes)
    if (attribute.name == name) return attribute.text;
  return "";
}

/// One coordinate of a grid, as it was understood.
struct Axis {
  std::string name{};
  std::string dimension{};  ///< the file's name for it, which may be another
  std::string units{};
  std::int64_t size = 1;
  std::vector<double> nodes{};  ///< empty where the file has none, which means 0, 1, 2...
  double lower = 0;             ///< the bounds; infinite on an axis of length 1 that matches any coordinate
  double upper = 0;
  double step = 0;      ///< the distance between nodes, or the smallest one; positive, and infinite at length 1
  double rounding = 0;  ///< how far storing the nodes as float32 may have moved them
  bool even = true;
  bool descending = false;
  bool cell_registered = false;
  bool longitude = false;   ///< in degrees, so that it wraps
  std::int64_t period = 0;  ///< cells in 360 degrees on a global longitude axis; else 0
  bool latitude = false;
  bool projected =
      false;  ///< of a projected or rotated grid, whose coordinates are not the Earth's longitude and latitude
  /// Two for each node: where its cell begins and ends, in the direction of the axis. Empty if the nodes rule.
  std::vector<double> edges{};
  /// For each node, how far a coordinate can be from it, or from its edges, and still print the same. Empty for 0.
  std::vector<double> slack{};
  std::vector<Attribute> attributes{};  ///< those that say what it means, such as `calendar` and `positive`
  std::string file_units{};             ///< before the options `axes` and `units` changed them
  std::string remark{};                 ///< anything unexpected in how it was read

  [[nodiscard]] double node(std::int64_t index) const {
    return nodes.empty() ? static_cast<double>(index) : nodes[static_cast<std::size_t>(index)];
  }
  [[nodiscard]] double slack_at(std::int64_t index) const {
    return slack.empty() ? 0 : slack[static_cast<std::size_t>(index)];
  }
  [[nodiscard]] double cell_begin(std::int64_t index) const { return edges[static_cast<std::size_t>(2 * index)]; }
  [[nodiscard]] double cell_end(std::int64_t index) const { return edges[static_cast<std::size_t>(2 * index + 1)]; }
  /// Whether this node is given again as the next, for the two sides of a discontinuity.
  [[nodiscard]] bool jumps_after(std::int64_t index) const {
    return index + 1 < size && node(index + 1) == node(index);
  }
  /// The longest step from `lower` that meets every node and `upper`, among the smallest step divided by 1 to
  /// `most_parts`. 0 if none does.
  [[nodiscard]] GRIDCACHE_API double common_step(int most_parts) const;
  /// Whether lookups take the coordinate to be inside, allowing for rounding and for turns of the globe.
  [[nodiscard]] GRIDCACHE_API bool covers(double coordinate) const;
  /// The coordinate as lookups take it: a longitude in the turn of the globe that is nearest to the axis.
  [[nodiscard]] GRIDCACHE_API double nearest_turn(double coordinate) const;
  /// For a coordinate outside: says so if the axis seems to be a longitude that is not marked as one; else empty.
  [[nodiscard]] GRIDCACHE_API std::string hint_at_unmarked_longitude(double coordinate) const;

  bool operator==(const Axis&) const = default;
};

inline constexpr double kFullCircle = 360;

/// What to add to a longitude, in whole turns of 360 degrees, to bring it nearest to `target`.
GRIDCACHE_API double turns_towards(double target, double longitude);

enum class NumberType : std::uint8_t { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

/// One number of a cell: a variable, or a member of a compound.
struct Field {
  std::string name{};
  std::string units{};
  NumberType type = NumberType::float32;
  bool unsigned_by_attribute = false;  ///< stored as signed, with `_Unsigned`
  std::size_t offset_bytes = 0;        ///< within the raw cell
  double scale_factor = 1;
  double add_offset = 0;
  // These three are raw numbers, before scaling. long double holds every 64-bit integer.
  double valid_min = -std::numeric_limits<double>::infinity();
  double valid_max = std::numeric_limits<double>::infinity();
  std::vector<long double> missing_values{};
  std::vector<float> missing_as_floats{};  ///< a wider number is missing if it rounds to one of these
  double circle = 0;         ///< for a direction, which blends along the shorter arc: 360 degrees in its units. Else 0
  bool categorical = false;  ///< it is never blended, and takes the nearest cell
  bool opaque = false;       ///< one byte of a type of which the file says no more
  std::vector<Attribute> attributes{};  ///< those that say what it means, such as `standard_name`
};

inline constexpr std::size_t kMaxFields = 4096;
inline constexpr std::size_t kMaxCellBytes = std::size_t{1} << 16;

/// Everything about a grid but its cells.
struct GridDescription {
  /// In cells, x first, and 1 past the grid's dimensions.
  using Extents = std::array<std::int64_t, kMaxDimensions>;

  std::string source{};  ///< names the grid in messages
  std::vector<std::string> variables{};
  std::vector<Axis> axes{};
  std::vector<Field> fields{};
  std::size_t cell_bytes = 0;
  Extents chunk{1, 1, 1, 1, 1, 1, 1};  ///< the unit in which the source is best read
  Extents chunk_shift{};    ///< how many cells of the first chunks lie before the grid, where `region` cuts them
  bool compressed = false;  ///< whether one cell costs as much as its chunk
  std::vector<Attribute> grid_mapping{};  ///< the reference system, as CF gives it; empty if the file names none
  std::vector<Axis> slices{};             ///< what the option `slice` or a scalar coordinate fixes, each with one node
  /// If a point could mean several places, or one that we cannot find: the error that each lookup throws, with its
  /// cure. Cells can still be read by index.
  std::string refusal{};

  [[nodiscard]] Extents shape() const noexcept {
    Extents sizes{};
    for (std::size_t d = 0; d < kMaxDimensions; ++d) sizes[d] = d < axes.size() ? axes[d].size : 1;
    return sizes;
  }
  [[nodiscard]] std::uint64_t bytes() const noexcept {
    std::uint64_t product = cell_bytes;
    for (const Axis& axis : axes) product *= static_cast<std::uint64_t>(axis.size);
    return product;
  }
};

}  // namespace gridcache
