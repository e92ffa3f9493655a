/* How long a job's I/O took on its slowest rank, with no second counted in two layers. */
#ifndef RKS_IO_CLOCK_H
#define RKS_IO_CLOCK_H

#include "io/job.h"

/* Marks the outermost uses and fills the job's times and sums, once its records are read. */
rks_status rks_io_clock_job(rks_io_job *job, rks_error *err);

/* Adds up Darshan's "time by slowest": all shared records, and the slowest rank's own. */
typedef struct rks_io_clock {
    double *own; /* by rank */
    size_t ranks;
    double shared;
} rks_io_clock;

static inline void rks_io_clock_add(rks_io_clock *clock, const rks_io_share *share, double seconds)
{
    *(share->rank == RKS_NONE ? &clock->shared : &clock->own[share->rank]) += seconds;
}

void rks_io_clock_reset(rks_io_clock *clock);
/* `*slowest`, unless NULL, gets that rank's index, or RKS_NONE if none has time of its own. */
double rks_io_clock_read(const rks_io_clock *clock, uint32_t *slowest);

#endif
