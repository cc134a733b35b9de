#pragma once

#include <bit>
#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <gridcache/grid.hpp>

namespace gridcache {

/// What an array in memory means as a grid.
struct ArrayLayout {
  /// x first. Of each, only `name`, `units`, `nodes` (or, for 0, 1, 2..., `size`), `edges`, `cell_registered` and
  /// `longitude` count.
  std::vector<Axis> axes{};
  std::vector<std::string> fields{"value"};
  std::string name = "array";  ///< for messages and reports
};

/// Any array, vector or span of numbers: x fastest, with the fields of a cell adjacent. NaN is missing.
struct Numbers {
  template <class Range, class Number = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>>
  Numbers(const Range& numbers)
      : type{type_of<Number>()}, bytes{std::as_bytes(std::span{std::data(numbers), std::size(numbers)})} {}

  template <class Number>
  static constexpr NumberType type_of() {
    static_assert(std::is_arithmetic_v<Number> && sizeof(Number) <= 8);
    if (std::is_floating_point_v<Number>) return sizeof(Number) == 4 ? NumberType::float32 : NumberType::float64;
    return static_cast<NumberType>(2 * std::countr_zero(sizeof(Number)) + (std::is_signed_v<Number> ? 0 : 1));
  }

  NumberType type;
  std::span<const std::byte> bytes;
};

/// A grid for this process alone, from a copy of `values`. Not collective; thread-safe.
GRIDCACHE_API Grid from_array(const ArrayLayout& layout, const Numbers& values, const Options& options = {});

}  // namespace gridcache
