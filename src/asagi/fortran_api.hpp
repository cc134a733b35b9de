// What asagi.f90 calls beside the C functions: its handles and communicators are integers.
#pragma once

#include <asagi.h>

extern "C" {

int asagi_fortran_adopt(asagi_grid* grid);
asagi_grid* asagi_fortran_grid(int grid_id);
void asagi_fortran_close(int grid_id);

// Without MPI, these do nothing.
void asagi_fortran_set_comm(asagi_grid* grid, int comm);
int asagi_fortran_start_comm_thread(int cpu, int comm);
void asagi_fortran_stop_comm_thread();
int asagi_fortran_node_local_rank(int comm);
}
