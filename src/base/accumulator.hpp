#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace gridcache::detail {

/// An exact sum of doubles and integers: a fixed-point number as wide as the whole range of doubles.
class Accumulator {
  static constexpr int kLimbBits = 32;
  static constexpr int kLowestExponent = -1088;  // below the smallest double, at a limb's border
  static constexpr int kLimbs = 72;              // leaves room for 2^64 terms of the largest

public:
  /// Room for what `pack` writes.
  using Packed = std::array<std::int64_t, kLimbs + 1>;

  void add(double value);
  /// `integer * 2^exponent`, for the exponent of a double's last place.
  void add_scaled(std::int64_t integer, int exponent);

  // These add many values far faster.
  void add(std::span<const double> values);
  void add(std::span<const float> values);
  void add(std::span<const std::int64_t> values);
  void add(std::span<const std::int32_t> values);

  /// Only the limbs in use, which are few.
  std::span<const std::byte> pack(Packed& buffer);
  void add_packed(const Packed& packed);

  /// To the nearest, with ties to even.
  template <class Real>
  [[nodiscard]] Real rounded() const;
  /// Of a sum of integers; nothing if it overflows.
  [[nodiscard]] std::optional<std::int64_t> integer() const;

private:
  /// Leaves every limb but the highest between 0 and 2^32.
  void carry();
  /// Carries, and turns the sum into its magnitude. Says whether it was negative.
  bool take_sign();
  [[nodiscard]] std::uint64_t bits_from(int position) const;
  void use(int first, int end);

  enum Special { kNaN = 1, kPlusInfinity = 2, kMinusInfinity = 4 };

  std::array<std::int64_t, kLimbs> limbs_{};  ///< signed and wider than their digits, so that carries can wait
  int first_ = kLimbs;
  int end_ = 0;
  int specials_ = 0;
  std::uint32_t uncarried_ = 0;
};

}  // namespace gridcache::detail
