// From the addresses of cells to values.
#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/lookup/evaluating_pass.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "grid/lookup/vector_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gridcache::detail::HWY_NAMESPACE {

/// Numbers that follow each other, as doubles.
template <class Vectors, class Number>
HWY_INLINE Real<Vectors> load_widened(const Number* numbers) {
  using Tag = Vectors::Tag;
  if constexpr (std::is_same_v<Number, double>) {
    return Vectors::load(numbers);
  } else if constexpr (std::is_same_v<Number, float> || std::is_same_v<Number, std::int32_t>) {
    return hn::PromoteTo(Tag{}, hn::LoadU(hn::Rebind<Number, Tag>{}, numbers));
  } else if constexpr (sizeof(Number) < 4) {
    return hn::PromoteTo(Tag{},
                         hn::PromoteTo(hn::Rebind<std::int32_t, Tag>{}, hn::LoadU(hn::Rebind<Number, Tag>{}, numbers)));
  } else {
    return from_lanes(Tag{}, [&](std::size_t lane) { return static_cast<double>(numbers[lane]); });
  }
}

/// As a `Number`: floats that are `FieldView::as_stored`, and numbers that may be among `FieldCodec::rare_missing`.
struct StoredFloat {};
struct RareNumber {};

/// A field's raw numbers in the cells at `base` plus each offset, as doubles.
template <class Number>
HWY_INLINE Vector gather(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets) {
  const auto cell = [&](std::size_t lane) { return at_address<std::byte>(base + offsets[lane]); };
  const auto read = [&](std::size_t lane) { return load<Number>(cell(lane) + codec.offset_bytes); };
  if constexpr (std::is_same_v<Number, RareNumber>)
    return from_lanes(Ops::Tag{}, [&](std::size_t lane) { return codec.raw_unless_rare(cell(lane)); });
  else if constexpr (std::is_same_v<Number, float>)
    return hn::PromoteTo(Ops::Tag{}, from_lanes(hn::Rebind<float, Ops::Tag>{}, read));
  else if constexpr (std::is_integral_v<Number> && std::numeric_limits<Number>::digits < 32)
    return hn::PromoteTo(Ops::Tag{}, from_lanes(hn::Rebind<std::int32_t, Ops::Tag>{}, read));
  else
    return from_lanes(Ops::Tag{}, read);
}

/// Decodes pairs of floats or of shorts into two corners.
template <class Pair>
HWY_INLINE void decode_pairs(const FieldView& field, const Pair* from, double* corners) {
  const auto pairs = hn::Load(hn::Rebind<Pair, Ops::Tag>{}, from);
  const auto decode = [&](auto numbers, double* to)
                          HWY_ATTR { Ops::store(rules::decode<Ops>(field, hn::PromoteTo(Ops::Tag{}, numbers)), to); };
  if constexpr (sizeof(Pair) == 2 * sizeof(float)) {
    const hn::Rebind<float, Ops::Tag> floats;
    const hn::RebindToUnsigned<decltype(floats)> narrow;
    decode(hn::BitCast(floats, hn::TruncateTo(narrow, pairs)), corners);
    decode(hn::BitCast(floats, hn::TruncateTo(narrow, hn::ShiftRight<32>(pairs))), corners + kLanes);
  } else {
    decode(hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs)), corners);
    decode(hn::ShiftRight<16>(pairs), corners + kLanes);
  }
}

/// Stores results from the output's `i`-th value on, and adds the lanes that are NaN to `nans`.
template <class Vectors>
HWY_INLINE void emit(Real<Vectors> results, Output output, std::size_t i, Mask<Vectors>& nans) {
  const hn::Rebind<float, typename Vectors::Tag> floats;
  nans = Vectors::either(nans, Vectors::is_nan(results));
  results = rules::with_canonical_nan<Vectors>(results);
  const std::size_t ahead = i + kMostStripPoints;  // a store that misses the cache would hold up all later ones
  __builtin_prefetch(output.floats != nullptr ? static_cast<void*>(output.floats + ahead) : output.doubles + ahead);
  if (output.floats != nullptr) return hn::StoreU(hn::DemoteTo(floats, results), floats, output.floats + i);
  Vectors::store(results, output.doubles + i);
}

