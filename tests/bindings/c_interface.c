/* Run beside the examples' ocean.nc and example.yaml. */
#include <gridcache.h>
#include <string.h>

#include "asagi/expect.h"

static void fail_during_exit(void) {
  gridcache_grid* grid;
  EXPECT(strstr(gridcache_last_error(), "the point (0, 95) is outside"));
  EXPECT(gridcache_open("absent.nc", "outside=never", &grid) != 0 && strstr(gridcache_last_error(), "'never'"));
}

int main(int argc, char** argv) {
  gridcache_grid *grid, *level;
  gridcache_catalog* catalog;
  gridcache_axis axis;
  const double points[] = {-180, -90, 0, 95};
  const int64_t first[] = {0, 0}, count[] = {1, 1};
  double values[2], value;
  uint8_t status[2];
  uint64_t outside;
  char* text;
  int rank, fit = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  EXPECT(gridcache_open("absent.nc", NULL, &grid) == GRIDCACHE_ERROR_FILE && grid == NULL &&
         strstr(gridcache_last_error(), "absent.nc"));
  EXPECT(gridcache_at(grid, points, &value) == GRIDCACHE_ERROR_USAGE);
  EXPECT(gridcache_mpi_open(MPI_COMM_WORLD, "ocean.nc", rank == 1 ? "outside=never" : "", &grid) ==
         GRIDCACHE_ERROR_OPTION);
  EXPECT(gridcache_mpi_open(MPI_COMM_WORLD, "ocean.nc", "outside = nan; storage=on_demand", &grid) == 0);
  EXPECT(gridcache_dimensions(grid) == 2 && gridcache_fields(grid) == 1 &&
         strcmp(gridcache_field_name(grid, 0), "elevation") == 0);
  EXPECT(gridcache_get_axis(grid, 1, &axis) == 0 && axis.size == 721 && axis.upper == 90 &&
         gridcache_get_axis(grid, 2, &axis) != 0);
  EXPECT(gridcache_prefetch(grid, points, points, &fit) == 0 && fit == 1);
  EXPECT(gridcache_sample(grid, (size_t)-1, points, values, NULL) != 0 && strstr(gridcache_last_error(), "negative"));
  EXPECT(gridcache_sample(grid, 2, points, values, status) == 0 && values[0] == -4200 &&
         status[1] == GRIDCACHE_OUTSIDE);
  {
    const double longitudes[] = {-180, -155}, latitudes[] = {20, 0, -90};
    const double* columns[] = {longitudes, latitudes + 2};
    const ptrdiff_t strides[] = {1, -2};
    float floats[2];
    EXPECT(gridcache_sample_columns(grid, 2, columns, strides, values, status) == 0 && values[0] == -4200 &&
           values[1] == 2300 && status[1] == GRIDCACHE_OK);
    EXPECT(gridcache_sample_columns_float(grid, 1, columns, NULL, floats, NULL) == 0 && floats[0] == -4200);
    EXPECT(gridcache_sample_columns(grid, 2, NULL, NULL, values, NULL) == GRIDCACHE_ERROR_USAGE);
  }
  EXPECT(gridcache_read(grid, first, count, &value) == 0 && value == -4200);
  EXPECT(gridcache_levels(grid) == 1 && gridcache_level(grid, 0, &level) == 0 && gridcache_level(grid, 1, &level) != 0);
  EXPECT(gridcache_counter(grid, "outside", &outside) == 0 && outside == 1 &&
         gridcache_counter(grid, "other", &outside) != 0);
  EXPECT(gridcache_mpi_report(MPI_COMM_WORLD, grid, GRIDCACHE_JSON, &text) == 0 && strstr(text, "\"sum\": 12"));
  free(text);
  EXPECT(gridcache_close(grid) == 0);

  EXPECT(gridcache_mpi_open(MPI_COMM_WORLD, "ocean.nc", "slice=lat=-90; units=elevation=km", &grid) == 0);
  EXPECT(gridcache_dimensions(grid) == 1 && gridcache_at(grid, points, &value) == 0 && value == -4.2F &&
         gridcache_close(grid) == 0);

  EXPECT(gridcache_load("example.yaml", &catalog) == 0 &&
         gridcache_catalog_grid(catalog, "dept", &grid) == GRIDCACHE_ERROR_VARIABLE);
  EXPECT(gridcache_catalog_grid(catalog, "depth", &grid) == 0 && gridcache_close(grid) == GRIDCACHE_ERROR_USAGE);
  EXPECT(gridcache_at(grid, points + 2, &value) == GRIDCACHE_ERROR_OUTSIDE && gridcache_catalog_close(catalog) == 0);
  MPI_Finalize();
  EXPECT(atexit(fail_during_exit) == 0);
  return puts("all right") < 0;
}
