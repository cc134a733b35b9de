// Times every scatter algorithm on the ranks and nodes that it is started on, and prints rows for config/scatter.txt.
// Run it for each layout that matters, smallest first, and append: mpirun -np 64 scatter_tuner >> table.txt
#include <gridcache/scatter.hpp>
#include "job_timing.hpp"

namespace {

using gridcache::ScatterAlgorithm;

ScatterAlgorithm fastest(const gridcache::Endpoint& self, std::size_t bytes) {
  const std::vector<std::size_t> counts(self.size(), bytes);
  std::vector<char> source(self.rank() == 0 ? counts.size() * bytes : 0), mine(bytes);
  ScatterAlgorithm best = ScatterAlgorithm::direct;
  double best_time = std::numeric_limits<double>::infinity();
  for (const auto algorithm : {ScatterAlgorithm::direct, ScatterAlgorithm::binomial, ScatterAlgorithm::two_level_direct,
                               ScatterAlgorithm::two_level_binomial}) {
    gridcache::Scatter scatter{self, counts, 0, algorithm};
    // With a barrier, or the root would run ahead, and throughput would be timed instead of one scatter.
    const perf::Trial trial = perf::microseconds([&] { scatter.run(source, mine), self.barrier(); });
    const double time = perf::quantile({trial(), trial(), trial()}, 0.5);
    if (time < 0.95 * best_time) std::tie(best, best_time) = std::pair{algorithm, time};  // noise goes to the simpler
  }
  return best;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  {
    const auto self = gridcache::Endpoint::of(MPI_COMM_WORLD);
    const int per_node = perf::ranks_per_node();
    constexpr std::size_t kLargest = 1 << 18;
    for (std::size_t bytes = 64; bytes <= kLargest; bytes *= 16) {
      const std::string_view name = name_of(fastest(self, bytes));
      if (self.rank() == 0)
        fmt::print("{:<8} {:<8} {:<10} {}\n", self.size(), per_node,
                   bytes == kLargest ? "*" : fmt::to_string(4 * bytes), name);
    }
  }
  MPI_Finalize();
}
