// For the Fortran module, whose communicators are integers and whose arrays know their sizes.
#include "bindings/handles.hpp"

using namespace gridcache;
using namespace gridcache::detail;

struct FortranArray {
  void* data;
  size_t size;
  size_t first_extent;

  [[nodiscard]] bool is_flat() const { return first_extent == size; }

  template <class Element>
  [[nodiscard]] std::span<Element> as() const {
    return {static_cast<Element*>(data), size};
  }
};

namespace {

/// `values(n, fields)` has the right size, and would get wrong values.
void require_fields_first(const Grid& grid, const FortranArray& values) {
  const std::size_t fields = grid.point_functions().field_count;
  if (fields > 1 && !values.is_flat())
    require_count("fields in the first dimension of values", values.first_extent, fields);
}

template <class Value>
int sample(const gridcache_grid* handle, const FortranArray* arrays) {
  const FortranArray &points = arrays[0], &values = arrays[1], &status = arrays[2];
  return without_exceptions([&] {
    const Grid& grid = required(handle)->grid;
    if (!points.is_flat())
      require_count("coordinates in the first dimension of points", points.first_extent, grid.dimensions());
    require_fields_first(grid, values);
    grid.sample(points.as<const double>(), values.as<Value>(), status.as<Status>());
  });
}

template <class Value>
int sample_flat(const gridcache_grid* handle, std::span<const double> points, std::span<Value> values) {
  return without_exceptions([&] { required(handle)->grid.sample(points, values); });
}

}  // namespace

extern "C" {

GRIDCACHE_API int gridcache_fortran_at(const gridcache_grid* grid, size_t count, const double* point, double* value) {
  return without_exceptions([&] { *value = required(grid)->grid.at({point, count}); });
}

GRIDCACHE_API int gridcache_fortran_flat_single(const gridcache_grid* grid, size_t point_size, const double* points,
                                                size_t value_size, float* values) {
  return sample_flat<float>(grid, {points, point_size}, {values, value_size});
}
GRIDCACHE_API int gridcache_fortran_flat_double(const gridcache_grid* grid, size_t point_size, const double* points,
                                                size_t value_size, double* values) {
  return sample_flat<double>(grid, {points, point_size}, {values, value_size});
}

GRIDCACHE_API int gridcache_fortran_sample_single(const gridcache_grid* grid, const FortranArray* arrays) {
  return sample<float>(grid, arrays);
}
GRIDCACHE_API int gridcache_fortran_sample_double(const gridcache_grid* grid, const FortranArray* arrays) {
  return sample<double>(grid, arrays);
}

/// `arrays` are the values, in floats if `single`, and the status. Fortran's `c_column` is laid out like `Column`.
GRIDCACHE_API int gridcache_fortran_sample_columns(const gridcache_grid* handle, size_t column_count,
                                                   const Column* columns, const FortranArray* arrays, bool single) {
  return without_exceptions([&] {
    const Grid& grid = required(handle)->grid;
    const FortranArray &values = arrays[0], &status = arrays[1];
    require_fields_first(grid, values);
    if (single)
      grid.sample(std::span{columns, column_count}, values.as<float>(), status.as<Status>());
    else
      grid.sample(std::span{columns, column_count}, values.as<double>(), status.as<Status>());
  });
}

GRIDCACHE_API int gridcache_fortran_wrong_count(const char* what, size_t given, size_t needed) {
  return without_exceptions([&] { require_count(what, given, needed); });
}

GRIDCACHE_API int gridcache_fortran_open(int comm, const char* file, const char* options, gridcache_grid** grid) {
  return gridcache_mpi_open(MPI_Comm_f2c(comm), file, options, grid);
}
GRIDCACHE_API int gridcache_fortran_load(int comm, const char* yaml_file, gridcache_catalog** catalog) {
  return gridcache_mpi_load(MPI_Comm_f2c(comm), yaml_file, catalog);
}
GRIDCACHE_API int gridcache_fortran_report(int comm, const gridcache_grid* grid, gridcache_format format, char** text) {
  return gridcache_mpi_report(MPI_Comm_f2c(comm), grid, format, text);
}
GRIDCACHE_API int gridcache_fortran_serve(int world, const char* yaml_file) {
  return gridcache_serve(MPI_Comm_f2c(world), yaml_file);
}

GRIDCACHE_API int gridcache_fortran_connect(int world, int* own, gridcache_catalog** catalog) {
  MPI_Comm comm = MPI_COMM_NULL;
  const int code = gridcache_connect(MPI_Comm_f2c(world), &comm, catalog);
  *own = MPI_Comm_c2f(comm);
  return code;
}
}
