! A module procedure with a contained one, called from the main program.
module waves
contains
  subroutine work_wave(values)
    real(8), intent(inout) :: values(:)
    integer :: i
    do i = 2, size(values)
      values(i) = damp(values(i - 1)) + i
    end do
  contains
    real(8) function damp(value)
      real(8), intent(in) :: value
      damp = value * 0.5d0 + sqrt(abs(value))
    end function
  end subroutine
end module

program work_program
  use waves
  real(8), allocatable :: values(:)
  allocate(values(1000 + command_argument_count()))
  values = 1
  call work_wave(values)
  print *, sum(values)
end program
