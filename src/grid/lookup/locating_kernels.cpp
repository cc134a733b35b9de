#include "grid/lookup/kernels.hpp"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/lookup/locating_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridcache::detail::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, kLanes>;
using Integers = hn::RebindToSigned<Doubles>;
using Vector = hn::Vec<Doubles>;
constexpr Doubles kD;
constexpr Integers kI;

/// For whole numbers below 2^51. Before AVX-512 there is no instruction for it.
HWY_INLINE hn::Vec<Integers> to_integer(Vector whole) {
  const Vector shift = hn::Set(kD, 0x1.8p52);
  return hn::Sub(hn::BitCast(kI, hn::Add(whole, shift)), hn::BitCast(kI, shift));
}

/// Deals whole vectors of points, and returns how many: all, or those before one that needs more than a turn and
/// clamping.
template <std::size_t Dims>
HWY_INLINE std::size_t deal(const double* HWY_RESTRICT points, std::size_t first, std::size_t end,
                            const AxisLocator* HWY_RESTRICT axes, double* HWY_RESTRICT columns, std::size_t padded) {
  for (std::size_t i = first; i < end; i += hn::Lanes(kD)) {
    auto plain = hn::FirstN(kD, kLanes);
    const auto keep = [&](std::size_t d, Vector x) HWY_ATTR {
      const AxisLocator& axis = axes[d];
      if (axis.circle > 0) {
        const Vector circle = hn::Set(kD, axis.circle);
        x = hn::Add(x, hn::Sub(hn::IfThenElseZero(hn::Lt(x, hn::Set(kD, axis.plain_min)), circle),
                               hn::IfThenElseZero(hn::Gt(x, hn::Set(kD, axis.plain_max)), circle)));
      }
      plain = hn::And(plain, hn::And(hn::Ge(x, hn::Set(kD, axis.plain_min)), hn::Le(x, hn::Set(kD, axis.plain_max))));
      hn::Store(hn::Min(hn::Max(x, hn::Set(kD, axis.span_min)), hn::Set(kD, axis.span_max)), kD,
                columns + d * padded + i);
    };
    Vector x, y, z, w;
    if constexpr (Dims == 1) x = hn::LoadU(kD, points + i);
    if constexpr (Dims == 2) hn::LoadInterleaved2(kD, points + 2 * i, x, y);
    if constexpr (Dims == 3) hn::LoadInterleaved3(kD, points + 3 * i, x, y, z);
    if constexpr (Dims == 4) hn::LoadInterleaved4(kD, points + 4 * i, x, y, z, w);
    keep(0, x);
    if constexpr (Dims > 1) keep(1, y);
    if constexpr (Dims > 2) keep(2, z);
    if constexpr (Dims > 3) keep(3, w);
    if (HWY_UNLIKELY(!hn::AllTrue(kD, plain))) return i;
  }
  return end;
}

bool split(const double* points, std::size_t count, const AxisLocator* axes, std::size_t dimensions, double* columns,
           bool* outside) {
  const std::size_t padded = pad(count), whole = count / kLanes * kLanes;
  bool any_outside = false;
  for (std::size_t i = 0; i < padded;) {
    if (dimensions == 1) i = deal<1>(points, i, whole, axes, columns, padded);
    if (dimensions == 2) i = deal<2>(points, i, whole, axes, columns, padded);
    if (dimensions == 3) i = deal<3>(points, i, whole, axes, columns, padded);
    if (dimensions == 4) i = deal<4>(points, i, whole, axes, columns, padded);
    for (const std::size_t end = std::min(pad(i + 1), padded); i < end; ++i)
      for (std::size_t d = 0; d < dimensions; ++d) {
        double x = points[std::min(i, count - 1) * dimensions + d];
        if (!axes[d].admit(x)) {
          if (!std::exchange(any_outside, true)) std::fill_n(outside, padded, false);
          outside[i] = true;
        }
        columns[d * padded + i] = x;
      }
  }
  return any_outside;
}

/// An uneven axis has origin 0 and step 1, and its table turns the column into positions beforehand.
HWY_INLINE void apply_table(const AxisLocator& axis, double* HWY_RESTRICT column, std::size_t padded) {
  if (axis.even) return;
  for (std::size_t i = 0; i < padded; ++i) column[i] = axis.table.position(column[i]);
}