/// Asks for the cells of the group from point `i`. A little at a time keeps the memory busy without stalling on it.
HWY_INLINE void prefetch_group(const Strip& strip, std::size_t i, std::size_t corners, std::size_t taps,
                               std::size_t cell_bytes) {
  // Into the second-level cache, since rows of a grid often share few sets of the first.
  // A row of taps that is as short as a word seldom lies in two cache lines.
  const std::size_t last_byte = taps * cell_bytes <= sizeof(std::uint64_t) ? 0 : taps * cell_bytes - 1;
  for (std::size_t row = 0; row < corners && i < strip.padded; row += taps)
    for (std::size_t byte = 0; byte < last_byte + kCacheLine; byte += kCacheLine) {
      const std::uintptr_t base = strip.base + strip.shape->corner_steps[row] + std::min(byte, last_byte);
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        __builtin_prefetch(at_address<std::byte>(base + strip.offsets[i + lane]), 0, 2);
    }
}

/// Field `f` of `strip.padded` points, with vectors across the points. Each field prefetches its share of the groups.
template <class Method, std::size_t Axes, class Number>
HWY_NOINLINE bool evaluate_field(const Decoding& decoding, std::size_t f, const Strip& HWY_RESTRICT strip,
                                 Output output, const Strip* upcoming) {
  using Raw = std::conditional_t<std::is_same_v<Number, StoredFloat>, float, Number>;
  constexpr bool kHasPairs = Method::kTaps == 2 && (std::is_same_v<Raw, float> || std::is_same_v<Raw, std::int16_t>);
  const FieldCodec& codec = decoding.fields[f];
  FieldView field = codec;  // a copy, which the stores below cannot alias
  field.as_stored = std::is_same_v<Number, StoredFloat>;
  const std::size_t axes = Method::kTaps == 1 ? 0 : known_or<Axes>(strip.shape->blended_count), padded = strip.padded;
  const std::size_t corner_count = rules::corner_count<Method>(axes), fields = decoding.fields.size();
  const std::uint32_t paired_groups =
      kHasPairs && strip.shape->corner_steps[1] == sizeof(Raw) ? strip.regular_groups : 0;
  std::array<const double*, kMostDimensions<Axes>> weights;
  const double* weight_rows = std::is_same_v<Method, rules::NearestTap> ? strip.class_weights : strip.weights.data();
  for (std::size_t n = 0; n < axes; ++n) weights[n] = weight_rows + strip.shape->blended_axes[n] * padded;
  Method method;
  if constexpr (std::is_same_v<Method, rules::ShorterArc>) method.circle = field.circle;

  // Neighbours along x take one load. It is made some groups ahead, so that the arithmetic need not wait for it.
  constexpr std::size_t kAhead = 4 * kLanes, kMost = rules::corner_count<Method>(kMostDimensions<Axes>);
  using Pair = std::conditional_t<std::is_same_v<Raw, float>, std::uint64_t, std::int32_t>;
  alignas(kCacheLine) std::array<Pair, kMostStripCells / 2> pairs;  // group by group, and row by row
  std::array<std::uintptr_t, kMost> bases;
  for (std::size_t c = 0; c < corner_count; c += 2) bases[c] = strip.base + strip.shape->corner_steps[c];
  const auto load_pairs = [&](std::size_t group) __attribute__((always_inline)) {
    if (group >= padded || (paired_groups >> group / kLanes & 1) == 0) return;
    Pair* HWY_RESTRICT to = &pairs[group * corner_count / 2];
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane)
#pragma GCC unroll 8
      for (std::size_t c = 0, offset = strip.offsets[group + lane]; c < corner_count; c += 2)
        to[c / 2 * kLanes + lane] = load<Pair>(at_address<std::byte>(offset + bases[c]));
  };
  for (std::size_t group = 0; group < kAhead; group += kLanes) load_pairs(group);

  Ops::Mask nans = Ops::no_lane();
  for (std::size_t i = 0, to_prefetch = f * kLanes; i < padded; i += Ops::lanes()) {
    if (i % kLanes == 0) load_pairs(i + kAhead);
    const auto weight_of = [&](std::size_t n) HWY_ATTR { return Ops::load(weights[n] + i); };
    if (HWY_LIKELY((paired_groups >> i / kLanes & 1) != 0)) {
      alignas(kCacheLine) std::array<double, kLanes * kMost> corners;  // its own, so that it stays in registers
      const Pair* rows = &pairs[(i - i % kLanes) * (corner_count / 2) + i % kLanes];
#pragma GCC unroll 8
      for (std::size_t c = 0; c < corner_count; c += 2)
        decode_pairs(field, rows + c / 2 * kLanes, &corners[c * kLanes]);
      emit<Ops>(rules::blend_corners<Ops>(corners.data(), axes, weight_of, method), output, i, nans);
    } else {
      alignas(kCacheLine) std::array<double, kLanes * kMost> corners;
#pragma GCC unroll 1
      for (std::size_t c = 0; c < corner_count; ++c) {
        const Vector raw = gather<Raw>(codec, strip.corner_base(c, i), strip.corner_offsets(c, i));
        Ops::store(rules::decode<Ops>(field, raw), &corners[c * kLanes]);
      }
      emit<Ops>(rules::blend_corners<Ops>(corners.data(), axes, weight_of, method), output, i, nans);
    }
    if (upcoming == nullptr || i != to_prefetch) continue;
    prefetch_group(*upcoming, i, corner_count, Method::kTaps, decoding.cell_bytes);
    to_prefetch += fields * kLanes;
  }
  return !Ops::none(nans);
}

