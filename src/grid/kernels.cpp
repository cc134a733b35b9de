#include "grid/kernels.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/kernels.cpp"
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

/// Deals whole vectors of points, and returns how many points that was.
template <std::size_t Dims>
HWY_INLINE std::size_t deal(const double* HWY_RESTRICT points, std::size_t count, double* HWY_RESTRICT columns, std::size_t padded) {
  std::size_t i = 0;
  for (; i + hn::Lanes(kD) <= count; i += hn::Lanes(kD)) {
    // The other passes leave the memory idle, so ask for the next call's points now.
    for (std::size_t d = 0; d < Dims; ++d) __builtin_prefetch(points + (2 * count + i) * Dims + d * kLanes);
    Vector x, y, z, w;
    if constexpr (Dims == 1) x = hn::LoadU(kD, points + i);
    if constexpr (Dims == 2) hn::LoadInterleaved2(kD, points + 2 * i, x, y);
    if constexpr (Dims == 3) hn::LoadInterleaved3(kD, points + 3 * i, x, y, z);
    if constexpr (Dims == 4) hn::LoadInterleaved4(kD, points + 4 * i, x, y, z, w);
    hn::Store(x, kD, columns + i);
    if constexpr (Dims > 1) hn::Store(y, kD, columns + padded + i);
    if constexpr (Dims > 2) hn::Store(z, kD, columns + 2 * padded + i);
    if constexpr (Dims > 3) hn::Store(w, kD, columns + 3 * padded + i);
  }
  return i;
}

bool split(const double* points, std::size_t count, const AxisLocator* axes, std::size_t dimensions, double* columns) {
  const std::size_t padded = pad(count);
  std::size_t dealt = 0;
  if (dimensions == 1) dealt = deal<1>(points, count, columns, padded);
  if (dimensions == 2) dealt = deal<2>(points, count, columns, padded);
  if (dimensions == 3) dealt = deal<3>(points, count, columns, padded);
  if (dimensions == 4) dealt = deal<4>(points, count, columns, padded);
  auto within = hn::FirstN(kD, kLanes);
  for (std::size_t d = 0; d < dimensions; ++d) {
    double* column = columns + d * padded;
    for (std::size_t i = dealt; i < padded; ++i) column[i] = points[std::min(i, count - 1) * dimensions + d];
    const Vector least = hn::Set(kD, axes[d].span_min), most = hn::Set(kD, axes[d].span_max);
    for (std::size_t i = 0; i < padded; i += hn::Lanes(kD)) {
      const Vector x = hn::Load(kD, column + i);
      within = hn::And(within, hn::And(hn::Ge(x, least), hn::Le(x, most)));
    }
  }
  return hn::AllTrue(kD, within);
}

/// An uneven axis has origin 0 and step 1, and its table turns the column into positions beforehand.
HWY_INLINE void apply_table(const AxisLocator& axis, double* HWY_RESTRICT column, std::size_t padded) {
  if (axis.even) return;
  for (std::size_t i = 0; i < padded; ++i) column[i] = axis.table.position(column[i]);
}

HWY_INLINE void store_offsets(Vector bytes, bool add, std::int64_t* offsets) {
  hn::Store(add ? hn::Add(hn::Load(kI, offsets), to_integer(bytes)) : to_integer(bytes), kI, offsets);
}

void nearest(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add, std::int64_t* offsets) {
  apply_table(axis, column, padded);
  const Vector origin = hn::Set(kD, axis.origin), inverse_step = hn::Set(kD, axis.inverse_step), half = hn::Set(kD, 0.5);
  const Vector size = hn::Set(kD, static_cast<double>(axis.size)), bytes = hn::Set(kD, static_cast<double>(stride));
  for (std::size_t i = 0; i < padded; i += hn::Lanes(kD)) {
    const Vector node = hn::Floor(hn::Add(hn::Mul(hn::Sub(hn::Load(kD, column + i), origin), inverse_step), half));
    store_offsets(hn::IfThenZeroElse(hn::Eq(node, size), hn::Mul(node, bytes)), add, offsets + i);
  }
}

void bracket(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add, std::int64_t* offsets,
             std::int64_t* steps) {
  apply_table(axis, column, padded);
  const Vector origin = hn::Set(kD, axis.origin), inverse_step = hn::Set(kD, axis.inverse_step), half = hn::Set(kD, 0.5);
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

/// Plain loads beat the gather instructions on most processors, and any number of them can miss the cache at once.
template <class Gathered>
HWY_INLINE void decode_as(const FieldCodec& codec, const std::int64_t* HWY_RESTRICT offsets, std::size_t padded,
                          double* HWY_RESTRICT values, auto&& read) {
  constexpr std::size_t kPiece = 256;
  alignas(kAlignment) std::array<Gathered, kPiece> gathered;
  const Vector least = hn::Set(kD, codec.valid_min), most = hn::Set(kD, codec.valid_max), fill = hn::Set(kD, codec.fill);
  const Vector scale = hn::Set(kD, codec.scale_factor), offset = hn::Set(kD, codec.add_offset), nan = hn::Set(kD, kNaN);
  for (std::size_t first = 0; first < padded; first += kPiece) {
    const std::size_t count = std::min(kPiece, padded - first);
    for (std::size_t i = 0; i < count; i += kLanes) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLanes; ++lane) gathered[i + lane] = read(offsets[first + i + lane]);
    }
    for (std::size_t i = 0; i < count; i += hn::Lanes(kD)) {
      Vector raw;
      if constexpr (std::is_same_v<Gathered, double>)
        raw = hn::Load(kD, &gathered[i]);
      else
        raw = hn::PromoteTo(kD, hn::Load(hn::Rebind<Gathered, Doubles>{}, &gathered[i]));
      const auto valid = hn::AndNot(hn::Eq(raw, fill), hn::And(hn::Ge(raw, least), hn::Le(raw, most)));
      hn::Store(hn::IfThenElse(valid, hn::Add(hn::Mul(raw, scale), offset), nan), kD, values + first + i);
    }
  }
}

