// From points to their taps and weights, and in a dense grid to their cells.
#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/lookup/locating_pass.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "grid/lookup/vector_ops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gridcache::detail::HWY_NAMESPACE {

/// For whole numbers below 2^51. Before AVX-512 there is no instruction for it.
HWY_INLINE void store_integers(Vector whole, std::int64_t* to) {
  const hn::RebindToSigned<Ops::Tag> tag;
  const Vector shift = Ops::splat(0x1.8p52);
  hn::Store(hn::Sub(hn::BitCast(tag, Ops::add(whole, shift)), hn::BitCast(tag, shift)), tag, to);
}

/// Stores a vector of coordinates for each axis, `kLanes` apart, from point `first` on. It reads none past `last`.
template <std::size_t Dims>
HWY_INLINE void load_points(const Points& points, std::size_t first, std::size_t last, double* vectors) {
  const bool whole = first + Ops::lanes() <= last + 1;
  if (HWY_LIKELY(Dims >= 2 && whole && points.interleaved)) {
    const double* interleaved = points.columns[0] + first * Dims;
    Vector x, y, z, w;
    if constexpr (Dims == 2) hn::LoadInterleaved2(Ops::Tag{}, interleaved, x, y);
    if constexpr (Dims == 3) hn::LoadInterleaved3(Ops::Tag{}, interleaved, x, y, z);
    if constexpr (Dims == 4) hn::LoadInterleaved4(Ops::Tag{}, interleaved, x, y, z, w);
    if constexpr (Dims >= 2) Ops::store(x, vectors), Ops::store(y, vectors + kLanes);
    if constexpr (Dims >= 3) Ops::store(z, vectors + 2 * kLanes);
    if constexpr (Dims == 4) Ops::store(w, vectors + 3 * kLanes);
    // The hardware's prefetcher falls behind input that is read in bursts.
    for (std::size_t d = 0; d < Dims; ++d) __builtin_prefetch(interleaved + kMostStripPoints * Dims + d * kLanes);
    return;
  }
  const std::size_t dimensions = known_or<Dims>(points.dimensions);
#pragma GCC unroll 4
  for (std::size_t d = 0; d < dimensions; ++d) {
    const auto read = [&](std::size_t lane) { return points.coordinate(std::min(first + lane, last), d); };
    __builtin_prefetch(points.columns[d] + static_cast<std::ptrdiff_t>(first + kMostStripPoints) * points.strides[d]);
    Ops::store(whole && points.strides[d] == 1 ? Ops::load(points.columns[d] + first) : from_lanes(Ops::Tag{}, read),
               vectors + d * kLanes);
  }
}

/// The real node of a tap, for the vector of points from `i`.
template <class Method>
HWY_INLINE Vector tap_node(const Geometry& geometry, const Strip& strip, const double* first_taps, std::size_t d,
                           std::size_t tap, std::size_t i) {
  const Vector first = Ops::load(first_taps + d * strip.padded + i);
  const Vector weight = tap == 0 ? first : Ops::load(&strip.weights[d * strip.padded + i]);  // tap 0 needs none
  return rules::wrap<Ops>(geometry.axis(d), Method::template tap<Ops>(tap, first, weight));
}

/// Sets the offsets of all corners, for a group that is not regular.
template <class Method>
HWY_NOINLINE void address_each_corner(const Geometry& geometry, Strip& strip, const double* first_taps,
                                      std::size_t group) {
  const StencilShape& shape = *strip.shape;
  alignas(kCacheLine) std::array<double, kMostStripCells> corners;
  for (std::size_t i = group; i < group + kLanes; i += Ops::lanes()) {
    Ops::store(Ops::splat(0), corners.data());
    for (std::size_t d = 0, known = 1; d < geometry.axes().size(); ++d) {
      const std::size_t taps = geometry.axis(d).size > 1 ? Method::kTaps : 1;
      for (std::size_t tap = taps; tap-- > 0;) {  // tap 0 last, since it overwrites what the others read
        const Vector bytes =
            Ops::mul(tap_node<Method>(geometry, strip, first_taps, d, tap, i), Ops::splat(shape.strides[d]));
        for (std::size_t c = 0; c < known; ++c)
          Ops::store(Ops::add(Ops::load(&corners[c * kLanes]), bytes), &corners[(tap * known + c) * kLanes]);
      }
      known *= taps;
    }
    for (std::size_t c = 0; c < shape.corners; ++c)
      store_integers(Ops::load(&corners[c * kLanes]), &strip.offsets[c * strip.padded + i]);
  }
}

