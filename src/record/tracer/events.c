/* Chunks, and what happens when there are none. */
#include "record/tracer/events.h"
#include <string.h>

/* The free chunks are a stack. Its count of changes fails the swap if the top was taken and came
 * back meanwhile. */
static uint32_t reuse_chunk(void)
{
    uint64_t top = RKS_LOAD(&rks_header->free_chunks);
    while ((uint32_t)top) {
        const rks_live_chunk *chunk = rks_live_item(RKS_REGION_CHUNKS, (uint32_t)top);
        uint64_t rest = ((top >> 32) + 1) << 32 | RKS_LOAD(&chunk->next);
        if (RKS_SWAP(&rks_header->free_chunks, &top, rest)) break;
    }
    return (uint32_t)top;
}

/* The last quarter of the chunks is a reserve, for new threads and for totals. */
static uint32_t take_chunk(bool from_reserve)
{
    const rks_live_region *region = &rks_header->regions[RKS_REGION_CHUNKS];
    if (!from_reserve && RKS_LOAD(&rks_header->chunks_in_use) >= region->capacity / 4 * 3) return 0;
    uint32_t number = reuse_chunk();
    if (!number) number = rks_live_take(RKS_REGION_CHUNKS, 1);
    if (number) RKS_ADD(&rks_header->chunks_in_use, 1);
    if (number)
        memset(rks_live_item(RKS_REGION_CHUNKS, number), 0, offsetof(rks_live_chunk, events));
    return number;
}

static void write_to(rks_traced *thread, uint32_t number)
{
    thread->chunk = rks_live_item(RKS_REGION_CHUNKS, number);
    thread->final = thread->written = 0;
}

bool rks_events_start_thread(rks_traced *thread)
{
    thread->shared->first_chunk = take_chunk(true);
    if (thread->shared->first_chunk) write_to(thread, thread->shared->first_chunk);
    return thread->chunk != NULL;
}

void rks_sum_open_events(rks_traced *thread)
{
    for (uint32_t i = thread->final; i < thread->written; i++) {
        const rks_raw_event *event = &thread->chunk->events[i];
        if (thread->totals.places) rks_totals_add(&thread->totals, event, 0);
        if (!thread->gap->gap_start) thread->gap->gap_start = event->start;
        if (event->end) thread->gap->gap_end = event->end;
    }
    thread->written = thread->final;
}

/* The end of the last chunk stays in use for the open call, so that a hang still shows. Without
 * room even for totals, that chunk holds the gap's times. */
static void begin_gap(rks_traced *thread)
{
    uint32_t number = take_chunk(true);
    thread->gap = number ? rks_live_item(RKS_REGION_CHUNKS, number) : thread->chunk;
    thread->totals = (rks_totals){number ? thread->gap->events : NULL, RKS_CHUNK_EVENTS};
    if (number) memset(thread->gap->events, 0, sizeof thread->gap->events);
    RKS_PUBLISH(&thread->shared->gap_chunk, number);
}

/* A chunk is final once it has a next one. That of a gap has no progress. */
static void continue_in(rks_traced *thread, uint32_t number)
{
    uint32_t gap = thread->shared->gap_chunk;
    rks_live_chunk *last = thread->chunk;
    RKS_PUBLISH(&last->progress, thread->final << 16 | thread->final);
    if (gap) thread->gap->next = number;
    RKS_PUBLISH(&thread->shared->gap_chunk, 0);
    RKS_PUBLISH(&last->next, gap ? gap : number);
    thread->gap = NULL;
    write_to(thread, number);
}

void rks_make_room(rks_traced *thread)
{
    bool amid_call = thread->written > thread->final;
    uint32_t number = amid_call && thread->gap ? 0 : take_chunk(false);
    if (!number && !thread->gap) begin_gap(thread);
    if (amid_call) rks_event_commit(thread);
    if (number) continue_in(thread, number);
}

void rks_end_open_call(rks_traced *thread)
{
    rks_raw_event *event = &thread->chunk->events[thread->final];
    if (thread->polling.site_count) rks_polls_end(thread);
    if (thread->written == thread->final) return;
    if (!event->end) {
        /* What it did is not known. */
        event->kind = event->kind == RKS_RAW_SLEEP ? RKS_RAW_SLEEP : RKS_RAW_CALL;
        event->end = rks_now();
        rks_event_retract(thread, event->start != 0);
    }
    rks_event_commit(thread);
}

/* A frame that lives is above the stack pointer, and keeps its return address. Frames on other
 * stacks cannot be compared. */
bool rks_is_in_call(rks_traced *thread, uint64_t sp)
{
    const rks_walk *walk = &thread->walk;
    uint64_t frame = thread->shared->call_frame;
    if (frame < walk->stack_low || frame >= walk->stack_high) return frame != 0;
    bool is_above = sp > frame && sp < walk->stack_high;
    if (!is_above && ((void *const *)frame)[1] == thread->call_return) return true;
    rks_set_call_frame(thread, RKS_NO_FRAME);
    rks_end_open_call(thread);
    rks_set_call_frame(thread, NULL);
    return false;
}

/* A wrapper's frame that is where the open one was has replaced it. */
bool rks_may_enter(rks_traced *thread, uint64_t sp)
{
    return rks_recording() && !rks_is_in_call(thread, sp + 1);
}
