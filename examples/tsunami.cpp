// Linear shallow water on a staggered grid with closed borders: mpirun -np 4 tsunami ocean.nc
// It prints the same bits on any number of ranks.
#include <cmath>
#include <cstdio>
#include <vector>

#include <gridcache/halo.hpp>
#include <gridcache/mpi.hpp>
#include <gridcache/reduce.hpp>

namespace {

constexpr std::int64_t kWidth = 240, kHeight = 160;
constexpr double kWest = 135, kSouth = 5, kDegrees = 0.35;  // of a cell
constexpr double kMetres = 111e3 * kDegrees, kSeconds = 60, kGravity = 9.81;

void simulate(const char* file) {
  gridcache::Halo halo{MPI_COMM_WORLD, {{kWidth, {1, 1}}, {kHeight, {1, 1}}}, sizeof(double), {.corners = false}};
  const gridcache::Endpoint ranks = gridcache::Endpoint::of(MPI_COMM_WORLD);
  const gridcache::CellBox own = halo.owned();
  const auto row = static_cast<std::size_t>(halo.stored().count[0]);
  std::vector<std::size_t> cells;  // this rank's own, within its arrays
  std::vector<double> centres;
  for (std::int64_t y = 0; y < own.count[1]; ++y)
    for (std::int64_t x = 0; x < own.count[0]; ++x) {
      cells.push_back((y + 1) * row + x + 1);
      centres.insert(centres.end(), {kWest + kDegrees * static_cast<double>(own.first[0] + x),
                                     kSouth + kDegrees * static_cast<double>(own.first[1] + y)});
    }

  std::vector<double> sampled(cells.size());
  gridcache::mpi::open(MPI_COMM_WORLD, file, {.interpolation = gridcache::Interpolation::linear})
      .sample(centres, sampled);
  // Land and the ghost cells past the border have no depth, so nothing flows there.
  std::vector<double> depth(halo.stored().cells()), height(depth.size()), east(depth.size()), north(depth.size());
  for (std::size_t n = 0; n < cells.size(); ++n) {
    depth[cells[n]] = std::max(-sampled[n], 0.0);
    height[cells[n]] = 5 * std::exp(-std::pow(std::hypot(centres[2 * n] - 144, centres[2 * n + 1] - 38) / 2, 2));
  }
  halo.exchange(depth);

  for (int step = 0; step <= 400; ++step) {
    if (step % 100 == 0) {
      for (std::size_t n = 0; n < cells.size(); ++n) sampled[n] = height[cells[n]];
      const double volume = gridcache::exact_sum(ranks, sampled) * kMetres * kMetres;
      const double crest = gridcache::extremes(ranks, sampled, 0).max.value;
      if (ranks.rank() == 0)
        std::printf("minute %3.0f  volume %.17g m^3  crest %.17g m\n", step * kSeconds / 60, volume, crest);
    }
    halo.exchange(height, {{0, 1}, {0, 1}});
    for (const std::size_t c : cells) {
      east[c] -= kGravity * kSeconds / kMetres * std::min(depth[c], depth[c + 1]) * (height[c + 1] - height[c]);
      north[c] -= kGravity * kSeconds / kMetres * std::min(depth[c], depth[c + row]) * (height[c + row] - height[c]);
    }
    auto eastward = halo.start(east, {{1, 0}, {0, 0}});
    halo.exchange(north, {{0, 0}, {1, 0}});
    eastward.wait();
    for (const std::size_t c : cells)
      height[c] -= kSeconds / kMetres * (east[c] - east[c - 1] + north[c] - north[c - row]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
  try {
    simulate(argc > 1 ? argv[1] : "ocean.nc");
  } catch (const gridcache::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
