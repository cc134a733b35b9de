// Every rank looks up depths in a grid that the job shares: mpirun -np 2 stations example.yaml
#include <cstdio>
#include <vector>

#include <gridcache/mpi.hpp>

int main(int argc, char** argv) {
  int threading = 0, rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    const auto catalog = gridcache::mpi::load(MPI_COMM_WORLD, argc > 1 ? argv[1] : "example.yaml");
    const gridcache::Grid& depth = catalog.grid("depth");

    std::vector<double> track;  // lon lat lon lat ...
    for (int step = 0; step < 1000; ++step) track.insert(track.end(), {140 + 0.1 * step, 38.0 - rank});
    std::vector<float> along_track(track.size() / 2);
    depth.sample(track, along_track);

    std::printf("rank %d: %.1f m at 142.4 E, %.1f m at the end of its track\n", rank, depth.at({142.4, 38.0 - rank}),
                along_track.back());
    std::fflush(stdout);
    const std::string report = gridcache::mpi::report(MPI_COMM_WORLD, depth).table();
    if (rank == 0) std::fputs(report.c_str(), stdout);
  } catch (const gridcache::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
