// What asagi.f90 calls beside the C functions: its handles and communicators are integers.
#pragma once

#include <asagi.h>

extern "C" {

ASAGI_API int asagi_fortran_adopt(asagi_grid* grid);
ASAGI_API asagi_grid* asagi_fortran_grid(int grid_id);
ASAGI_API void asagi_fortran_close(int grid_id);

// Without MPI, these do nothing.
ASAGI_API void asagi_fortran_set_comm(asagi_grid* grid, int comm);
ASAGI_API int asagi_fortran_start_comm_thread(int cpu, int comm);
ASAGI_API void asagi_fortran_stop_comm_thread();
ASAGI_API int asagi_fortran_node_local_rank(int comm);
}
