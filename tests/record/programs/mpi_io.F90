! Known MPI-IO through either Fortran binding, and a file of Fortran's own that is never closed.
program known_mpi_io
#ifdef F08
    use mpi_f08
    type(MPI_File) :: file
#else
    use mpi
    integer :: file
#endif
    integer :: rank, error, items(100) = 0
    integer(MPI_OFFSET_KIND) :: offset

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    offset = rank * 400
    call MPI_File_open(MPI_COMM_WORLD, 'shared', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                       file, error)
    call MPI_File_write_at_all(file, offset, items, 100, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_read_at(file, offset, items, 10, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
    if (rank == 1) then
        open (10, file='unit', access='stream')
        write (10) items
    end if
    call MPI_Finalize(error)
end program
