/* gridcache for C99. Each call is the C++ one of the like name, whose header says more.
 *
 * Calls that return int give 0, or else an error code; gridcache_last_error() then has the message. Only those that
 * take a communicator are collective, and closing what they opened. All but closing are thread-safe. Define
 * GRIDCACHE_NO_MPI to hide what needs MPI, and link only gridcache_core. */
#ifndef GRIDCACHE_H
#define GRIDCACHE_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <stddef.h>
#include <stdint.h>

#include <gridcache/export.h>
#ifndef GRIDCACHE_NO_MPI
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum gridcache_error {
  GRIDCACHE_SUCCESS = 0,
  GRIDCACHE_ERROR_USAGE,
  GRIDCACHE_ERROR_OPTION,
  GRIDCACHE_ERROR_FILE,
  GRIDCACHE_ERROR_VARIABLE,
  GRIDCACHE_ERROR_DIMENSIONS,
  GRIDCACHE_ERROR_LEVELS,
  GRIDCACHE_ERROR_OUTSIDE,
  GRIDCACHE_ERROR_MISSING,
  GRIDCACHE_ERROR_MEMORY,
  GRIDCACHE_ERROR_MPI
};

/* What a batch says of each point, in one byte. */
enum gridcache_status { GRIDCACHE_OK = 0, GRIDCACHE_OUTSIDE, GRIDCACHE_MISSING };
enum gridcache_format { GRIDCACHE_TABLE = 0, GRIDCACHE_JSON };

typedef struct gridcache_grid gridcache_grid;
typedef struct gridcache_catalog gridcache_catalog;

typedef struct gridcache_axis {
  const char* name; /* these live as long as the grid */
  const char* units;
  int64_t size;
  double lower, upper, step;
} gridcache_axis;

/* Of this thread's last failed call; valid until its next. */
GRIDCACHE_API const char* gridcache_last_error(void);

/* `options` is null, or as in "variables=vp,vs; interpolation=linear". */
GRIDCACHE_API int gridcache_open(const char* file, const char* options, gridcache_grid** grid);
/* Frees the handle. Null is fine; a catalog's grid is refused. */
GRIDCACHE_API int gridcache_close(gridcache_grid* grid);

GRIDCACHE_API int gridcache_load(const char* yaml_file, gridcache_catalog** catalog);
/* The grid belongs to the catalog. */
GRIDCACHE_API int gridcache_catalog_grid(const gridcache_catalog* catalog, const char* name, gridcache_grid** grid);
/* Frees the handle and its grids. After gridcache_connect, it also leaves the servers, and is not collective. */
GRIDCACHE_API int gridcache_catalog_close(gridcache_catalog* catalog);

/* These give 0 or null for a null grid, or an index that it lacks. */
GRIDCACHE_API size_t gridcache_dimensions(const gridcache_grid* grid);
GRIDCACHE_API size_t gridcache_fields(const gridcache_grid* grid);
GRIDCACHE_API size_t gridcache_levels(const gridcache_grid* grid);
GRIDCACHE_API const char* gridcache_field_name(const gridcache_grid* grid, size_t field);
GRIDCACHE_API int gridcache_get_axis(const gridcache_grid* grid, size_t dimension, gridcache_axis* axis);
/* The level belongs to the grid. */
GRIDCACHE_API int gridcache_level(const gridcache_grid* grid, size_t index, gridcache_grid** level);

/* Every field at one point. */
GRIDCACHE_API int gridcache_at(const gridcache_grid* grid, const double* point, double* values);
/* Every field at `count` points. `status` is null, or has a byte for each. */
GRIDCACHE_API int gridcache_sample(const gridcache_grid* grid, size_t count, const double* points, double* values,
                                   uint8_t* status);
GRIDCACHE_API int gridcache_sample_float(const gridcache_grid* grid, size_t count, const double* points, float* values,
                                         uint8_t* status);
/* The same for points in columns: coordinate `d` of point `i` is `columns[d][i * strides[d]]`. Null `strides` are 1. */
GRIDCACHE_API int gridcache_sample_columns(const gridcache_grid* grid, size_t count, const double* const* columns,
                                           const ptrdiff_t* strides, double* values, uint8_t* status);
GRIDCACHE_API int gridcache_sample_columns_float(const gridcache_grid* grid, size_t count, const double* const* columns,
                                                 const ptrdiff_t* strides, float* values, uint8_t* status);
GRIDCACHE_API int gridcache_read(const gridcache_grid* grid, const int64_t* first, const int64_t* count,
                                 double* values);
/* `all_fit` may be null. */
GRIDCACHE_API int gridcache_prefetch(const gridcache_grid* grid, const double* lower, const double* upper,
                                     int* all_fit);

/* This rank's count, by its name in reports. */
GRIDCACHE_API int gridcache_counter(const gridcache_grid* grid, const char* name, uint64_t* count);
/* This rank's report. The caller frees `text` with free(). */
GRIDCACHE_API int gridcache_report(const gridcache_grid* grid, enum gridcache_format format, char** text);

/* netCDF is not thread-safe: hold this lock around your own calls to it while other threads may be in gridcache. */
GRIDCACHE_API void gridcache_lock_netcdf(void);
GRIDCACHE_API void gridcache_unlock_netcdf(void);

#ifndef GRIDCACHE_NO_MPI
GRIDCACHE_API int gridcache_mpi_open(MPI_Comm comm, const char* file, const char* options, gridcache_grid** grid);
GRIDCACHE_API int gridcache_mpi_load(MPI_Comm comm, const char* yaml_file, gridcache_catalog** catalog);
GRIDCACHE_API int gridcache_mpi_report(MPI_Comm comm, const gridcache_grid* grid, enum gridcache_format format,
                                       char** text);
GRIDCACHE_API int gridcache_serve(MPI_Comm world, const char* yaml_file);
GRIDCACHE_API int gridcache_connect(MPI_Comm world, MPI_Comm* own, gridcache_catalog** catalog);
#endif

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
