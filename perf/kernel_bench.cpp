// Halo, exact sum and scatter on two ranks, on one host or on two, beside plain MPI and PETSc (if it is installed).
#include <cstring>
#include <numeric>

#include <gridcache/halo.hpp>
#include <gridcache/reduce.hpp>
#include <gridcache/scatter.hpp>
#include "harness.hpp"
#include "job_timing.hpp"
#include "vector_units.hpp"

#ifdef PERF_WITH_PETSC
#include <petscdmda.h>
#endif

namespace perf {
namespace {

constexpr int kGhosts = 2;

/// The usual code: one dimension after another, which carries the corners along. Along x and y a rank is its own
/// neighbour and copies in place. The faces along z are contiguous, so they go to the other rank with no buffer.
class HandPacked {
public:
  HandPacked(const std::array<int, 3>& stored, int rank) : stored_{stored}, other_{1 - rank} {}

  void exchange(std::vector<double>& array) const {
    const int row = stored_[0], plane = row * stored_[1];
    double *const low_ghosts = array.data(), *const low_face = low_ghosts + kGhosts * plane;
    double *const high_ghosts = low_ghosts + array.size() - kGhosts * plane, *const high_face =
                                                                                 high_ghosts - kGhosts * plane;
    for (double* slice = low_face; slice != high_ghosts; slice += plane) {
      for (int y = kGhosts; y < stored_[1] - kGhosts; ++y) wrap(slice + y * row, row, kGhosts);
      wrap(slice, plane, kGhosts * row);
    }
    const int count = kGhosts * plane;
    std::array<MPI_Request, 4> requests{};
    MPI_Irecv(low_ghosts, count, MPI_DOUBLE, other_, kUpwards, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(high_ghosts, count, MPI_DOUBLE, other_, kDownwards, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(high_face, count, MPI_DOUBLE, other_, kUpwards, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(low_face, count, MPI_DOUBLE, other_, kDownwards, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
  }

private:
  static constexpr int kUpwards = 0, kDownwards = 1;

  /// Fills the `ghosts` numbers at each end of a periodic run.
  static void wrap(double* run, int length, int ghosts) {
    std::memcpy(run, run + length - 2 * ghosts, ghosts * sizeof(double));
    std::memcpy(run + length - ghosts, run + ghosts, ghosts * sizeof(double));
  }

  std::array<int, 3> stored_;
  int other_;
};

/// Keeps enough partial sums to fill the vector units, where one would wait for each addition in turn.
double rounded_sum(std::span<const double> values) {
  return with_widest_vectors([values] {
    constexpr std::size_t kLanes = 32;
    std::array<double, kLanes> sums{};
    const std::size_t whole = values.size() / kLanes * kLanes;
    for (std::size_t first = 0; first < whole; first += kLanes)
      for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += values[first + lane];
    return std::reduce(sums.begin(), sums.end()) + std::reduce(values.begin() + whole, values.end());
  });
}

class Kernels {
public:
  explicit Kernels(Bench& bench) : bench_{bench}, one_host_{on_one_host()}, suffix_{one_host_ ? "" : ", two hosts"} {}

  void halo(int edge) {
    const std::string name = fmt::format("halo, {}^3{}", edge, suffix_);
    if (!bench_.wants(name)) return;
    gridcache::Halo halo{MPI_COMM_WORLD, std::vector<gridcache::HaloDimension>(3, {edge, {kGhosts, kGhosts}, true}),
                         sizeof(double)};
    const auto& count = halo.stored().count;
    const HandPacked by_hand{{static_cast<int>(count[0]), static_cast<int>(count[1]), static_cast<int>(count[2])},
                             self_.rank()};
    std::vector<double> ours(halo.stored().cells());
    std::ranges::iota(ours, std::int64_t{1'000'000'000} * self_.rank());
    std::vector<double> theirs = ours;
    Trial petsc;
#ifdef PERF_WITH_PETSC
    DM grid = nullptr;
    Vec vector = nullptr;
    std::vector<double> petscs = ours;
    DMDACreate3d(MPI_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DMDA_STENCIL_BOX,
                 edge, edge, edge, 1, 1, 2, 1, kGhosts, nullptr, nullptr, nullptr, &grid);
    DMSetUp(grid);
    DMCreateLocalVector(grid, &vector);
    VecPlaceArray(vector, petscs.data());
    petsc = microseconds([&] {
      DMLocalToLocalBegin(grid, vector, INSERT_VALUES, vector), DMLocalToLocalEnd(grid, vector, INSERT_VALUES, vector);
    });
#endif
    const auto figures = bench_.medians(
        15, {microseconds([&] { halo.exchange(ours); }), microseconds([&] { by_hand.exchange(theirs); }), petsc});
    require(ours == theirs, "WRONG VALUES");
#ifdef PERF_WITH_PETSC
    require(ours == petscs, "PETSc finds other values");
    VecDestroy(&vector);
    DMDestroy(&grid);
#endif
    bench_.row(name, "us", figures[0], "hand-packed MPI", figures[1], one_host_ ? 1.25 : 1);
    bench_.row(name, "us", figures[0], "PETSc DMDA", figures[2], one_host_ ? 3 : 1);
  }

  void sum(std::size_t count, bool wide, double goal) {
    const std::string name = fmt::format("exact sum, {} doubles, {}{}", count, wide ? "60 decades" : "normal", suffix_);
    if (!bench_.wants(name)) return;
    std::mt19937_64 random(self_.rank());
    std::vector<double> values(bench_.scaled(count));
    for (double& value : values)
      value = std::normal_distribution{}(random) *
              (wide ? std::pow(10.0, std::uniform_real_distribution{-30.0, 30.0}(random)) : 1);
    double exact = 0, plain = 0;
    const auto figures =
        bench_.medians(15, {microseconds([&] { exact = gridcache::exact_sum(self_, values); }), microseconds([&] {
                              plain = rounded_sum(values);
                              MPI_Allreduce(MPI_IN_PLACE, &plain, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
                            })});
    require(std::abs(exact / plain - 1) < 1e-9, "WRONG VALUES");
    bench_.row(name, "us", figures[0], "loop, Allreduce", figures[1], goal);
  }

  void scatter(std::size_t bytes) {
    const std::string name = fmt::format("scatter, {} B each{}", bytes, suffix_);
    if (!bench_.wants(name)) return;
    std::vector<char> source(2 * bytes), mine(bytes);
    for (std::size_t i = 0; i < source.size(); ++i) source[i] = static_cast<char>(i % 251);
    const gridcache::NodeBuffer shared{self_, source.size()};
    if (self_.rank() == 0) std::memcpy(shared.bytes().data(), source.data(), source.size());
    gridcache::Scatter plan{self_, {bytes, bytes}, 0};
    const auto checked = [&](const std::function<void()>& work) -> Trial {
      return [&, trial = microseconds(work)] {
        std::ranges::fill(mine, 0);
        const double figure = trial();
        require(std::equal(mine.begin(), mine.end(), &source[self_.rank() * bytes]), "WRONG VALUES");
        return figure;
      };
    };
    const auto count = static_cast<int>(bytes);
    const auto figures = bench_.medians(
        15, {checked([&] { plan.run(source, mine); }), checked([&] { plan.run(shared, mine); }), checked([&] {
               MPI_Scatter(source.data(), count, MPI_BYTE, mine.data(), count, MPI_BYTE, 0, MPI_COMM_WORLD);
             })});
    bench_.row(name, "us", figures[0], "MPI_Scatter", figures[2], figures[2] / (1.1 * figures[2] + 0.1));
    if (one_host_ && bytes >= 4096)
      bench_.row(name + ", from a NodeBuffer", "us", figures[1], "MPI_Scatter", figures[2], 2);
  }

private:
  Bench& bench_;
  gridcache::Endpoint self_ = gridcache::Endpoint::of(MPI_COMM_WORLD);
  bool one_host_;
  std::string suffix_;
};

int run(int argc, char** argv) {
  Bench bench{argc, argv, world_rank() == 0};
  require(world_size() == 2, "run it on two ranks");
  Kernels kernels{bench};
  for (const int edge : {16, 64, 192}) kernels.halo(edge);
  kernels.sum(10'000'000, false, 1.4);
  kernels.sum(10'000'000, true, 1);
  kernels.sum(1000, false, 1 / 1.25);
  for (const std::size_t bytes : {64, 4 << 10, 256 << 10, 16 << 20}) kernels.scatter(bytes);
  return bench.exit_status();
}

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
#ifdef PERF_WITH_PETSC
  PetscInitializeNoArguments();
#endif
  const int status = perf::run(argc, argv);
#ifdef PERF_WITH_PETSC
  PetscFinalize();
#endif
  MPI_Finalize();
  return status;
}
