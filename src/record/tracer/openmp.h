/* The events of OpenMP, for both runtimes. Each does nothing on a thread that is not traced. */
#ifndef RKS_RECORD_TRACER_OPENMP_H
#define RKS_RECORD_TRACER_OPENMP_H

#include "record/tracer/events.h"

#pragma GCC visibility push(hidden)

/* One run of a parallel region. Its number is 0 if it is not recorded. */
typedef struct rks_team {
    uint32_t number;
    uint32_t path;
    uint32_t body;
    const rks_traced *master;
    const void *code; /* for the runtime's use */
} rks_team;

/* `body` is an address in the region's code, or NULL. */
rks_team rks_team_fork(rks_caller caller, const void *body, unsigned threads);
void rks_team_begin(const rks_team *team, unsigned thread_number, unsigned size);
void rks_team_end_body(uint32_t number);
void rks_team_join(uint32_t number);

/* Barriers, waits for tasks, and tasks, which may run inside those. Entering returns whether the
 * thread was idle, for leaving. */
bool rks_construct_enter(rks_caller caller, rks_raw_function function, const void *body);
void rks_construct_leave(rks_raw_function function, bool was_idle);

/* False if the wait is not recorded, and then there is nothing to end. The thread may return to
 * its runtime in between. */
bool rks_lock_begin_wait(rks_caller caller, rks_raw_function function, uint64_t address);
/* `start` is 0, unless the wait began earlier than was said. */
void rks_lock_end_wait(uint64_t start);
void rks_lock_release(rks_raw_function function, uint64_t address);

#pragma GCC visibility pop

#endif
