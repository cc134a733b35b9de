#include "grid/lookup/kernels.hpp"

#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/lookup/decoding_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridcache::detail::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, kLanes> kD;

// NOLINTBEGIN(performance-no-int-to-ptr): cells lie in many allocations, so no pointer can be their base

/// Spreads the prefetches of `Upcoming` over the steps of a loop. Cells go to the second-level cache, which has room.
class Prefetcher {
public:
  Prefetcher(const Upcoming& upcoming, std::uintptr_t base, std::size_t padded)
      : base_{base},
        last_byte_{upcoming.last_byte},
        offsets_{upcoming.offsets.data()},
        offset_count_{upcoming.offsets.size()},
        padded_{padded},
        points_{upcoming.points.data()},
        points_end_{points_ + upcoming.points.size()},
        points_each_step_{upcoming.points.empty() ? 0 : (upcoming.points.size() + padded - 1) / padded * kLanes} {}

  HWY_INLINE void step() {
    if (credit_ += offset_count_; credit_ >= padded_) {
      credit_ -= padded_;
      for (std::size_t byte = 0; byte < last_byte_; byte += kAlignment) fetch(base_ + byte);
      fetch(base_ + last_byte_);
      offsets_ += kLanes;
    }
    if (points_end_ - points_ < static_cast<std::ptrdiff_t>(points_each_step_)) return;
    for (const double* end = points_ + points_each_step_; points_ != end; points_ += kLanes)
      __builtin_prefetch(points_, 0, 3);
  }

private:
  HWY_INLINE void fetch(std::uintptr_t base) const {
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      __builtin_prefetch(reinterpret_cast<const void*>(base + offsets_[lane]), 0, 2);
  }

  std::uintptr_t base_;
  std::size_t last_byte_;
  const std::int64_t* offsets_;
  std::size_t offset_count_;
  std::size_t padded_;
  std::size_t credit_ = 0;
  const double* points_;
  const double* points_end_;
  std::size_t points_each_step_;
};

/// Numbers that follow each other, as doubles.
template <class Number, class Tag>
HWY_INLINE hn::Vec<Tag> load_widened(Tag tag, const Number* numbers) {
  const hn::Rebind<Number, Tag> narrow;
  if constexpr (std::is_same_v<Number, double>) {
    return hn::LoadU(tag, numbers);
  } else if constexpr (std::is_same_v<Number, float> || std::is_same_v<Number, std::int32_t>) {
    return hn::PromoteTo(tag, hn::LoadU(narrow, numbers));
  } else if constexpr (sizeof(Number) < 4) {
    return hn::PromoteTo(tag, hn::PromoteTo(hn::Rebind<std::int32_t, Tag>{}, hn::LoadU(narrow, numbers)));
  } else {
    std::array<double, kLanes> widened;
    for (std::size_t lane = 0; lane < hn::Lanes(tag); ++lane) widened[lane] = static_cast<double>(numbers[lane]);
    return hn::LoadU(tag, widened.data());
  }
}

/// A codec's numbers, copied so that stores cannot alias them.
class Rules {
public:
  explicit Rules(const FieldCodec& codec)
      : least_{codec.valid_min},
        most_{codec.valid_max},
        fill_{codec.fill},
        scale_{codec.scale_factor},
        offset_{codec.add_offset} {}

  template <class Tag, class Number>
  HWY_INLINE hn::Vec<Tag> decode(Tag tag, const Number* numbers) const {
    const auto raw = load_widened(tag, numbers);
    const auto valid = hn::AndNot(hn::Eq(raw, hn::Set(tag, fill_)),
                                  hn::And(hn::Ge(raw, hn::Set(tag, least_)), hn::Le(raw, hn::Set(tag, most_))));
    return hn::IfThenElse(valid, hn::Add(hn::Mul(raw, hn::Set(tag, scale_)), hn::Set(tag, offset_)),
                          hn::Set(tag, kNaN));
  }

private:
  double least_, most_, fill_, scale_, offset_;
};

template <class Tag, class Values = hn::Vec<Tag>>
HWY_INLINE Values blend_vectors(Tag tag, Values lower, Values upper, Values weight) {
  return hn::IfThenElse(hn::Eq(weight, hn::Zero(tag)), lower, hn::Add(lower, hn::Mul(weight, hn::Sub(upper, lower))));
}

