#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <gridcache/export.h>
#include <gridcache/box.hpp>

/// These are plain values: no call is collective, and threads may share them.
namespace gridcache {

/// One coordinate of a grid, as it was understood.
struct Axis {
  std::string name{};
  std::string dimension{};  ///< the file's name for it, which may be another
  std::string units{};
  std::int64_t size = 1;
  std::vector<double> nodes{};  ///< as the file spells them; empty where it has none, which means 0, 1, 2...
  double lower = 0;             ///< the bounds, with `lower < upper`; infinite on an axis of length 1
  double upper = 0;
  double step = 0;      ///< the distance between nodes, or the smallest one; positive, and infinite at length 1
  double rounding = 0;  ///< how far storing the nodes as float32 may have moved them
  bool even = true;
  bool descending = false;
  bool cell_registered = false;
  bool longitude = false;
  std::int64_t period = 0;  ///< cells in 360 degrees on a global longitude axis; else 0

  [[nodiscard]] double node(std::int64_t index) const {
    return nodes.empty() ? static_cast<double>(index) : nodes[static_cast<std::size_t>(index)];
  }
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
  bool compressed = false;             ///< whether one cell costs as much as its chunk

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
