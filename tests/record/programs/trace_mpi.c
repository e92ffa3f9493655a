/* Uses every kind of MPI call, checks what it receives, and prints what it sent. It needs an even
 * number of ranks. Other modes: threads, hang, and flood COUNT. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#define STEP __attribute__((noinline)) static void
#define WORLD MPI_COMM_WORLD

enum { MANY = 1500, MOST_RANKS = 16, THREADS = 3, ROUNDS = 20 };

static int rank, size, left, right;
static _Atomic long messages, bytes;
static int out[MANY], in[MANY];

static void require(int holds)
{
    if (!holds) MPI_Abort(WORLD, 3);
}

static void sent(int count, int ints_each)
{
    messages += count;
    bytes += (long)sizeof(int) * count * ints_each;
}

STEP modes(void)
{
    static char buffer[4096];
    void *detached;
    int length;
    MPI_Request requests[4];
    MPI_Buffer_attach(buffer, sizeof buffer);
    for (int i = 0; i < 4; i++)
        MPI_Irecv(in + 10 * i, 10, MPI_INT, i % 2 ? MPI_ANY_SOURCE : left, i, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    MPI_Send(out, 2, MPI_INT, right, 0, WORLD);
    MPI_Bsend(out, 2, MPI_INT, right, 1, WORLD);
    MPI_Ssend(out, 2, MPI_INT, right, 2, WORLD);
    MPI_Rsend(out, 2, MPI_INT, right, 3, WORLD);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Buffer_detach((void *)&detached, &length);
    sent(4, 2);

    MPI_Status status;
    MPI_Datatype triple;
    MPI_Type_vector(3, 1, 2, MPI_INT, &triple);
    MPI_Type_commit(&triple);
    MPI_Sendrecv(out, 1, triple, right, 4, in, 9, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, &status);
    require(status.MPI_SOURCE == left && in[1] == left);
    MPI_Sendrecv_replace(in, 3, MPI_INT, left, 5, right, 5, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 1, MPI_INT, MPI_PROC_NULL, 6, in, 1, MPI_INT, MPI_PROC_NULL, 6, WORLD,
                 &status);
    MPI_Type_free(&triple);
    sent(2, 3);
}

STEP completions(void)
{
    static MPI_Request sends[MANY], receives[MANY];
    static int indices[MANY];
    for (int i = 0; i < MANY; i++) {
        MPI_Irecv(in + i, 1, MPI_INT, left, 7, WORLD, &receives[i]);
        MPI_Isend(out, 1, MPI_INT, right, 7, WORLD, &sends[i]);
    }
    sent(MANY, 1);
    int flag = 0;
    int index;
    MPI_Wait(&receives[0], MPI_STATUS_IGNORE);
    while (!flag)
        MPI_Test(&receives[1], &flag, MPI_STATUS_IGNORE);
    MPI_Waitany(10, receives, &index, MPI_STATUS_IGNORE);
    for (flag = 0; !flag;)
        MPI_Testany(10, receives, &index, &flag, MPI_STATUS_IGNORE);
    for (flag = 0; !flag;)
        MPI_Testall(20, receives, &flag, MPI_STATUSES_IGNORE);
    for (int count = 0; count != MPI_UNDEFINED;)
        MPI_Testsome(100, receives, &count, indices, MPI_STATUSES_IGNORE);
    for (int count = 0; count != MPI_UNDEFINED;)
        MPI_Waitsome(MANY, receives, &count, indices, MPI_STATUSES_IGNORE);
    MPI_Waitall(MANY, sends, MPI_STATUSES_IGNORE);
    require(in[MANY - 1] == left);

    MPI_Irecv(in, 1, MPI_INT, left, 999, WORLD, receives);
    for (int i = 0; i < 1000; i++) {
        MPI_Test(receives, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(left, 998, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    MPI_Cancel(receives);
    MPI_Wait(receives, MPI_STATUS_IGNORE);
}

STEP persistent_and_probed(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in, 5, MPI_INT, left, 8, WORLD, &requests[0]);
    MPI_Send_init(out, 5, MPI_INT, right, 8, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Message message;
    for (int tag = 9; tag < 12; tag++)
        MPI_Send(out, 5, MPI_INT, right, tag, WORLD);
    sent(6, 5);
    MPI_Probe(MPI_ANY_SOURCE, 9, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, 50, MPI_INT, left, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(left, 10, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 50, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (int flag = 0; !flag;)
        MPI_Improbe(left, 11, WORLD, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 50, MPI_INT, &message, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4
    MPI_Sendrecv_c(out, 5, MPI_INT, right, 12, in, 5, MPI_INT, left, 12, WORLD, MPI_STATUS_IGNORE);
    sent(1, 5);
    MPI_Allreduce_init(out, in, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, requests);
    MPI_Start(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
#endif
}

/* Arguments that mean nothing on a rank are rubbish there. */
STEP collectives(void)
{
    int counts[MOST_RANKS], places[MOST_RANKS], offsets[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    MPI_Datatype at_root = rank == 1 ? MPI_INT : MPI_DATATYPE_NULL;
    for (int i = 0; i < size; i++) {
        counts[i] = 2;
        places[i] = 2 * i;
        offsets[i] = 8 * i;
        types[i] = MPI_INT;
    }
    MPI_Bcast(in, 2, MPI_INT, 1, WORLD);
    MPI_Gather(out, 2, MPI_INT, in, 2, at_root, 1, WORLD);
    MPI_Gatherv(rank == 1 ? MPI_IN_PLACE : out, 2, MPI_INT, in, rank == 1 ? counts : NULL, places,
                at_root, 1, WORLD);
    MPI_Scatter(out, 2, at_root, in, 2, MPI_INT, 1, WORLD);
    MPI_Scatterv(out, rank == 1 ? counts : NULL, places, at_root, in, 2, MPI_INT, 1, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD);
    MPI_Allgatherv(out, 2, MPI_INT, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoallw(out, counts, offsets, types, in, counts, offsets, types, WORLD);
    MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Request request;
    MPI_Iallreduce(out, in, 2, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require(in[0] == size * (size - 1) / 2);
}

STEP communicators(void)
{
    MPI_Comm made[7];
    MPI_Group group;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &made[0]);
    MPI_Comm_split(made[0], rank % 2, -rank, &made[1]);
    MPI_Comm_idup(made[1], &made[2], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Intercomm_create(made[1], 0, WORLD, size - 1 - rank % 2, 13, &made[3]);
    MPI_Bcast(in, 1, MPI_INT, rank % 2 ? 0 : rank == size - 2 ? MPI_ROOT : MPI_PROC_NULL, made[3]);
    MPI_Intercomm_merge(made[3], rank % 2, &made[4]);
    MPI_Comm_group(made[1], &group);
    MPI_Comm_create_group(WORLD, group, 14, &made[5]);
    MPI_Group_free(&group);
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &made[6]);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, made[6]);
    for (int i = 0; i < 7; i++) {
        int own;
        MPI_Comm_rank(made[i], &own);
        MPI_Sendrecv(out, 1, MPI_INT, own, 15, in, 1, MPI_INT, own, 15, made[i], MPI_STATUS_IGNORE);
        sent(1, 1);
        MPI_Barrier(made[i]);
    }
    for (int i = 0; i < 7; i++)
        MPI_Comm_free(&made[i]);
}

STEP windows_and_files(void)
{
    int *memory;
    MPI_Win window;
    MPI_Group all, from, to;
    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, WORLD, (void *)&memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 3, MPI_INT, right, 0, 3, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    require(memory[2] == left);
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &left, &from);
    MPI_Group_incl(all, 1, &right, &to);
    MPI_Win_post(from, 0, window);
    MPI_Win_start(to, 0, window);
    MPI_Get(in, 2, MPI_INT, right, 0, 2, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Fetch_and_op(out, in, MPI_INT, 0, 4, MPI_NO_OP, window);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);

    MPI_File file;
    MPI_File_open(WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 40L * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 40L * rank, in, 5, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static int exchange(void *tag)
{
    for (int i = 0; i < ROUNDS; i++) {
        int got = -1;
        MPI_Request requests[2];
        MPI_Irecv(&got, 1, MPI_INT, left, *(int *)tag, WORLD, &requests[0]);
        MPI_Isend(out, 1, MPI_INT, right, *(int *)tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        require(got == left);
        sent(1, 1);
    }
    return 0;
}

STEP threads(void)
{
    static int tags[THREADS] = {1, 2, 3};
    thrd_t ids[THREADS];
    for (int i = 0; i < THREADS; i++)
        thrd_create(&ids[i], exchange, &tags[i]);
    for (int i = 0; i < THREADS; i++)
        thrd_join(ids[i], NULL);
}

STEP hang(void)
{
    MPI_Request request;
    if (rank == 0) MPI_Recv(in, 1, MPI_INT, 1, 20, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 1, MPI_INT, 0, 21, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

STEP flood(long count)
{
    for (long i = 0; i < count; i++)
        MPI_Sendrecv(out, (int)(i % 7), MPI_INT, rank, 0, in, 7, MPI_INT, rank, 0, WORLD,
                     MPI_STATUS_IGNORE);
    for (long i = 0; i < count; i++)
        sent(1, (int)(i % 7));
    for (long i = 0; i < count / 10000; i++)
        completions();
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    int level = strcmp(mode, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    for (int i = 0; i < MANY; i++)
        out[i] = rank;
    if (strcmp(mode, "threads") == 0) threads();
    if (strcmp(mode, "hang") == 0) hang();
    if (strcmp(mode, "flood") == 0) flood(strtol(argv[2], NULL, 10));
    if (!*mode) {
        modes();
        completions();
        persistent_and_probed();
        collectives();
        communicators();
        windows_and_files();
    }
    printf("%ld %ld\n", messages, bytes);
    return MPI_Finalize();
}
