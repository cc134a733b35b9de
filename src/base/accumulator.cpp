#include "base/accumulator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/default_arithmetic.hpp"
#include "base/sum_kernel.hpp"

namespace gridcache::detail {
namespace {

constexpr std::int64_t kDigit = 0xFFFF'FFFF;

void add_block(Accumulator& sum, std::span<const double> block, int digits) {
  SumLevels levels;
  const int count = sum_in_levels(block.data(), block.size(), digits, levels);
  for (int n = 0; n < count; ++n)
    sum.add_scaled(levels[static_cast<std::size_t>(n)].integer, levels[static_cast<std::size_t>(n)].exponent);
  for (const double value : count < 0 ? block : block.last(block.size() % kSumStep)) sum.add(value);
}

void for_each_block(auto values, auto&& visit) {
  for (std::size_t first = 0; first < values.size(); first += kSumBlock)
    visit(values.subspan(first, std::min(kSumBlock, values.size() - first)));
}

}  // namespace

void Accumulator::use(int first, int end) {
  first_ = std::min(first_, first);
  end_ = std::max(end_, end);
  if (++uncarried_ == 1U << 29) carry();
}

void Accumulator::add_scaled(std::int64_t integer, int exponent) {
  if (integer == 0) return;
  const int position = exponent - kLowestExponent, limb = position / kLimbBits;
  const __int128_t shifted = static_cast<__int128_t>(integer) * (std::int64_t{1} << position % kLimbBits);
  std::int64_t* digits = &limbs_[static_cast<std::size_t>(limb)];
  digits[0] += static_cast<std::int64_t>(shifted & kDigit);
  digits[1] += static_cast<std::int64_t>(shifted >> kLimbBits & kDigit);
  digits[2] += static_cast<std::int64_t>(shifted >> 2 * kLimbBits);
  use(limb, limb + 3);
}

void Accumulator::add(double value) {
  if (!std::isfinite(value)) {
    specials_ |= std::isnan(value) ? kNaN : (value > 0 ? kPlusInfinity : kMinusInfinity);
    return;
  }
  const auto bits = std::bit_cast<std::int64_t>(value);
  const auto biased = static_cast<int>(bits >> 52 & 0x7FF);
  const std::int64_t mantissa = (bits & ((std::int64_t{1} << 52) - 1)) | (biased == 0 ? 0 : std::int64_t{1} << 52);
  add_scaled(bits < 0 ? -mantissa : mantissa, std::max(biased, 1) - 1075);
}

void Accumulator::add(std::span<const double> values) {
  const DefaultArithmetic arithmetic;
  for_each_block(values, [&](auto block) { add_block(*this, block, std::numeric_limits<double>::digits); });
}

void Accumulator::add(std::span<const float> values) {
  const DefaultArithmetic arithmetic;
  std::array<double, kSumBlock> widened;
  for_each_block(values, [&](auto block) {
    std::ranges::copy(block, widened.begin());
    add_block(*this, {widened.data(), block.size()}, std::numeric_limits<float>::digits);
  });
}

void Accumulator::add(std::span<const std::int64_t> values) {
  for_each_block(values, [&](auto block) {
    std::int64_t low = 0, high = 0;
    for (const std::int64_t value : block) low += value & kDigit, high += value >> kLimbBits;
    add_scaled(low, 0);
    add_scaled(high, kLimbBits);
  });
}

void Accumulator::add(std::span<const std::int32_t> values) {
  for_each_block(values,
                 [&](auto block) { add_scaled(std::accumulate(block.begin(), block.end(), std::int64_t{0}), 0); });
}

void Accumulator::carry() {
  uncarried_ = 0;
  for (auto limb = static_cast<std::size_t>(first_); std::cmp_less(limb, end_); ++limb) {
    if (static_cast<int>(limb) + 1 == end_ && std::abs(limbs_[limb]) <= kDigit) return;
    limbs_[limb + 1] += limbs_[limb] >> kLimbBits;
    limbs_[limb] &= kDigit;
    end_ = std::max(end_, static_cast<int>(limb) + 2);
  }
}

std::span<const std::byte> Accumulator::pack(Packed& buffer) {
  carry();
  const int count = std::max(end_ - first_, 0);
  buffer[0] = specials_ << 16 | first_ << 8 | count;
  std::copy_n(limbs_.begin() + first_, count, buffer.begin() + 1);
  return std::as_bytes(std::span{buffer.data(), static_cast<std::size_t>(count) + 1});
}

void Accumulator::add_packed(const Packed& packed) {
  const auto first = static_cast<std::size_t>(packed[0] >> 8 & 0xFF),
             count = static_cast<std::size_t>(packed[0] & 0xFF);
  specials_ |= static_cast<int>(packed[0] >> 16);
  for (std::size_t n = 0; n < count; ++n) limbs_[first + n] += packed[n + 1];
  if (count > 0) use(static_cast<int>(first), static_cast<int>(first + count));
}

bool Accumulator::take_sign() {
  carry();
  const bool negative = end_ > 0 && limbs_[static_cast<std::size_t>(end_) - 1] < 0;
  for (int limb = first_; negative && limb < end_; ++limb) limbs_[static_cast<std::size_t>(limb)] *= -1;
  if (negative) carry();
  while (end_ > first_ && limbs_[static_cast<std::size_t>(end_) - 1] == 0) --end_;
  return negative;
}

std::uint64_t Accumulator::bits_from(int position) const {
  const std::int64_t* digits = &limbs_[static_cast<std::size_t>(position / kLimbBits)];
  const __uint128_t window = static_cast<__uint128_t>(digits[2]) << 2 * kLimbBits |
                             static_cast<__uint128_t>(digits[1]) << kLimbBits | static_cast<__uint128_t>(digits[0]);
  return static_cast<std::uint64_t>(window >> position % kLimbBits);
}

template <class Real>
Real Accumulator::rounded() const {
  using Limits = std::numeric_limits<Real>;
  if (specials_ == kPlusInfinity || specials_ == kMinusInfinity)
    return specials_ == kPlusInfinity ? Limits::infinity() : -Limits::infinity();
  if (specials_ != 0) return Limits::quiet_NaN();
  Accumulator sum = *this;
  const bool negative = sum.take_sign();
  if (sum.end_ <= sum.first_) return 0;

  const int length = (sum.end_ - 1) * kLimbBits +
                     std::bit_width(static_cast<std::uint64_t>(sum.limbs_[static_cast<std::size_t>(sum.end_) - 1]));
  const int last_place = std::max(length, Limits::min_exponent - kLowestExponent) - Limits::digits,
            half = last_place - 1;
  const std::uint64_t with_half = sum.bits_from(half);
  bool more =
      (sum.limbs_[static_cast<std::size_t>(half / kLimbBits)] & ((std::int64_t{1} << half % kLimbBits) - 1)) != 0;
  for (int limb = sum.first_; limb < half / kLimbBits; ++limb) more |= sum.limbs_[static_cast<std::size_t>(limb)] != 0;
  const bool up = (with_half & 1) != 0 && (more || (with_half & 2) != 0);
  const Real magnitude = std::ldexp(static_cast<Real>((with_half >> 1) + (up ? 1 : 0)), last_place + kLowestExponent);
  return negative ? -magnitude : magnitude;
}

template float Accumulator::rounded() const;
template double Accumulator::rounded() const;

std::optional<std::int64_t> Accumulator::integer() const {
  Accumulator sum = *this;
  const bool negative = sum.take_sign();
  const std::uint64_t magnitude = sum.bits_from(-kLowestExponent);
  const std::uint64_t largest = (std::uint64_t{1} << 63) - (negative ? 0 : 1);
  if (sum.end_ > 2 - kLowestExponent / kLimbBits || magnitude > largest) return std::nullopt;
  return static_cast<std::int64_t>(negative ? -magnitude : magnitude);
}

}  // namespace gridcache::detail
