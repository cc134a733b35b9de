#include <hwy/targets.h>

#include <thread>
#include <utility>

#include "support/files.hpp"
#include "support/model.hpp"

namespace gridcache::test {
namespace {

TEST(Property, EverySimdTargetGivesTheReferenceAndTheSameBits) {
  const auto targets = hwy::SupportedAndGeneratedTargets();
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Model model{seed};
    const auto file = model.write();
    const auto first = model.first_lookups(Grid::open(file, model.options()), seed);
    for (const auto target : targets) {
      SCOPED_TRACE(hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      hwy::GetChosenTarget().Update(target);
      const Grid on_target = Grid::open(file, model.options());  // a grid keeps the passes that it opened with
      EXPECT_TRUE(same_bits(model.check(on_target, seed), first));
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
      const std::uint64_t count = storage == Storage::direct ? 1 : 3;
      threads.reserve(count);
      for (std::uint64_t t = 0; t < count; ++t)
        threads.emplace_back([&, t] {
          SCOPED_TRACE(seed);
          EXPECT_TRUE(same_bits(model.check(grid, seed + t), model.check(plain, seed + t)));
        });
    }
  }
}

TEST(Property, NestedLevelsGiveTheFinestReferenceThatHasAValue) {
  std::array<int, 3> answered_by{};
  for (std::uint64_t seed = 3000; seed < 3070; ++seed) {
    SCOPED_TRACE(seed);
    std::vector models{Model{seed}};
    while (models.size() < answered_by.size()) models.push_back(models.back().finer(seed + models.size()));
    GridSpec spec;
    std::vector<Model::Point> points;
    for (const Model& model : models) {
      spec.levels.push_back({model.write(), model.options()});
      spec.levels.back().options.storage = seed % 3 == 0 ? Storage::on_demand : Storage::replicated;
      for (const Model::Point& point : model.points(500, seed))
        if (same_bits(point.coordinates, point.rounded)) points.push_back(point);
    }

    check_every_driver(Grid::open(spec), points, [&](std::size_t p, std::span<const double> values, Status status) {
      std::size_t level = models.size() - 1;
      while (level > 0 && models[level].expected(points[p].coordinates).status != Status::ok) --level;
      ++answered_by[level];
      return matches(models[level].expected(points[p].coordinates), values, status, models[level].tolerance());
    });
  }
  EXPECT_THAT(answered_by, ::testing::Each(::testing::Gt(5000)));
}

}  // namespace
}  // namespace gridcache::test
