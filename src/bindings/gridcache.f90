! gridcache for Fortran. Each call is the C++ one of the like name; those that take a communicator are collective, as
! is closing what they opened, and all but closing are thread-safe.
!
! A call that fails sets its optional `stat` to a code other than 0, and gridcache_error_message() says why. Without
! `stat` it prints the message and stops the program. Fields, axes and levels count from 1.
module gridcache
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit, int8, int64, real32, real64
  use mpi_f08, only: MPI_Comm
  use gridcache_c
  implicit none
  private
  public :: gridcache_open, gridcache_load, gridcache_connect, gridcache_serve, gridcache_error_message
  public :: gridcache_lock_netcdf, gridcache_unlock_netcdf

  integer(int8), parameter, public :: GRIDCACHE_OK = 0, GRIDCACHE_OUTSIDE = 1, GRIDCACHE_MISSING = 2

  type, public :: gridcache_axis
    character(len=:), allocatable :: name, units
    integer(int64) :: size = 0
    real(real64) :: lower = 0, upper = 0, step = 0
  end type

  type, public :: gridcache_grid
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: dimensions, fields, levels, field_name, axis, level, at, prefetch, counter
    procedure :: close => close_grid
    procedure, private :: sample_single, sample_double, columns_single, columns_double, report_alone, report_old, report_f08
    generic :: sample => sample_single, sample_double
    generic :: sample_columns => columns_single, columns_double
    generic :: report => report_alone, report_old, report_f08
  end type

  type, public :: gridcache_catalog
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: grid
    procedure :: close => close_catalog
  end type

  ! A communicator is one of `use mpi` or of `use mpi_f08`; without one, opening and loading are local.
  interface gridcache_open
    module procedure open_alone, open_old, open_f08
  end interface
  interface gridcache_load
    module procedure load_alone, load_old, load_f08
  end interface
  interface gridcache_connect
    module procedure connect_old, connect_f08
  end interface
  interface gridcache_serve
    module procedure serve_old, serve_f08
  end interface

