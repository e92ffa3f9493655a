/* What the findings on an unfinished job share: choosing some of its threads, and naming them. */
#ifndef RKS_ANALYSIS_TRACE_HANG_THREADS_H
#define RKS_ANALYSIS_TRACE_HANG_THREADS_H

#include "analysis/trace/context_text.h"
#include "analysis/trace/hang_graph.h"

typedef struct rks_telling {
    const rks_defs *defs;
    rks_report *report;
    rks_hang_graph graph;
    bool is_running;
    bool has_survivor; /* a rank is not known to have died of SIGKILL */
    double end_s;
    /* Scratch, with room for every thread or location. */
    const rks_last_thread **chosen;
    size_t count;
    uint32_t *ranks;
} rks_telling;

typedef bool rks_choice_fn(const rks_telling *t, const rks_last_thread *thread);

/* Chooses those that fit, or all. Returns how long they have been in their states, in all. */
double rks_choose(rks_telling *t, rks_choice_fn *fits);
/* Sorts the first `count` of `ranks`, and returns how many are distinct. */
size_t rks_settle_ranks(const rks_telling *t, size_t count);
/* The same for the ranks of these threads. */
size_t rks_ranks_of(const rks_telling *t, const rks_last_thread *const *threads, size_t count);
/* "Ranks 0 and 1" */
rks_words rks_who(const rks_telling *t, const rks_last_thread *const *threads, size_t count);
/* The finding points at the first of the chosen threads. */
void rks_point_at_chosen(const rks_telling *t, rks_node *finding);

/* hang_crash.c. The first is for a fault or MPI_Abort, and the second for an exit or SIGKILL. */
rks_choice_fn rks_has_crashed, rks_has_left;
/* False if no thread has ended in that way. */
bool rks_tell_crash(rks_telling *t, rks_choice_fn *has_ended);

#endif
