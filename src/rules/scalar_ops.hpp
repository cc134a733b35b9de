#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#if __FINITE_MATH_ONLY__
#error "missing values are NaN, so gridcache cannot be compiled with -ffast-math or -ffinite-math-only"
#endif

#ifdef __CUDACC__
#define GRIDCACHE_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define GRIDCACHE_HOST_DEVICE inline __attribute__((always_inline))
#endif

namespace gridcache::detail {

template <class Ops>
using Real = Ops::Real;
template <class Ops>
using Node = Ops::Node;
template <class Ops>
using Mask = Ops::Mask;

/// The operations of the rules, on one point. Any other set has the same members, and rounds as these do.
struct ScalarOps {
  using Real = double;
  using Node = std::int64_t;  ///< a whole index
  using Mask = bool;
  /// How many doubles a `Real` may take up in memory.
  static constexpr std::size_t kWidth = 1;

  GRIDCACHE_HOST_DEVICE static Real splat(double number) { return number; }
  GRIDCACHE_HOST_DEVICE static Real load(const double* from) { return *from; }
  GRIDCACHE_HOST_DEVICE static void store(Real real, double* to) { *to = real; }

  GRIDCACHE_HOST_DEVICE static Real add(Real a, Real b) { return a + b; }
  GRIDCACHE_HOST_DEVICE static Real sub(Real a, Real b) { return a - b; }
  GRIDCACHE_HOST_DEVICE static Real mul(Real a, Real b) { return a * b; }
  GRIDCACHE_HOST_DEVICE static Real div(Real a, Real b) { return a / b; }
  GRIDCACHE_HOST_DEVICE static Real abs(Real a) { return std::fabs(a); }
  GRIDCACHE_HOST_DEVICE static Real floor(Real a) { return std::floor(a); }
  GRIDCACHE_HOST_DEVICE static Real each(Real a, auto&& function) { return function(a); }  // for scalar work
  /// Both give `b` if `a` is NaN.
  GRIDCACHE_HOST_DEVICE static Real min(Real a, Real b) { return a < b ? a : b; }
  GRIDCACHE_HOST_DEVICE static Real max(Real a, Real b) { return a > b ? a : b; }

  /// Rounds down a number that is not negative.
  GRIDCACHE_HOST_DEVICE static Node to_node(Real real) { return static_cast<Node>(real); }
  GRIDCACHE_HOST_DEVICE static Real to_real(Node node) { return static_cast<Real>(node); }
  GRIDCACHE_HOST_DEVICE static Node splat_node(std::int64_t node) { return node; }
  GRIDCACHE_HOST_DEVICE static Node next(Node node) { return node + 1; }

  GRIDCACHE_HOST_DEVICE static Mask equal(auto a, auto b) { return a == b; }
  GRIDCACHE_HOST_DEVICE static Mask less(Real a, Real b) { return a < b; }
  GRIDCACHE_HOST_DEVICE static Mask less_equal(Real a, Real b) { return std::islessequal(a, b); }  // no trap for NaN
  GRIDCACHE_HOST_DEVICE static Mask is_nan(Real a) { return std::isnan(a); }
  GRIDCACHE_HOST_DEVICE static Mask both(Mask a, Mask b) { return a && b; }
  GRIDCACHE_HOST_DEVICE static Mask either(Mask a, Mask b) { return a || b; }
  GRIDCACHE_HOST_DEVICE static Mask negate(Mask a) { return !a; }
  GRIDCACHE_HOST_DEVICE static bool all(Mask mask) { return mask; }
  GRIDCACHE_HOST_DEVICE static bool none(Mask mask) { return !mask; }

  template <class Number>
  GRIDCACHE_HOST_DEVICE static Number select(Mask mask, Number yes, Number no) {
    return mask ? yes : no;
  }
  /// `real` or 0, for a finite `real`. Unlike `select`, it has no branch for scattered points to mispredict.
  GRIDCACHE_HOST_DEVICE static Real zero_unless(Mask mask, Real real) { return real * static_cast<int>(mask); }
};

}  // namespace gridcache::detail