HWY_INLINE void store_offsets(Vector bytes, bool add, std::int64_t* offsets) {
  hn::Store(add ? hn::Add(hn::Load(kI, offsets), to_integer(bytes)) : to_integer(bytes), kI, offsets);
}

void nearest(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add,
             std::int64_t* offsets) {
  apply_table(axis, column, padded);
  const Vector origin = hn::Set(kD, axis.origin), inverse_step = hn::Set(kD, axis.inverse_step),
               half = hn::Set(kD, 0.5);
  const Vector size = hn::Set(kD, static_cast<double>(axis.size)), bytes = hn::Set(kD, static_cast<double>(stride));
  for (std::size_t i = 0; i < padded; i += hn::Lanes(kD)) {
    const Vector node = hn::Floor(hn::Add(hn::Mul(hn::Sub(hn::Load(kD, column + i), origin), inverse_step), half));
    store_offsets(hn::IfThenZeroElse(hn::Eq(node, size), hn::Mul(node, bytes)), add, offsets + i);
  }
}

void bracket(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add,
             std::int64_t* offsets, std::int64_t* steps) {
  apply_table(axis, column, padded);
  const Vector origin = hn::Set(kD, axis.origin), inverse_step = hn::Set(kD, axis.inverse_step),
               half = hn::Set(kD, 0.5);
  const Vector size = hn::Set(kD, static_cast<double>(axis.size)), bytes = hn::Set(kD, static_cast<double>(stride));
  const Vector snap = hn::Set(kD, axis.snap), one = hn::Set(kD, 1.0);
  for (std::size_t i = 0; i < padded; i += hn::Lanes(kD)) {
    const Vector position = hn::Mul(hn::Sub(hn::Load(kD, column + i), origin), inverse_step);
    const Vector node = hn::Floor(hn::Add(position, half));
    const auto on_node = hn::Le(hn::Abs(hn::Sub(position, node)), snap);
    const Vector lower = hn::IfThenElse(on_node, node, hn::Floor(position));
    const Vector upper = hn::IfThenElse(on_node, node, hn::Add(lower, one));
    const Vector lower_bytes = hn::IfThenZeroElse(hn::Eq(lower, size), hn::Mul(lower, bytes));
    const Vector upper_bytes = hn::IfThenZeroElse(hn::Eq(upper, size), hn::Mul(upper, bytes));
    hn::Store(hn::IfThenZeroElse(on_node, hn::Sub(position, lower)), kD, column + i);
    hn::Store(to_integer(hn::Sub(upper_bytes, lower_bytes)), kI, steps + i);
    store_offsets(lower_bytes, add, offsets + i);
  }
}

void spread(std::int64_t* offsets, std::size_t padded, std::size_t corners, const std::int64_t* steps) {
  for (std::int64_t* row = offsets; row < offsets + corners * padded; row += padded)
    for (std::size_t i = 0; i < padded; i += hn::Lanes(kD))
      hn::Store(hn::Add(hn::Load(kI, row + i), hn::Load(kI, steps + i)), kI, row + corners * padded + i);
}

}  // namespace gridcache::detail::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridcache::detail::kernels {

HWY_EXPORT(split);
HWY_EXPORT(nearest);
HWY_EXPORT(bracket);
HWY_EXPORT(spread);

bool split(const double* points, std::size_t count, const AxisLocator* axes, std::size_t dimensions, double* columns,
           bool* outside) {
  return HWY_DYNAMIC_DISPATCH(split)(points, count, axes, dimensions, columns, outside);
}

void nearest(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add,
             std::int64_t* offsets) {
  HWY_DYNAMIC_DISPATCH(nearest)(axis, column, padded, stride, add, offsets);
}

void bracket(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add,
             std::int64_t* offsets, std::int64_t* steps) {
  HWY_DYNAMIC_DISPATCH(bracket)(axis, column, padded, stride, add, offsets, steps);
}

void spread(std::int64_t* offsets, std::size_t padded, std::size_t corners, const std::int64_t* steps) {
  HWY_DYNAMIC_DISPATCH(spread)(offsets, padded, corners, steps);
}

}  // namespace gridcache::detail::kernels
#endif
