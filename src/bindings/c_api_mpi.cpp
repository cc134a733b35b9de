#include <gridcache/mpi.hpp>
#include <gridcache/service.hpp>
#include "bindings/handles.hpp"

using namespace gridcache;
using namespace gridcache::detail;

int gridcache_mpi_open(MPI_Comm comm, const char* file, const char* options, gridcache_grid** grid) {
  return without_exceptions([&] {
    GridSpec spec;
    mpi::collective(comm, std::string{"open "} + (file == nullptr ? "a grid" : file))->together([&] {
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
