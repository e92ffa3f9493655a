/* Prints the thread's CPU nanoseconds for one MPI call, 20 frames deep, in the best of its batches:
 * of a loop of MPI_Irecv, MPI_Send and MPI_Wait, or with an argument of a failing MPI_Test. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { BATCHES = 15, CALLS = 60000, DEPTH = 16 };

static volatile int sink;

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void batch(int polls)
{
    int in;
    int out = 0;
    MPI_Request request;
    for (int i = 0; i < (polls ? 1 : CALLS / 3); i++) {
        MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        for (int poll = 0, done; polls && poll < CALLS; poll++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

__attribute__((noinline)) static void descend(int depth, int polls)
{
    if (depth > 0)
        descend(depth - 1, polls);
    else
        batch(polls);
    sink++;
}

int main(int argc, char **argv)
{
    double best = 1e18;
    MPI_Init(&argc, &argv);
    for (int i = 0; i < BATCHES; i++) {
        double start = cpu_ns();
        descend(DEPTH, argc > 1);
        double ns = (cpu_ns() - start) / CALLS;
        if (ns < best) best = ns;
    }
    printf("ns %.1f\n", best);
    return MPI_Finalize();
}
