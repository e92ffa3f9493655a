/* Walks one location from contact to contact, and knows the stretch since it last met each peer. */
#ifndef RKS_ANALYSIS_TRACE_WALKER_H
#define RKS_ANALYSIS_TRACE_WALKER_H

#include "analysis/trace/history.h"
#include "analysis/trace/steps.h"

enum { RKS_REMEMBERED_COLLECTIVES = 64, RKS_REMEMBERED_WAITS = 16 };

/* A moment, with the location's own waits that had ended by then. */
typedef struct rks_mark {
    uint64_t time;
    uint64_t waits;
    uint64_t waited;
    uint64_t busy; /* all its time that was not waiting */
} rks_mark;

/* Starts as {0}. */
typedef struct rks_walker {
    rks_mark now;
    rks_history history;
    rks_contact wait; /* the one that it is in, unless its length is 0 */
    /* Its latest waits, the last at `now.waits - 1`, modulo their number. */
    rks_stay recent_waits[RKS_REMEMBERED_WAITS];
    rks_sums *ledger; /* gets the time that is walked over, unless it is NULL */

    const rks_work *work;
    uint32_t location;
    const uint32_t *final_paths;
    rks_mark start; /* the end of MPI_Init, once that has passed */
    uint64_t work_begin;
    bool is_worker;
    bool is_gpu;       /* it stands for a rank's GPUs, and its work goes on while they wait */
    rks_scope charged; /* the times that the ledger gets */
    rks_map peer_slots;
    RKS_ARRAY(rks_mark) peers;
    struct rks_collective_mark {
        uint32_t communicator;
        bool of_threads;
        rks_mark mark;
    } collectives[RKS_REMEMBERED_COLLECTIVES]; /* latest first */
    size_t collective_count;
    RKS_ARRAY(uint64_t) live;
    size_t clean_at;
    rks_timeline_reader timeline;
} rks_walker;

rks_status rks_walker_open(rks_walker *walker, const rks_work *work, rks_error *err);
void rks_walker_release(rks_walker *walker);

void rks_walker_start(rks_walker *walker, uint32_t location);
/* Whether the location is in a wait that has ended by then. It must be ended before moving on. */
static inline bool rks_walker_wait_ends_by(const rks_walker *walker, uint64_t time)
{
    return walker->wait.length && walker->wait.time + walker->wait.length <= time;
}

/* Both return the moment since which a waiter and its causer are compared, if there are such. */
rks_mark rks_walker_end_wait(rks_walker *walker, rks_contact *ended);
rks_mark rks_walker_meet(rks_walker *walker, const rks_contact *contact);
/* Gives the ledger the rest of the location. */
void rks_walker_finish(rks_walker *walker);
/* Call it between contacts: it may forget the mark that the last one returned. */
rks_status rks_walker_tidy(rks_walker *walker, rks_error *err);

#endif
