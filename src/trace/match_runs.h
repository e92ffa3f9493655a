/* Carries sends and receives to the rank that receives them. Ends that follow each other under one
 * key share a record of the shuffle, which makes sorting them several times cheaper. */
#ifndef RKS_TRACE_MATCH_RUNS_H
#define RKS_TRACE_MATCH_RUNS_H

#include "base/shuffle.h"
#include "trace/match.h"

/* The first words of a run. Its bucket is the receiving rank. */
enum {
    RKS_RUN_CHANNEL, /* RKS_CHANNEL_FIRST + (communicator << 32 | sending rank), or as below */
    RKS_RUN_TAG,
    RKS_RUN_ORDER, /* of its first end */
    RKS_RUN_THREADS,
    RKS_RUN_HEAD,
};

enum {
    RKS_CHANNEL_BLIND,   /* among the receives: nothing sent to this rank can be paired */
    RKS_CHANNEL_BARE,    /* among the receives: one without a record. Its tag is its time */
    RKS_CHANNEL_NOWHERE, /* the peer is not defined; the bucket is the end's own rank */
    RKS_CHANNEL_FIRST,
    RKS_THREAD_BITS = 21, /* RKS_RUN_THREADS has the record's, the start's and the finish's */
};

/* The words of each end. Times are differences: the first from the end before, or from the
 * origin, and the others from the first. */
enum {
    RKS_END_TIME,
    RKS_END_BYTES,
    RKS_END_START_ENTER,
    RKS_END_FINISH_LABEL, /* plus 1; 0 if no call completes it */
    RKS_END_FINISH_ENTER,
    RKS_END_FINISH_LEAVE,
    RKS_END_EARLIER_LEAVE, /* receives: when the receiving call before this one ended */
    RKS_END_WORDS,
};

static inline size_t rks_end_width(bool omits_calls, bool is_send)
{
    return omits_calls ? RKS_END_START_ENTER : RKS_END_WORDS - is_send;
}

/* A send or a receive. */
typedef struct rks_end {
    rks_message_end seen; /* without its rank */
    struct rks_MpiSend message;
    uint64_t earlier_leave;
    uint64_t order; /* of starting or posting, within the rank */
    bool is_send;
} rks_end;

enum { RKS_LANE_BITS = 8, RKS_LANES = 1 << RKS_LANE_BITS };

/* One worker's unfinished runs. Starts with the first five members set. */
typedef struct rks_run_writer {
    const rks_defs *defs;
    rks_shuffle *sends;
    rks_shuffle *receives;
    unsigned worker;
    bool omits_calls;

    uint64_t cut; /* runs that began before this order take no more ends */
    uint64_t busy[RKS_LANES / 64];
    struct rks_lane {
        uint32_t bucket;
        uint8_t count; /* of words */
        bool is_send;
        uint64_t time;
        uint64_t words[RKS_SHUFFLE_WORDS];
    } lanes[RKS_LANES];
} rks_run_writer;

/* Takes a rank's ends in their order. */
void rks_runs_add(rks_run_writer *writer, const rks_end *end);
/* Keeps a place in that order, for an end that may come at any time through rks_runs_add_late(). */
static inline void rks_runs_skip(rks_run_writer *writer, uint64_t order)
{
    writer->cut = order + 1;
}
void rks_runs_add_late(rks_run_writer *writer, const rks_end *end);
void rks_runs_finish_rank(rks_run_writer *writer, uint32_t rank, bool is_blind);

#endif
