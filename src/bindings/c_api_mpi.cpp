#include <gridcache/mpi.hpp>
#include <gridcache/service.hpp>
#include "bindings/handles.hpp"
#include "comm/communicator.hpp"

using namespace gridcache;
using namespace gridcache::detail;

int gridcache_mpi_open(MPI_Comm comm, const char* file, const char* options, gridcache_grid** grid) {
  return without_exceptions([&] {
    GridSpec spec;
    Communicator::duplicate(comm, std::string{"open "} + (file == nullptr ? "a grid" : file)).together([&] {
      *required(grid) = nullptr;
      spec.levels = {{required(file), options_from(options)}};
    });
    *grid = new gridcache_grid{mpi::open(comm, spec), false};
  });
}

int gridcache_mpi_load(MPI_Comm comm, const char* yaml_file, gridcache_catalog** catalog) {
  return without_exceptions([&] {
    *required(catalog) = nullptr;
    *catalog = new gridcache_catalog{mpi::load(comm, yaml_file == nullptr ? "" : yaml_file)};
  });
}

int gridcache_mpi_report(MPI_Comm comm, const gridcache_grid* grid, gridcache_format format, char** text) {
  return without_exceptions([&] { *required(text) = text_of(mpi::report(comm, required(grid)->grid), format); });
}

int gridcache_serve(MPI_Comm world, const char* yaml_file) {
  return without_exceptions([&] { mpi::serve(world, yaml_file == nullptr ? "" : yaml_file); });
}

int gridcache_connect(MPI_Comm world, MPI_Comm* own, gridcache_catalog** catalog) {
  return without_exceptions([&] {
    *required(catalog) = nullptr;
    *required(own) = MPI_COMM_NULL;
    const mpi::Connection connection = mpi::connect(world);
    *own = connection.comm;
    *catalog = new gridcache_catalog{connection.catalog, connection.leave};
  });
}

// For the Fortran module, whose communicators are integers and whose arrays know their sizes.
extern "C" {

int gridcache_fortran_at(const gridcache_grid* grid, size_t count, const double* point, double* value) {
  return without_exceptions([&] { *value = required(grid)->grid.at({point, count}); });
}

int gridcache_fortran_sample(const gridcache_grid* grid, size_t coordinate_count, const double* points,
                             size_t value_count, void* values, int doubles, size_t status_count, Status* status) {
  const auto sample = [&](auto* typed) {
    required(grid)->grid.sample({points, coordinate_count}, std::span{typed, value_count}, {status, status_count});
  };
  return without_exceptions(
      [&] { doubles != 0 ? sample(static_cast<double*>(values)) : sample(static_cast<float*>(values)); });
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
