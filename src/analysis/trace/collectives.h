/* What the scan passes on about collectives, barriers of threads, and the start of thread teams. */
#ifndef RKS_ANALYSIS_TRACE_COLLECTIVES_H
#define RKS_ANALYSIS_TRACE_COLLECTIVES_H

#include "analysis/trace/steps.h"

/* Calls are paired by their order within a series on one communicator. */
typedef enum rks_series {
    RKS_SERIES_RECORDED,
    RKS_SERIES_NONBLOCKING,
    RKS_SERIES_WINDOW,
    RKS_SERIES_TEAM,
    /* Calls that left no record. Add the role of their region. */
    RKS_SERIES_BARE,
    RKS_SERIES_BARE_NONBLOCKING = RKS_SERIES_BARE + RKS_ROLE_LIMIT,
} rks_series;

/* One member's part in one operation. All words. */
typedef struct rks_part {
    uint64_t location; /* the one that started it */
    uint64_t series;
    /* RKS_NONE if that is not recorded: then all ranks, or all threads of the rank. */
    uint64_t communicator;
    uint64_t kind; /* the wait that it can have */
    uint64_t op;   /* an OTF2_CollectiveOp, or RKS_COLLECTIVE_OPS if no such record stands for it */
    uint64_t root; /* a location; at the start of a team, the member's own if it forked */
    uint64_t arrival;
    uint64_t begin; /* of the call that waits: after `arrival` if it is non-blocking */
    uint64_t end;
    uint64_t sent;
    uint64_t received;
    /* It waits at another place in the program than it starts at, as non-blocking calls do. */
    uint64_t waits_elsewhere;
} rks_part;

enum { RKS_COLLECTIVE_BUCKETS = 4096 };

/* `counts` numbers a location's parts, and starts as {0}. Add a series' parts in the order in which
 * they were started. */
rks_status rks_add_part(rks_work *work, unsigned worker, rks_map *counts, const rks_part *part,
                        rks_error *err);

/* Notes that `worker_thread` had no team from `begin` until `forker` started one at `end`. */
void rks_add_idling(rks_work *work, unsigned worker, uint32_t worker_thread, uint32_t forker,
                    uint64_t begin, uint64_t end);

#endif
