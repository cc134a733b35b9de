#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "base/number_type.hpp"

namespace gridcache::detail {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// Turns a field's raw number into its value. The batch kernels do the same steps on vectors.
struct FieldCodec {
  NumberType type = NumberType::float32;
  bool has_rare_missing = false;
  float float_fill = 0;  ///< `fill`, or else infinity, so that one comparison finds it and NaN
  std::size_t offset_bytes = 0;
  double valid_min = 0;
  double valid_max = 0;
  double fill = kNaN;
  double scale_factor = 1;
  double add_offset = 0;
  /// Those that `fill` cannot take: further ones, and 64-bit integers that no double tells from their neighbours.
  std::vector<long double> rare_missing;

  FieldCodec() = default;
  explicit FieldCodec(const Field& field);

  /// The raw number as a double, or NaN if it is one of `rare_missing`.
  [[nodiscard]] double widen_rare(const std::byte* cell) const;

  /// Whether each raw number is its own value, unless it is NaN or `fill`.
  [[nodiscard]] bool is_plain_float() const noexcept {
    return type == NumberType::float32 && !has_rare_missing && valid_min == -kInfinity && valid_max == kInfinity &&
           scale_factor == 1 && add_offset == 0;
  }

  [[nodiscard]] bool is_valid(double raw) const noexcept {
    return raw >= valid_min && raw <= valid_max && !(raw == fill);
  }
  [[nodiscard]] double unpack(double raw) const noexcept { return raw * scale_factor + add_offset; }

  [[gnu::always_inline]] void decode(std::span<const std::byte* const> cells, double* values) const {
    visit_type(type, [&]<class Number>(Number) {
      for (const std::byte* cell : cells) {
        const double raw = has_rare_missing ? widen_rare(cell) : static_cast<double>(load<Number>(cell + offset_bytes));
        *values++ = is_valid(raw) ? unpack(raw) : kNaN;
      }
    });
  }

  [[nodiscard]] double decode(const std::byte* cell) const {
    double value = 0;
    decode({&cell, 1}, &value);
    return value;
  }
};

/// Whether the fields follow each other from the cell's start, and are all decoded alike.
bool are_alike(std::span<const FieldCodec> codecs);

/// Whether, as on most grids, the fields are floats one after another, with one fill value and no scaling or range.
bool are_plain_floats(std::span<const FieldCodec> codecs);

/// Whether none of such floats is missing.
bool has_no_holes(const FieldCodec& codec, std::span<const std::byte> floats);

}  // namespace gridcache::detail
