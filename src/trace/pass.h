/* Reads a trace and feeds its events to consumers. The pass owns the readers, the threads, the
 * share of each process of a team, the repair of calls and the progress, so a consumer is only what
 * it does with a batch. Times have their clocks corrected already. */
#ifndef RKS_TRACE_PASS_H
#define RKS_TRACE_PASS_H

#include "trace/calls.h"
#include "trace/match.h"

/* Where a worker stands. A task is a run of locations that one worker reads in order. */
typedef struct rks_visit {
    unsigned worker; /* below the pass's threads, so it can index a consumer's own state */
    size_t task;
    size_t index; /* in the pass's list of locations */
    uint32_t location;
    bool begins_task;
    bool ends_task;
    uint64_t position; /* this consumer's events of the location before this batch */
    uint64_t dropped;  /* at the end: the input's events that the repair of calls left out */
    bool has_enough;   /* the main consumer sets it to skip the rest of the location */
} rks_visit;

/* Each location gets `begin`, then `take` for each batch, none of which is empty, then `end`.
 * The first and the last may be NULL. */
typedef struct rks_consumer {
    void *user;
    rks_status (*take)(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err);
    rks_status (*begin)(void *user, const rks_visit *visit, rks_error *err);
    rks_status (*end)(void *user, const rks_visit *visit, rks_error *err);
} rks_consumer;

typedef enum rks_pass_form {
    RKS_PASS_INPUT,           /* the events as they are stored */
    RKS_PASS_CALLS,           /* with calls that always nest: see trace/calls.h */
    RKS_PASS_CALLS_AND_INPUT, /* the same, and no event of the input is left out */
} rks_pass_form;

/* Members that are left 0 take the default that is named. */
typedef struct rks_pass {
    rks_trace *trace;
    rks_consumer consumer;
    rks_pass_form form;
    const char *stage; /* for the progress bar; none */
    unsigned threads;  /* rks_workers() */

    const uint32_t *locations; /* all, in the order of their definitions */
    uint32_t location_count;
    const uint32_t *task_starts; /* one more than the tasks, into the list; a task per location */
    uint32_t task_count;
    bool is_shared; /* each process of a team reads its rks_team_share() of the tasks */

    /* These two get the same events without another reading. */
    const rks_consumer *of_input; /* takes them as they are stored, before any repair */
    rks_matcher *matcher;         /* is fed the messages, without their calls */
} rks_pass;

/* With one thread, the locations come in the order of the list. */
rks_status rks_pass_run(rks_context *ctx, const rks_pass *pass, rks_error *err);

/* A second user of one reading and one matching that somebody else does. */
typedef struct rks_listener {
    void *user;
    /* Before each reading. An earlier one no longer counts, as the clocks have changed since. */
    rks_status (*begin)(void *user, rks_consumer *of_input, rks_error *err);
    /* Between the reading and the first message. A team step. */
    rks_status (*expect_messages)(void *user, rks_error *err);
    rks_message_fn *take_message;
    void (*end)(void *user, const rks_match_totals *totals);
} rks_listener;

#endif
