! As sam(oa)^2 does it: the module is included, and several grids with a time axis open inside one OpenMP region.
#include "asagi.f90"

program samoa
  use asagi
#ifndef ASAGI_NOMPI
  use mpi
#endif
  implicit none
  integer :: grids(3), comm, g, ierror
  real(c_double), parameter :: pos(3) = [3.2d0, 2d0, 125d0]
  real(c_float), target :: cell(1)
  character(len=40) :: file = "displacement.nc"

  comm = 0
#ifndef ASAGI_NOMPI
  call MPI_Init(ierror)
  comm = MPI_COMM_WORLD
#endif
  ierror = asagi_start_comm_thread(sched_cpu=-1, comm=comm)
  call expect(ierror == ASAGI_SUCCESS)
  call expect(asagi_node_local_rank(comm) >= 0)
  grids(1) = asagi_grid_create()
  grids(2) = asagi_grid_create_array(basictype=ASAGI_FLOAT)
  grids(3) = asagi_grid_create_struct(1, [1], [0_c_long], [ASAGI_FLOAT])
  do g = 1, 3
    call asagi_grid_set_comm(grids(g), comm)
    call asagi_grid_set_threads(grid_id=grids(g), threads=2)
    call asagi_grid_set_param(grids(g), "time-dimension", "2")
  end do
  call asagi_grid_set_param(grid_id=grids(1), name="grid", value="cache")
  call asagi_grid_set_param(grids(1), "variable", "b", level=1)
  call asagi_grid_set_param(grids(2), "variable", "b")

  !$omp parallel num_threads(2) private(g)
  do g = 1, 3
    call expect(asagi_grid_open(grid_id=grids(g), filename=file) == ASAGI_SUCCESS)
  end do
  call expect(asagi_grid_open(grids(1), file, 1) == ASAGI_SUCCESS)
  call expect(asagi_grid_open(grids(1), "nowhere.nc", 2) == ASAGI_NOT_OPEN)
  call expect(nint(asagi_grid_get_float(grids(1), pos)) == 323)
  call expect(nint(asagi_grid_get_double(grid_id=grids(1), pos=pos, level=1)) == -3)
  call expect(asagi_grid_get_int(grids(2), pos) == -3)
  call expect(asagi_grid_get_long(grids(3), pos) == 323_c_long)
  !$omp end parallel

  call expect(asagi_grid_get_byte(grids(1), [65d0, 0d0, 0d0]) == char(19))
  call asagi_grid_get_buf(grids(3), buf=c_loc(cell), pos=pos)
  call expect(nint(cell(1)) == 323)
  call expect(asagi_grid_dimensions(grids(1)) == 3)
  call expect(asagi_grid_var_size(grids(1)) == 4)
  call expect(nint(asagi_grid_min(grids(1), n=2)) == -30)
  call expect(nint(asagi_grid_max(grids(1), 2)) == 210)
  call expect(nint(asagi_grid_delta(grids(1), 2)) == 60)
  do g = 1, 3
    call asagi_grid_close(grids(g))
  end do
  call asagi_stop_comm_thread()
#ifndef ASAGI_NOMPI
  call MPI_Finalize(ierror)
#endif
  print *, "all right"

contains

  include "expect.inc"

end program
