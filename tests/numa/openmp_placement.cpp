// A program of its own, since OpenMP binds its first thread as it starts. tests/mpi/in_numa_guest runs it on two
// domains, with OMP_PROC_BIND set.
#include <omp.h>

#include <set>

#include "grid/open/grid_state.hpp"
#include "numa/topology.hpp"
#include "support/files.hpp"
#include "support/page_domain.hpp"

namespace gridcache::test {
namespace {

TEST(OpenMp, PagesLieWhereTheFirstTeamWillRun) {
  ASSERT_FALSE(detail::numa::thread_can_migrate()) << "set OMP_PROC_BIND";
  const Grid grid = Grid::open(ramp(2048, 1024));
  const detail::Pages& pages = detail::GridState::of(grid).coarsest().cells.store().pages;
  std::set<int> of_pages, of_threads;
  for (std::size_t offset = 0; offset < pages.size(); offset += 1 << 16)
    of_pages.insert(domain_by_kernel(pages.data() + offset));
#pragma omp parallel default(shared)
#pragma omp critical
  {
    of_threads.insert(detail::numa::current_domain());
    EXPECT_EQ(grid.at({1, 1}), ramp_value(1, 1));
  }
  EXPECT_EQ(of_pages, of_threads);
  EXPECT_EQ(std::to_string(of_pages.size()), std::getenv("TEST_DOMAINS"));
}

}  // namespace
}  // namespace gridcache::test
