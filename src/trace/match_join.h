/* The matcher's second half: walks the sorted sends and receives of a part side by side. */
#ifndef RKS_TRACE_MATCH_JOIN_H
#define RKS_TRACE_MATCH_JOIN_H

#include "trace/match_runs.h"

typedef struct rks_join {
    const rks_run_writer *source; /* the worker's own, with its shuffles sealed */
    rks_message_fn *take;
    void *user;
    size_t part;
    rks_match_totals *totals;
    bool has_bare_receives;
} rks_join;

rks_status rks_join_part(const rks_join *join, rks_error *err);

#endif
