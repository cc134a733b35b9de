! The Fortran interface of ASAGI, served by gridcache. Compile this file with your program, and link libasagi or
! libasagi_nompi. Each procedure is the one of that name in asagi.h, which says what is collective and thread-safe.
module asagi
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: ASAGI_BYTE = 0, ASAGI_INT, ASAGI_LONG, ASAGI_FLOAT, ASAGI_DOUBLE
  end enum

  enum, bind(c)
    enumerator :: ASAGI_SUCCESS = 0, ASAGI_MPI_ERROR, ASAGI_THREAD_ERROR, ASAGI_NUMA_ERROR, ASAGI_UNKNOWN_PARAM
    enumerator :: ASAGI_INVALID_VALUE, ASAGI_NOT_INITIALIZED, ASAGI_ALREADY_INITIALIZED, ASAGI_NOT_OPEN
    enumerator :: ASAGI_VAR_NOT_FOUND, ASAGI_WRONG_SIZE, ASAGI_UNSUPPORTED_DIMENSIONS, ASAGI_INVALID_VAR_SIZE
    enumerator :: ASAGI_MULTIPLE_TOPGRIDS
  end enum

  private :: grid_at, given_or, terminated

  interface
    integer(c_int) function asagi_c_adopt(grid) bind(c, name="asagi_fortran_adopt")
      import
      type(c_ptr), value :: grid
    end function
    type(c_ptr) function asagi_c_grid_of(grid_id) bind(c, name="asagi_fortran_grid")
      import
      integer(c_int), value :: grid_id
    end function
    subroutine asagi_c_close(grid_id) bind(c, name="asagi_fortran_close")
      import
      integer(c_int), value :: grid_id
    end subroutine
    subroutine asagi_c_set_comm(grid, comm) bind(c, name="asagi_fortran_set_comm")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: comm
    end subroutine
    integer(c_int) function asagi_c_start_comm_thread(cpu, comm) bind(c, name="asagi_fortran_start_comm_thread")
      import
      integer(c_int), value :: cpu, comm
    end function
    subroutine asagi_c_stop_comm_thread() bind(c, name="asagi_fortran_stop_comm_thread")
    end subroutine
    integer(c_int) function asagi_c_node_local_rank(comm) bind(c, name="asagi_fortran_node_local_rank")
      import
      integer(c_int), value :: comm
    end function
    type(c_ptr) function asagi_c_create(type) bind(c, name="asagi_grid_create")
      import
      integer(c_int), value :: type
    end function
    type(c_ptr) function asagi_c_create_array(type) bind(c, name="asagi_grid_create_array")
      import
      integer(c_int), value :: type
    end function
    type(c_ptr) function asagi_c_create_struct(count, lengths, displacements, types) &
        bind(c, name="asagi_grid_create_struct")
      import
      integer(c_int), value :: count
      integer(c_int), intent(in) :: lengths(*), types(*)
      integer(c_long), intent(in) :: displacements(*)
    end function
    subroutine asagi_c_set_threads(grid, threads) bind(c, name="asagi_grid_set_threads")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: threads
    end subroutine
    subroutine asagi_c_set_param(grid, name, value, level) bind(c, name="asagi_grid_set_param")
      import
      type(c_ptr), value :: grid
      character(kind=c_char), intent(in) :: name(*), value(*)
      integer(c_int), value :: level
    end subroutine
    integer(c_int) function asagi_c_open(grid, filename, level) bind(c, name="asagi_grid_open")
      import
      type(c_ptr), value :: grid
      character(kind=c_char), intent(in) :: filename(*)
      integer(c_int), value :: level
    end function
    integer(c_int) function asagi_c_dimensions(grid) bind(c, name="asagi_grid_dimensions")
      import
      type(c_ptr), value :: grid
    end function
    real(c_double) function asagi_c_min(grid, n) bind(c, name="asagi_grid_min")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: n
    end function
    real(c_double) function asagi_c_max(grid, n) bind(c, name="asagi_grid_max")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: n
    end function
    real(c_double) function asagi_c_delta(grid, n, level) bind(c, name="asagi_grid_delta")
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: n, level
    end function
    integer(c_int) function asagi_c_var_size(grid) bind(c, name="asagi_grid_var_size")
      import
      type(c_ptr), value :: grid
    end function
    integer(c_long) function asagi_c_get_long(grid, pos, level) bind(c, name="asagi_grid_get_long")
      import
      type(c_ptr), value :: grid
      real(c_double), intent(in) :: pos(*)
      integer(c_int), value :: level
    end function
    integer(c_int) function asagi_c_get_int(grid, pos, level) bind(c, name="asagi_grid_get_int")
      import
      type(c_ptr), value :: grid
      real(c_double), intent(in) :: pos(*)
      integer(c_int), value :: level
    end function
    real(c_float) function asagi_c_get_float(grid, pos, level) bind(c, name="asagi_grid_get_float")
      import
      type(c_ptr), value :: grid
      real(c_double), intent(in) :: pos(*)
      integer(c_int), value :: level
    end function
    real(c_double) function asagi_c_get_double(grid, pos, level) bind(c, name="asagi_grid_get_double")
      import
      type(c_ptr), value :: grid
      real(c_double), intent(in) :: pos(*)
      integer(c_int), value :: level
    end function
    subroutine asagi_c_get_buf(grid, buf, pos, level) bind(c, name="asagi_grid_get_buf")
      import
      type(c_ptr), value :: grid, buf
      real(c_double), intent(in) :: pos(*)
      integer(c_int), value :: level
    end subroutine
  end interface

