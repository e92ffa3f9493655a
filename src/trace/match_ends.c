#include "trace/match_ends.h"
#include "trace/match_overflow.h"
#include <stdlib.h>

#define HOT static inline __attribute__((always_inline))

enum {
    RING = 128,
    MOST_HELD = 1 << 13, /* behind the ring */
    /* A few receives may really stay open, as those waiting for a stop signal do. */
    MOST_FORGOTTEN_POSTS = 8,
};

enum state { GONE, OPEN, ENDED };

struct rks_request {
    uint8_t state;
    uint32_t next_free;
    uint64_t id;
    rks_end end;
};

typedef struct rks_request request;

HOT void pass_on(rks_ends *ends)
{
    for (; ends->oldest < ends->order; ends->oldest++) {
        const request *oldest = &ends->requests.items[ends->oldest % RING];
        if (oldest->state == OPEN) return;
        if (oldest->state == ENDED) rks_runs_add(&ends->runs, &oldest->end);
    }
}

static void hold(rks_ends *ends, const request *open)
{
    uint32_t slot = ends->first_free;
    if (slot)
        ends->first_free = ends->requests.items[slot].next_free;
    else if (rks_array_reserve(&ends->requests, 1))
        slot = (uint32_t)ends->requests.count++;
    if (slot) ends->requests.items[slot] = *open;
    ends->out_of_memory |= !slot || !rks_map_put(&ends->by_id, open->id, slot);
}

static void move_oldest_out(rks_ends *ends)
{
    request moved = ends->requests.items[ends->oldest % RING];
    if (ends->first_free || ends->requests.count < RING + MOST_HELD) {
        hold(ends, &moved);
    } else {
        rks_map_remove(&ends->by_id, moved.id);
        rks_overflow_start(ends, moved.id, &moved.end);
        ends->posts_abandoned += !moved.end.is_send; /* this matters only if none completes */
    }
    ends->requests.items[ends->oldest % RING].state = GONE;
    rks_runs_skip(&ends->runs, ends->oldest);
    pass_on(ends);
}

HOT void settle(rks_ends *ends, request *closed, enum state state)
{
    size_t slot = (size_t)(closed - ends->requests.items);
    if (slot < RING) {
        closed->state = (uint8_t)state;
        pass_on(ends);
        return;
    }
    if (state == ENDED) rks_runs_add_late(&ends->runs, &closed->end);
    closed->state = GONE;
    closed->next_free = ends->first_free;
    ends->first_free = (uint32_t)slot;
}

bool rks_ends_counts(const rks_ends *ends, const rks_end *open)
{
    const rks_scope *scope = ends->scope;
    const rks_message_end *start = &open->seen;
    return !scope || (start->time >= scope->begin && start->time <= scope->end &&
                      rks_scope_has(scope, ends->runs.defs, start->location));
}

/* A send that never completes was still sent. */
static void abandon(rks_ends *ends, request *open)
{
    if (!open->end.is_send) {
        ends->posts_abandoned++;
        ends->totals.never_completed += rks_ends_counts(ends, &open->end);
    }
    settle(ends, open, open->end.is_send ? ENDED : GONE);
}

static void abandon_all(rks_ends *ends)
{
    while (ends->oldest < ends->order)
        abandon(ends, &ends->requests.items[ends->oldest % RING]);
    for (size_t slot = RING; slot < ends->requests.count; slot++)
        if (ends->requests.items[slot].state == OPEN) abandon(ends, &ends->requests.items[slot]);
    if (ends->by_id.count) rks_map_release(&ends->by_id);
    ends->requests.count = RKS_MIN(ends->requests.count, (size_t)RING);
    ends->first_free = 0;
}

HOT request *begin(rks_ends *ends, const rks_message_event *event, bool is_send)
{
    if (ends->order - ends->oldest == RING) move_oldest_out(ends);
    request *added = &ends->requests.items[ends->order % RING];
    added->state = OPEN;
    added->id = event->request;
    rks_end_begin(&added->end, event, is_send, ends->order++);
    return added;
}

HOT void complete(rks_ends *ends, request *open, const rks_message_event *event, bool is_send)
{
    rks_end_complete(&open->end, event, is_send);
    settle(ends, open, ENDED);
}

