#include <random>

#include <gridcache/halo.hpp>
#include "support/files.hpp"
#include "support/world.hpp"

namespace gridcache::test {
namespace {

constexpr std::int64_t kUntouched = -1;

/// A random halo, with the naive rule for each of its cells.
struct Case {
  std::vector<HaloDimension> dimensions;
  std::vector<HaloWidth> widths;  ///< of the exchange
  HaloOptions options;
  std::int64_t cells = 1;

  explicit Case(unsigned seed) {
    std::mt19937 random{seed};
    const std::size_t count = 1 + seed % 7;
    const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
    for (std::size_t d = 0; d < count; ++d) {
      const std::int64_t reach = count < 4 ? 6 : 2;
      HaloDimension dimension{1 + below(count < 4 ? 9 : 3), {below(reach), below(reach)}, below(2) == 0};
      if (below(6) == 0) dimension.width = {kFullShadow, kFullShadow};
      const bool narrows = seed % 3 == 0 && dimension.width.lower >= 0;
      widths.push_back(narrows ? HaloWidth{below(dimension.width.lower + 1), below(dimension.width.upper + 1)}
                               : dimension.width);
      cells *= dimensions.emplace_back(dimension).extent;
    }
    if (seed % 2 == 0) dimensions[random() % count].ranks = world_size();
    options = {.corners = below(2) == 0, .puts = has_windows() && below(2) == 0, .in_flight = 3};
  }

  /// For each stored cell, its index in the whole array, or `kUntouched` if the exchange does not concern it.
  [[nodiscard]] std::vector<std::int64_t> sources(const Halo& halo, bool own_only) const {
    const CellBox &stored = halo.stored(), &owned = halo.owned();
    std::vector<std::int64_t> all(stored.cells());
    for (std::size_t i = 0; i < all.size(); ++i) {
      std::int64_t rest = static_cast<std::int64_t>(i), stride = 1;
      int ghost_dimensions = 0;
      bool concerned = true;
      for (std::size_t d = 0; d < dimensions.size(); rest /= stored.count[d], stride *= dimensions[d++].extent) {
        const std::int64_t index = stored.first[d] + rest % stored.count[d], extent = dimensions[d].extent;
        const std::int64_t under = owned.first[d] - index, over = index - (owned.first[d] + owned.count[d] - 1);
        const bool ghost = under > 0 || over > 0, full = widths[d].lower == kFullShadow;
        ghost_dimensions += ghost && !full ? 1 : 0;
        concerned &= !(ghost && own_only) && (full || (under <= widths[d].lower && over <= widths[d].upper)) &&
                     (dimensions[d].periodic || (index >= 0 && index < extent));
        all[i] += (index % extent + extent) % extent * stride;
      }
      if (!concerned || (!options.corners && ghost_dimensions > 1)) all[i] = kUntouched;
    }
    return all;
  }
};

TEST(KernelHalo, RandomShapesMatchTheNaiveRule) {
  for (unsigned seed = 0; seed < 42; ++seed) {
    SCOPED_TRACE(seed);
    const Case shape{seed};
    Halo halo{MPI_COMM_WORLD, shape.dimensions, sizeof(std::int64_t), shape.options};
    const auto own = shape.sources(halo, true), filled = shape.sources(halo, false);

    std::vector<std::int64_t> copies(shape.cells), owners(shape.cells);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (filled[i] != kUntouched) ++copies[filled[i]];
      if (own[i] != kUntouched) ++owners[own[i]];
    }
    for (auto* counts : {&copies, &owners})
      MPI_Allreduce(MPI_IN_PLACE, counts->data(), static_cast<int>(shape.cells), MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    ASSERT_THAT(owners, ::testing::Each(1));

    for (int round = 0; round < 2; ++round) {  // three in flight, waited for in an order that differs by rank
      std::vector<std::int64_t> first = own, second = own, sums = filled;
      std::array exchanges{halo.start(first, shape.widths), halo.start_accumulate(sums, shape.widths),
                           halo.start(second, shape.widths)};
      for (int n = 0; n < 3; ++n) exchanges[(n + world_rank()) % 3].wait();
      ASSERT_EQ(first, filled);
      ASSERT_EQ(second, filled);
      for (std::size_t i = 0; i < own.size(); ++i)
        ASSERT_EQ(sums[i], own[i] == kUntouched ? filled[i] : own[i] * copies[own[i]]);
      halo.exchange(first, std::vector<HaloWidth>(shape.widths.size()));
    }
    halo.close();
  }
}

TEST(KernelHalo, AnyElementSize) {
  const auto check = []<std::size_t Bytes>(std::array<char, Bytes> cell) {
    Halo halo{MPI_COMM_WORLD, {{4, {1, 1}, true}, {7, {1, 0}, true}}, Bytes};
    std::vector<std::array<char, Bytes>> array, expected;
    for (std::size_t i = 0; i < halo.stored().cells(); ++i) {
      const std::int64_t x = static_cast<std::int64_t>(i) % halo.stored().count[0],
                         y = static_cast<std::int64_t>(i) / halo.stored().count[0];
      for (std::size_t b = 0; b < Bytes; ++b)
        cell[b] = static_cast<char>(1 + b + (halo.stored().first[0] + x + 4) % 4 +
                                    4 * ((halo.stored().first[1] + y + 7) % 7));
      expected.push_back(cell);
      array.push_back(x == 0 || x == halo.stored().count[0] - 1 || y == 0 ? std::array<char, Bytes>{} : cell);
    }
    halo.exchange(array);
    EXPECT_EQ(array, expected);
  };
  check(std::array<char, 1>{}), check(std::array<char, 3>{}), check(std::array<char, 12>{}),
      check(std::array<char, 24>{}), check(std::array<char, 40>{});
}

TEST(KernelHalo, MistakesAreErrors) {
  const auto build = [](const std::vector<HaloDimension>& dimensions, const HaloOptions& options = {}) {
    return Halo{MPI_COMM_WORLD, dimensions, 1, options};
  };
  if (world_size() > 1)
    expect_error(ErrorKind::usage, "disagree on the halo: [extent 9", [&] { build({{world_rank() == 1 ? 9 : 8}}); });
  if (!on_one_node() && !has_windows())
    expect_error(ErrorKind::mpi, "cannot use puts", [&] { build({{8}}, {.puts = true}); });
  expect_error(ErrorKind::usage, "do not make a process grid", [&] { build({{8, {}, false, world_size() + 1}}); });
  Halo halo = build({{64, {1, 1}}}, {.in_flight = 1});
  std::vector<char> array(halo.stored().cells());
  expect_error(ErrorKind::usage, "bytes on this rank, not 1", [&] { halo.exchange(std::array<char, 1>{}); });
  expect_error(ErrorKind::usage, "not within", [&] { halo.exchange(array, {{2, 0}}); });
  auto exchange = halo.start(array);
  expect_error(ErrorKind::usage, "raise in_flight", [&] { halo.exchange(array); });
  exchange.wait();
}

}  // namespace
}  // namespace gridcache::test
