#include "asagi/fortran_api.hpp"

void asagi_fortran_set_comm(asagi_grid* /*grid*/, int /*comm*/) {}
int asagi_fortran_start_comm_thread(int /*cpu*/, int /*comm*/) { return asagi_grid::SUCCESS; }
void asagi_fortran_stop_comm_thread() {}
int asagi_fortran_node_local_rank(int /*comm*/) { return 0; }
