// A client's lookups, beside a local grid if it shares its server's node, and else beside distributed storage; and
// batches through C and Fortran, beside C++. Run it on two ranks, on one host or two: rank 0 serves.
#include <gridcache/mpi.hpp>
#include <gridcache/service.hpp>
#include "clients.hpp"
#include "job_timing.hpp"

namespace perf {
namespace {

using gridcache::Grid;

const gridcache::Options kDistributed{.registration = gridcache::Registration::cell,
                                      .storage = gridcache::Storage::distributed};

struct Rounds {
  std::vector<double> served, distributed;

  void add(double of_served, double of_distributed) {
    served.push_back(of_served);
    distributed.push_back(of_distributed);
  }
};

class Service {
public:
  explicit Service(Bench& bench)
      : bench_{bench},
        kind_{bench.scaled(kBathymetry)},
        path_{kind_.path(bench.folder())},
        values_(bench.scaled(4'000'000)) {
    if (world_rank() == 0) {
      provide(kind_, bench.folder());
      std::ofstream{yaml_} << "grids: {z: {file: bathymetry.nc, registration: cell}}";
    }
    MPI_Barrier(MPI_COMM_WORLD);
    work_ = plan("random", kind_, values_.size());
  }

  /// Collective.
  void on_the_servers_node() {
    const Grid local = Grid::open(path_, kDistributed);
    if (world_rank() == 0) return gridcache::mpi::serve(MPI_COMM_WORLD, yaml_);
    const gridcache::mpi::Connection connection = gridcache::mpi::connect();
    const auto figures = bench_.medians(15, {through(connection.catalog.grid("z")), through(local)});
    bench_.row("client on its server's node, sample 8192^2", "ns", figures[0], "a local grid", figures[1], 1 / 1.1);
    connection.leave();
  }

  /// Collective.
  void on_another_host() {
    keep_other_hosts_half();
    const auto row = [&](const char* state, int cache_megabytes, const Rounds& rounds) {
      if (world_rank() == 0) return;
      bench_.row(fmt::format("client on another host, sample 8192^2, {}, cache of {} MiB", state, cache_megabytes),
                 "ns", quantile(rounds.served, 0.5), "distributed", quantile(rounds.distributed, 0.5), 1);
    };
    constexpr int kAmple = 768, kTight = 16;
    Rounds cold, cached, tight;
    for (int round = 0; round < bench_.rounds(9); ++round) {
      with_empty_caches(kAmple, [&](const Grid& served, const Grid& distributed) {
        cold.add(fetching(served), fetching(distributed));
        cached.add(hitting(served), hitting(distributed));
      });
      with_empty_caches(kTight, [&](const Grid& served, const Grid& distributed) {
        tight.add(fetching(served), fetching(distributed));
      });
    }
    row("cold", kAmple, cold);
    row("cached", kAmple, cached);
    row("cold", kTight, tight);
  }

  void languages() {
    const Batches all{work_.positions.data(), values_.data(), 2, 1, values_.size(), 1};
    const auto in = [&](const Client& client) { return checked([client, all] { client(all); }); };
    const auto figures = bench_.medians(31, {in(open_in_cpp(yaml_)), in(open_in_c(yaml_)), in(open_in_fortran(yaml_))});
    bench_.row("sample 8192^2 through C", "ns", figures[1], "C++", figures[0], 1 / 1.05);
    bench_.row("sample 8192^2 through Fortran", "ns", figures[2], "C++", figures[0], 1 / 1.05);
  }

private:
  /// Under distributed storage this rank holds the upper rows itself, so both get only points that must cross hosts.
  void keep_other_hosts_half() {
    const auto lower_rows = static_cast<double>(kind_.shape[1]) / 2 * kSpacing;
    for (std::size_t i = 1; i < work_.positions.size(); i += 2)
      if (work_.positions[i] > kOrigin + lower_rows - kSpacing / 2) work_.positions[i] -= lower_rows;
    Grid::open(path_, {.registration = gridcache::Registration::cell}).sample(work_.positions, values_);
    work_.expected = sum_of_last_fields(values_, 1);
  }

  /// Collective. Opens the grid anew in both ways, with equal caches, and hands them to `measure` on the client.
  void with_empty_caches(int cache_megabytes, const std::function<void(const Grid&, const Grid&)>& measure) {
    gridcache::Options options = kDistributed;
    options.cache = static_cast<std::uint64_t>(cache_megabytes) << 20;
    options.threads = 1;
    Grid distributed = gridcache::mpi::open(MPI_COMM_WORLD, path_, options);
    if (world_rank() == 0) {
      std::ofstream{yaml_} << fmt::format(
          "grids: {{z: {{file: bathymetry.nc, registration: cell, cache: {} MiB, threads: 1}}}}", cache_megabytes);
      gridcache::mpi::serve(MPI_COMM_WORLD, yaml_);
    } else {
      const gridcache::mpi::Connection connection = gridcache::mpi::connect();
      const Grid& served = connection.catalog.grid("z");
      require(served.placement().store_bytes == 0, "the client holds part of the grid");
      require(served.placement().cache_bytes == distributed.placement().cache_bytes, "the caches differ");
      measure(served, distributed);
      connection.leave();
    }
    distributed.close();
  }

  /// Of a grid's first batch.
  double fetching(const Grid& grid) {
    const double figure = through(grid)();
    require(grid.counters().mpi_transfers > 0 && grid.counters().file_loads == 0, "the lookups did not cross hosts");
    return figure;
  }

  /// Of the first batch that fetches nothing. That may take several, as a batch keeps only the blocks that pay.
  double hitting(const Grid& grid) {
    for (int batch = 0;; ++batch) {
      require(batch < 1000, "the cache never holds the points' blocks");
      const std::uint64_t transfers = grid.counters().mpi_transfers;
      const double figure = through(grid)();
      if (grid.counters().mpi_transfers == transfers) return figure;
    }
  }

  Trial checked(const std::function<void()>& work) {
    return checked_nanoseconds(work_.expected, values_, 1, values_.size(), work);
  }
  Trial through(const Grid& grid) {
    return checked([&] { grid.sample(work_.positions, values_); });
  }

  Bench& bench_;
  GridKind kind_;
  std::string path_;
  std::string yaml_ = bench_.folder() + "/service.yaml";
  std::vector<float> values_;
  Work work_;
};

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  perf::Bench bench{argc, argv, perf::world_rank() == 1};
  perf::Service service{bench};
  const bool one_host = perf::on_one_host();
  if (one_host && perf::world_rank() == 1) service.languages();
  one_host ? service.on_the_servers_node() : service.on_another_host();
  MPI_Finalize();
  return bench.exit_status();
}
