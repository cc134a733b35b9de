// For the Fortran module, whose communicators are integers and whose arrays know their sizes.
#include "bindings/handles.hpp"
#include "grid/sampling.hpp"

using namespace gridcache;
using namespace gridcache::detail;

struct FortranArray {
  void* data;
  size_t size;
  size_t first_extent;  ///< 0 if it has only one dimension

  [[nodiscard]] bool is_column_of(size_t count) const {
    return size == count && (first_extent == count || first_extent == 0);
  }

  template <class Element>
  [[nodiscard]] std::span<Element> as() const {
    return {static_cast<Element*>(data), size};
  }
};

namespace {

template <class Value>
[[gnu::noinline]] int sample_several(const gridcache_grid* handle, const FortranArray* arrays) {
  const FortranArray &points = arrays[0], &values = arrays[1], &status = arrays[2];
  return without_exceptions([&] {
    const Grid& grid = required(handle)->grid;
    const std::size_t fields = grid.path().field_count;
    // points(n, dimensions) and values(n, fields) have the right sizes, and would give wrong values.
    if (points.first_extent > 0)
      require_count("coordinates in the first dimension of points", points.first_extent, grid.dimensions());
    if (fields > 1 && values.first_extent > 0)
      require_count("fields in the first dimension of values", values.first_extent, fields);
    sample_points(grid, count_points(grid, values.size), points.as<const double>(), values.as<Value>(),
                  status.as<Status>());
  });
}

/// One point, as a loop over a mesh asks for, takes less time than the checks of a batch.
template <class Value>
int sample(const gridcache_grid* handle, const FortranArray* arrays) {
  if (handle == nullptr) return sample_several<Value>(handle, arrays);
  const PointPath& path = handle->grid.path();
  if (!arrays[0].is_column_of(path.dimensions) || !arrays[1].is_column_of(path.field_count) || arrays[2].size != 0)
    return sample_several<Value>(handle, arrays);
  return without_exceptions([&] { path.fields(arrays[0].as<const double>().data(), arrays[1].as<Value>().data()); });
}

}  // namespace

extern "C" {

int gridcache_fortran_at(const gridcache_grid* grid, size_t count, const double* point, double* value) {
  return without_exceptions([&] { *value = required(grid)->grid.at({point, count}); });
}

int gridcache_fortran_sample_single(const gridcache_grid* grid, const FortranArray* arrays) {
  return sample<float>(grid, arrays);
}
int gridcache_fortran_sample_double(const gridcache_grid* grid, const FortranArray* arrays) {
  return sample<double>(grid, arrays);
}

int gridcache_fortran_wrong_count(const char* what, size_t given, size_t needed) {
  return without_exceptions([&] { require_count(what, given, needed); });
}

int gridcache_fortran_open(int comm, const char* file, const char* options, gridcache_grid** grid) {
  return gridcache_mpi_open(MPI_Comm_f2c(comm), file, options, grid);
}
int gridcache_fortran_load(int comm, const char* yaml_file, gridcache_catalog** catalog) {
  return gridcache_mpi_load(MPI_Comm_f2c(comm), yaml_file, catalog);
}
int gridcache_fortran_report(int comm, const gridcache_grid* grid, gridcache_format format, char** text) {
  return gridcache_mpi_report(MPI_Comm_f2c(comm), grid, format, text);
}
int gridcache_fortran_serve(int world, const char* yaml_file) {
  return gridcache_serve(MPI_Comm_f2c(world), yaml_file);
}

int gridcache_fortran_connect(int world, int* own, gridcache_catalog** catalog) {
  MPI_Comm comm = MPI_COMM_NULL;
  const int code = gridcache_connect(MPI_Comm_f2c(world), &comm, catalog);
  *own = MPI_Comm_c2f(comm);
  return code;
}
}
