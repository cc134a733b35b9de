// Floors: lookups tuned for one case, a complete square or cube of floats, with no bounds, decoding or counters.
// Arithmetic is in doubles, as in the library.
#pragma once

#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "huge_pages.hpp"
#include "vector_units.hpp"
#include "workload.hpp"

namespace perf {

/// Points are located a strip at a time, so that no load waits for its address.
inline constexpr std::size_t kStrip = 32;

/// The processor's own prefetcher stops at each small page.
template <std::size_t Dims>
[[gnu::always_inline]] inline void prefetch_later_strip(const double* strip, const double* end) {
  constexpr std::ptrdiff_t kAhead = 512, kLine = 8, kLength = Dims * kStrip;
  if (end - strip < kAhead + kLength) return;
  for (std::ptrdiff_t i = 0; i < kLength; i += kLine) __builtin_prefetch(strip + kAhead + i);
}

/// Rows that lie a power of two apart would compete for a few sets of the processor's cache.
inline constexpr std::size_t kRowPadding = 16;

/// The cells of a square, for `nearest_floor`.
inline HugePageFloats padded_cells(const GridKind& kind) {
  const std::size_t edge = kind.shape[0], pitch = edge + kRowPadding;
  std::vector<float> cells(edge * pitch);
  for (std::size_t y = 0; y < edge; ++y)
    for (std::size_t x = 0; x < edge; ++x) cells[y * pitch + x] = kind.value({x, y, 0});
  return on_huge_pages(cells);
}

/// On `padded_cells`. The count of points is a multiple of `kStrip`.
inline void nearest_floor(const float* cells, std::size_t edge, const double* points, std::span<float> values) {
  require(values.size() % kStrip == 0, "the floor takes whole strips");
  with_widest_vectors([=] {
    constexpr std::size_t kAhead = 4;  // strips between a cell's prefetch and its load
    const bool prefetches = edge * edge * sizeof(float) > (2 << 20);
    const auto index = [](double x) { return static_cast<int>(x * (1 / kSpacing) + (0.5 - kOrigin / kSpacing)); };
    const auto pitch = static_cast<int>(edge + kRowPadding);
    const std::size_t strips = values.size() / kStrip;
    std::array<std::array<int, kStrip>, kAhead> ring{};
    for (std::size_t strip = 0; strip < strips + kAhead; ++strip) {
      std::array<int, kStrip>& offsets = ring[strip % kAhead];
      if (strip >= kAhead)
        for (std::size_t i = 0; i < kStrip; ++i) values[(strip - kAhead) * kStrip + i] = cells[offsets[i]];
      if (strip >= strips) continue;
      const double* point = points + 2 * kStrip * strip;
      prefetch_later_strip<2>(point, points + 2 * values.size());
      for (std::size_t i = 0; i < kStrip; ++i) offsets[i] = index(point[2 * i + 1]) * pitch + index(point[2 * i]);
      if (prefetches)
        for (const int offset : offsets) __builtin_prefetch(cells + offset);
    }
  });
}

#if defined(__x86_64__) && __has_builtin(__builtin_shufflevector)
#define PERF_HAS_LINEAR_FLOOR

using Doubles = double __attribute__((vector_size(64)));
using Floats = float __attribute__((vector_size(32)));
using Ints = int __attribute__((vector_size(32)));
using FloatPairs = float __attribute__((vector_size(64)));

/// For widening to doubles: GCC 12 does a plain conversion in halves, and warns of the intrinsics without a mask.
inline constexpr __mmask8 kAllLanes = 0xFF;

/// Of eight points, a vector for each axis.
template <std::size_t Dims>
[[PERF_AVX512, gnu::always_inline]] inline void load_coordinates(const double* points, Doubles* axes) {
  Doubles a, b;
  std::memcpy(&a, points, sizeof a);
  std::memcpy(&b, points + 8, sizeof b);
  if constexpr (Dims == 2) {
    axes[0] = __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
    axes[1] = __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15);
  } else {
    Doubles c;
    std::memcpy(&c, points + 16, sizeof c);
    axes[0] =
        __builtin_shufflevector(__builtin_shufflevector(a, b, 0, 3, 6, 9, 12, 15, 0, 0), c, 0, 1, 2, 3, 4, 5, 10, 13);
    axes[1] =
        __builtin_shufflevector(__builtin_shufflevector(a, b, 1, 4, 7, 10, 13, 0, 0, 0), c, 0, 1, 2, 3, 4, 8, 11, 14);
    axes[2] =
        __builtin_shufflevector(__builtin_shufflevector(a, b, 2, 5, 8, 11, 14, 0, 0, 0), c, 0, 1, 2, 3, 4, 9, 12, 15);
  }
}

/// Blends eight points along the first `Axes` axes. Neighbours along x are loaded as one word, which beats a gather.
template <std::size_t Axes>
[[PERF_AVX512, gnu::always_inline]] inline Doubles blend_eight(const float* cells, std::size_t edge, const int* offsets,
                                                               const Doubles* weights) {
  Doubles lower, upper;
  if constexpr (Axes == 1) {
    std::array<double, 8> w{};  // only their bits matter
    for (std::size_t i = 0; i < w.size(); ++i) std::memcpy(&w[i], cells + offsets[i], sizeof w[i]);
    const auto pairs = reinterpret_cast<FloatPairs>(Doubles{w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]});
    lower = _mm512_maskz_cvtps_pd(kAllLanes, __builtin_shufflevector(pairs, pairs, 0, 2, 4, 6, 8, 10, 12, 14));
    upper = _mm512_maskz_cvtps_pd(kAllLanes, __builtin_shufflevector(pairs, pairs, 1, 3, 5, 7, 9, 11, 13, 15));
  } else {
    lower = blend_eight<Axes - 1>(cells, edge, offsets, weights);
    upper = blend_eight<Axes - 1>(cells + (Axes == 2 ? edge : edge * edge), edge, offsets, weights);
  }
  return lower + weights[Axes - 1] * (upper - lower);
}

/// For a grid that fits the processor's cache. Needs `has_avx512()`, and a multiple of `kStrip` points.
template <std::size_t Dims>
[[PERF_AVX512]] void linear_floor(const float* cells, std::size_t edge, const double* points, std::span<float> values) {
  require(values.size() % kStrip == 0, "the floor takes whole strips");
  const double* const end = points + Dims * values.size();
  for (std::size_t first = 0; first < values.size(); first += kStrip, points += Dims * kStrip) {
    prefetch_later_strip<Dims>(points, end);
    std::array<int, kStrip> offsets;
    Doubles weights[kStrip / 8][Dims];
    for (std::size_t i = 0; i < kStrip; i += 8) {
      Doubles coordinates[Dims];
      load_coordinates<Dims>(points + Dims * i, coordinates);
      Ints offset{};
      for (std::size_t d = Dims; d-- > 0;) {
        const Doubles steps = (coordinates[d] - kOrigin) * (1 / kSpacing);
        const Ints index = __builtin_convertvector(steps, Ints);
        weights[i / 8][d] = steps - _mm512_maskz_cvtepi32_pd(kAllLanes, reinterpret_cast<__m256i>(index));
        offset = offset * static_cast<int>(edge) + index;
      }
      std::memcpy(&offsets[i], &offset, sizeof offset);
    }
    for (std::size_t i = 0; i < kStrip; i += 8) {
      const Floats blended =
          __builtin_convertvector(blend_eight<Dims>(cells, edge, &offsets[i], weights[i / 8]), Floats);
      std::memcpy(&values[first + i], &blended, sizeof blended);
    }
  }
}
#endif

}  // namespace perf
