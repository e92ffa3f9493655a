/* How long a job's I/O held it up, with no second counted in two layers. */
#ifndef RKS_ANALYSIS_IO_CLOCK_H
#define RKS_ANALYSIS_IO_CLOCK_H

#include "analysis/io/job.h"

/* Marks the outermost uses and fills the job's times and sums, once its records are read. */
rks_status rks_io_clock_job(rks_context *ctx, const rks_io_choices *choices, rks_io_job *job,
                            rks_error *err);

/* Adds up Darshan's "time by slowest": all shared records, and in each step the slowest rank's
 * own. */
typedef struct rks_io_clock {
    const rks_io_job *job;
    double *own; /* by rank */
    double shared;
    uint32_t *slowest; /* by step, at the last reading; RKS_NONE if no rank has time of its own */
} rks_io_clock;

/* False if memory is short. */
bool rks_io_clock_open(const rks_io_job *job, rks_arena *arena, rks_io_clock *clock);

static inline void rks_io_clock_add(rks_io_clock *clock, const rks_io_share *share, double seconds)
{
    *(share->rank == RKS_NONE ? &clock->shared : &clock->own[share->rank]) += seconds;
}

void rks_io_clock_reset(rks_io_clock *clock);
double rks_io_clock_read(rks_io_clock *clock);

#endif
