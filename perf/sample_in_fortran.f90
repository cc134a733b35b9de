! For service_bench.cpp. The first call opens the grid.
subroutine sample_in_fortran(path, length, count, points, values) bind(c)
  use, intrinsic :: iso_c_binding
  use gridcache
  implicit none
  integer(c_size_t), value :: length, count
  character(kind=c_char), intent(in) :: path(length)
  real(c_double), intent(in) :: points(2, count)
  real(c_float), intent(out) :: values(count)
  type(gridcache_grid), save :: grid

  if (grid%dimensions() == 0) grid = gridcache_open(transfer(path, repeat(" ", length)), "registration=cell")
  call grid%sample(points, values)
end subroutine
