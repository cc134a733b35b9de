! With `use mpi`; examples/client.f90 has mpi_f08. Run beside the examples' ocean.nc and example.yaml.
program fortran_interface
  use, intrinsic :: iso_fortran_env, only: int8
  use mpi
  use gridcache
  implicit none
  type(gridcache_catalog) :: catalog
  type(gridcache_grid) :: grid
  type(gridcache_axis) :: latitude
  double precision :: points(2, 3) = reshape([-180d0, -90d0, 0d0, 95d0, -155d0, 20d0], [2, 3]), values(1, 3), every_other(6)
  real :: pairs(2, 3), transposed(3, 2)
  integer(int8) :: status(3)
  character(len=30) :: padded = "ocean.nc"
  character(len=:), allocatable :: text
  integer :: stat
  logical :: fit

  call MPI_Init(stat)
  grid = gridcache_open("absent.nc", stat=stat)
  text = gridcache_error_message()
  call expect(stat /= 0 .and. index(text, "absent.nc: No such file") > 0)
  grid = gridcache_open(MPI_COMM_WORLD, padded, "outside=nan")
  latitude = grid%axis(2)
  call expect(all([grid%dimensions(), grid%fields(), grid%levels()] == [2, 1, 1]))
  call expect(grid%field_name(1) == "elevation")
  call expect(latitude%name == "lat" .and. latitude%size == 721)
  call grid%sample(points, values, status)
  call expect(all(status == [GRIDCACHE_OK, GRIDCACHE_OUTSIDE, GRIDCACHE_OK]) .and. nint(values(1, 3)) == 2300)
  call grid%sample(points, every_other(::2))
  call expect(nint(every_other(5)) == 2300)
  call grid%sample(transpose(points), values, stat=stat)
  call expect(stat /= 0)
  call grid%sample(points, values(:, :2), stat=stat)
  call expect(stat /= 0)
  call grid%prefetch(points(:, 1), points(:, 3), fit)
  call expect(fit)
  call expect(index(grid%report(MPI_COMM_WORLD, json=.true.), '"sum": 12') > 0)
  call grid%close()

  grid = gridcache_open("ocean.nc", "outside=lat=clamp; units=elevation=cm")
  call expect(nint(grid%at([-180d0, -95d0])) == -420000)
  call grid%close()

  grid = gridcache_open("ocean.nc", "variables=elevation,elevation; outside=clamp")
  call grid%sample(points, pairs)
  call expect(all(nint(pairs(:, 3)) == 2300))
  call grid%sample(points, transposed, stat=stat)
  call expect(stat /= 0)

  pairs = 0
  call grid%sample_columns(pairs, points(1, :), points(2, :), status=status)
  call expect(all(nint(pairs(1, [1, 3])) == [-4200, 2300]) .and. status(2) == GRIDCACHE_OUTSIDE)
  call grid%sample_columns(every_other, points(1, 3:1:-1), [20d0, 0d0, -90d0])
  call expect(all(nint(every_other([1, 2, 5, 6])) == [2300, 2300, -4200, -4200]))
  call grid%sample_columns(pairs, points(1, :), stat=stat)
  call expect(stat /= 0)
  call grid%sample_columns(pairs, points(1, :), points(2, :2), stat=stat)
  call expect(stat /= 0)
  call grid%sample_columns(pairs(:, :2), points(1, :), points(2, :), stat=stat)
  call expect(stat /= 0)

  pairs = 0
  call grid%sample(points(:, 3), pairs(:, 1))
  call grid%sample(points(:, 3:3), pairs(:, 2:2))
  call grid%sample(points(:, 3), pairs(:, 3), status(2:2))
  call expect(all(nint(pairs) == 2300) .and. status(2) == GRIDCACHE_OK)
  every_other = 0
  call grid%sample(points(:, 3), every_other(:2))
  call grid%sample([points(:, 3), points(:, 3)], every_other(3:))
  call expect(all(nint(every_other) == 2300))
  call grid%sample(points(:1, 3), pairs(:, 1), stat=stat)
  call expect(stat /= 0)
  call grid%sample(points(:, 3), pairs(:1, 1), stat=stat)
  call expect(stat /= 0)
  call grid%close()
  call grid%sample(points(:, 3), pairs(:, 1), stat=stat)
  call expect(stat /= 0)

  catalog = gridcache_load(MPI_COMM_WORLD, "example.yaml")
  grid = catalog%grid("depth")
  call expect(nint(grid%at([-155d0, 20d0])) == 2300)
  call expect(index(grid%report(), "distributed") > 0)
  call catalog%close()
  call MPI_Finalize(stat)
  print *, "all right"

contains

  include "../asagi/expect.inc"

end program