/// Gives every NaN the same bits, and says which lanes have one.
template <class Tag, class Value>
HWY_INLINE auto store_narrowed(Tag tag, hn::Vec<Tag> values, Value* output) {
  const auto is_nan = hn::IsNaN(values);
  values = hn::IfThenElse(is_nan, hn::Set(tag, kNaN), values);
  if constexpr (std::is_same_v<Value, float>)
    hn::StoreU(hn::DemoteTo(hn::Rebind<float, Tag>{}, values), hn::Rebind<float, Tag>{}, output);
  else
    hn::StoreU(values, tag, output);
  return is_nan;
}

/// Plain loads beat the gather instructions on most processors.
template <class Gathered>
HWY_INLINE void decode_as(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* HWY_RESTRICT offsets,
                          std::size_t padded, double* HWY_RESTRICT values, const Upcoming& upcoming, auto&& read) {
  constexpr std::size_t kPiece = 256;
  alignas(kAlignment) std::array<Gathered, kPiece> gathered;
  const Rules rules{codec};
  Prefetcher prefetcher{upcoming, base, padded};
  for (std::size_t first = 0; first < padded; first += kPiece) {
    const std::size_t count = std::min(kPiece, padded - first);
    for (std::size_t i = 0; i < count; i += kLanes) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLanes; ++lane) gathered[i + lane] = read(offsets[first + i + lane]);
      prefetcher.step();
    }
    for (std::size_t i = 0; i < count; i += hn::Lanes(kD))
      hn::Store(rules.decode(kD, &gathered[i]), kD, values + first + i);
  }
}

template <class Number>
HWY_NOINLINE void decode_numbers(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets,
                                 std::size_t padded, double* values, const Upcoming& upcoming) {
  constexpr bool kFitsInt32 = std::is_integral_v<Number> && std::numeric_limits<Number>::digits < 32;
  using Gathered =
      std::conditional_t<kFitsInt32, std::int32_t, std::conditional_t<std::is_same_v<Number, float>, float, double>>;
  decode_as<Gathered>(codec, base, offsets, padded, values, upcoming,
                      [field = base + codec.offset_bytes](std::int64_t offset) {
                        return static_cast<Gathered>(load<Number>(reinterpret_cast<const std::byte*>(field + offset)));
                      });
}

void decode(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets, std::size_t padded,
            double* values, const Upcoming& upcoming) {
  if (codec.has_rare_missing)
    decode_as<double>(codec, base, offsets, padded, values, upcoming, [&](std::int64_t offset) {
      return codec.widen_rare(reinterpret_cast<const std::byte*>(base + offset));
    });
  else
    visit_type(codec.type,
               [&]<class Number>(Number) { decode_numbers<Number>(codec, base, offsets, padded, values, upcoming); });
}

template <std::size_t Fields>
HWY_INLINE void copy_cells(std::uintptr_t base, const std::int64_t* HWY_RESTRICT offsets, std::size_t count,
                           std::size_t fields, float* HWY_RESTRICT output, const Upcoming& upcoming) {
  const auto copy = [&](std::size_t i) HWY_ATTR {
    const std::size_t width = Fields > 0 ? Fields : fields;
    std::memcpy(output + i * width, reinterpret_cast<const void*>(base + offsets[i]), width * sizeof(float));
  };
  Prefetcher prefetcher{upcoming, base, pad(count)};
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane) copy(i + lane);
    prefetcher.step();
  }
  for (; i < count; ++i) copy(i);
}