/// Only the usual types have code for each number of axes.
template <class Method, std::size_t Axes>
HWY_INLINE auto pick_field_pass(const FieldCodec& codec) {
  constexpr std::size_t kOther = Method::kTaps == 1 ? Axes : kAny;
  if (Method::kTaps > 1 && (codec.categorical || codec.circle > 0))
    return rules::visit_blending(
        Method{}, codec, []<class Blending>(Blending) { return &evaluate_field<Blending, kOther, RareNumber>; });
  if (!codec.rare_missing.empty()) return &evaluate_field<Method, kOther, RareNumber>;
  if (codec.as_stored && codec.type == NumberType::float32) return &evaluate_field<Method, Axes, StoredFloat>;
  return visit_type(codec.type, []<class Number>(Number) {
    constexpr bool kUsual = std::is_floating_point_v<Number> || std::is_same_v<Number, std::int16_t>;
    return &evaluate_field<Method, (kUsual ? Axes : kOther), Number>;
  });
}

template <class Method, std::size_t Axes>
bool evaluate_each_field(const Decoding& decoding, const Strip& strip, Output output, const Strip* upcoming) {
  const std::size_t fields = decoding.fields.size(), count = strip.count;
  if (fields == 1 && count == strip.padded)
    return pick_field_pass<Method, Axes>(decoding.fields[0])(decoding, 0, strip, output, upcoming);
  bool any_nan = false;
  output.visit([&]<class Value>(Value* values) {
    alignas(kCacheLine) std::array<Value, kMostStripPoints> row;
    for (std::size_t f = 0; f < fields; ++f) {
      any_nan |= pick_field_pass<Method, Axes>(decoding.fields[f])(decoding, f, strip, row.data(), upcoming);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; ++i) values[i * fields + f] = row[i];
    }
  });
  return any_nan;
}

/// For many uniform fields: vectors across a cell, of which the last overlaps the one before.
template <class Method, std::size_t Axes, class Number>
bool evaluate_across_fields(const Decoding& decoding, const Strip& strip, Output output, const Strip* upcoming) {
  constexpr std::size_t kMost = rules::corner_count<Method>(kMostDimensions<Axes>);
  const FieldView field = decoding.fields[0];
  const std::size_t fields = decoding.fields.size(),
                    axes = Method::kTaps == 1 ? 0 : known_or<Axes>(strip.shape->blended_count);
  const std::size_t corner_count = rules::corner_count<Method>(axes);
  Mask<Ops> nans = Ops::no_lane();
  for (std::size_t i = 0; i < strip.count; ++i) {
    std::array<const Number*, kMost> cells;
    for (std::size_t c = 0; c < corner_count; ++c)
      cells[c] = at_address<Number>(strip.corner_base(c, i) + *strip.corner_offsets(c, i));
    const auto weight_of = [&](std::size_t n) HWY_ATTR {
      return Ops::splat(strip.weights[strip.shape->blended_axes[n] * strip.padded + i]);
    };
    for (std::size_t next = 0; next < fields; next += Ops::lanes()) {
      const std::size_t f = std::min(next, fields - Ops::lanes());
      alignas(kCacheLine) std::array<double, Ops::kWidth * kMost> corners;
#pragma GCC unroll 8
      for (std::size_t c = 0; c < corner_count; ++c)
        Ops::store(rules::decode<Ops>(field, load_widened<Ops>(cells[c] + f)), &corners[c * Ops::kWidth]);
      emit<Ops>(rules::blend_corners<Ops, Method>(corners.data(), axes, weight_of), output, i * fields + f, nans);
    }
    if (upcoming != nullptr && i % kLanes == 0)
      prefetch_group(*upcoming, i, corner_count, Method::kTaps, decoding.cell_bytes);
  }
  return !Ops::none(nans);
}

