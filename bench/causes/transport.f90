! transport MODE: Fortran programs with planted causes. answers.tsv says what each should be told.
module physics
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  ! Counting after each sleep keeps the compiler from leaving a routine before it has slept.
  integer, volatile :: calls = 0
contains
  subroutine sweep_octant()
    call usleep(40000)
    calls = calls + 1
  end subroutine

  subroutine scatter_source(milliseconds)
    integer, value :: milliseconds
    call usleep(1000 * milliseconds)
    calls = calls + 1
  end subroutine

  subroutine update_cross_sections()
    call usleep(60000)
    calls = calls + 1
  end subroutine
end module

program transport
  use mpi_f08
  use omp_lib
  use physics
  implicit none
  character(16) :: mode
  integer :: rank, provided, step, group
  real(8) :: flux

  flux = 1
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call get_command_argument(1, mode)
  do step = 1, 6
    select case (mode)
    case ("wavefront") ! over 3 by 2 ranks
      if (mod(rank, 3) > 0) call MPI_Recv(flux, 1, MPI_REAL8, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      if (rank > 2) call MPI_Recv(flux, 1, MPI_REAL8, rank - 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      call sweep_octant()
      if (mod(rank, 3) < 2) call MPI_Send(flux, 1, MPI_REAL8, rank + 1, 0, MPI_COMM_WORLD)
      if (rank < 3) call MPI_Send(flux, 1, MPI_REAL8, rank + 3, 0, MPI_COMM_WORLD)
    case ("threads") ! an uneven loop, and a serial part
      !$omp parallel do schedule(static)
      do group = 1, omp_get_max_threads()
        call scatter_source(merge(130, 30, group == 2))
      end do
      call update_cross_sections()
    case ("hybrid") ! all threads of rank 1 are slow
      !$omp parallel
      call scatter_source(merge(110, 40, rank == 1))
      !$omp end parallel
    end select
    call MPI_Allreduce(MPI_IN_PLACE, flux, 1, MPI_REAL8, MPI_MAX, MPI_COMM_WORLD)
  end do
  call MPI_Finalize()
end program
