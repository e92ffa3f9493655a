module ocean
contains
  subroutine advect()
    use iso_c_binding
    interface
      integer(c_int) function usleep(microseconds) bind(c)
        import
        integer(c_int), value :: microseconds
      end function
    end interface
    if (usleep(20000) /= 0) stop 1
  end subroutine
end module

program model
  use ocean
  call advect()
end program