/// The numbers may lie where their values go, if they have that type.
bool decode_run(const FieldCodec& codec, const std::byte* bytes, std::size_t count, Output output) {
  return visit_type(codec.type, [&]<class Number>(Number) HWY_ATTR {
    const FieldView field = codec;
    const auto* numbers = reinterpret_cast<const Number*>(bytes);
    std::size_t i = 0;
    const auto decode_whole_vectors = [&]<class Vectors>(Vectors) HWY_ATTR {
      Mask<Vectors> nans = Vectors::no_lane();
      for (; i + Vectors::lanes() <= count; i += Vectors::lanes())
        emit<Vectors>(rules::decode<Vectors>(field, load_widened<Vectors>(numbers + i)), output, i, nans);
      return !Vectors::none(nans);
    };
    const bool nan_in_vectors = decode_whole_vectors(Ops{});
    return decode_whole_vectors(HighwayOps<1>{}) || nan_in_vectors;
  });
}

/// For the one cell of each point, if it is `Fields` plain floats, as for `visit_dimensions`.
template <std::size_t Fields>
bool copy_plain_floats(const Decoding& decoding, const Strip& HWY_RESTRICT strip, Output output,
                       const Strip* upcoming) {
  if (output.floats == nullptr) return evaluate_each_field<rules::Nearest, 1>(decoding, strip, output, upcoming);
  const std::size_t fields = known_or<Fields>(decoding.fields.size()), count = strip.count;
  for (std::size_t group = 0; group < count; group += kLanes) {
#pragma GCC unroll 8
    for (std::size_t i = group; i < group + kLanes; ++i)
      if (i < count)
        std::memcpy(output.floats + i * fields, at_address<float>(strip.base + strip.offsets[i]),
                    fields * sizeof(float));
    if (upcoming != nullptr) prefetch_group(*upcoming, group, 1, 1, fields * sizeof(float));
  }
  const auto* copied = reinterpret_cast<const std::byte*>(output.floats);
  return !decoding.complete_floats && decode_run(decoding.fields[0], copied, count * fields, output);
}

template <class Method, std::size_t Axes>
auto pick_by_fields(const Decoding& decoding) {
  const std::size_t fields = decoding.fields.size();
  if (Method::kTaps == 1 && decoding.plain_floats)
    return visit_dimensions(fields, []<std::size_t Fields>() { return &copy_plain_floats<Fields>; });
  const bool blend_alike = Method::kTaps == 1 || !(decoding.has_directions || decoding.has_classes);
  if (fields < kLanes || !decoding.uniform_fields || !blend_alike || !is_floating(decoding.fields[0].type))
    return &evaluate_each_field<Method, Axes>;
  return decoding.fields[0].type == NumberType::float32 ? &evaluate_across_fields<Method, Axes, float>
                                                        : &evaluate_across_fields<Method, Axes, double>;
}

EvaluatingPasses pick_evaluating(Interpolation interpolation, std::size_t blended_axes, const Decoding& decoding) {
  // With no axis to blend along, every method is `Nearest`.
  return rules::visit_method(blended_axes == 0 ? Interpolation::nearest : interpolation, [&]<class Method>(Method) {
    return visit_dimensions(blended_axes, [&]<std::size_t Axes>() {
      return EvaluatingPasses{pick_by_fields<Method, (Method::kTaps == 1 ? 1 : Axes)>(decoding), decode_run};
    });
  });
}

}  // namespace gridcache::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridcache::detail {
HWY_EXPORT(pick_evaluating);
EvaluatingPasses pick_evaluating_passes(Interpolation interpolation, std::size_t axes, const Decoding& decoding) {
  return HWY_DYNAMIC_DISPATCH(pick_evaluating)(interpolation, axes, decoding);
}
}  // namespace gridcache::detail
#endif
