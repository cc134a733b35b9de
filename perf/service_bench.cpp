// A client's lookups, beside a local grid if it shares its server's node, and else beside distributed storage; and
// batches through C and Fortran, beside C++. Run it on two ranks, on one host or two: rank 0 serves.
#include <gridcache/mpi.hpp>
#include <gridcache/service.hpp>
#include "clients.hpp"
#include "job_timing.hpp"

namespace perf {
namespace {

using gridcache::Grid;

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
    work_ = plan("random", 2, kind_.shape[0], values_.size());
  }

  void run() {
    const bool one_host = on_one_host();
    const gridcache::Options options{.registration = gridcache::Registration::cell,
                                     .storage = gridcache::Storage::distributed};
    Grid other = one_host ? Grid::open(path_, options) : gridcache::mpi::open(MPI_COMM_WORLD, path_, options);
    if (world_rank() == 0) return gridcache::mpi::serve(MPI_COMM_WORLD, yaml_);
    const gridcache::mpi::Connection connection = gridcache::mpi::connect();
    const Grid& served = connection.catalog.grid("z");
    if (!one_host) keep_other_hosts_half(served);
    const auto figures = bench_.medians(15, {through(served), through(other)});
    bench_.row(one_host ? "client on its server's node, sample 8192^2" : "client on another host, sample 8192^2", "ns",
               figures[0], one_host ? "a local grid" : "distributed", figures[1], one_host ? 1 / 1.1 : 1);
    connection.leave();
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
  void keep_other_hosts_half(const Grid& grid) {
    const auto lower_rows = static_cast<double>(kind_.shape[1]) / 2 * kSpacing;
    for (std::size_t i = 1; i < work_.positions.size(); i += 2)
      if (work_.positions[i] > kOrigin + lower_rows - kSpacing / 2) work_.positions[i] -= lower_rows;
    Grid::open(path_, {.registration = gridcache::Registration::cell}).sample(work_.positions, values_);
    work_.expected = sum_of_last_fields(values_, 1);
    require(grid.placement().store_bytes == 0, "the client holds part of the grid");
  }

  Trial checked(const std::function<void()>& work) {
    return checked_nanoseconds(work_, values_, 1, values_.size(), work);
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
  service.run();
  MPI_Finalize();
  return bench.exit_status();
}
