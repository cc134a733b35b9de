#include <hwy/targets.h>

#include <cfloat>
#include <cmath>
#include <random>

#include <gridcache/reduce.hpp>
#include <utility>
#include "support/files.hpp"
#include "support/threads.hpp"

namespace gridcache::test {
namespace {

/// The reference: one bit at a time, in two's complement, as on paper.
class PaperSum {
public:
  void add(double value) {
    int exponent = 0;
    const auto digits = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
    for (int bit = 0; bit < 53; ++bit)
      bits_[kPoint + exponent - 53 + bit] += (std::abs(digits) >> bit & 1) * (digits < 0 ? -1 : 1);
  }

  template <class Real>
  Real rounded() {
    for (const int sign : {1, -1}) {
      std::vector<std::int64_t> bits = bits_;
      std::int64_t carry = 0;
      for (std::int64_t& bit : bits) {
        carry += sign * bit;
        bit = carry & 1;
        carry >>= 1;
      }
      if (carry < 0) continue;
      // The leading 62 bits, with the last one set if any follow; the hardware then rounds correctly.
      int top = static_cast<int>(bits.size()) - 1;
      while (top > 62 && bits[top] == 0) --top;
      std::int64_t leading = 0;
      for (int bit = top; bit >= 0; --bit) leading = bit > top - 62 ? 2 * leading + bits[bit] : leading | bits[bit];
      return static_cast<Real>(sign * std::ldexp(static_cast<long double>(leading), top - 61 - kPoint));
    }
    return 0;
  }

private:
  static constexpr int kPoint = 1250;
  std::vector<std::int64_t> bits_ = std::vector<std::int64_t>(2400);
};

template <class Real>
std::vector<Real> random_values(std::size_t count, unsigned seed) {
  using Limits = std::numeric_limits<Real>;
  std::mt19937_64 random{seed};
  const int all = Limits::max_exponent - Limits::min_exponent + Limits::digits - 2,
            range = std::array{1, 20, 100, 200, all}[seed % 5];
  const int lowest = Limits::min_exponent - Limits::digits + static_cast<int>(random() % (all - range + 1));
  std::vector<Real> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto fresh =
        std::ldexp(std::uniform_real_distribution<Real>{-1, 1}(random), lowest + static_cast<int>(random() % range));
    values[i] = random() % 20 == 0 ? 0 : (i > 0 && random() % 3 == 0 ? -values[random() % i] : fresh);
  }
  return values;
}

template <class Value>
std::span<const Value> share_of(const std::vector<Value>& all, const Endpoint& self) {
  const auto begin_of = [&](std::size_t rank) { return all.size() * rank * rank / (self.size() * self.size()); };
  return std::span{all}.subspan(begin_of(self.rank()), begin_of(self.rank() + 1) - begin_of(self.rank()));
}

template <class Real>
void check_sums(const Endpoint& self, unsigned seed) {
  const std::vector<Real> all = random_values<Real>(1 + seed * 997 % 9000, seed);
  PaperSum reference;
  for (const Real value : all) reference.add(value);
  EXPECT_EQ(exact_sum(self, share_of(all, self)), reference.rounded<Real>()) << "seed " << seed;

  const std::size_t width = 1 + seed % 23;
  const std::vector<Real> rows = random_values<Real>(width * self.size(), seed);
  std::vector<Real> mine(&rows[width * self.rank()], &rows[width * self.rank()] + width);
  exact_sum_each(self, mine);
  for (std::size_t i = 0; i < width; ++i) {
    PaperSum column;
    for (int rank = 0; rank < self.size(); ++rank) column.add(rows[width * rank + i]);
    EXPECT_EQ(mine[i], column.rounded<Real>()) << "seed " << seed;
  }
}

TEST(KernelReduce, SumsAreExactlyRoundedOverThreads) {
  on_endpoints([](const Endpoint& self) {
    for (unsigned seed = 0; seed < 20; ++seed) check_sums<double>(self, seed), check_sums<float>(self, seed);
  });
}

TEST(KernelReduce, SumsAreExactlyRoundedOverProcessesOnEverySimdTarget) {
  const Endpoint self = Endpoint::of(MPI_COMM_WORLD);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    for (unsigned seed = 100; std::cmp_less(seed, (world_size() == 1 ? 200 : 110)); ++seed)
      check_sums<double>(self, seed), check_sums<float>(self, seed);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(KernelReduce, TiesInfinitiesAndOverflow) {
  on_endpoints([](const Endpoint& self) {
    const auto sum = [&]<class Value>(std::vector<Value> all) {
      all.resize(64);
      return exact_sum(self, share_of(all, self));
    };
    EXPECT_EQ(sum(std::vector{1.0, 0x1p-53}), 1);
    EXPECT_EQ(sum(std::vector{1.0, 0x1p-53, 0x1p-1074}), 1 + 0x1p-52);
    EXPECT_EQ(sum(std::vector{1.F, 0x1p-24F, 0x1p-80F}), 1 + 0x1p-23F);
    EXPECT_EQ(sum(std::vector{DBL_MAX, DBL_MAX, -DBL_MAX}), DBL_MAX);
    EXPECT_EQ(sum(std::vector{-DBL_MAX, -0x1p970}), -HUGE_VAL);
    EXPECT_EQ(sum(std::vector{HUGE_VAL, -DBL_MAX}), HUGE_VAL);
    EXPECT_TRUE(std::isnan(sum(std::vector{HUGE_VAL, -HUGE_VAL})));
    EXPECT_TRUE(std::isnan(sum(std::vector{1.0, std::nan("")})));
    EXPECT_EQ(sum(std::vector<std::int64_t>{INT64_MAX, 5, INT64_MIN, INT64_MIN + 1, -5}), INT64_MIN);
    EXPECT_EQ(sum(std::vector<std::int32_t>(64, INT32_MIN)), 64 * std::int64_t{INT32_MIN});
    expect_error(ErrorKind::usage, "overflows", [&] { sum(std::vector<std::int64_t>{INT64_MAX, 1}); });

    std::vector<std::int32_t> each{self.rank(), 1, self.rank() == 0 ? INT32_MIN : 0};
    exact_sum_each(self, each);
    EXPECT_THAT(each, ::testing::ElementsAre(self.size() * (self.size() - 1) / 2, self.size(), INT32_MIN));
    expect_error(ErrorKind::usage, "overflows", [&] { exact_sum_each(self, each); });
    each.resize(self.rank() + 1);
    expect_error(ErrorKind::usage, "disagree on the count", [&] { exact_sum_each(self, each); });
  });
}

TEST(KernelReduce, ExtremesSkipNanAndTakeTheLowestIndex) {
  on_endpoints([](const Endpoint& self) {
    std::vector<double> all(200, 1);
    all[0] = all[199] = std::nan("");
    all[150] = all[7] = -2;
    all[198] = 3;
    const auto mine = share_of(all, self);
    const auto [min, max] = extremes(self, mine, mine.data() - all.data());
    EXPECT_EQ(std::tuple(min.value, min.index, max.value, max.index), std::tuple(-2, 7, 3, 198));
    EXPECT_EQ(extremes(self, std::span<const float>{}, 0).min.index, -1);
  });
}

TEST(KernelReduce, AlongOneDimensionOfAProcessGrid) {
  on_endpoints([](const Endpoint& everyone) {
    const int rows = everyone.size() / 2;
    const auto self = everyone.split(everyone.rank() < 2 * rows ? 0 : -1, 0);
    if (!self) return;
    const std::array<std::int32_t, 1> rank{self->rank()};
    EXPECT_EQ(exact_sum(self->along({2, rows}, 0), rank), rank[0] / 2 * 4 + 1);
    EXPECT_EQ(exact_sum(self->along({2, rows}, 1), rank), rows * (rows - 1 + rank[0] % 2));
    expect_error(ErrorKind::usage, "process grid", [&] { return self->along({3, rows}, 0); });
  });
}

}  // namespace
}  // namespace gridcache::test
