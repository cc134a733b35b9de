#include "base/sum_kernel.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/sum_kernel.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridcache::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, kSumStep> kD;
constexpr hn::RebindToUnsigned<decltype(kD)> kU;
// Only exponents are compared, so halves will do, which every SIMD target compares in one instruction.
constexpr hn::Repartition<std::conditional_t<HWY_TARGET == HWY_SCALAR, std::uint64_t, std::uint32_t>, decltype(kD)>
    kParts;
constexpr int kLevelBits = 51;  // so that a piece stays within one binade of the shift, and a block's fit 64 bits

/// Adding 1.5 * 2^(e + 52) rounds a value to a multiple of 2^e, and leaves that multiple in the low bits.
HWY_INLINE std::uint64_t shift_bits(int exponent) {
  return static_cast<std::uint64_t>(exponent + 1075) << 52 | std::uint64_t{1} << 51;
}

/// Each of a block's two passes asks for half of a later block, which keeps the memory evenly busy.
HWY_INLINE void prefetch(const double* half, std::size_t i) { __builtin_prefetch(half + i / 2 + 2 * kSumBlock, 0, 2); }

template <std::size_t Levels>
HWY_NOINLINE void cut(const double* HWY_RESTRICT values, std::size_t count, SumLevels& levels) {
  hn::Vec<decltype(kU)> sums[Levels];
  hn::Vec<decltype(kD)> shifts[Levels];
  for (std::size_t n = 0; n < Levels; ++n) {
    sums[n] = hn::Zero(kU);
    shifts[n] = hn::BitCast(kD, hn::Set(kU, shift_bits(levels[n].exponent)));
  }
  for (std::size_t i = 0; i < count; i += hn::Lanes(kD)) {
    prefetch(values + kSumBlock / 2, i);
    auto rest = hn::LoadU(kD, values + i);
#pragma GCC unroll 8
    for (std::size_t n = 0; n < Levels; ++n) {
      const auto shifted = hn::Add(rest, shifts[n]);
      sums[n] = hn::Add(sums[n], hn::BitCast(kU, shifted));
      if (n + 1 < Levels) rest = hn::Sub(rest, hn::Sub(shifted, shifts[n]));
    }
  }
  for (std::size_t n = 0; n < Levels; ++n) {
    const auto unshifted = hn::Sub(sums[n], hn::Set(kU, count / hn::Lanes(kD) * shift_bits(levels[n].exponent)));
    levels[n].integer = static_cast<std::int64_t>(hn::GetLane(hn::SumOfLanes(kU, unshifted)));
  }
}

int sum_in_levels(const double* values, std::size_t count, int digits, SumLevels& levels) {
  count -= count % kSumStep;
  // The bits order the magnitudes, NaN included; less one, a zero's are the largest, and so no minimum.
  auto largest = hn::Zero(kU), smallest = hn::Set(kU, ~std::uint64_t{0});
  for (std::size_t i = 0; i < count; i += hn::Lanes(kD)) {
    prefetch(values, i);
    const auto magnitude = hn::BitCast(kU, hn::Abs(hn::LoadU(kD, values + i)));
    largest = hn::BitCast(kU, hn::Max(hn::BitCast(kParts, largest), hn::BitCast(kParts, magnitude)));
    smallest = hn::BitCast(
        kU, hn::Min(hn::BitCast(kParts, smallest), hn::BitCast(kParts, hn::Sub(magnitude, hn::Set(kU, 1)))));
  }
  const auto most = hn::GetLane(hn::MaxOfLanes(kU, largest));
  const auto least = hn::GetLane(hn::MinOfLanes(kU, smallest));
  if (least >> 63 != 0) return 0;
  const int top = static_cast<int>(most >> 52) - 1022, bottom = static_cast<int>(least >> 52) - 1022 - digits;
  const int needed = (top - bottom + kLevelBits - 1) / kLevelBits;
  if (top > 960 || bottom < -960 || std::cmp_greater(needed, levels.size())) return -1;
  for (int n = 0; n < needed; ++n) levels[static_cast<std::size_t>(n)].exponent = top - (n + 1) * kLevelBits;
  constexpr std::array kCuts{cut<1>, cut<2>, cut<3>, cut<4>, cut<5>, cut<6>, cut<7>, cut<8>};
  kCuts[static_cast<std::size_t>(needed) - 1](values, count, levels);
  return needed;
}

}  // namespace gridcache::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridcache::detail {

HWY_EXPORT(sum_in_levels);

int sum_in_levels(const double* values, std::size_t count, int digits, SumLevels& levels) {
  return HWY_DYNAMIC_DISPATCH(sum_in_levels)(values, count, digits, levels);
}

}  // namespace gridcache::detail
#endif
