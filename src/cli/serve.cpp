#include <gridcache/service.hpp>
#include "cli/subcommands.hpp"

namespace gridcache::cli {

void serve(const Job& job, const std::string& yaml_file) {
  if (!job.uses_mpi())
    throw UsageError{"serve runs beside its clients, as in: mpirun -np 1 gridcache serve GRIDS.yaml : -np N PROGRAM"};
  mpi::serve(MPI_COMM_WORLD, yaml_file);
}

}  // namespace gridcache::cli
