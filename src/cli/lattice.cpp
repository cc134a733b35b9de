#include "cli/lattice.hpp"

#include "base/on_threads.hpp"
#include "cli/progress.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

void sample_cells(const Grid& grid, const std::vector<std::vector<double>>& nodes, const IndexBox& slab,
                  std::int64_t first, std::int64_t end, double* values) {
  std::vector<double> points(static_cast<std::size_t>(end - first) * nodes.size());
  Index index = slab.index_at(first);
  for (auto coordinate = points.begin(); coordinate != points.end();) {
    for (std::size_t d = 0; d < nodes.size(); ++d) *coordinate++ = nodes[d][static_cast<std::size_t>(index[d])];
    for (std::size_t d = 0; d < nodes.size() && ++index[d] == slab.first[d] + slab.count[d]; ++d)
      index[d] = slab.first[d];
  }
  const std::size_t fields = grid.fields().size();
  grid.sample(points, std::span{values + first * fields, values + end * fields});
}

}  // namespace

void sample_lattice(const Job& job, const Grid& grid, const std::vector<std::vector<double>>& nodes,
                    const std::string& label,
                    const std::function<void(const IndexBox&, std::span<const double>)>& visit) {
  IndexBox all;
  for (std::size_t d = 0; d < nodes.size(); ++d) all.count[d] = std::ssize(nodes[d]);
  const std::size_t fields = grid.fields().size();
  const auto slab_cells = static_cast<std::int64_t>((std::size_t{1} << 19) / (fields + nodes.size()));
  const Index edges = slab_edges(kOnes, all.count, std::min(slab_cells, divide_up(all.cells(), job.size())));
  const IndexBox slabs = tiles_under(all, edges);
  const auto slab_at = [&](std::int64_t n) {
    return n < slabs.cells() ? cells_under({slabs.index_at(n), kOnes}, edges, all) : IndexBox{.count = {}};
  };

  Progress progress{label, job.leads()};
  for (std::int64_t first = 0; first < slabs.cells(); first += job.size()) {
    const IndexBox slab = slab_at(first + job.rank());
    std::string bytes;
    job.together([&] {
      bytes.resize(static_cast<std::size_t>(slab.cells()) * fields * sizeof(double));
      const std::int64_t threads = std::min<std::int64_t>(grid.placement().threads, divide_up(slab.cells(), 1 << 14));
      on_threads(static_cast<std::size_t>(threads), [&](std::int64_t n) {
        sample_cells(grid, nodes, slab, part_begin(slab.cells(), n, threads), part_begin(slab.cells(), n + 1, threads),
                     reinterpret_cast<double*>(bytes.data()));
      });
    });
    const std::vector<std::string> parts = job.ranks().gather(std::move(bytes));
    job.on_leader([&] {
      for (std::size_t rank = 0; rank < parts.size(); ++rank)
        if (!parts[rank].empty())
          visit(slab_at(first + static_cast<std::int64_t>(rank)),
                {reinterpret_cast<const double*>(parts[rank].data()), parts[rank].size() / sizeof(double)});
      progress.show(static_cast<double>(first + job.size()) / static_cast<double>(slabs.cells()));
    });
  }
}

}  // namespace gridcache::cli