/* For the end of a request that is not held, since its start may have overflowed. */
static void finish_in_overflow(rks_ends *ends, const rks_message_event *event)
{
    request *placeholder = begin(ends, event, false);
    rks_overflow_finish(ends, event, placeholder->end.order);
    settle(ends, placeholder, GONE);
}

HOT void open_request(rks_ends *ends, const rks_message_event *event, bool is_send)
{
    uint32_t slot = ends->order % RING;
    begin(ends, event, is_send);
    ends->out_of_memory |= !rks_map_swap(&ends->by_id, event->request, &slot);
    if (slot == RKS_NONE || ends->out_of_memory) return;
    ends->posts_overwritten |= !ends->requests.items[slot].end.is_send;
    abandon(ends, &ends->requests.items[slot]);
}

HOT request *take_request(rks_ends *ends, const rks_message_event *event)
{
    uint32_t slot = rks_map_remove(&ends->by_id, event->request);
    return slot == RKS_NONE ? NULL : &ends->requests.items[slot];
}

HOT void close_request(rks_ends *ends, const rks_message_event *event, bool is_send)
{
    request *open = take_request(ends, event);
    ends->posts_completed |= !is_send;
    if (open && open->end.is_send == is_send) {
        complete(ends, open, event, is_send);
        return;
    }
    if (!open && ends->overflowed) {
        finish_in_overflow(ends, event);
        return;
    }
    if (open) abandon(ends, open);
    /* Such a receive was posted while measurement was off. */
    if (!is_send) complete(ends, begin(ends, event, false), event, false);
}

static void cancel(rks_ends *ends, const rks_message_event *event)
{
    request *open = take_request(ends, event);
    if (!open && ends->overflowed) finish_in_overflow(ends, event);
    if (!open) return;
    ends->totals.cancelled += rks_ends_counts(ends, &open->end);
    settle(ends, open, GONE);
}

HOT void add(rks_ends *ends, const rks_message_event *event)
{
    switch (event->kind) {
    case RKS_EVENT_MPI_SEND: complete(ends, begin(ends, event, true), event, true); break;
    case RKS_EVENT_MPI_RECV: complete(ends, begin(ends, event, false), event, false); break;
    case RKS_EVENT_MPI_ISEND: open_request(ends, event, true); break;
    case RKS_EVENT_MPI_IRECV_REQUEST: open_request(ends, event, false); break;
    case RKS_EVENT_MPI_ISEND_COMPLETE: close_request(ends, event, true); break;
    case RKS_EVENT_MPI_IRECV: close_request(ends, event, false); break;
    default: cancel(ends, event);
    }
}

static bool make_ring(rks_ends *ends)
{
    ends->out_of_memory |= !rks_array_reserve(&ends->requests, RING);
    /* A sparse map spares the few requests that are usually open all collisions. */
    while (!ends->out_of_memory && ends->by_id.mask < 2 * RING - 1)
        ends->out_of_memory = !rks_map_grow(&ends->by_id);
    if (!ends->out_of_memory) ends->requests.count = RING;
    return !ends->out_of_memory;
}

HOT bool is_ready(rks_ends *ends)
{
    return !ends->out_of_memory && (ends->requests.count || make_ring(ends));
}

void rks_ends_add(rks_ends *ends, const rks_message_event *event)
{
    if (is_ready(ends)) add(ends, event);
}

void rks_ends_add_batch(rks_ends *ends, uint32_t location, const rks_batch *batch)
{
    const uint8_t *kinds = batch->kinds;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        if (!rks_matcher_wants(kinds[i])) continue;
        if (!is_ready(ends)) return;
        uint64_t time = batch->times[i];
        rks_message_event event =
            rks_message_event_of(kinds[i], location, time, batch->fields + batch->args[i],
                                 (rks_message_call){time, time, 0});
        add(ends, &event);
    }
}

void rks_ends_finish_rank(rks_ends *ends, uint32_t rank)
{
    abandon_all(ends);
    bool is_blind = !ends->posts_completed &&
                    (ends->posts_overwritten || ends->posts_abandoned > MOST_FORGOTTEN_POSTS);
    rks_runs_finish_rank(&ends->runs, rank, is_blind);
    ends->totals.blind_ranks += is_blind;
    ends->oldest = ends->order = ends->posts_abandoned = ends->overflowed = 0;
    ends->posts_overwritten = ends->posts_completed = false;
}

void rks_ends_release(rks_ends *ends)
{
    free(ends->requests.items);
    rks_map_release(&ends->by_id);
}
