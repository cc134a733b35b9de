/* A client of a grid service, in C: mpirun -np 1 gridcache serve example.yaml : -np 2 client_c */
#include <gridcache.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int code) {
  if (code == GRIDCACHE_SUCCESS) return;
  fprintf(stderr, "client: %s\n", gridcache_last_error());
  MPI_Finalize(); /* connect fails on all ranks together */
  exit(1);
}

int main(int argc, char** argv) {
  MPI_Comm comm;
  gridcache_catalog* catalog;
  gridcache_grid* depth;
  const double points[] = {142.4, 38.25, -155, 20, -30, -60};
  float values[3];
  uint64_t transfers;
  int rank, ranks;

  MPI_Init(&argc, &argv);
  check(gridcache_connect(MPI_COMM_WORLD, &comm, &catalog));
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);

  check(gridcache_catalog_grid(catalog, "depth", &depth));
  check(gridcache_sample_float(depth, 3, points, values, NULL));
  check(gridcache_counter(depth, "mpi_transfers", &transfers));
  printf("C rank %d of %d: %.1f %.1f %.1f m, %d transfers\n", rank, ranks, values[0], values[1], values[2],
         (int)transfers);

  check(gridcache_catalog_close(catalog));
  MPI_Finalize();
  return 0;
}
