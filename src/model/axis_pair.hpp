#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>
#include <cstdint>
#include <cstring>

#include "model/axis_locator.hpp"

namespace gridcache::detail {

/// Two even axes in the 128-bit registers that every processor has, so that one point needs half the instructions.
/// It does the steps of `AxisLocator`. A single point is too little work to pay for run-time dispatch.
class AxisPair {
public:
  static bool suits(const AxisLocator& axis) noexcept { return axis.even && axis.size < (std::int64_t{1} << 31); }

  AxisPair() = default;
  AxisPair(const AxisLocator& a, const AxisLocator& b)
      : nearest_min_{a.nearest_min, b.nearest_min},
        nearest_max_{a.nearest_max, b.nearest_max},
        origin_{a.origin, b.origin},
        inverse_step_{a.inverse_step, b.inverse_step},
        lower_{a.lower, b.lower},
        upper_{a.upper, b.upper} {}

  /// Holds for uneven axes too.
  [[nodiscard, gnu::always_inline]] bool bounds_hold(const double* both) const noexcept {
    return within(Doubles{both[0], both[1]}, lower_, upper_);
  }

  /// The nearest nodes, if rounding alone finds them.
  [[gnu::always_inline]] bool find(double a, double b, std::int64_t& a_index, std::int64_t& b_index) const noexcept {
    const Doubles point{a, b};
    if (!within(point, nearest_min_, nearest_max_)) [[unlikely]]
      return false;
    const auto nodes = __builtin_convertvector((point - origin_) * inverse_step_ + half_, Integers);
    std::uint64_t both = 0;
    std::memcpy(&both, &nodes, sizeof both);
    const bool little = std::endian::native == std::endian::little;
    (little ? a_index : b_index) = static_cast<std::uint32_t>(both);
    (little ? b_index : a_index) = static_cast<std::int64_t>(both >> 32);
    return true;
  }

private:
  using Doubles [[gnu::vector_size(16)]] = double;
  using Integers [[gnu::vector_size(8)]] = std::int32_t;

  [[gnu::always_inline]] static bool within(Doubles point, Doubles least, Doubles most) noexcept {
#ifdef __SSE2__
    return _mm_movemask_pd(_mm_and_pd(_mm_cmple_pd(least, point), _mm_cmple_pd(point, most))) == 3;
#else
    const auto each = (least <= point) & (point <= most);
    return (each[0] & each[1]) != 0;
#endif
  }

  Doubles nearest_min_{};
  Doubles nearest_max_{};
  Doubles origin_{};
  Doubles inverse_step_{};
  Doubles half_{0.5, 0.5};  ///< as a literal, it would be rebuilt at each call
  Doubles lower_{};
  Doubles upper_{};
};

}  // namespace gridcache::detail
