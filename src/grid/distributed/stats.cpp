#include <gridcache/stats.hpp>

#include "base/default_arithmetic.hpp"
#include "comm/reduce/reduce.hpp"
#include "grid/open/field_totals.hpp"

namespace gridcache {

std::vector<FieldStats> mpi::stats(MPI_Comm comm, const Grid& grid, const ProgressCallback& progress) {
  const detail::DefaultArithmetic arithmetic;
  using namespace detail;
  const Endpoint endpoint = Endpoint::of(comm);
  const Group& ranks = endpoint.group();
  std::vector<FieldTotals> totals;
  ranks.together(
      [&] { totals = totals_of_part(grid, ranks.rank(), ranks.size(), any_thread_may_call_mpi(), progress); });
  for (FieldTotals& field : totals) {
    merge_over(ranks, field.sum);
    field.range = ranks.allreduce(field.range, joined);
  }
  return stats_of(totals, grid);
}

}  // namespace gridcache
