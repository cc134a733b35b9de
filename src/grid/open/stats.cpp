#include "base/default_arithmetic.hpp"
#include "base/on_threads.hpp"
#include "grid/open/field_totals.hpp"
#include "grid/open/grid_state.hpp"

namespace gridcache {
namespace detail {
namespace {

constexpr std::int64_t kNumbersInSlab = 1 << 14;
constexpr std::int64_t kNumbersWorthAThread = 1 << 16;
constexpr int kMostThreads = 256;  // the option `threads` may count thousands that only look up

using Totals = std::vector<FieldTotals>;

/// It may change the values.
void add(FieldTotals& totals, std::span<double> values) {
  survey(values, totals.range);
  totals.sum.add(std::span<const double>{values});
}

void join(FieldTotals& totals, FieldTotals& others) {
  Accumulator::Packed packed;
  others.sum.pack(packed);
  totals.sum.add_packed(packed);
  totals.range = joined(totals.range, others.range);
}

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
      add(totals[f], fields > 1 ? column : values);
    }
    if (progress) progress(static_cast<double>(block + 1 - first) / static_cast<double>(end - first));
  }
  return totals;
}

FieldStats stats_of_field(const FieldTotals& totals, const Field& field, std::uint64_t cells) {
  const auto count = static_cast<std::uint64_t>(totals.range.count);
  if (count == 0) return {field.name, 0, cells, kNaN, kNaN, 0, kNaN};
  // Adding 0 makes both zeros the same, whichever was met first.
  const double least = totals.range.least + 0.0, most = totals.range.most + 0.0, sum = totals.sum.rounded<double>();
  return {field.name, count, cells - count, least, most, sum, sum / static_cast<double>(count)};
}

}  // namespace

// Each rank and thread takes a run of blocks, so that it mostly reads those that it holds, and none is fetched twice.
Totals totals_of_part(const Grid& grid, int part, int parts, bool may_use_threads, const ProgressCallback& progress) {
  const Level& level = GridState::of(grid).coarsest();
  const auto fields = static_cast<std::int64_t>(level.field_count);
  const IndexBox& all = level.cells.layout().all_cells();
  const Index slab = slab_edges(kOnes, all.count, std::max<std::int64_t>(kNumbersInSlab / fields, 1));
  const Partition partition{level.fetches_blocks ? level.cells.layout() : BlockLayout{all.count, slab}, parts};
  const std::int64_t first = partition.first_block_of(part), blocks = partition.first_block_of(part + 1) - first;

  const std::int64_t useful = std::min(blocks, all.cells() / parts / (kNumbersWorthAThread / fields + 1));
  const int allowed = may_use_threads ? std::min(grid.placement().threads, kMostThreads) : 1;
  const auto threads = static_cast<int>(std::clamp<std::int64_t>(useful, 1, allowed));
  std::vector<Totals> of_thread(static_cast<std::size_t>(threads));
  on_threads(of_thread.size(), [&](std::size_t n) {
    const auto begin_of = [&](std::size_t thread) {
      return first + part_begin(blocks, static_cast<int>(thread), threads);
    };
    of_thread[n] =
        totals_of_blocks(grid, partition.layout(), begin_of(n), begin_of(n + 1), n == 0 ? progress : nullptr);
  });
  for (std::size_t n = 1; n < of_thread.size(); ++n)
    for (std::size_t f = 0; f < level.field_count; ++f) join(of_thread[0][f], of_thread[n][f]);
  return std::move(of_thread[0]);
}

std::vector<FieldStats> stats_of(const Totals& totals, const Grid& grid) {
  std::vector<FieldStats> all(totals.size());
  const std::uint64_t cells = grid.all_cells().cells();
  for (std::size_t f = 0; f < all.size(); ++f) all[f] = stats_of_field(totals[f], grid.fields()[f], cells);
  return all;
}

}  // namespace detail

std::vector<FieldStats> stats(const Grid& grid, const ProgressCallback& progress) {
  const detail::DefaultArithmetic arithmetic;
  const bool may_use_threads = !detail::GridState::of(grid).levels.front()->bars_threads;
  return detail::stats_of(detail::totals_of_part(grid, 0, 1, may_use_threads, progress), grid);
}

}  // namespace gridcache
