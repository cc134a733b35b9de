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

}  // namespace
}  // namespace gridcache::test
