#include <gridcache/stats.hpp>

#include "base/on_threads.hpp"
#include "comm/reduce/reduce.hpp"
#include "grid/lookup/level.hpp"
#include "grid/open/stats_kernel.hpp"

namespace gridcache {
namespace {

using namespace detail;

constexpr std::int64_t kNumbersInSlab = 1 << 14;
constexpr std::int64_t kNumbersWorthAThread = 1 << 16;
constexpr int kMostThreads = 256;  // the option `threads` may count thousands that only look up

ValueRange joined(const ValueRange& a, const ValueRange& b) {
  return {a.count + b.count, std::min(a.least, b.least), std::max(a.most, b.most)};
}

class FieldTotals {
public:
  /// It may change the values.
  void add(std::span<double> values) {
    survey(values, range_);
    sum_.add(std::span<const double>{values});
  }

  void take(FieldTotals& other) {
    Accumulator::Packed packed;
    other.sum_.pack(packed);
    sum_.add_packed(packed);
    range_ = joined(range_, other.range_);
  }

  void merge_over(const Group& group) {
    detail::merge_over(group, sum_);
    range_ = group.allreduce(range_, joined);
  }

  [[nodiscard]] FieldStats result(const Field& field, std::uint64_t cells) const {
    const auto count = static_cast<std::uint64_t>(range_.count);
    if (count == 0) return {field.name, 0, cells, kNaN, kNaN, 0, kNaN};
    // Adding 0 makes both zeros the same, whichever was met first.
    const double least = range_.least + 0.0, most = range_.most + 0.0, sum = sum_.rounded<double>();
    return {field.name, count, cells - count, least, most, sum, sum / static_cast<double>(count)};
  }

private:
  Accumulator sum_;
  ValueRange range_;
};

using Totals = std::vector<FieldTotals>;

Totals totals_of_blocks(const Grid& grid, const BlockLayout& layout, std::int64_t first, std::int64_t end,
                        const ProgressCallback& progress) {
  const std::size_t fields = grid.fields().size();
  Totals totals(fields);
  std::vector<double> values, column;
  for (std::int64_t block = first; block < end; ++block) {
    const CellBox box = to_cell_box(layout.box_of(block), grid.dimensions());
    values.resize(box.cells() * fields);
    grid.read(box, values);
    column.resize(fields > 1 ? box.cells() : 0);
    for (std::size_t f = 0; f < fields; ++f) {
      for (std::size_t i = 0; i < column.size(); ++i) column[i] = values[i * fields + f];
      totals[f].add(fields > 1 ? column : values);
    }
    if (progress) progress(static_cast<double>(block + 1 - first) / static_cast<double>(end - first));
  }
  return totals;
}

/// Each rank and thread takes a run of blocks, so that it mostly reads those that it holds, and none is fetched twice.
Totals totals_of_rank(const Grid& grid, int rank, int ranks, bool may_use_threads, const ProgressCallback& progress) {
  const Level& level = *grid.state().levels.front();
  const auto fields = static_cast<std::int64_t>(level.field_count);
  const IndexBox& all = level.layout.all_cells();
  const Index slab = slab_edges(kOnes, all.count, std::max<std::int64_t>(kNumbersInSlab / fields, 1));
  const Partition parts{level.dense != nullptr ? BlockLayout{all.count, slab} : level.layout, ranks};
  const std::int64_t first = parts.first_block_of(rank), blocks = parts.first_block_of(rank + 1) - first;

  const std::int64_t useful = std::min(blocks, all.cells() / ranks / (kNumbersWorthAThread / fields + 1));
  const int allowed = may_use_threads ? std::min(grid.placement().threads, kMostThreads) : 1;
  const auto threads = static_cast<int>(std::clamp<std::int64_t>(useful, 1, allowed));
  std::vector<Totals> of_thread(static_cast<std::size_t>(threads));
  on_threads(of_thread.size(), [&](std::size_t n) {
    const auto begin_of = [&](std::size_t part) { return first + part_begin(blocks, static_cast<int>(part), threads); };
    of_thread[n] = totals_of_blocks(grid, parts.layout(), begin_of(n), begin_of(n + 1), n == 0 ? progress : nullptr);
  });
  for (std::size_t n = 1; n < of_thread.size(); ++n)
    for (std::size_t f = 0; f < level.field_count; ++f) of_thread[0][f].take(of_thread[n][f]);
  return std::move(of_thread[0]);
}

std::vector<FieldStats> results_of(const Totals& totals, const Grid& grid) {
  std::vector<FieldStats> all(totals.size());
  const std::uint64_t cells = grid.all_cells().cells();
  for (std::size_t f = 0; f < all.size(); ++f) all[f] = totals[f].result(grid.fields()[f], cells);
  return all;
}

}  // namespace

std::vector<FieldStats> stats(const Grid& grid, const ProgressCallback& progress) {
  const bool may_use_threads = !grid.placement().transport || !mpi_is_running() || any_thread_may_call_mpi();
  return results_of(totals_of_rank(grid, 0, 1, may_use_threads, progress), grid);
}

std::vector<FieldStats> mpi::stats(MPI_Comm comm, const Grid& grid, const ProgressCallback& progress) {
  const Endpoint endpoint = Endpoint::of(comm);
  Totals totals;
  endpoint.group().together(
      [&] { totals = totals_of_rank(grid, endpoint.rank(), endpoint.size(), any_thread_may_call_mpi(), progress); });
  for (FieldTotals& field : totals) field.merge_over(endpoint.group());
  return results_of(totals, grid);
}

}  // namespace gridcache
