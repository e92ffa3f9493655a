/* The last states of an unfinished job's threads, and who blocks whom. */
#ifndef RKS_ANALYSIS_TRACE_HANG_GRAPH_H
#define RKS_ANALYSIS_TRACE_HANG_GRAPH_H

#include "trace/defs.h"
#include "trace/last_state.h"

typedef struct rks_last_thread {
    uint32_t location;
    uint32_t rank;
    rks_last_state state;
    uint32_t context;    /* or RKS_NONE */
    uint32_t awaited[2]; /* groups of locations, or RKS_NONE: it needs all, and any one */
    uint64_t lasted;
    double seen_s;
    double lasted_s;
    double longest_s;
    bool has_aborted;
    int signal;      /* that ended its process, or 0 */
    int exit_status; /* plus 1, if its process exited without MPI_Finalize */
} rks_last_thread;

typedef enum rks_rank_fate {
    RKS_RANK_FREE,
    RKS_RANK_BEHIND_DEADLOCK, /* it waits for a deadlocked rank */
    RKS_RANK_DEADLOCKED,
} rks_rank_fate;

/* Starts as {0}. */
typedef struct rks_hang_graph {
    RKS_ARRAY(rks_last_thread) threads; /* by rank */
    uint8_t *fates;                     /* per rank, an rks_rank_fate */
    bool *is_awaited;                   /* per rank: a thread has waited long for it */
} rks_hang_graph;

/* Release `graph` also after a failure. */
rks_status rks_hang_graph_read(const rks_defs *defs, rks_hang_graph *graph, rks_error *err);
void rks_hang_graph_release(rks_hang_graph *graph);

/* Whether it has been in its state for longer than the run so far gives reason to expect. */
bool rks_last_is_overdue(const rks_last_thread *thread);
/* Whether it is in MPI, for some rank that is known. */
bool rks_last_awaits(const rks_last_thread *thread);
/* The locations of a group in `awaited`. */
const uint64_t *rks_last_group(const rks_defs *defs, uint32_t group, size_t *count);

#endif
