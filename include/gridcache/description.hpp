#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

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
};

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

}  // namespace gridcache
