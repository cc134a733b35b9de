! The C functions of gridcache.h, as the gridcache module calls them.
module gridcache_c
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: c_array
    type(c_ptr) :: data
    integer(c_size_t) :: size, first_extent
  end type

  type, bind(c) :: c_column
    type(c_ptr) :: data
    integer(c_size_t) :: size
    integer(c_ptrdiff_t) :: stride
  end type

  type, bind(c) :: c_axis
    type(c_ptr) :: name, units
    integer(c_int64_t) :: size
    real(c_double) :: lower, upper, step
  end type

  interface
    type(c_ptr) function c_last_error() bind(c, name="gridcache_last_error")
      import
    end function
    integer(c_int) function c_open(file, options, grid) bind(c, name="gridcache_open")
      import
      character(kind=c_char), intent(in) :: file(*), options(*)
      type(c_ptr), intent(out) :: grid
    end function
    integer(c_int) function c_close(grid) bind(c, name="gridcache_close")
      import
      type(c_ptr), value :: grid
    end function
    integer(c_int) function c_load(file, catalog) bind(c, name="gridcache_load")
      import
      character(kind=c_char), intent(in) :: file(*)
      type(c_ptr), intent(out) :: catalog
    end function
    integer(c_int) function c_catalog_grid(catalog, name, grid) bind(c, name="gridcache_catalog_grid")
      import
      type(c_ptr), value :: catalog
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: grid
    end function
    integer(c_int) function c_catalog_close(catalog) bind(c, name="gridcache_catalog_close")
      import
      type(c_ptr), value :: catalog
    end function
    integer(c_size_t) function c_dimensions(grid) bind(c, name="gridcache_dimensions")
      import
      type(c_ptr), value :: grid
    end function
    integer(c_size_t) function c_fields(grid) bind(c, name="gridcache_fields")
      import
      type(c_ptr), value :: grid
    end function
    integer(c_size_t) function c_levels(grid) bind(c, name="gridcache_levels")
      import
      type(c_ptr), value :: grid
    end function
    type(c_ptr) function c_field_name(grid, field) bind(c, name="gridcache_field_name")
      import
      type(c_ptr), value :: grid
      integer(c_size_t), value :: field
    end function
    integer(c_int) function c_get_axis(grid, dimension, axis) bind(c, name="gridcache_get_axis")
      import
      type(c_ptr), value :: grid
      integer(c_size_t), value :: dimension
      type(c_axis), intent(out) :: axis
    end function
    integer(c_int) function c_level(grid, index, level) bind(c, name="gridcache_level")
      import
      type(c_ptr), value :: grid
      integer(c_size_t), value :: index
      type(c_ptr), intent(out) :: level
    end function
    integer(c_int) function c_prefetch(grid, lower, upper, all_fit) bind(c, name="gridcache_prefetch")
      import
      type(c_ptr), value :: grid
      real(c_double), intent(in) :: lower(*), upper(*)
      integer(c_int), intent(out) :: all_fit
    end function
    integer(c_int) function c_counter(grid, name, count) bind(c, name="gridcache_counter")
      import
      type(c_ptr), value :: grid
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), intent(out) :: count
    end function
    integer(c_int) function c_report(grid, format, text) bind(c, name="gridcache_report")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: format
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function c_fortran_open(comm, file, options, grid) bind(c, name="gridcache_fortran_open")
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: file(*), options(*)
      type(c_ptr), intent(out) :: grid
    end function
    integer(c_int) function c_fortran_load(comm, file, catalog) bind(c, name="gridcache_fortran_load")
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: file(*)
      type(c_ptr), intent(out) :: catalog
    end function
    integer(c_int) function c_fortran_report(comm, grid, format, text) bind(c, name="gridcache_fortran_report")
      import
      integer(c_int), value :: comm
      type(c_ptr), value :: grid
      integer(c_int), value :: format
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function c_fortran_serve(world, file) bind(c, name="gridcache_fortran_serve")
      import
      integer(c_int), value :: world
      character(kind=c_char), intent(in) :: file(*)
    end function
    integer(c_int) function c_fortran_connect(world, own, catalog) bind(c, name="gridcache_fortran_connect")
      import
      integer(c_int), value :: world
      integer(c_int), intent(out) :: own
      type(c_ptr), intent(out) :: catalog
    end function
    integer(c_int) function c_fortran_at(grid, count, point, value) bind(c, name="gridcache_fortran_at")
      import
      type(c_ptr), value :: grid
      integer(c_size_t), value :: count
      real(c_double), intent(in) :: point(*)
      real(c_double), intent(out) :: value
    end function
    integer(c_int) function c_fortran_flat_single(grid, point_size, points, value_size, values) &
        bind(c, name="gridcache_fortran_flat_single")
      import
      type(c_ptr), value :: grid, points, values
      integer(c_size_t), value :: point_size, value_size
    end function
    integer(c_int) function c_fortran_flat_double(grid, point_size, points, value_size, values) &
        bind(c, name="gridcache_fortran_flat_double")
      import
      type(c_ptr), value :: grid, points, values
      integer(c_size_t), value :: point_size, value_size
    end function
    integer(c_int) function c_fortran_sample_single(grid, arrays) bind(c, name="gridcache_fortran_sample_single")
      import
      type(c_ptr), value :: grid
      type(c_array), intent(in) :: arrays(3)
    end function
    integer(c_int) function c_fortran_sample_double(grid, arrays) bind(c, name="gridcache_fortran_sample_double")
      import
      type(c_ptr), value :: grid
      type(c_array), intent(in) :: arrays(3)
    end function
    integer(c_int) function c_fortran_sample_columns(grid, column_count, columns, arrays, single) &
        bind(c, name="gridcache_fortran_sample_columns")
      import
      type(c_ptr), value :: grid
      integer(c_size_t), value :: column_count
      type(c_column), intent(in) :: columns(*)
      type(c_array), intent(in) :: arrays(2)
      logical(c_bool), value :: single
    end function
    integer(c_int) function c_fortran_wrong_count(what, given, needed) bind(c, name="gridcache_fortran_wrong_count")
      import
      character(kind=c_char), intent(in) :: what(*)
      integer(c_size_t), value :: given, needed
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
    subroutine c_free(memory) bind(c, name="free")
      import
      type(c_ptr), value :: memory
    end subroutine
    subroutine gridcache_lock_netcdf() bind(c)
    end subroutine
    subroutine gridcache_unlock_netcdf() bind(c)
    end subroutine
  end interface