// NOLINTBEGIN(performance-no-int-to-ptr): cells lie in many allocations, so no pointer can be their base
template <class Number>
HWY_NOINLINE void decode_numbers(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets, std::size_t padded,
                    double* values) {
  constexpr bool kFitsInt32 = std::is_integral_v<Number> && std::numeric_limits<Number>::digits < 32;
  using Gathered = std::conditional_t<kFitsInt32, std::int32_t, std::conditional_t<std::is_same_v<Number, float>, float, double>>;
  decode_as<Gathered>(codec, offsets, padded, values, [field = base + codec.offset_bytes](std::int64_t offset) {
    return static_cast<Gathered>(load<Number>(reinterpret_cast<const std::byte*>(field + offset)));
  });
}

void decode(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets, std::size_t padded, double* values) {
  if (codec.has_rare_missing)
    decode_as<double>(codec, offsets, padded, values,
                      [&](std::int64_t offset) { return codec.widen_rare(reinterpret_cast<const std::byte*>(base + offset)); });
  else
    visit_type(codec.type, [&]<class Number>(Number) { decode_numbers<Number>(codec, base, offsets, padded, values); });
}
// NOLINTEND(performance-no-int-to-ptr)

void blend(double* values, std::size_t padded, std::size_t half, const double* weights) {
  for (double* row = values; row < values + half * padded; row += padded)
    for (std::size_t i = 0; i < padded; i += hn::Lanes(kD)) {
      const Vector lower = hn::Load(kD, row + i), upper = hn::Load(kD, row + half * padded + i), weight = hn::Load(kD, weights + i);
      const Vector between = hn::Add(lower, hn::Mul(weight, hn::Sub(upper, lower)));
      hn::Store(hn::IfThenElse(hn::Eq(weight, hn::Zero(kD)), lower, between), kD, row + i);
    }
}

template <class Value>
HWY_INLINE bool emit_as(const double* HWY_RESTRICT values, std::size_t count, Value* HWY_RESTRICT output, std::size_t stride) {
  const hn::Rebind<Value, Doubles> tag;
  const Vector nan = hn::Set(kD, kNaN);
  auto any_nan = hn::FirstN(kD, 0);
  for (std::size_t i = 0; i < count; i += hn::Lanes(kD)) {
    const Vector value = hn::Load(kD, values + i);
    const auto is_nan = hn::IsNaN(value);
    any_nan = hn::Or(any_nan, is_nan);
    hn::Vec<decltype(tag)> narrowed;
    if constexpr (std::is_same_v<Value, float>)
      narrowed = hn::DemoteTo(tag, hn::IfThenElse(is_nan, nan, value));
    else
      narrowed = hn::IfThenElse(is_nan, nan, value);
    if (stride == 1 && i + hn::Lanes(kD) <= count) {
      hn::StoreU(narrowed, tag, output + i);
    } else {
      alignas(kAlignment) std::array<Value, kLanes> lanes;
      hn::Store(narrowed, tag, lanes.data());
      for (std::size_t lane = 0; lane < std::min(hn::Lanes(kD), count - i); ++lane) output[(i + lane) * stride] = lanes[lane];
    }
  }
  return !hn::AllFalse(kD, any_nan);
}

bool emit_floats(const double* values, std::size_t count, float* output, std::size_t stride) {
  return emit_as(values, count, output, stride);
}

bool emit_doubles(const double* values, std::size_t count, double* output, std::size_t stride) {
  return emit_as(values, count, output, stride);
}

}  // namespace gridcache::detail::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridcache::detail::kernels {

HWY_EXPORT(split);
HWY_EXPORT(nearest);
HWY_EXPORT(bracket);
HWY_EXPORT(spread);
HWY_EXPORT(decode);
HWY_EXPORT(blend);
HWY_EXPORT(emit_floats);
HWY_EXPORT(emit_doubles);

bool split(const double* points, std::size_t count, const AxisLocator* axes, std::size_t dimensions, double* columns) {
  return HWY_DYNAMIC_DISPATCH(split)(points, count, axes, dimensions, columns);
}

void nearest(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add, std::int64_t* offsets) {
  HWY_DYNAMIC_DISPATCH(nearest)(axis, column, padded, stride, add, offsets);
}

void bracket(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add, std::int64_t* offsets,
             std::int64_t* steps) {
  HWY_DYNAMIC_DISPATCH(bracket)(axis, column, padded, stride, add, offsets, steps);
}

void spread(std::int64_t* offsets, std::size_t padded, std::size_t corners, const std::int64_t* steps) {
  HWY_DYNAMIC_DISPATCH(spread)(offsets, padded, corners, steps);
}

void decode(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets, std::size_t padded, double* values) {
  HWY_DYNAMIC_DISPATCH(decode)(codec, base, offsets, padded, values);
}

void blend(double* values, std::size_t padded, std::size_t half, const double* weights) {
  HWY_DYNAMIC_DISPATCH(blend)(values, padded, half, weights);
}

bool emit(const double* values, std::size_t count, float* output, std::size_t stride) {
  return HWY_DYNAMIC_DISPATCH(emit_floats)(values, count, output, stride);
}

bool emit(const double* values, std::size_t count, double* output, std::size_t stride) {
  return HWY_DYNAMIC_DISPATCH(emit_doubles)(values, count, output, stride);
}

}  // namespace gridcache::detail::kernels
#endif
