// Two ranks on two hosts: scripts/mpirun-hosts 1,1 cluster_bench FOLDER. Beside Global Arrays, if it is installed.
// Under MPI_THREAD_MULTIPLE it measures `messages`; with PERF_SERIALIZED=1 and --mca osc sm,pt2pt, `rma` and the peer.
#include <algorithm>
#include <thread>

#include <gridcache/mpi.hpp>
#include "job_timing.hpp"

#ifdef PERF_WITH_GLOBAL_ARRAYS
#include <ga.h>
#include <macdecls.h>
#endif

namespace perf {
namespace {

using gridcache::Grid;
using gridcache::Transport;

/// Global Arrays keeps no cache, so the like-for-like row is the one without. One byte leaves a single block.
struct Cache {
  const char* name;
  std::uint64_t bytes;
};
constexpr Cache kAmpleCache{"cache of 768 MiB", 768 << 20}, kSixteenth{"cache of 1/16", 16 << 20},
    kNoCache{"no cache", 1};

class Cluster {
public:
  Cluster(Bench& bench, int rank)
      : bench_{bench}, rank_{rank}, kind_{bench.scaled(kBathymetry)}, values_(bench.scaled(4'000'000)) {
    if (rank == 0) provide(kind_, bench.folder());
    MPI_Barrier(MPI_COMM_WORLD);
    work_ = plan("random", kind_, values_.size(), rank, 2);
  }

  /// Each run opens anew, so that it starts with an empty cache.
  double sample(Transport transport, const Cache& cache) {
    Grid grid = open(transport, cache);
    const double figure = slowest_nanoseconds([&] { grid.sample(work_.positions, values_); });
    require(grid.counters().file_loads == 0 && grid.counters().mpi_transfers > 0, "the lookups did not cross hosts");
    grid.close();
    return figure;
  }

  double gather() {
#ifdef PERF_WITH_GLOBAL_ARRAYS
    constexpr std::size_t kPointsPerCall = 1000;  // its fastest
    const auto edge = static_cast<int>(kind_.shape[0]);
    std::array shape{edge, edge}, low{0, 0}, high{edge - 1, edge - 1};
    std::string name = "z";
    const int array = NGA_Create(C_FLOAT, 2, shape.data(), name.data(), nullptr);
    NGA_Distribution(array, rank_, low.data(), high.data());
    std::vector<float> cells = cells_of(kind_);
    NGA_Put(array, low.data(), high.data(), &cells[low[0] * kind_.shape[0] + low[1]], shape.data());
    GA_Sync();
    std::vector<int> indices(work_.positions.size());
    std::vector<int*> subscripts(values_.size());
    for (std::size_t i = 0; i < indices.size(); ++i)
      indices[i ^ 1] = static_cast<int>(std::lround((work_.positions[i] - kOrigin) / kSpacing));
    for (std::size_t i = 0; i < subscripts.size(); ++i) subscripts[i] = &indices[2 * i];
    const double figure = slowest_nanoseconds([&] {
      for (std::size_t i = 0; i < values_.size(); i += kPointsPerCall)
        NGA_Gather(array, &values_[i], &subscripts[i], kPointsPerCall);
    });
    GA_Destroy(array);
    return figure;
#else
    return kNone;
#endif
  }

  /// Rank 0 misses at long intervals, so that rank 1's service thread is asleep each time, while rank 1 computes.
  double miss_milliseconds() {
    using namespace std::chrono_literals;
    Grid grid = open(Transport::messages);
    const std::size_t misses = bench_.quick() ? 4 : 200;
    const auto end = std::chrono::steady_clock::now() + misses * 15ms;
    std::vector<double> waits{0};
    if (rank_ == 0) waits.clear();
    for (const double* point = work_.positions.data(); rank_ == 0 && waits.size() < misses; point += 2) {
      const std::uint64_t before = grid.counters().mpi_transfers;
      const double seconds = seconds_of([&] { values_[0] = static_cast<float>(grid.at({point, 2})); });
      if (grid.counters().mpi_transfers == before) continue;
      waits.push_back(1e3 * seconds);
      std::this_thread::sleep_for(10ms + waits.size() * 7us);
    }
    while (rank_ == 1 && std::chrono::steady_clock::now() < end) continue;
    grid.close();
    return quantile(waits, 0.9);
  }

