// These need two NUMA domains: scripts/test --numa runs them under an emulated kernel that has two.
#include <set>
#include <thread>

#include <gridcache/mpi.hpp>
#include "grid/open/grid_state.hpp"
#include "numa/topology.hpp"
#include "support/files.hpp"
#include "support/page_domain.hpp"
#include "support/world.hpp"

namespace gridcache::test {
namespace {

namespace numa = detail::numa;

class TwoDomains : public ::testing::Test {
protected:
  void SetUp() override {
    if (numa::domain_count() != 2) GTEST_SKIP() << "this machine does not have two NUMA domains";
    file_ = shared_file([] { return ramp(2048, 1024); });
  }

  std::filesystem::path file_;
};

TEST_F(TwoDomains, PagesLieOnTheirOwnersDomains) {
  for (const Numa mode : {Numa::place, Numa::copy}) {
    const Grid grid = mpi::open(MPI_COMM_WORLD, file_, {.numa = mode});
    const detail::Pages& pages = detail::GridState::of(grid).coarsest().cells.store().pages;
    // Each rank's share is split evenly over the domains that it is bound to.
    const std::vector<int> domains = numa::process_domains();
    ASSERT_EQ(domains.size() * static_cast<std::size_t>(world_size()), 2)
        << "run a rank on each domain, or one over both";
    for (std::size_t n = 0; n < domains.size(); ++n) {
      const std::size_t first = (static_cast<std::size_t>(world_rank()) + n) * pages.size() / 2;
      for (std::size_t offset = first; offset < first + pages.size() / 2; offset += 1 << 16)
        ASSERT_EQ(domain_by_kernel(pages.data() + offset), domains[n]);
    }
    EXPECT_NE(domain_by_kernel(pages.data()), domain_by_kernel(pages.data() + pages.size() - 1));
    EXPECT_EQ(grid.placement().domains, 2);
    EXPECT_EQ(grid.at({1, 1}), ramp_value(1, 1));
    EXPECT_EQ(grid.report().table().find("can move between NUMA domains") != std::string::npos, domains.size() == 2);
  }
}

TEST_F(TwoDomains, CopyCountsTheBlocksOfTheOtherDomain) {
  for (const Numa mode : {Numa::place, Numa::copy}) {
    const Grid grid = mpi::open(MPI_COMM_WORLD, file_, {.numa = mode, .block = {128, 128}});
    std::jthread{[&] {
      ASSERT_TRUE(numa::bind_thread(numa::process_cpus().back()));
      for (int y = 0; y < 1024; y += 64)
        for (int x = 0; x < 2048; x += 64) ASSERT_EQ(grid.at({1.0 * x, 1.0 * y}), ramp_value(x, y));
    }}.join();
    EXPECT_EQ(grid.counters().numa_copies, mode == Numa::copy ? 64 : 0);
    EXPECT_EQ(grid.counters().copied_bytes, mode == Numa::copy ? 4 << 20 : 0);
  }
}

TEST_F(TwoDomains, EachGetsItsOwnCopyOfACachedBlockWhicheverThreadEndedBefore) {
  const Grid grid = Grid::open(file_, {.storage = Storage::on_demand, .block = {2048, 256}});
  const detail::CellAccess& cells = detail::GridState::of(grid).coarsest().cells;
  for (const int cpu : {0, 3, 1, 2})
    std::jthread{[&] {
      ASSERT_TRUE(numa::bind_thread(cpu));
      EXPECT_EQ(grid.at({1, 1}), ramp_value(1, 1));
      EXPECT_EQ(domain_by_kernel(cells.thread_if_enrolled()->blocks->find_cached({})), numa::current_domain());
    }}.join();
  EXPECT_EQ(grid.counters().file_loads, 1);
  EXPECT_EQ(grid.counters().copied_bytes, 2 << 20);
}

/// The cpuset allows the memory of domain 1 alone, with its own CPUs or with all.
TEST(OneDomainHidden, PagesLieOnTheOtherAndValuesAreRight) {
  if (std::getenv("TEST_CPUSET") == nullptr) GTEST_SKIP() << "this machine does not have two NUMA domains";
  const auto file = shared_file([] { return ramp(2048, 1024); });
  for (const Numa mode : {Numa::place, Numa::copy, Numa::off}) {
    const Grid grid = mpi::open(MPI_COMM_WORLD, file, {.numa = mode});
    const detail::Pages& pages = detail::GridState::of(grid).coarsest().cells.store().pages;
    for (std::size_t offset = 0; offset < pages.size(); offset += 1 << 16)
      ASSERT_EQ(domain_by_kernel(pages.data() + offset), 1);
    for (const int cpu : numa::process_cpus())
      std::jthread{[&] {
        numa::bind_thread(cpu);
        for (const double y : {0, 1023}) EXPECT_EQ(grid.at({5, y}), ramp_value(5, y));
      }}.join();
    EXPECT_EQ(grid.placement().domains, 1);
    EXPECT_EQ(grid.counters().numa_copies, 0);
  }
}

}  // namespace
}  // namespace gridcache::test
