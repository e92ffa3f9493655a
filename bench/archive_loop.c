/* archive_loop calls COUNT: makes about COUNT calls of MPI and nothing else.
 * archive_loop shares MICROSECONDS: for eight seconds, takes steps of that length with an MPI call
 * after each, and prints the share of the steps that first_part() took. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile double sink;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

__attribute__((noinline)) static void first_part(long rounds)
{
    for (long round = 0; round < rounds; round++)
        sink = sink * 0.5 + 1;
}

__attribute__((noinline)) static void second_part(long rounds)
{
    for (long round = 0; round < rounds; round++)
        sink = sink * 0.25 + 2;
}

static void take_steps(double step_s)
{
    enum { TRIAL = 1000000 };
    double start = now();
    first_part(TRIAL);
    long rounds = (long)(step_s / (now() - start) * TRIAL);
    double parts[2] = {0};
    for (double end = now() + 8; (start = now()) < end;) {
        first_part(rounds * 3 / 10);
        double middle = now();
        second_part(rounds * 7 / 10);
        parts[0] += middle - start;
        parts[1] += now() - middle;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("%f\n", parts[0] / (parts[0] + parts[1]));
}

static void make_calls(long count)
{
    int values[2] = {0};
    for (; count > 0; count -= 3) {
        MPI_Request request;
        MPI_Irecv(&values[0], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
        MPI_Send(&values[1], 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "calls") == 0)
        make_calls(strtol(argv[2], NULL, 10));
    else
        take_steps(1e-6 * strtod(argv[2], NULL));
    MPI_Finalize();
    return 0;
}