bool copy_floats(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets, std::size_t count,
                 std::size_t fields, float* output, const Upcoming& upcoming) {
  switch (fields) {
    case 1: copy_cells<1>(base, offsets, count, fields, output, upcoming); break;
    case 2: copy_cells<2>(base, offsets, count, fields, output, upcoming); break;
    case 3: copy_cells<3>(base, offsets, count, fields, output, upcoming); break;
    default: copy_cells<0>(base, offsets, count, fields, output, upcoming);
  }
  const auto fill = static_cast<float>(codec.fill);
  bool any_missing = false;
  const auto mark = [&](auto tag, float* values) HWY_ATTR {
    const auto value = hn::LoadU(tag, values);
    const auto missing = hn::Or(hn::IsNaN(value), hn::Eq(value, hn::Set(tag, fill)));
    if (HWY_LIKELY(hn::AllFalse(tag, missing))) return;
    hn::StoreU(hn::IfThenElse(missing, hn::Set(tag, static_cast<float>(kNaN)), value), tag, values);
    any_missing = true;
  };
  const hn::ScalableTag<float> floats;
  std::size_t i = 0;
  for (; i + hn::Lanes(floats) <= count * fields; i += hn::Lanes(floats)) mark(floats, output + i);
  for (; i < count * fields; ++i) mark(hn::CappedTag<float, 1>{}, output + i);
  return any_missing;
}

/// The last vector of a point overlaps the one before.
template <class Number, class Tag, class Value>
HWY_NOINLINE bool blend_across_as(Tag tag, const FieldCodec& codec, const WideCells cells, Value* HWY_RESTRICT output,
                                  const Upcoming& upcoming) {
  const Rules rules{codec};
  const std::size_t padded = pad(cells.count), lanes = hn::Lanes(tag), half = cells.corners / 2;
  const auto axes = static_cast<std::size_t>(std::countr_zero(cells.corners));
  alignas(kAlignment) std::array<double, kLanes << (kMaxDimensions - 1)> rows;
  Prefetcher prefetcher{upcoming, cells.base, padded * cells.corners};
  auto any_nan = hn::FirstN(tag, 0);
  for (std::size_t i = 0, due = 0; i < cells.count; ++i, output += cells.fields) {
    for (std::size_t next = 0; next < cells.fields; next += lanes) {
      const std::size_t f = std::min(next, cells.fields - lanes);
      const auto corner = [&](std::size_t c) HWY_ATTR {
        return rules.decode(tag, reinterpret_cast<const Number*>(cells.base + cells.offsets[c * padded + i]) + f);
      };
      const auto row = [&](std::size_t c) HWY_ATTR { return hn::Load(tag, &rows[c * kLanes]); };
      const auto halve = [&](std::size_t axis, auto&& from) HWY_ATTR {
        const auto weight = hn::Set(tag, cells.weights[axis][i]);
        for (std::size_t c = 0, kept = std::size_t{1} << axis; c < kept; ++c)
          hn::Store(blend_vectors(tag, from(c), from(c + kept), weight), tag, &rows[c * kLanes]);
      };
      if (half > 0) halve(axes - 1, corner);
      for (std::size_t axis = axes; axis > 1; --axis) halve(axis - 2, row);
      any_nan = hn::Or(any_nan, store_narrowed(tag, half > 0 ? row(0) : corner(0), output + f));
    }
    for (due += cells.corners; due >= kLanes; due -= kLanes) prefetcher.step();
  }
  return !hn::AllFalse(tag, any_nan);
}
// NOLINTEND(performance-no-int-to-ptr)

template <class Value>
HWY_INLINE bool blend_across_any(const FieldCodec& codec, const WideCells& cells, Value* output,
                                 const Upcoming& upcoming) {
  const auto with = [&](auto tag) HWY_ATTR {
    return codec.type == NumberType::float32 ? blend_across_as<float>(tag, codec, cells, output, upcoming)
                                             : blend_across_as<double>(tag, codec, cells, output, upcoming);
  };
  return cells.fields >= kLanes ? with(kD) : with(hn::CappedTag<double, kFewestAcross>{});
}

bool blend_across_floats(const FieldCodec& codec, const WideCells& cells, float* output, const Upcoming& upcoming) {
  return blend_across_any(codec, cells, output, upcoming);
}

bool blend_across_doubles(const FieldCodec& codec, const WideCells& cells, double* output, const Upcoming& upcoming) {
  return blend_across_any(codec, cells, output, upcoming);
}

