! One message around a ring and a barrier, through the binding that the preprocessor is told.
program ring
#if defined F08
    use mpi_f08
#elif defined F90
    use mpi
#endif
    implicit none
#ifdef F77
    include 'mpif.h'
#endif
#ifdef F08
    type(MPI_Request) :: request
#else
    integer :: request
#endif
    integer :: rank, ranks, error
    integer :: outgoing(3), incoming(3)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    outgoing = rank
    call MPI_Irecv(incoming, 3, MPI_INTEGER, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, request, error)
    call MPI_Send(outgoing, 3, MPI_INTEGER, mod(rank + 1, ranks), 1, MPI_COMM_WORLD, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Allreduce(MPI_IN_PLACE, outgoing, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    print '(a)', '1 12'
    call MPI_Finalize(error)
end program
