#include <hwy/targets.h>

#include <thread>

#include "support/files.hpp"
#include "support/model.hpp"

namespace gridcache::test {
namespace {

TEST(Property, EverySimdTargetGivesTheReferenceAndTheSameBits) {
  const auto targets = hwy::SupportedAndGeneratedTargets();
  for (std::uint64_t seed = 0; seed < 210; ++seed) {
    SCOPED_TRACE(seed);
    const Model model{seed};
    const Grid grid = Grid::open(model.write(), model.options());
    const auto first = model.check(grid, seed);
    for (const auto target : targets) {
      SCOPED_TRACE(hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      hwy::GetChosenTarget().Update(target);
      EXPECT_TRUE(same_bits(model.check(grid, seed), first));
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(Property, EveryStorageGivesTheSameBitsFromManyThreads) {
  for (std::uint64_t seed = 1000; seed < 1070; ++seed) {
    const Model model{seed};
    const auto file = model.write();
    const Grid plain = Grid::open(file, model.options());
    for (const Storage storage : {Storage::replicated, Storage::on_demand, Storage::direct}) {
      const Grid grid = Grid::open(file, model.tuned(storage, seed));
      std::vector<std::jthread> threads;
      for (std::uint64_t t = 0; t < (storage == Storage::direct ? 1 : 3); ++t)
        threads.emplace_back([&, t] {
          SCOPED_TRACE(seed);
          EXPECT_TRUE(same_bits(model.check(grid, seed + t), model.check(plain, seed + t)));
        });
    }
  }
}

TEST(Property, NestedLevelsAnswerInBatchesAsPointByPoint) {
  for (std::uint64_t seed = 3000; seed < 3070; ++seed) {
    SCOPED_TRACE(seed);
    const Model model{seed};
    GridSpec spec{.levels = {{model.write(), model.options()}}};
    const Grid whole = Grid::open(spec);
    const Axis& x = whole.axes()[0];
    // The same cells, but with the other interpolation, so that the level shows in the value.
    for (const std::int64_t part : {2, 3}) {
      Options& finer = spec.levels.emplace_back(spec.levels.back()).options;
      const auto [least, most] = std::minmax({x.node(0), x.node(x.size / part)});
      finer.region = Box{{least}, {most}};
      finer.interpolation =
          finer.interpolation == Interpolation::linear ? Interpolation::nearest : Interpolation::linear;
      finer.storage = seed % 3 == 0 ? Storage::on_demand : Storage::replicated;
    }
    const Grid grid = Grid::open(spec);
    const std::size_t dimensions = grid.dimensions(), fields = grid.fields().size();
    const std::vector<double> points = model.points(1500, seed);
    std::vector<double> values(1500 * fields), single(values.size());
    grid.sample(points, values);
    for (std::size_t p = 0; p < 1500; ++p)
      grid.at({&points[p * dimensions], dimensions}, std::span{&single[p * fields], fields});
    EXPECT_TRUE(same_bits(values, single));
  }
}

}  // namespace
}  // namespace gridcache::test
