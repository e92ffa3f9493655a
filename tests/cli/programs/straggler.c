/* Preloaded into one process of rankscope-mpi, it lets the others run ahead after every step. */
#include <mpi.h>
#include <unistd.h>

__attribute__((visibility("default"))) int MPI_Allreduce(const void *send, void *receive, int count,
                                                         MPI_Datatype type, MPI_Op operation,
                                                         MPI_Comm team)
{
    int result = PMPI_Allreduce(send, receive, count, type, operation, team);
    usleep(4000);
    return result;
}