  double idle_percent() {
    Grid grid = open(Transport::messages);
    const auto cpu_seconds = [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
    const double figure = bench_.medians(
        7, {[&] {
          const double before = cpu_seconds();
          const double seconds = seconds_of([] { std::this_thread::sleep_for(std::chrono::milliseconds{500}); });
          return 100 * (cpu_seconds() - before) / seconds;
        }})[0];
    grid.close();
    return figure;
  }

private:
  Grid open(Transport transport, const Cache& cache = kAmpleCache) {
    return gridcache::mpi::open(MPI_COMM_WORLD, kind_.path(bench_.folder()),
                                {.registration = gridcache::Registration::cell,
                                 .storage = gridcache::Storage::distributed,
                                 .transport = transport,
                                 .cache = cache.bytes});
  }

  double slowest_nanoseconds(const std::function<void()>& work) {
    std::ranges::fill(values_, 0.0F);
    const double seconds = slowest_seconds(work);
    require(sum_of_last_fields(values_, 1) == work_.expected, "WRONG VALUES");
    return seconds * 1e9 / static_cast<double>(values_.size());
  }

  Bench& bench_;
  int rank_;
  GridKind kind_;
  std::vector<float> values_;
  Work work_;
};

int run(int argc, char** argv, bool serialized) {
  const int rank = world_rank();
  Bench bench{argc, argv, rank == 0};
  Cluster cluster{bench, rank};
  // The peer needs other MPI options than `messages`, so its figure goes from one run to the next through a file.
  const std::string peer_file = bench.folder() + "/gather_ns";
  const auto sample = [&](Transport transport, const Cache& cache) -> Trial {
    return [&cluster, transport, cache] { return cluster.sample(transport, cache); };
  };
  const auto row = [&](const char* transport, const Cache& cache, double ours, double gather, double goal) {
    bench.row(fmt::format("two hosts, {}, sample 8192^2, random, {}", transport, cache.name), "ns", ours, "NGA_Gather",
              gather, goal);
  };
  if (serialized) {
    const auto figures = bench.medians(5, {sample(Transport::rma, kAmpleCache), sample(Transport::rma, kNoCache),
                                           [&] { return cluster.gather(); }, sample(Transport::rma, kSixteenth)});
    row("rma", kAmpleCache, figures[0], figures[2], 2);
    row("rma", kSixteenth, figures[3], figures[2], 3);
    row("rma", kNoCache, figures[1], figures[2], 2);
    if (rank == 0) std::ofstream{peer_file} << figures[2];
    return bench.exit_status();
  }
  double gather = 0;
  if (!(std::ifstream{peer_file} >> gather)) gather = kNone;
  if (bench.wants("sample")) {
    const auto figures =
        bench.medians(5, {sample(Transport::messages, kAmpleCache), sample(Transport::messages, kNoCache),
                          sample(Transport::messages, kSixteenth)});
    row("messages", kAmpleCache, figures[0], gather, 3);
    row("messages", kSixteenth, figures[2], gather, 3);
    row("messages", kNoCache, figures[1], gather, 3);
  }
  if (bench.wants("miss"))
    bench.row("one miss while the owner computes, 9 in 10", "ms", cluster.miss_milliseconds(), "limit", 2, 1);
  if (bench.wants("idle")) bench.row("idle service thread, of a core", "%", cluster.idle_percent(), "limit", 2, 1);
  return bench.exit_status();
}

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  const bool serialized = std::getenv("PERF_SERIALIZED") != nullptr;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, serialized ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE, &provided);
#ifdef PERF_WITH_GLOBAL_ARRAYS
  if (serialized) {
    GA_Initialize();
    MA_init(C_DBL, 1 << 20, 1 << 20);
  }
#endif
  const int status = perf::run(argc, argv, serialized);
#ifdef PERF_WITH_GLOBAL_ARRAYS
  if (serialized) GA_Terminate();
#endif
  MPI_Finalize();
  return status;
}
