! A client of a grid service, in Fortran: mpirun -np 1 gridcache serve example.yaml : -np 2 client_fortran
program client
  use mpi_f08
  use gridcache
  implicit none
  type(MPI_Comm) :: comm
  type(gridcache_catalog) :: catalog
  type(gridcache_grid) :: depth
  double precision :: points(2, 3) = reshape([142.4d0, 38.25d0, -155d0, 20d0, -30d0, -60d0], [2, 3])
  real :: values(3)
  integer :: rank, ranks, stat

  call MPI_Init()
  catalog = gridcache_connect(MPI_COMM_WORLD, comm, stat)
  if (stat /= 0) then
    print "(2a)", "client: ", gridcache_error_message()
    call MPI_Finalize()
    stop 1
  end if
  call MPI_Comm_rank(comm, rank)
  call MPI_Comm_size(comm, ranks)

  depth = catalog%grid("depth")
  call depth%prefetch([140d0, 35d0], [145d0, 40d0])
  call depth%sample(points, values)
  print "(a, i0, a, i0, a, 3(1x, f0.1), a, i0, a)", "Fortran rank ", rank, " of ", ranks, ":", values, " m, ", &
    depth%counter("mpi_transfers"), " transfers"

  call catalog%close()
  call MPI_Finalize()
end program
