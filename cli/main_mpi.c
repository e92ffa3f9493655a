/* rankscope-mpi: the same program, with the work shared between MPI processes. MPI's default error
 * handler ends the job, so no call's result needs checking. */
#include "cli.h"

#include <mpi.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

/* MPI counts in int. */
enum { MOST_PER_MESSAGE = 1 << 27 };

static int piece(uint64_t total, uint64_t done)
{
    uint64_t left = total > done ? total - done : 0;
    return (int)(left < MOST_PER_MESSAGE ? left : MOST_PER_MESSAGE);
}

typedef struct world {
    int rank;
    int size;
    MPI_Request *requests; /* two for each process */
    uint64_t bytes_sent;
    double seconds_in_mpi; /* of CPU time, since waiting in MPI spins */
} world;

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void reduce(world *all, uint64_t *values, size_t count, MPI_Datatype type, MPI_Op operation)
{
    double began = cpu_seconds();
    for (size_t done = 0; done < count; done += MOST_PER_MESSAGE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, piece(count, done), type, operation,
                      MPI_COMM_WORLD);
    all->bytes_sent += count * sizeof *values;
    all->seconds_in_mpi += cpu_seconds() - began;
}

static void sum(void *user, uint64_t *values, size_t count)
{
    reduce(user, values, count, MPI_UINT64_T, MPI_SUM);
}

/* Some MPI releases compare unsigned numbers as signed, so these are made signed. */
static void max(void *user, uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] ^= UINT64_C(1) << 63;
    reduce(user, values, count, MPI_INT64_T, MPI_MAX);
    for (size_t i = 0; i < count; i++)
        values[i] ^= UINT64_C(1) << 63;
}

static void exchange(void *user, const void *const *send, const uint64_t *send_bytes,
                     void *const *receive, const uint64_t *receive_bytes)
{
    world *all = user;
    double began = cpu_seconds();
    for (uint64_t done = 0;; done += MOST_PER_MESSAGE) {
        int open = 0;
        for (int step = 0; step < all->size; step++) {
            /* Each starts with another partner, so that not all send to process 0 at once. */
            int p = (all->rank + step) % all->size;
            if (done < receive_bytes[p])
                MPI_Irecv((char *)receive[p] + done, piece(receive_bytes[p], done), MPI_BYTE, p, 0,
                          MPI_COMM_WORLD, &all->requests[open++]);
            if (done < send_bytes[p])
                MPI_Isend((const char *)send[p] + done, piece(send_bytes[p], done), MPI_BYTE, p, 0,
                          MPI_COMM_WORLD, &all->requests[open++]);
            if (step > 0) all->bytes_sent += (uint64_t)piece(send_bytes[p], done);
        }
        if (open == 0) break;
        MPI_Waitall(open, all->requests, MPI_STATUSES_IGNORE);
    }
    all->seconds_in_mpi += cpu_seconds() - began;
}

static void print_costs(const world *all)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    fprintf(stderr,
            "rankscope-mpi: process %d: %.3f s working, %ld KiB resident, %llu bytes sent\n",
            all->rank, cpu_seconds() - all->seconds_in_mpi, usage.ru_maxrss,
            (unsigned long long)all->bytes_sent);
}

int main(int argc, char **argv)
{
    int provided;
    world all = {0};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &all.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &all.size);
    all.seconds_in_mpi = cpu_seconds();
    all.requests = calloc(2 * (size_t)all.size, sizeof(MPI_Request));
    if (!all.requests) MPI_Abort(MPI_COMM_WORLD, CLI_FAILED);

    const rks_transport transport = {
        (unsigned)all.rank, (unsigned)all.size, &all, sum, max, exchange};
    int code = cli_main(argc, argv, &transport);
    if (getenv("RANKSCOPE_MPI_COSTS")) print_costs(&all);

    /* All leave with one code, a failure's before any other, so that the launcher's is that too. */
    int ranking = code == CLI_USAGE ? 20 : code == CLI_FAILED ? 10 : code;
    MPI_Allreduce(MPI_IN_PLACE, &ranking, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    free(all.requests);
    MPI_Finalize();
    return ranking >= 10 ? ranking / 10 : ranking;
}
