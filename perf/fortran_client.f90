! A Fortran program's use of one grid; clients.hpp calls it.
module fortran_client
  use, intrinsic :: iso_c_binding
  use gridcache
  implicit none
  type(gridcache_catalog) :: catalog
  type(gridcache_grid) :: grid

contains

  subroutine fortran_load(yaml, length) bind(c)
    integer(c_size_t), value :: length
    character(kind=c_char), intent(in) :: yaml(length)
    catalog = gridcache_load(transfer(yaml, repeat(" ", length)))
    grid = catalog%grid("z")
  end subroutine

  subroutine fortran_sample(dims, fields, batch, batches, points, values) bind(c)
    integer(c_size_t), value :: dims, fields, batch, batches
    real(c_double), intent(in) :: points(dims, batch, batches)
    real(c_float), intent(out) :: values(fields, batch, batches)
    integer(c_size_t) :: n
    do n = 1, batches
      call grid%sample(points(:, :, n), values(:, :, n))
    end do
  end subroutine

  subroutine fortran_at(dims, count, points, values) bind(c)
    integer(c_size_t), value :: dims, count
    real(c_double), intent(in) :: points(dims, count)
    real(c_float), intent(out) :: values(count)
    integer(c_size_t) :: n
    do n = 1, count
      values(n) = real(grid%at(points(:, n)), c_float)
    end do
  end subroutine

  subroutine fortran_close() bind(c)
    call catalog%close()
  end subroutine

end module
