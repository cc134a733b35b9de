#pragma once

#include <cstddef>
#include <functional>
#include <string>

/// For a layer that puts another interface on a grid, such as a language binding.
namespace gridcache {

/// What `Grid::at` and `Grid::raw_at` call: functions that were compiled for the grid's shape, number type and storage,
/// and picked when it was opened. Each takes this object first, and checks no sizes. They are thread-safe and not
/// collective, and they last as long as a copy of the grid does.
struct PointFunctions {
  std::size_t dimensions = 0;
  std::size_t field_count = 0;
  std::size_t cell_bytes = 0;
  double (*first_field)(const PointFunctions&, const double* point) = nullptr;
  void (*as_floats)(const PointFunctions&, const double* point, float* values) = nullptr;
  void (*as_doubles)(const PointFunctions&, const double* point, double* values) = nullptr;
  void (*raw_cell)(const PointFunctions&, const double* point, std::byte* cell) = nullptr;

  void all_fields(const double* point, float* values) const { as_floats(*this, point, values); }
  void all_fields(const double* point, double* values) const { as_doubles(*this, point, values); }
};

/// Something about a lookup of one point that its result does not show.
struct Event {
  enum class Kind {
    outside,            ///< the point lay outside, and was clamped
    longitude_wrapped,  ///< a longitude past the axis's bounds was taken around the globe
    missing_value,      ///< a cell's raw number, which is not NaN, stands for a missing value
    error,              ///< the lookup is about to throw
  };

  Kind kind = Kind::error;
  std::string source{};   ///< the level's file
  std::string message{};  ///< for `outside` and `error`, what the `Error` says or would say
  double number = 0;      ///< the longitude as it was given, or the raw number
};

using EventCallback = std::function<void(const Event&)>;

}  // namespace gridcache