contains

  type(c_ptr) function grid_at(grid_id)
    integer, intent(in) :: grid_id
    grid_at = asagi_c_grid_of(int(grid_id, c_int))
  end function

  pure integer(c_int) function given_or(number, absent)
    integer, optional, intent(in) :: number
    integer(c_int), intent(in) :: absent
    given_or = absent
    if (present(number)) given_or = int(number, c_int)
  end function

  ! Without the concatenation operator, which a C preprocessor would take for a comment.
  pure function terminated(text)
    character(len=*), intent(in) :: text
    character(kind=c_char, len=len_trim(text) + 1) :: terminated
    terminated = text
    terminated(len(terminated):) = c_null_char
  end function

  integer function asagi_grid_create(type)
    integer, optional, intent(in) :: type
    asagi_grid_create = asagi_c_adopt(asagi_c_create(given_or(type, ASAGI_FLOAT)))
  end function

  integer function asagi_grid_create_array(basictype)
    integer, optional, intent(in) :: basictype
    asagi_grid_create_array = asagi_c_adopt(asagi_c_create_array(given_or(basictype, ASAGI_FLOAT)))
  end function

  integer function asagi_grid_create_struct(count, block_length, displacements, types)
    integer, intent(in) :: count, block_length(*), types(*)
    integer(c_long), intent(in) :: displacements(*)
    asagi_grid_create_struct = asagi_c_adopt(asagi_c_create_struct( &
        int(count, c_int), int(block_length(:count), c_int), displacements, int(types(:count), c_int)))
  end function

  subroutine asagi_grid_set_comm(grid_id, comm)
    integer, intent(in) :: grid_id, comm
    call asagi_c_set_comm(grid_at(grid_id), int(comm, c_int))
  end subroutine

  subroutine asagi_grid_set_threads(grid_id, threads)
    integer, intent(in) :: grid_id, threads
    call asagi_c_set_threads(grid_at(grid_id), int(threads, c_int))
  end subroutine

  subroutine asagi_grid_set_param(grid_id, name, value, level)
    integer, intent(in) :: grid_id
    character(len=*), intent(in) :: name, value
    integer, optional, intent(in) :: level
    call asagi_c_set_param(grid_at(grid_id), terminated(name), terminated(value), given_or(level, 0_c_int))
  end subroutine

  integer function asagi_grid_open(grid_id, filename, level)
    integer, intent(in) :: grid_id
    character(len=*), intent(in) :: filename
    integer, optional, intent(in) :: level
    asagi_grid_open = asagi_c_open(grid_at(grid_id), terminated(filename), given_or(level, 0_c_int))
  end function

  integer function asagi_grid_dimensions(grid_id)
    integer, intent(in) :: grid_id
    asagi_grid_dimensions = asagi_c_dimensions(grid_at(grid_id))
  end function

  real(c_double) function asagi_grid_min(grid_id, n)
    integer, intent(in) :: grid_id, n
    asagi_grid_min = asagi_c_min(grid_at(grid_id), int(n, c_int))
  end function

  real(c_double) function asagi_grid_max(grid_id, n)
    integer, intent(in) :: grid_id, n
    asagi_grid_max = asagi_c_max(grid_at(grid_id), int(n, c_int))
  end function

  real(c_double) function asagi_grid_delta(grid_id, n, level)
    integer, intent(in) :: grid_id, n
    integer, optional, intent(in) :: level
    asagi_grid_delta = asagi_c_delta(grid_at(grid_id), int(n, c_int), given_or(level, 0_c_int))
  end function

  integer function asagi_grid_var_size(grid_id)
    integer, intent(in) :: grid_id
    asagi_grid_var_size = asagi_c_var_size(grid_at(grid_id))
  end function

  character function asagi_grid_get_byte(grid_id, pos, level)
    integer, intent(in) :: grid_id
    real(c_double), intent(in) :: pos(*)
    integer, optional, intent(in) :: level
    asagi_grid_get_byte = char(iand(asagi_c_get_int(grid_at(grid_id), pos, given_or(level, 0_c_int)), 255_c_int))
  end function

  integer function asagi_grid_get_int(grid_id, pos, level)
    integer, intent(in) :: grid_id
    real(c_double), intent(in) :: pos(*)
    integer, optional, intent(in) :: level
    asagi_grid_get_int = asagi_c_get_int(grid_at(grid_id), pos, given_or(level, 0_c_int))
  end function

  integer(c_long) function asagi_grid_get_long(grid_id, pos, level)
    integer, intent(in) :: grid_id
    real(c_double), intent(in) :: pos(*)
    integer, optional, intent(in) :: level
    asagi_grid_get_long = asagi_c_get_long(grid_at(grid_id), pos, given_or(level, 0_c_int))
  end function

  real(c_float) function asagi_grid_get_float(grid_id, pos, level)
    integer, intent(in) :: grid_id
    real(c_double), intent(in) :: pos(*)
    integer, optional, intent(in) :: level
    asagi_grid_get_float = asagi_c_get_float(grid_at(grid_id), pos, given_or(level, 0_c_int))
  end function

  real(c_double) function asagi_grid_get_double(grid_id, pos, level)
    integer, intent(in) :: grid_id
    real(c_double), intent(in) :: pos(*)
    integer, optional, intent(in) :: level
    asagi_grid_get_double = asagi_c_get_double(grid_at(grid_id), pos, given_or(level, 0_c_int))
  end function

  subroutine asagi_grid_get_buf(grid_id, buf, pos, level)
    integer, intent(in) :: grid_id
    type(c_ptr), intent(in) :: buf
    real(c_double), intent(in) :: pos(*)
    integer, optional, intent(in) :: level
    call asagi_c_get_buf(grid_at(grid_id), buf, pos, given_or(level, 0_c_int))
  end subroutine

  subroutine asagi_grid_close(grid_id)
    integer, intent(in) :: grid_id
    call asagi_c_close(int(grid_id, c_int))
  end subroutine

  integer function asagi_start_comm_thread(sched_cpu, comm)
    integer, intent(in) :: sched_cpu, comm
    asagi_start_comm_thread = asagi_c_start_comm_thread(int(sched_cpu, c_int), int(comm, c_int))
  end function

  subroutine asagi_stop_comm_thread()
    call asagi_c_stop_comm_thread()
  end subroutine

  integer function asagi_node_local_rank(comm)
    integer, intent(in) :: comm
    asagi_node_local_rank = asagi_c_node_local_rank(int(comm, c_int))
  end function

end module