template <class Number, class Value>
HWY_NOINLINE bool decode_run_as(const FieldCodec& codec, const Number* HWY_RESTRICT numbers, std::size_t count,
                                Value* HWY_RESTRICT output) {
  const Rules rules{codec};
  std::size_t i = 0;
  const auto run = [&](auto tag) HWY_ATTR {
    auto any_nan = hn::FirstN(tag, 0);
    for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag))
      any_nan = hn::Or(any_nan, store_narrowed(tag, rules.decode(tag, numbers + i), output + i));
    return !hn::AllFalse(tag, any_nan);
  };
  const bool any_in_vectors = run(kD);
  return run(hn::CappedTag<double, 1>{}) || any_in_vectors;
}

template <class Value>
HWY_INLINE bool decode_run_any(const FieldCodec& codec, const std::byte* numbers, std::size_t count, Value* output) {
  return visit_type(codec.type, [&]<class Number>(Number) {
    return decode_run_as(codec, reinterpret_cast<const Number*>(numbers), count, output);
  });
}

bool decode_run_floats(const FieldCodec& codec, const std::byte* numbers, std::size_t count, float* output) {
  return decode_run_any(codec, numbers, count, output);
}

bool decode_run_doubles(const FieldCodec& codec, const std::byte* numbers, std::size_t count, double* output) {
  return decode_run_any(codec, numbers, count, output);
}

void blend(double* values, std::size_t padded, std::size_t half, const double* weights) {
  for (double* row = values; row < values + half * padded; row += padded)
    for (std::size_t i = 0; i < padded; i += hn::Lanes(kD))
      hn::Store(
          blend_vectors(kD, hn::Load(kD, row + i), hn::Load(kD, row + half * padded + i), hn::Load(kD, weights + i)),
          kD, row + i);
}

template <class Value>
HWY_INLINE bool emit_as(const double* HWY_RESTRICT values, std::size_t count, Value* HWY_RESTRICT output,
                        std::size_t stride) {
  auto any_nan = hn::FirstN(kD, 0);
  for (std::size_t i = 0; i < count; i += hn::Lanes(kD)) {
    if (stride == 1 && i + hn::Lanes(kD) <= count) {
      any_nan = hn::Or(any_nan, store_narrowed(kD, hn::Load(kD, values + i), output + i));
    } else {
      alignas(kAlignment) std::array<Value, kLanes> lanes;
      any_nan = hn::Or(any_nan, store_narrowed(kD, hn::Load(kD, values + i), lanes.data()));
      for (std::size_t lane = 0; lane < std::min(hn::Lanes(kD), count - i); ++lane)
        output[(i + lane) * stride] = lanes[lane];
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

HWY_EXPORT(decode);
HWY_EXPORT(copy_floats);
HWY_EXPORT(decode_run_floats);
HWY_EXPORT(decode_run_doubles);
HWY_EXPORT(blend_across_floats);
HWY_EXPORT(blend_across_doubles);
HWY_EXPORT(blend);
HWY_EXPORT(emit_floats);
HWY_EXPORT(emit_doubles);

void decode(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets, std::size_t padded,
            double* values, const Upcoming& upcoming) {
  HWY_DYNAMIC_DISPATCH(decode)(codec, base, offsets, padded, values, upcoming);
}

bool copy_floats(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets, std::size_t count,
                 std::size_t fields, float* output, const Upcoming& upcoming) {
  return HWY_DYNAMIC_DISPATCH(copy_floats)(codec, base, offsets, count, fields, output, upcoming);
}

bool decode_run(const FieldCodec& codec, const std::byte* numbers, std::size_t count, float* output) {
  return HWY_DYNAMIC_DISPATCH(decode_run_floats)(codec, numbers, count, output);
}

bool decode_run(const FieldCodec& codec, const std::byte* numbers, std::size_t count, double* output) {
  return HWY_DYNAMIC_DISPATCH(decode_run_doubles)(codec, numbers, count, output);
}

bool blend_across(const FieldCodec& codec, const WideCells& cells, float* output, const Upcoming& upcoming) {
  return HWY_DYNAMIC_DISPATCH(blend_across_floats)(codec, cells, output, upcoming);
}

bool blend_across(const FieldCodec& codec, const WideCells& cells, double* output, const Upcoming& upcoming) {
  return HWY_DYNAMIC_DISPATCH(blend_across_doubles)(codec, cells, output, upcoming);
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
