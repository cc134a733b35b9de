#include <gridcache/stats.hpp>

#include <future>

#include <gridcache/reduce.hpp>
#include "comm/reduce.hpp"
#include "grid/level.hpp"

namespace gridcache {
namespace {

using namespace detail;

class FieldTotals {
public:
  /// Takes every `stride`-th of `count` values.
  void add(const double* values, std::size_t count, std::size_t stride, std::vector<double>& scratch) {
    scratch.resize(count);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
      scratch[kept] = values[i * stride];
      kept += std::isnan(values[i * stride]) ? 0 : 1;
    }
    sum_.add(std::span<const double>{scratch.data(), kept});
    count_ += static_cast<std::int64_t>(kept);
    for (std::size_t i = 0; i < kept; ++i) {  // in several chains, since one would wait for each comparison
      least_[i % kChains] = std::min(least_[i % kChains], scratch[i]);
      most_[i % kChains] = std::max(most_[i % kChains], scratch[i]);
    }
  }

  FieldStats merge(const Endpoint& endpoint, const Field& field, std::uint64_t cells) {
    merge_over(endpoint.group(), sum_);
    const auto count = static_cast<std::uint64_t>(exact_sum(endpoint, std::span<const std::int64_t>{&count_, 1}));
    const auto sum = sum_.rounded<double>();
    // Adding 0 makes both zeros the same, whichever was met first.
    const double least = extremes(endpoint, least_, 0).min.value + 0.0,
                 most = extremes(endpoint, most_, 0).max.value + 0.0;
    if (count == 0) return {field.name, 0, cells, kNaN, kNaN, 0, kNaN};
    return {field.name, count, cells - count, least, most, sum, sum / static_cast<double>(count)};
  }

private:
  static constexpr std::size_t kChains = 4;
  Accumulator sum_;
  std::int64_t count_ = 0;
  std::array<double, kChains> least_{kInfinity, kInfinity, kInfinity, kInfinity};
  std::array<double, kChains> most_{-kInfinity, -kInfinity, -kInfinity, -kInfinity};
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
    std::vector<double> values, scratch;
    for (std::int64_t block = first; block < end; ++block) {
      const CellBox box = to_cell_box(parts.layout().box_of(block), level.dimensions);
      values.resize(box.cells() * fields);
      grid.read(box, values);
      for (std::size_t f = 0; f < fields; ++f) totals[f].add(&values[f], box.cells(), fields, scratch);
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
  std::vector<std::future<std::vector<FieldStats>>> others;
  for (std::size_t n = 1; n < endpoints.size(); ++n)
    others.push_back(std::async(std::launch::async, stats_of_part, endpoints[n], grid, nullptr));
  return stats_of_part(endpoints.front(), grid, progress);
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
