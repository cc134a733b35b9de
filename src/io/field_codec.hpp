#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "base/number_type.hpp"

namespace gridcache::detail {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// Turns a field's raw number into its value. The batch kernels do the same steps on vectors.
struct FieldCodec {
  NumberType type = NumberType::float32;
  bool has_rare_missing = false;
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

}  // namespace gridcache::detail
