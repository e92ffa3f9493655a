/* ranks MODE RANK: MPI programs with planted causes. answers.tsv says what each should be told. */
#include "spend.h"
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 8, LARGE = 1 << 15 };

static int rank, size, culprit;
static double out[LARGE], in[LARGE];

FUNCTION void advect(void)
{
    spend(rank == culprit ? 90 : 30);
}

FUNCTION void diffuse(long milliseconds)
{
    spend(milliseconds);
}

FUNCTION void solve_coarse(void)
{
    spend(60);
}

FUNCTION void append_record(void)
{
    spend(30);
}

FUNCTION void dump_field(void)
{
    int fd = open("field.dat", O_CREAT | O_WRONLY | O_SYNC, 0600);
    for (double end = MPI_Wtime() + 0.15; MPI_Wtime() < end;)
        if (pwrite(fd, out, sizeof out, 0) < 0) MPI_Abort(MPI_COMM_WORLD, 1);
    close(fd);
}

static void grid(void)
{
    int sides[2] = {0};
    MPI_Comm torus;
    MPI_Dims_create(size, 2, sides);
    MPI_Cart_create(MPI_COMM_WORLD, 2, sides, (int[]){1, 0}, 0, &torus);
    for (int step = 0; step < STEPS; step++) {
        advect();
        MPI_Neighbor_alltoall(out, 4, MPI_DOUBLE, in, 4, MPI_DOUBLE, torus);
    }
}

/* The messages are so large that each send waits for its receiver. */
static void rendezvous(void)
{
    for (int step = 0; step < STEPS; step++) {
        MPI_Request request;
        advect();
        MPI_Irecv(in, LARGE, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
        MPI_Send(out, LARGE, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void coupled(void)
{
    MPI_Comm half, both;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !(rank % 2), 0, &both);
    for (int step = 0; step < STEPS; step++) {
        advect();
        MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, both);
    }
}

/* Nobody knows who sends to it, so all probe until a non-blocking barrier ends. */
static void sparse(void)
{
    for (int step = 0; step < STEPS; step++) {
        MPI_Request send, barrier = MPI_REQUEST_NULL;
        advect();
        MPI_Issend(out, 4, MPI_DOUBLE, (rank + 1) % size, step, MPI_COMM_WORLD, &send);
        for (int sent = 0, done = 0, found; !done;) {
            MPI_Message message;
            MPI_Improbe(MPI_ANY_SOURCE, step, MPI_COMM_WORLD, &found, &message, MPI_STATUS_IGNORE);
            if (found) MPI_Mrecv(in, 4, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
            if (sent) {
                MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
            } else {
                MPI_Test(&send, &sent, MPI_STATUS_IGNORE);
                if (sent) MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
            }
        }
    }
}

static void token(void)
{
    for (int step = 0; step < STEPS; step++) {
        if (rank || step)
            MPI_Recv(in, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        append_record();
        if (rank < size - 1 || step < STEPS - 1)
            MPI_Send(out, 1, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD);
    }
}

static void coarse(void)
{
    for (int step = 0; step < STEPS; step++) {
        diffuse(30);
        MPI_Gather(out, 8, MPI_DOUBLE, in, 8, MPI_DOUBLE, culprit, MPI_COMM_WORLD);
        if (rank == culprit) solve_coarse();
        MPI_Scatter(out, 8, MPI_DOUBLE, in, 8, MPI_DOUBLE, culprit, MPI_COMM_WORLD);
    }
}

static void slow_and_output(void)
{
    for (int step = 0; step < STEPS; step++) {
        advect();
        MPI_Allgather(out, 1, MPI_DOUBLE, in, 1, MPI_DOUBLE, MPI_COMM_WORLD);
        if (rank == 0 && step % 4 == 1) dump_field();
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void late_and_slow(void)
{
    int right = (rank + 1) % size, left = (rank + size - 1) % size;
    for (int step = 0; step < STEPS; step++) {
        diffuse(rank == 0 && step == 3 ? 820 : 20);
        MPI_Sendrecv_replace(in, 4, MPI_DOUBLE, right, 0, left, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        advect();
        MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

/* Tests between pieces of work are no waiting. */
static void overlapped(void)
{
    for (int step = 0; step < STEPS / 2; step++) {
        MPI_Request request;
        MPI_Irecv(in, 4, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
        for (int piece = 0, done = 0; piece < 12; piece++) {
            diffuse(25);
            if (piece == 8) MPI_Send(out, 4, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD);
            if (!done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* The root waits for an uneven loop, and then the others wait for its output. */
static void gathered(void)
{
    for (int step = 0; step < STEPS; step++) {
        diffuse(30 + 30 * rank);
        MPI_Gather(out, 8, MPI_DOUBLE, in, 8, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        if (rank == 0) dump_field();
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Rank 0 hands out tasks, of which one near the end is long. */
static void farm(void)
{
    int task = 0;
    MPI_Status status;
    for (int left = 3 * STEPS, working = size - 1; rank == 0 && working > 0; left--) {
        MPI_Recv(&task, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        working -= left <= 0;
        MPI_Send(&left, 1, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    }
    while (rank > 0) {
        MPI_Sendrecv_replace(&task, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_WORLD, &status);
        if (task <= 0) break;
        diffuse(task == 2 ? 640 : 40);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"grid", grid},
                 {"rendezvous", rendezvous},
                 {"coupled", coupled},
                 {"sparse", sparse},
                 {"token", token},
                 {"coarse", coarse},
                 {"output", slow_and_output},
                 {"late", late_and_slow},
                 {"gathered", gathered},
                 {"farm", farm},
                 {"overlapped", overlapped}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    culprit = argc > 2 ? atoi(argv[2]) : -1;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0) modes[i].run();
    MPI_Finalize();
}
