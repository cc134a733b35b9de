#include <gridcache/stats.hpp>

#include <gridcache/reduce.hpp>
#include "base/on_threads.hpp"
#include "comm/reduce.hpp"
#include "grid/distributed/stats_kernel.hpp"
#include "grid/level.hpp"

namespace gridcache {
namespace {

using namespace detail;

class FieldTotals {
public:
  /// It may change the values.
  void add(std::span<double> values) {
    survey(values, range_);
    sum_.add(std::span<const double>{values});
  }

  FieldStats merge(const Endpoint& endpoint, const Field& field, std::uint64_t cells) {
    merge_over(endpoint.group(), sum_);
    const auto count = static_cast<std::uint64_t>(exact_sum(endpoint, std::span<const std::int64_t>{&range_.count, 1}));
    const auto sum = sum_.rounded<double>();
    // Adding 0 makes both zeros the same, whichever was met first.
    const double least = extremes(endpoint, std::span<const double>{&range_.least, 1}, 0).min.value + 0.0,
                 most = extremes(endpoint, std::span<const double>{&range_.most, 1}, 0).max.value + 0.0;
    if (count == 0) return {field.name, 0, cells, kNaN, kNaN, 0, kNaN};
    return {field.name, count, cells - count, least, most, sum, sum / static_cast<double>(count)};
  }

private:
  Accumulator sum_;
  ValueRange range_;
};

/// Each endpoint takes a run of blocks, so that a rank mostly reads those that it holds, and no block is fetched twice.
std::vector<FieldStats> stats_of_part(const Endpoint& endpoint, const Grid& grid, const ProgressCallback& progress) {
  const Level& level = *grid.state().levels.front();
  const std::size_t fields = level.field_count;
  const Index& shape = level.layout.all_cells().count;
  const Index slab = slab_edges(kOnes, shape, std::max<std::int64_t>((1 << 14) / static_cast<std::int64_t>(fields), 1));
  const Partition parts{level.dense != nullptr ? BlockLayout{shape, slab} : level.layout, endpoint.size()};
  const std::int64_t first = parts.first_block_of(endpoint.rank()), end = parts.first_block_of(endpoint.rank() + 1);

  std::vector<FieldTotals> totals(fields);
  endpoint.group().together([&] {
    std::vector<double> values, column;
    for (std::int64_t block = first; block < end; ++block) {
      const CellBox box = to_cell_box(parts.layout().box_of(block), level.dimensions);
      values.resize(box.cells() * fields);
      grid.read(box, values);
      column.resize(fields > 1 ? box.cells() : 0);
      for (std::size_t f = 0; f < fields; ++f) {
        for (std::size_t i = 0; i < column.size(); ++i) column[i] = values[i * fields + f];
        totals[f].add(fields > 1 ? column : values);
      }
      if (progress) progress(static_cast<double>(block + 1 - first) / static_cast<double>(end - first));
    }
  });
  std::vector<FieldStats> all;
  for (std::size_t f = 0; f < fields; ++f)
    all.push_back(totals[f].merge(endpoint, grid.fields()[f], grid.all_cells().cells()));
  return all;
}

std::vector<FieldStats> stats_on_threads(const std::vector<Endpoint>& endpoints, const Grid& grid,
                                         const ProgressCallback& progress) {
  std::vector<FieldStats> fields;
  on_threads(endpoints.size(), [&](std::size_t n) {
    auto found = stats_of_part(endpoints[n], grid, n == 0 ? progress : nullptr);
    if (n == 0) fields = std::move(found);
  });
  return fields;
}

int threads_for(const Grid& grid) { return std::min(grid.placement().threads, 256); }

}  // namespace

std::vector<FieldStats> stats(const Grid& grid, const ProgressCallback& progress) {
  const bool may_use_threads = !grid.placement().transport || !mpi_is_running() || any_thread_may_call_mpi();
  return stats_on_threads(Endpoint::create_local(may_use_threads ? threads_for(grid) : 1), grid, progress);
}

std::vector<FieldStats> mpi::stats(MPI_Comm comm, const Grid& grid, const ProgressCallback& progress) {
  return stats_on_threads(Endpoint::create(comm, mpi_is_running() && any_thread_may_call_mpi() ? threads_for(grid) : 1),
                          grid, progress);
}

}  // namespace gridcache
