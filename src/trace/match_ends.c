#include "trace/match_ends.h"
#include "trace/events.h"
#include <stdlib.h>

enum {
    /* More open requests than any MPI library holds: their completions were not recorded. */
    MOST_OPEN_REQUESTS = 1 << 20,
    /* A few receives may really stay open, as those waiting for a stop signal do. */
    MOST_FORGOTTEN_POSTS = 8,
};

enum state { FREE, SENDING, POSTED };

struct rks_request {
    uint8_t state;
    uint32_t location;
    uint32_t next_free;
    uint64_t order;
    uint64_t time;
    uint64_t enter;
    struct rks_MpiSend message;
};

static uint64_t threads_of(const rks_defs *defs, uint32_t record, uint32_t start, uint32_t finish)
{
    return defs->locations[record].thread |
           (uint64_t)defs->locations[start].thread << RKS_THREAD_BITS |
           (uint64_t)defs->locations[finish].thread << 2 * RKS_THREAD_BITS;
}

/* `finish` is NULL for a send that never completes. */
static void write_end(rks_ends *ends, const struct rks_request *start,
                      const struct rks_MpiSend *message, const rks_message_event *finish)
{
    const rks_defs *defs = ends->defs;
    bool sending = start->state == SENDING;
    uint32_t location = sending ? start->location : finish->location;
    uint64_t time = sending ? start->time : finish->time;

    uint64_t words[RKS_END_WORDS] = {
        [RKS_END_CHANNEL] = RKS_CHANNEL_NOWHERE,
        [RKS_END_TAG] = message->msgTag,
        [RKS_END_ORDER] = start->order,
        [RKS_END_TIME] = rks_fold_difference(time, defs->origin),
        [RKS_END_THREADS] =
            threads_of(defs, location, start->location, finish ? finish->location : location),
        [RKS_END_BYTES] = message->msgLength,
        [RKS_END_START_ENTER] = rks_fold_difference(start->enter, time),
    };
    if (finish) {
        words[RKS_END_FINISH_LABEL] = (uint64_t)finish->call->label + 1;
        words[RKS_END_FINISH_ENTER] = rks_fold_difference(finish->call->enter, time);
        words[RKS_END_FINISH_LEAVE] = rks_fold_difference(finish->call->leave, time);
        words[RKS_END_EARLIER_LEAVE] = rks_fold_difference(finish->earlier_leave, time);
    }

    uint32_t own = defs->locations[location].rank;
    uint32_t receiver = own;
    uint32_t peer = rks_comm_peer(defs, message->communicator, location, message->receiver);
    if (peer != RKS_NONE) {
        uint32_t other = defs->locations[peer].rank;
        if (sending) receiver = other;
        words[RKS_END_CHANNEL] =
            RKS_CHANNEL_FIRST + (message->communicator << 32 | (sending ? own : other));
    }
    size_t count = sending ? RKS_END_EARLIER_LEAVE : RKS_END_WORDS;
    rks_shuffle_put(sending ? ends->sends : ends->receives, ends->worker, receiver, words,
                    ends->omits_calls ? RKS_END_START_ENTER : count);
}

static bool counts(const rks_ends *ends, const struct rks_request *request)
{
    const rks_scope *scope = ends->scope;
    return (!scope || (request->time >= scope->begin && request->time <= scope->end &&
                       rks_scope_has(scope, ends->defs, request->location)));
}

static void abandon(rks_ends *ends, const struct rks_request *request)
{
    if (request->state == SENDING) write_end(ends, request, &request->message, NULL);
    if (request->state != POSTED) return;
    ends->posts_abandoned++;
    ends->totals.never_completed += counts(ends, request);
}

static void abandon_all(rks_ends *ends)
{
    for (size_t i = 0; i < ends->requests.count; i++)
        abandon(ends, &ends->requests.items[i]);
    if (ends->by_id.count) rks_map_release(&ends->by_id);
    ends->requests.count = 0;
    ends->first_free = 0;
}

