/* When each rank of a log moved data, from its DXT trace or else its heat map. */
#ifndef RKS_ANALYSIS_IO_ACTIVITY_H
#define RKS_ANALYSIS_IO_ACTIVITY_H

#include "analysis/io/spans.h"

/* Starts as {0}; the owner frees `spans.items`. */
typedef struct rks_io_activity {
    /* Unsorted, with ranks numbered within the job; none if the log cannot tell. A span is a traced
     * call with its duration, or a run of heat map bins with its length. Neither shows syncs. */
    rks_io_spans spans;
    double bin_seconds; /* 0 for a trace */
} rks_io_activity;

rks_status rks_io_read_activity(rks_context *ctx, const rks_io_choices *choices,
                                const rks_io_job *job, const rks_io_log *log, rks_io_layer layer,
                                rks_io_activity *activity, rks_error *err);

#endif
