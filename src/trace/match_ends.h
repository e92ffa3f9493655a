/* The matcher's first half: follows a rank's requests and writes down each send and receive. */
#ifndef RKS_TRACE_MATCH_ENDS_H
#define RKS_TRACE_MATCH_ENDS_H

#include "base/shuffle.h"
#include "trace/match.h"

/* The words of one end of a message. Its bucket is the receiving rank. */
enum {
    RKS_END_CHANNEL, /* RKS_CHANNEL_FIRST + (communicator << 32 | sending rank), or as below */
    RKS_END_TAG,
    RKS_END_ORDER, /* of starting or posting, within the rank */
    RKS_END_TIME,  /* from the origin; the other times are differences from this one */
    RKS_END_THREADS,
    RKS_END_BYTES,
    RKS_END_START_ENTER,
    RKS_END_FINISH_LABEL, /* plus 1; 0 if no call completes it */
    RKS_END_FINISH_ENTER,
    RKS_END_FINISH_LEAVE,
    RKS_END_EARLIER_LEAVE, /* receives: when the receiving call before this one ended */
    RKS_END_WORDS,
};

enum {
    RKS_CHANNEL_BLIND,   /* among the receives: nothing sent to this rank can be paired */
    RKS_CHANNEL_NOWHERE, /* the peer is not defined; the bucket is the end's own rank */
    RKS_CHANNEL_FIRST,
    RKS_THREAD_BITS = 21, /* RKS_END_THREADS has the record's, the start's and the finish's */
};

/* A message event with what is known around it. */
typedef struct rks_message_event {
    uint8_t kind;
    uint32_t location;
    uint64_t time;
    const struct rks_MpiIsend *message; /* NULL if the event only names a request */
    uint64_t request;
    const rks_message_call *call;
    uint64_t earlier_leave;
} rks_message_event;

/* One worker's view of one rank at a time. Starts with the first four members set. */
typedef struct rks_ends {
    const rks_defs *defs;
    rks_shuffle *sends;
    rks_shuffle *receives;
    unsigned worker;
    const rks_scope *scope; /* or NULL */
    bool omits_calls;       /* an end then stops before RKS_END_START_ENTER */

    uint64_t order;
    RKS_ARRAY(struct rks_request) requests;
    uint32_t first_free; /* plus 1 */
    rks_map by_id;
    uint64_t posts_abandoned;
    bool posts_overwritten;
    bool posts_completed;

    rks_match_totals totals;
    bool out_of_memory;
} rks_ends;

/* A rank's events must come in order of time. */
void rks_ends_add(rks_ends *ends, const rks_message_event *event);
void rks_ends_finish_rank(rks_ends *ends, uint32_t rank);
void rks_ends_release(rks_ends *ends);

#endif