contains

  function gridcache_error_message() result(message)
    character(len=:), allocatable :: message
    message = from_c(c_last_error())
  end function

  subroutine check(code, stat)
    integer(c_int), intent(in) :: code
    integer, optional, intent(out) :: stat
    if (present(stat)) stat = code
    if (code /= 0 .and. .not. present(stat)) call stop_with_message()
  end subroutine

  subroutine stop_with_message()
    write (error_unit, "(2a)") "gridcache: ", gridcache_error_message()
    error stop 1
  end subroutine

  integer(c_int) function counted(what, given, needed)
    character(len=*), intent(in) :: what
    integer(c_size_t), intent(in) :: given, needed
    counted = 0
    if (given /= needed) counted = c_fortran_wrong_count(to_c(what), given, needed)
  end function

  ! `options` are as in "variables=vp,vs; interpolation=linear".
  type(gridcache_grid) function open_alone(file, options, stat) result(opened)
    character(len=*), intent(in) :: file
    character(len=*), optional, intent(in) :: options
    integer, optional, intent(out) :: stat
    call check(c_open(to_c(file), to_c(options), opened%handle), stat)
  end function

  type(gridcache_grid) function open_old(comm, file, options, stat) result(opened)
    integer, intent(in) :: comm
    character(len=*), intent(in) :: file
    character(len=*), optional, intent(in) :: options
    integer, optional, intent(out) :: stat
    call check(c_fortran_open(comm, to_c(file), to_c(options), opened%handle), stat)
  end function

  type(gridcache_grid) function open_f08(comm, file, options, stat) result(opened)
    type(MPI_Comm), intent(in) :: comm
    character(len=*), intent(in) :: file
    character(len=*), optional, intent(in) :: options
    integer, optional, intent(out) :: stat
    opened = open_old(comm%MPI_VAL, file, options, stat)
  end function

  type(gridcache_catalog) function load_alone(yaml_file, stat) result(loaded)
    character(len=*), intent(in) :: yaml_file
    integer, optional, intent(out) :: stat
    call check(c_load(to_c(yaml_file), loaded%handle), stat)
  end function

  type(gridcache_catalog) function load_old(comm, yaml_file, stat) result(loaded)
    integer, intent(in) :: comm
    character(len=*), intent(in) :: yaml_file
    integer, optional, intent(out) :: stat
    call check(c_fortran_load(comm, to_c(yaml_file), loaded%handle), stat)
  end function

  type(gridcache_catalog) function load_f08(comm, yaml_file, stat) result(loaded)
    type(MPI_Comm), intent(in) :: comm
    character(len=*), intent(in) :: yaml_file
    integer, optional, intent(out) :: stat
    loaded = load_old(comm%MPI_VAL, yaml_file, stat)
  end function

  type(gridcache_catalog) function connect_old(world, own, stat) result(served)
    integer, intent(in) :: world
    integer, intent(out) :: own
    integer, optional, intent(out) :: stat
    call check(c_fortran_connect(world, own, served%handle), stat)
  end function

  type(gridcache_catalog) function connect_f08(world, own, stat) result(served)
    type(MPI_Comm), intent(in) :: world
    type(MPI_Comm), intent(out) :: own
    integer, optional, intent(out) :: stat
    served = connect_old(world%MPI_VAL, own%MPI_VAL, stat)
  end function

  subroutine serve_old(world, yaml_file, stat)
    integer, intent(in) :: world
    character(len=*), intent(in) :: yaml_file
    integer, optional, intent(out) :: stat
    call check(c_fortran_serve(world, to_c(yaml_file)), stat)
  end subroutine

  subroutine serve_f08(world, yaml_file, stat)
    type(MPI_Comm), intent(in) :: world
    character(len=*), intent(in) :: yaml_file
    integer, optional, intent(out) :: stat
    call serve_old(world%MPI_VAL, yaml_file, stat)
  end subroutine

  type(gridcache_grid) function grid(self, name, stat)
    class(gridcache_catalog), intent(in) :: self
    character(len=*), intent(in) :: name
    integer, optional, intent(out) :: stat
    call check(c_catalog_grid(self%handle, to_c(name), grid%handle), stat)
  end function

  subroutine close_catalog(self, stat)
    class(gridcache_catalog), intent(inout) :: self
    integer, optional, intent(out) :: stat
    call check(c_catalog_close(self%handle), stat)
    self%handle = c_null_ptr
  end subroutine

  subroutine close_grid(self, stat)
    class(gridcache_grid), intent(inout) :: self
    integer, optional, intent(out) :: stat
    call check(c_close(self%handle), stat)
    self%handle = c_null_ptr
  end subroutine

  integer function dimensions(self)
    class(gridcache_grid), intent(in) :: self
    dimensions = int(c_dimensions(self%handle))
  end function

  integer function fields(self)
    class(gridcache_grid), intent(in) :: self
    fields = int(c_fields(self%handle))
  end function

  integer function levels(self)
    class(gridcache_grid), intent(in) :: self
    levels = int(c_levels(self%handle))
  end function

  function field_name(self, number)
    class(gridcache_grid), intent(in) :: self
    integer, intent(in) :: number
    character(len=:), allocatable :: field_name
    field_name = from_c(c_field_name(self%handle, int(number - 1, c_size_t)))
  end function

  type(gridcache_axis) function axis(self, number, stat)
    class(gridcache_grid), intent(in) :: self
    integer, intent(in) :: number
    integer, optional, intent(out) :: stat
    type(c_axis) :: found
    integer(c_int) :: code
    code = c_get_axis(self%handle, int(number - 1, c_size_t), found)
    call check(code, stat)
    if (code /= 0) return
    axis = gridcache_axis("", "", found%size, found%lower, found%upper, found%step)
    axis%name = from_c(found%name)
    axis%units = from_c(found%units)
  end function

  type(gridcache_grid) function level(self, number, stat)
    class(gridcache_grid), intent(in) :: self
    integer, intent(in) :: number
    integer, optional, intent(out) :: stat
    call check(c_level(self%handle, int(number - 1, c_size_t), level%handle), stat)
  end function

  ! The first field at one point.
  real(real64) function at(self, point, stat)
    class(gridcache_grid), intent(in) :: self
    real(real64), contiguous, intent(in) :: point(:)
    integer, optional, intent(out) :: stat
    call check(c_fortran_at(self%handle, size(point, kind=c_size_t), point, at), stat)
  end function

  ! points(dimensions, n), values(fields, n) and status(n); flat arrays will do, as will more dimensions for n.
  subroutine sample_single(self, points, values, status, stat)
    class(gridcache_grid), intent(in) :: self
    real(real64), contiguous, target, intent(in) :: points(..)
    real(real32), contiguous, target, intent(out) :: values(..)
    integer(int8), contiguous, target, optional, intent(out) :: status(..)
    integer, optional, intent(out) :: stat
    integer(c_int) :: code
    if (are_flat(points, values) .and. .not. present(status)) then
      code = c_fortran_flat_single(self%handle, size(points, 1, c_size_t), c_loc(points), size(values, 1, c_size_t), &
                                   c_loc(values))
    else
      code = with_arrays(c_fortran_sample_single, self%handle, points, values, status)
    end if
    call check(code, stat)
  end subroutine

  subroutine sample_double(self, points, values, status, stat)
    class(gridcache_grid), intent(in) :: self
    real(real64), contiguous, target, intent(in) :: points(..)
    real(real64), contiguous, target, intent(out) :: values(..)
    integer(int8), contiguous, target, optional, intent(out) :: status(..)
    integer, optional, intent(out) :: stat
    integer(c_int) :: code
    if (are_flat(points, values) .and. .not. present(status)) then
      code = c_fortran_flat_double(self%handle, size(points, 1, c_size_t), c_loc(points), size(values, 1, c_size_t), &
                                   c_loc(values))
    else
      code = with_arrays(c_fortran_sample_double, self%handle, points, values, status)
    end if
    call check(code, stat)
  end subroutine

  ! An array for each coordinate, which may be a section with any stride; values and status are as above.
  subroutine columns_single(self, values, x1, x2, x3, x4, x5, x6, x7, status, stat)
    class(gridcache_grid), intent(in) :: self
    real(real32), contiguous, target, intent(out) :: values(..)
    real(real64), target, optional, intent(in) :: x1(:), x2(:), x3(:), x4(:), x5(:), x6(:), x7(:)
    integer(int8), contiguous, target, optional, intent(out) :: status(..)
    integer, optional, intent(out) :: stat
    call check(with_columns(self%handle, .true., values, status, x1, x2, x3, x4, x5, x6, x7), stat)
  end subroutine

  subroutine columns_double(self, values, x1, x2, x3, x4, x5, x6, x7, status, stat)
    class(gridcache_grid), intent(in) :: self
    real(real64), contiguous, target, intent(out) :: values(..)
    real(real64), target, optional, intent(in) :: x1(:), x2(:), x3(:), x4(:), x5(:), x6(:), x7(:)
    integer(int8), contiguous, target, optional, intent(out) :: status(..)
    integer, optional, intent(out) :: stat
    call check(with_columns(self%handle, .false., values, status, x1, x2, x3, x4, x5, x6, x7), stat)
  end subroutine

  ! One point, as a loop over a mesh asks for, takes less time than describing the arrays of a batch.
  logical function are_flat(points, values)
    type(*), intent(in) :: points(..), values(..)
    are_flat = .false.
    if (is_column(points)) are_flat = is_column(values)
  end function

  logical function is_column(numbers)
    type(*), intent(in) :: numbers(..)
    is_column = rank(numbers) == 1
    if (rank(numbers) == 2) is_column = size(numbers, 2, c_size_t) == 1
  end function

  subroutine prefetch(self, lower, upper, all_fit, stat)
    class(gridcache_grid), intent(in) :: self
    real(real64), contiguous, intent(in) :: lower(:), upper(:)
    logical, optional, intent(out) :: all_fit
    integer, optional, intent(out) :: stat
    integer(c_int) :: code, fit
    fit = 0
    code = counted("lower bounds", size(lower, kind=c_size_t), c_dimensions(self%handle))
    if (code == 0) code = counted("upper bounds", size(upper, kind=c_size_t), c_dimensions(self%handle))
    if (code == 0) code = c_prefetch(self%handle, lower, upper, fit)
    call check(code, stat)
    if (present(all_fit)) all_fit = fit /= 0
  end subroutine

  integer(int64) function counter(self, name, stat)
    class(gridcache_grid), intent(in) :: self
    character(len=*), intent(in) :: name
    integer, optional, intent(out) :: stat
    call check(c_counter(self%handle, to_c(name), counter), stat)
  end function

  function report_any(self, comm, json, stat) result(text)
    type(gridcache_grid), intent(in) :: self
    integer, optional, intent(in) :: comm
    logical, optional, intent(in) :: json
    integer, optional, intent(out) :: stat
    character(len=:), allocatable :: text
    type(c_ptr) :: made
    integer(c_int) :: code, format
    format = 0
    if (present(json)) format = merge(1, 0, json)
    if (present(comm)) then
      code = c_fortran_report(comm, self%handle, format, made)
    else
      code = c_report(self%handle, format, made)
    end if
    call check(code, stat)
    text = ""
    if (code /= 0) return
    text = from_c(made)
    call c_free(made)
  end function

  function report_alone(self, json, stat) result(text)
    class(gridcache_grid), intent(in) :: self
    logical, optional, intent(in) :: json
    integer, optional, intent(out) :: stat
    character(len=:), allocatable :: text
    text = report_any(self, json=json, stat=stat)
  end function

  function report_old(self, comm, json, stat) result(text)
    class(gridcache_grid), intent(in) :: self
    integer, intent(in) :: comm
    logical, optional, intent(in) :: json
    integer, optional, intent(out) :: stat
    character(len=:), allocatable :: text
    text = report_any(self, comm, json, stat)
  end function

  function report_f08(self, comm, json, stat) result(text)
    class(gridcache_grid), intent(in) :: self
    type(MPI_Comm), intent(in) :: comm
    logical, optional, intent(in) :: json
    integer, optional, intent(out) :: stat
    character(len=:), allocatable :: text
    text = report_any(self, comm%MPI_VAL, json, stat)
  end function

end module
