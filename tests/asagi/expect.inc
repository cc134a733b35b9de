  subroutine expect(condition)
    logical, intent(in) :: condition
    if (.not. condition) error stop "an expectation failed"
  end subroutine
