/* Finds ranks that do their I/O one after another, so that their times add up. */
#ifndef RKS_ANALYSIS_IO_TURNS_H
#define RKS_ANALYSIS_IO_TURNS_H

#include "analysis/io/job.h"

/* Fills `job->turns`, once `io_seconds` is that of the slowest rank. */
rks_status rks_io_find_turns(rks_context *ctx, const rks_io_choices *choices, rks_io_job *job,
                             rks_error *err);

#endif
