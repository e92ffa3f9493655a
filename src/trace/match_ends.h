/* The matcher's first half: follows a rank's requests, and passes on its sends and receives in the
 * order in which they were started or posted. */
#ifndef RKS_TRACE_MATCH_ENDS_H
#define RKS_TRACE_MATCH_ENDS_H

#include "trace/match_runs.h"

/* A message event with what is known around it. */
typedef struct rks_message_event {
    uint8_t kind;
    uint32_t location;
    uint64_t time;
    const struct rks_MpiSend *message; /* NULL if the event only names a request */
    uint64_t request;
    rks_message_call call;
    uint64_t earlier_leave;
} rks_message_event;

/* `earlier_leave` is left at the event's time. */
static inline rks_message_event rks_message_event_of(uint8_t kind, uint32_t location, uint64_t time,
                                                     const uint64_t *fields, rks_message_call call)
{
    rks_message_event event = {kind, location, time, NULL, fields[0], call, time};
    bool is_immediate = kind == RKS_EVENT_MPI_ISEND || kind == RKS_EVENT_MPI_IRECV;
    if (is_immediate || kind == RKS_EVENT_MPI_SEND || kind == RKS_EVENT_MPI_RECV) {
        event.message = (const struct rks_MpiSend *)fields;
        event.request = is_immediate ? ((const struct rks_MpiIsend *)fields)->requestID : 0;
    }
    return event;
}

/* One worker's view of one rank at a time. Starts as {0}, with `runs` and `overflow` set up. */
typedef struct rks_ends {
    const rks_scope *scope; /* or NULL */

    /* The latest requests lie in a ring at the start of `requests`. One that is still open when its
     * place is needed moves behind the ring. */
    RKS_ARRAY(struct rks_request) requests;
    uint64_t oldest;     /* the order of the first in the ring */
    uint64_t order;      /* of the next */
    uint32_t first_free; /* behind the ring, or 0 */
    rks_map by_id;
    rks_shuffle *overflow; /* takes those for which there is no room behind the ring */
    uint64_t overflowed;
    uint64_t posts_abandoned;
    bool posts_overwritten;
    bool posts_completed;

    rks_match_totals totals;
    bool out_of_memory;
    rks_run_writer runs;
} rks_ends;

/* Whether a request that came to nothing began in the scope. */
bool rks_ends_counts(const rks_ends *ends, const rks_end *open);

static inline void rks_end_begin(rks_end *end, const rks_message_event *event, bool is_send,
                                 uint64_t order)
{
    end->order = order;
    end->is_send = is_send;
    end->seen.location = end->seen.start_location = event->location;
    end->seen.time = event->time;
    end->seen.start_enter = event->call.enter;
    end->seen.finish_location = RKS_NONE;
    if (is_send) end->message = *event->message;
}

static inline void rks_end_complete(rks_end *end, const rks_message_event *event, bool is_send)
{
    end->seen.finish_location = event->location;
    end->seen.finish = event->call;
    if (is_send) return;
    end->seen.location = event->location;
    end->seen.time = event->time;
    end->message = *event->message;
    end->earlier_leave = event->earlier_leave;
}

/* A rank's events must come in order of time. */
void rks_ends_add(rks_ends *ends, const rks_message_event *event);
/* Adds the message events of a batch, each as a call of its own. */
void rks_ends_add_batch(rks_ends *ends, uint32_t location, const rks_batch *batch);
void rks_ends_finish_rank(rks_ends *ends, uint32_t rank);
void rks_ends_release(rks_ends *ends);

#endif
