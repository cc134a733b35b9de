/* Every C function, with or without MPI. */
#include <asagi.h>

#include "expect.h"

asagi_grid* grid; /* global, so that leaving it open is no leak */

int main(int argc, char** argv) {
  const double position[3] = {21, 30, 40};
  unsigned int length = 3;
  unsigned long displacement = 0;
  asagi_type type = ASAGI_FLOAT;
  float cell[3];
  grid = asagi_grid_create_struct(1, &length, &displacement, &type);
  asagi_grid* failing = asagi_grid_create_array(ASAGI_DOUBLE);
#ifndef ASAGI_NOMPI
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT(asagi_node_local_rank(MPI_COMM_WORLD) == rank);
  EXPECT(asagi_start_comm_thread(1 << 20, MPI_COMM_WORLD) == ASAGI_SUCCESS);
  asagi_grid_set_comm(grid, MPI_COMM_WORLD);
  asagi_grid_set_comm(failing, MPI_COMM_WORLD);
  if (rank == 1) asagi_grid_set_param(failing, "GRID", "nonsense", 0);
  EXPECT(asagi_grid_open(failing, "displacement.nc", 0) == ASAGI_INVALID_VALUE);
#else
  (void)argc, (void)argv;
  EXPECT(asagi_grid_open(failing, "material.nc", 0) == ASAGI_VAR_NOT_FOUND);
#endif
  asagi_grid_close(failing);
  asagi_grid_close(asagi_grid_create(ASAGI_BYTE));

  asagi_grid_set_threads(grid, 1);
  asagi_grid_set_param(grid, "variable", "data", 0);
  EXPECT(asagi_grid_open(grid, "material.nc", 0) == ASAGI_SUCCESS);
  EXPECT(asagi_grid_dimensions(grid) == 3 && asagi_grid_var_size(grid) == 12 && asagi_grid_delta(grid, 0, 0) == 10);
  EXPECT(asagi_grid_min(grid, 0) > -5 && asagi_grid_min(grid, 0) < -4.999999 && asagi_grid_max(grid, 0) > 394.999999);
  EXPECT(asagi_grid_get_byte(grid, position, 0) == 20 && asagi_grid_get_int(grid, position, 0) == 20);
  EXPECT(asagi_grid_get_long(grid, position, 0) == 20 && asagi_grid_get_float(grid, position, 0) == 20);
  EXPECT(asagi_grid_get_double(grid, position, 0) == 20);
  asagi_grid_get_buf(grid, cell, position, 0);
  EXPECT(cell[1] == 30 && cell[2] == 40);
#ifndef ASAGI_NOMPI
  asagi_grid_close(grid);
  asagi_stop_comm_thread();
  MPI_Finalize();
#endif
  return 0; /* without MPI the grid stays open, and is reported all the same */
}
