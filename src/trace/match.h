/* Pairs sends with receives by MPI's ordering rule. Timestamps only give a receive without a
 * record its place in that order.
 *
 * Each worker feeds whole locations, in any order and on any process of the team; then
 * rks_matcher_run() hands out the messages on the process that owns their receiver. */
#ifndef RKS_TRACE_MATCH_H
#define RKS_TRACE_MATCH_H

#include "trace/events.h"
#include "trace/scope.h"

typedef struct rks_matcher rks_matcher;

/* The call that an event lies in. `label` is the feeder's to choose; small ones pack best. */
typedef struct rks_message_call {
    uint64_t enter;
    uint64_t leave;
    uint32_t label;
} rks_message_call;

typedef struct rks_message_end {
    uint32_t location; /* of the send or receive record; RKS_NONE if this end is missing */
    uint32_t rank;     /* known for a missing end too, unless it is RKS_NONE */
    uint64_t time;     /* of that record */
    /* Where and when the call that starts the send or posts the receive was entered. */
    uint32_t start_location;
    uint64_t start_enter;
    /* The call that completes it. The location is RKS_NONE if none does. */
    uint32_t finish_location;
    rks_message_call finish;
} rks_message_end;

typedef struct rks_message {
    rks_message_end send;
    rks_message_end receive;
    uint64_t bytes;
    uint32_t communicator;
    uint32_t tag;
    /* The receiving location had ended another receiving call after this message was sent. */
    bool overtaken;
} rks_message;

typedef struct rks_match_totals {
    uint64_t matched;
    uint64_t unmatched_sends;
    uint64_t unmatched_receives;
    uint64_t cancelled;
    uint64_t never_completed; /* posted receives, which have no key and are not handed out */
    /* Ranks that post receives but record no completions, so that nothing sent to them can be
     * paired safely. */
    uint64_t blind_ranks;
    uint64_t ordered_by_time; /* messages whose key was last used by another thread */
} rks_match_totals;

static inline bool rks_matcher_wants(unsigned kind)
{
    return kind >= RKS_EVENT_MPI_SEND && kind <= RKS_EVENT_MPI_REQUEST_CANCELLED &&
           kind != RKS_EVENT_MPI_REQUEST_TEST;
}

/* `memory` is all that it may hold. `defs` must outlive it. */
rks_status rks_matcher_open(rks_context *ctx, const rks_defs *defs, uint64_t memory,
                            rks_matcher **out, rks_error *err);
void rks_matcher_close(rks_matcher *matcher);

/* Counts only the cancelled and never completed requests that began in `scope`. */
void rks_matcher_count_within(rks_matcher *matcher, const rks_scope *scope);
/* For a caller that wants no more of a message's ends than their rank, location and time. It is
 * quicker, and leaves the rest and `overtaken` unset. */
void rks_matcher_omit_calls(rks_matcher *matcher);

/* `worker` is below rks_workers(). Failures while feeding are kept for rks_matcher_run(). */
void rks_matcher_begin(rks_matcher *matcher, unsigned worker, uint32_t location);
/* Takes the message events of a batch, for a feeder that does not follow calls. */
void rks_matcher_feed(rks_matcher *matcher, unsigned worker, const rks_batch *batch);
/* Takes one event of any kind, with the call that it lies in. */
void rks_matcher_event(rks_matcher *matcher, unsigned worker, uint8_t kind, uint64_t time,
                       const uint64_t *fields, const rks_message_call *call);
/* Takes an MPI_Mrecv or MPI_Imrecv that ended at `time` without a record. The message that it took
 * is handed out as an unmatched send. rks_matcher_feed() finds these calls by itself. */
void rks_matcher_bare_receive(rks_matcher *matcher, unsigned worker, uint64_t time);
void rks_matcher_end(rks_matcher *matcher, unsigned worker);

/* Receives are grouped into parts, which run in parallel. `part` numbers those of this process in
 * order of the receiver. Within a part the order is fixed: by receiving rank, communicator,
 * sender, tag and time. */
typedef rks_status rks_message_fn(void *user, unsigned worker, size_t part,
                                  const rks_message *message, rks_error *err);

/* Hands out every message, the unmatched too. A team step, to be taken once; the totals are the
 * team's. */
rks_status rks_matcher_run(rks_matcher *matcher, rks_message_fn *take, void *user,
                           rks_match_totals *totals, rks_error *err);

#endif