contains

  function to_c(text)
    character(len=*), optional, intent(in) :: text
    character(kind=c_char, len=:), allocatable :: to_c
    to_c = c_null_char
    if (present(text)) to_c = trim(text) // c_null_char
  end function

  function from_c(text)
    type(c_ptr), intent(in) :: text
    character(len=:), allocatable :: from_c
    character(kind=c_char), pointer :: letters(:)
    from_c = ""
    if (.not. c_associated(text)) return
    call c_f_pointer(text, letters, [c_strlen(text)])
    from_c = transfer(letters, repeat(" ", size(letters)))
  end function

  ! Inlined in the gridcache module, it would slow the call for one point.
  integer(c_int) function with_arrays(sample, grid, points, values, status)
    procedure(c_fortran_sample_single) :: sample
    type(c_ptr), value :: grid
    type(*), target :: points(..), values(..)
    type(*), target, optional :: status(..)
    type(c_array) :: arrays(3)
    call describe(points, arrays(1))
    call describe(values, arrays(2))
    arrays(3) = c_array(c_null_ptr, 0, 0)
    if (present(status)) call describe(status, arrays(3))
    with_arrays = sample(grid, arrays)
  end function

  integer(c_int) function with_columns(grid, single, values, status, x1, x2, x3, x4, x5, x6, x7)
    type(c_ptr), value :: grid
    logical, intent(in) :: single
    type(*), target :: values(..)
    type(*), target, optional :: status(..)
    real(c_double), target, optional, intent(in) :: x1(:), x2(:), x3(:), x4(:), x5(:), x6(:), x7(:)
    type(c_column) :: columns(7)
    type(c_array) :: arrays(2)
    integer(c_size_t) :: count
    count = 0
    call add(x1); call add(x2); call add(x3); call add(x4); call add(x5); call add(x6); call add(x7)
    call describe(values, arrays(1))
    arrays(2) = c_array(c_null_ptr, 0, 0)
    if (present(status)) call describe(status, arrays(2))
    with_columns = c_fortran_sample_columns(grid, count, columns, arrays, logical(single, c_bool))
  contains
    subroutine add(x)
      real(c_double), target, optional, intent(in) :: x(:)
      if (.not. present(x)) return
      count = count + 1
      columns(count) = c_column(c_null_ptr, size(x, kind=c_size_t), 1)
      if (size(x, kind=c_size_t) > 0) columns(count)%data = c_loc(x(1))
      if (size(x, kind=c_size_t) > 1) columns(count)%stride = (address(x(2)) - address(x(1))) / int(c_sizeof(x(1)))
    end subroutine

    integer(c_intptr_t) function address(number)
      real(c_double), target, intent(in) :: number
      address = transfer(c_loc(number), address)
    end function
  end function

  subroutine describe(numbers, array)
    type(*), target :: numbers(..)
    type(c_array), intent(out) :: array
    array%data = c_loc(numbers)
    if (rank(numbers) == 2) then  ! the usual rank, without the loop of a general size
      array%first_extent = size(numbers, 1, c_size_t)
      array%size = array%first_extent * size(numbers, 2, c_size_t)
    else
      array%first_extent = 1
      if (rank(numbers) > 0) array%first_extent = size(numbers, 1, c_size_t)
      array%size = size(numbers, kind=c_size_t)
    end if
  end subroutine

end module