/// The locator's stage: `Lookup::find_outside`, and with `Indices` a padded row of fractional indices for each axis.
template <std::size_t Dims, class Method, bool Indices>
bool find_outside(const Geometry& HWY_RESTRICT geometry, const Points& HWY_RESTRICT points, std::size_t first,
                  std::size_t count, std::uint64_t* HWY_RESTRICT bits, double* HWY_RESTRICT indices) {
  const std::size_t dimensions = known_or<Dims>(points.dimensions), padded = pad(count);
  std::fill_n(bits, (count + 63) / 64, 0);
  bool any = false;
  for (std::size_t i = 0; i < padded; i += Ops::lanes()) {
    alignas(kCacheLine) std::array<double, kMostDimensions<Dims> * kLanes> coordinates;
    load_points<Dims>(points, first + i, first + count - 1, coordinates.data());
    Ops::Mask inside = Ops::negate(Ops::no_lane());
#pragma GCC unroll 4
    for (std::size_t d = 0; d < dimensions; ++d) {
      const AxisView& axis = geometry.axis(d);
      const Vector x = Ops::load(&coordinates[d * kLanes]);
      if constexpr (Indices)
        Ops::store(rules::locate<Ops, Method::kIndexing>(axis, rules::shift_longitude<Ops>(axis, x), inside),
                   indices + d * padded + i);
      else
        inside = Ops::both(inside, rules::covers<Ops>(axis, x));
    }
    if (HWY_LIKELY(Indices && Ops::all(inside))) continue;
    std::array<std::uint8_t, 8> lanes{};
    hn::StoreMaskBits(Ops::Tag{}, Ops::negate(inside), lanes.data());
    bits[i / 64] |= std::uint64_t{lanes[0]} << i % 64;
    any |= lanes[0] != 0;
  }
  return any;
}

/// The method has a loop of its own. In the locator's, its comparisons would wait on too long a chain.
template <class Method, std::size_t Dims>
void locate(const Geometry& HWY_RESTRICT geometry, const Points& HWY_RESTRICT points, Strip& HWY_RESTRICT strip,
            std::int64_t* tap_nodes) {
  const std::size_t dimensions = known_or<Dims>(points.dimensions), padded = strip.padded;
  const StencilShape& shape = *strip.shape;
  alignas(kCacheLine) std::array<double, kMostDimensions<Dims> * kMostStripPoints> first_taps;  // at first, indices
  strip.any_outside = find_outside<Dims, Method, true>(geometry, points, strip.first, strip.count,
                                                       strip.outside_bits.data(), first_taps.data());
  std::uint32_t irregular = 0;
  for (std::size_t i = 0; i < padded; i += Ops::lanes()) {
    Ops::Mask regular = Ops::negate(Ops::no_lane());
    Vector offset = Ops::splat(-0.0);
#pragma GCC unroll 4
    for (std::size_t d = 0; d < dimensions; ++d) {
      const Vector index = Ops::load(&first_taps[d * padded + i]);
      regular = Ops::both(regular, Ops::less_equal(index, Ops::splat(shape.last_regular_index[d])));
      Vector weight;
      const Vector node = Method::template first_tap<Ops>(geometry.axis(d), index, weight);
      Ops::store(node, &first_taps[d * padded + i]);
      if constexpr (Method::kTaps > 1) Ops::store(weight, &strip.weights[d * padded + i]);
      offset = Ops::add(offset, Ops::mul(node, Ops::splat(shape.strides[d])));
    }
    store_integers(offset, &strip.offsets[i]);
    if (HWY_UNLIKELY(!Ops::all(regular))) irregular |= std::uint32_t{1} << i / kLanes;
  }

  strip.regular_groups = tap_nodes == nullptr ? ~irregular : 0;
  for (; tap_nodes == nullptr && irregular != 0; irregular &= irregular - 1)
    address_each_corner<Method>(geometry, strip, first_taps.data(), std::countr_zero(irregular) * kLanes);
  for (std::size_t row = 0; tap_nodes != nullptr && row < dimensions * Method::kTaps; ++row)
    for (std::size_t i = 0; i < padded; i += Ops::lanes())
      store_integers(tap_node<Method>(geometry, strip, first_taps.data(), row / Method::kTaps, row % Method::kTaps, i),
                     tap_nodes + row * padded + i);
}

LocatingPasses pick_locating(Interpolation interpolation, std::size_t dimensions) {
  return rules::visit_method(interpolation, [&]<class Method>(Method) {
    return visit_dimensions(dimensions, []<std::size_t Dims>() {
      return LocatingPasses{locate<Method, Dims>, find_outside<Dims, rules::Nearest, false>};
    });
  });
}

}  // namespace gridcache::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridcache::detail {
HWY_EXPORT(pick_locating);
LocatingPasses pick_locating_passes(Interpolation interpolation, std::size_t dimensions) {
  return HWY_DYNAMIC_DISPATCH(pick_locating)(interpolation, dimensions);
}
}  // namespace gridcache::detail
#endif
