/* hang MODE: four ranks take a few good steps and then hang, each mode in its own way. The comments
 * that name a line are what the test looks for. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static int rank;
static int size;
static int value;

__attribute__((noinline)) static void exchange(void)
{
    int in[2];
    MPI_Request requests[4];
    for (int side = 0; side < 2; side++) {
        int peer = (rank + (side ? 1 : size - 1)) % size;
        MPI_Irecv(&in[side], 1, MPI_INT, peer, side, MPI_COMM_WORLD, &requests[side]);
        MPI_Isend(&value, 1, MPI_INT, peer, !side, MPI_COMM_WORLD, &requests[2 + side]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

__attribute__((noinline)) static void receive_first(void)
{
    if (rank < 2)
        MPI_Recv(&value, 1, MPI_INT, !rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // receive
    MPI_Barrier(MPI_COMM_WORLD);
}

__attribute__((noinline)) static void read_forever(void)
{
    int ends[2];
    if (pipe(ends) != 0 || read(ends[0], &value, 1) < 0) MPI_Abort(MPI_COMM_WORLD, 1); // read
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = 0; step < 5; step++)
        exchange();
    if (strcmp(argv[1], "deadlock") == 0) receive_first();
    if (strcmp(argv[1], "skipped") == 0 && rank != 2) MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "stalled") == 0 && rank == 2) read_forever();
    for (;;) {
        exchange();
        usleep(1000);
    }
}