static inline void begin(rks_ends *ends, struct rks_request *request,
                         const rks_message_event *event, enum state state)
{
    request->state = (uint8_t)state;
    request->location = event->location;
    request->order = ends->order++;
    request->time = event->time;
    request->enter = event->call->enter;
}

static void open_request(rks_ends *ends, const rks_message_event *event, enum state state)
{
    if (ends->by_id.count == MOST_OPEN_REQUESTS) abandon_all(ends);
    uint32_t slot = rks_map_get(&ends->by_id, event->request);
    if (slot != RKS_NONE) {
        ends->posts_overwritten |= ends->requests.items[slot].state == POSTED;
        abandon(ends, &ends->requests.items[slot]);
    } else {
        slot = ends->first_free ? ends->first_free - 1 : (uint32_t)ends->requests.count;
        if (!rks_array_reserve(&ends->requests, 1) ||
            !rks_map_put(&ends->by_id, event->request, slot)) {
            ends->out_of_memory = true;
            return;
        }
        if (ends->first_free)
            ends->first_free = ends->requests.items[slot].next_free;
        else
            ends->requests.count++;
    }
    struct rks_request *request = &ends->requests.items[slot];
    begin(ends, request, event, state);
    if (state == SENDING) memcpy(&request->message, event->message, sizeof request->message);
}

/* A receive without a request was blocking, or posted while measurement was off. */
static void write_whole(rks_ends *ends, const rks_message_event *event, enum state state)
{
    struct rks_request request;
    begin(ends, &request, event, state);
    write_end(ends, &request, (const struct rks_MpiSend *)event->message, event);
}

static void close_request(rks_ends *ends, const rks_message_event *event)
{
    bool receives = event->kind == RKS_EVENT_MPI_IRECV;
    uint32_t slot = rks_map_get(&ends->by_id, event->request);
    struct rks_request *request = slot == RKS_NONE ? NULL : &ends->requests.items[slot];
    ends->posts_completed |= receives;
    if (receives && (!request || request->state != POSTED)) write_whole(ends, event, POSTED);
    if (!request) return;

    if (event->kind == RKS_EVENT_MPI_REQUEST_CANCELLED)
        ends->totals.cancelled += counts(ends, request);
    else if (request->state != (receives ? POSTED : SENDING))
        abandon(ends, request);
    else
        write_end(ends, request,
                  receives ? (const struct rks_MpiSend *)event->message : &request->message, event);
    rks_map_remove(&ends->by_id, event->request);
    request->state = FREE;
    request->next_free = ends->first_free;
    ends->first_free = slot + 1;
}

void rks_ends_add(rks_ends *ends, const rks_message_event *event)
{
    switch (event->kind) {
    case RKS_EVENT_MPI_SEND: write_whole(ends, event, SENDING); break;
    case RKS_EVENT_MPI_RECV: write_whole(ends, event, POSTED); break;
    case RKS_EVENT_MPI_ISEND: open_request(ends, event, SENDING); break;
    case RKS_EVENT_MPI_IRECV_REQUEST: open_request(ends, event, POSTED); break;
    default: close_request(ends, event);
    }
}

void rks_ends_finish_rank(rks_ends *ends, uint32_t rank)
{
    abandon_all(ends);
    if (!ends->posts_completed &&
        (ends->posts_overwritten || ends->posts_abandoned > MOST_FORGOTTEN_POSTS)) {
        const uint64_t mark[RKS_SHUFFLE_KEY] = {RKS_CHANNEL_BLIND};
        rks_shuffle_put(ends->receives, ends->worker, rank, mark, RKS_SHUFFLE_KEY);
        ends->totals.blind_ranks++;
    }
    ends->order = ends->posts_abandoned = 0;
    ends->posts_overwritten = ends->posts_completed = false;
}

void rks_ends_release(rks_ends *ends)
{
    free(ends->requests.items);
    rks_map_release(&ends->by_id);
}
