// Two even axes of one point in the 128-bit registers that every processor has, which halves the instructions of a
// nearest lookup. One point is too little work to pay for choosing a SIMD target at run time.
#pragma once

#include <bit>

#include "rules/rules.hpp"

namespace gridcache::detail {

/// The part of `ScalarOps` that `within`, `even_index` and `nearest_node` need.
struct PairOps {
  using Real [[gnu::vector_size(16)]] = double;
  using Node [[gnu::vector_size(8)]] = std::int32_t;
  using Mask [[gnu::vector_size(16)]] = std::uint32_t;

  static Real splat(Real pair) { return pair; }
  static Real splat(double number) { return Real{number, number}; }
  static Real add(Real a, Real b) { return a + b; }
  static Real sub(Real a, Real b) { return a - b; }
  static Real mul(Real a, Real b) { return a * b; }
  static Node to_node(Real real) { return __builtin_convertvector(real, Node); }
  static Mask less_equal(Real a, Real b) { return std::bit_cast<Mask>(a <= b); }
  static Mask both(Mask a, Mask b) { return a & b; }
#ifdef __SSE2__
  static bool all(Mask mask) { return __builtin_ia32_movmskpd(std::bit_cast<Real>(mask)) == 3; }
#else
  static bool all(Mask mask) { return (mask[0] & mask[2]) != 0; }
#endif

  /// Of nodes that are not negative.
  static std::int64_t lane(Node nodes, int which) {
    const auto packed = std::bit_cast<std::uint64_t>(nodes);
    const bool is_low = (which == 0) == (std::endian::native == std::endian::little);
    return is_low ? static_cast<std::uint32_t>(packed) : static_cast<std::int64_t>(packed >> 32);
  }
};

/// The members of two `AxisView`s side by side.
struct AxisPair {
  using Real = PairOps::Real;
  static bool suits(const AxisView& axis) noexcept { return axis.even && axis.size < (std::int64_t{1} << 31); }

  static AxisPair of(const AxisView& a, const AxisView& b) {
    const Interval &x = a.rounds_to_node, &y = b.rounds_to_node;
    return {Real{a.origin, b.origin},
            Real{a.inverse_step, b.inverse_step},
            Real{a.half, b.half},
            {Real{x.min, y.min}, Real{x.max, y.max}}};
  }

  Real origin, inverse_step, half;
  struct {
    Real min, max;
  } rounds_to_node;
};

}  // namespace gridcache::detail
