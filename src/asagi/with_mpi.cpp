#include <atomic>

#include <gridcache/mpi.hpp>
#include "asagi/adapter.hpp"
#include "asagi/fortran_api.hpp"

namespace {

std::atomic<bool> comm_thread_started = false;

}  // namespace

namespace asagi {

Grid::Error Grid::setComm(MPI_Comm comm) {
  return static_cast<gridcache::compat::Adapter*>(this)->share(
      [&] { return gridcache::mpi::collective(comm, "call setComm"); });
}

Grid::Error Grid::startCommThread(int cpu, MPI_Comm comm) try {
  if (comm_thread_started.exchange(true)) return ALREADY_INITIALIZED;
  const int spare = gridcache::mpi::spare_cpu(comm, cpu < 0 ? -(cpu + 1) : 0);
  gridcache::mpi::pin_service_thread(cpu < 0 ? spare : cpu);
  return SUCCESS;
} catch (const std::exception& error) {
  gridcache::compat::warn(error.what());
  comm_thread_started = false;
  return MPI_ERROR;
}

void Grid::stopCommThread() {
  comm_thread_started = false;
  gridcache::mpi::pin_service_thread(-1);
}

int Grid::nodeLocalRank(MPI_Comm comm) try {
  return gridcache::mpi::collective(comm, "call nodeLocalRank")->rank_on_node();
} catch (const std::exception& error) {
  gridcache::compat::end_job(error.what());
}

}  // namespace asagi

void asagi_grid_set_comm(asagi_grid* handle, MPI_Comm comm) { handle->setComm(comm); }
asagi_error asagi_start_comm_thread(int cpu, MPI_Comm comm) { return asagi_grid::startCommThread(cpu, comm); }
void asagi_stop_comm_thread() { asagi_grid::stopCommThread(); }
int asagi_node_local_rank(MPI_Comm comm) { return asagi_grid::nodeLocalRank(comm); }

void asagi_fortran_set_comm(asagi_grid* grid, int comm) { grid->setComm(MPI_Comm_f2c(comm)); }
int asagi_fortran_start_comm_thread(int cpu, int comm) { return asagi_start_comm_thread(cpu, MPI_Comm_f2c(comm)); }
void asagi_fortran_stop_comm_thread() { asagi_stop_comm_thread(); }
int asagi_fortran_node_local_rank(int comm) { return asagi_node_local_rank(MPI_Comm_f2c(comm)); }
