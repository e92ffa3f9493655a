/* Turns the times in a log, which are sums over threads and ranks, into time on the wall. Each step
 * changes the job's shares, once the outermost uses are marked. */
#ifndef RKS_ANALYSIS_IO_OVERLAP_H
#define RKS_ANALYSIS_IO_OVERLAP_H

#include "analysis/io/job.h"

/* Takes out the time that was spent waiting for the other end of a pipe. */
rks_status rks_io_set_pipes_aside(rks_io_job *job, rks_error *err);

/* Where shared files were in use at the same time, and different ranks were slowest on them, books
 * each slowest rank's excess to that rank alone. */
rks_status rks_io_split_shared(const rks_io_thresholds *thresholds, rks_io_job *job,
                               rks_error *err);

/* Shrinks each rank's time so that threads and workers side by side count once. */
rks_status rks_io_count_threads_once(rks_context *ctx, const rks_io_choices *choices,
                                     rks_io_job *job, rks_error *err);

#endif
