/* Sends messages in every way, and prints how many it sent and their bytes. */
#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 50, MOST = 64 };

static long sent[2];
static int out[MOST];
static int in[MOST];

static int counted(int length)
{
    sent[0]++;
    sent[1] += length * (long)sizeof(int);
    return length;
}

static void exchange(MPI_Comm comm, int length)
{
    int rank;
    int size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int right = (rank + 1) % size;
    int left = (rank + size - 1) % size;
    MPI_Request requests[2];
    MPI_Sendrecv(out, counted(length), MPI_INT, right, 0, in, MOST, MPI_INT, MPI_ANY_SOURCE, 0,
                 comm, MPI_STATUS_IGNORE);

    MPI_Irecv(in, MOST, MPI_INT, left, MPI_ANY_TAG, comm, &requests[0]);
    MPI_Ssend(out, counted(length), MPI_INT, right, length, comm);
    for (int done = 0; !done;)
        MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);

    MPI_Message message;
    MPI_Isend(out, counted(length), MPI_INT, left, 100, comm, &requests[0]);
    MPI_Mprobe(right, 100, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, MOST, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    MPI_Recv_init(in, MOST, MPI_INT, left, 101, comm, &requests[0]);
    MPI_Send_init(out, counted(length), MPI_INT, right, 101, comm, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Send(out, length, MPI_INT, MPI_PROC_NULL, 0, comm);
    MPI_Irecv(in, MOST, MPI_INT, left, 102, comm, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Ibarrier(comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void use_window_and_file(int rank, int size)
{
    int *memory;
    MPI_Win window;
    MPI_Win_allocate(sizeof in, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, MOST, MPI_INT, (rank + 1) % size, 0, MOST, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_free(&window);

    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "traffic.out", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof out, out, MOST, MPI_INT,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    int rank;
    int size;
    MPI_Comm backwards;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
    for (int round = 0; round < ROUNDS; round++)
        exchange(round % 2 ? backwards : MPI_COMM_WORLD, round + rank);
    MPI_Comm_free(&backwards);
    use_window_and_file(rank, size);
    long total[2];
    MPI_Reduce(sent, total, 2, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("%ld %ld\n", total[0], total[1]);
    MPI_Finalize();
    return 0;
}
