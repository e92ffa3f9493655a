/* A thread that waits for gloo leaves no span, only a gap between two of its events. The
 * operation's own span shows when it ended, but the worker may record that long after the thread
 * has woken.
 *
 * So a gap counts as the wait for an operation if it lasts until all partners have arrived, if it
 * covers much of the operation, and if the thread has no other business: it is back in a span that
 * issued the operation, or it goes on as soon as the operation ends. An operation without such a
 * gap ran in the background, and gets a wait of no length. */
#include "formats/chrome/lane.h"

#include <stdlib.h>

/* Nanoseconds. The interpreter takes less than this between two operators. */
enum { LEAST_BLOCKED = 200000 };
enum { WORLD = 0, MOST_PENDING = 256 };

void rks_chrome_lane_put(rks_chrome_lane *lane, rks_event_kind kind, int64_t time,
                         const uint64_t *fields)
{
    lane->now = RKS_MAX(lane->now, time);
    if (lane->failure.status == RKS_OK)
        rks_spool_put(&lane->spool, lane->run->spools.store, kind,
                      rks_chrome_tick(lane->run, lane->file, lane->now), fields, NULL, 0,
                      &lane->failure);
}

static uint64_t request_of(const rks_chrome_lane *lane, const rks_chrome_operation *operation)
{
    return (uint64_t)operation->file << 32 | (uint64_t)(operation - lane->file->operations.items);
}

static uint64_t bytes_of(const rks_chrome_operation *operation)
{
    return operation->elements * operation->element_bytes;
}

static void put_message(rks_chrome_lane *lane, rks_event_kind kind, int64_t time,
                        const rks_chrome_operation *operation)
{
    const struct rks_MpiIsend message = {operation->peer, WORLD,
                                         operation->tag == RKS_NONE ? 0 : operation->tag,
                                         bytes_of(operation), request_of(lane, operation)};
    rks_chrome_lane_put(lane, kind, time, (const uint64_t *)&message);
}

void rks_chrome_record_start(rks_chrome_lane *lane, const rks_chrome_operation *operation)
{
    bool is_gloo = operation->mark == RKS_MARK_GLOO;
    if (is_gloo && !rks_array_push(&lane->pending, operation))
        rks_error_set(&lane->failure, RKS_ERR_MEMORY, "out of memory");
    if (!operation->is_matched) return;
    uint64_t request = request_of(lane, operation);
    if (operation->op == RKS_CHROME_SEND)
        put_message(lane, is_gloo ? RKS_EVENT_MPI_ISEND : RKS_EVENT_MPI_SEND, lane->now, operation);
    else if (operation->op != RKS_CHROME_RECEIVE)
        rks_chrome_lane_put(lane,
                            is_gloo ? RKS_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST
                                    : RKS_EVENT_MPI_COLLECTIVE_BEGIN,
                            lane->now, &request);
    else if (is_gloo)
        rks_chrome_lane_put(lane, RKS_EVENT_MPI_IRECV_REQUEST, lane->now, &request);
}

void rks_chrome_record_end(rks_chrome_lane *lane, const rks_chrome_operation *operation,
                           int64_t time)
{
    bool is_gloo = operation->mark == RKS_MARK_GLOO;
    if (!operation->is_matched) return;
    const struct rks_NonBlockingCollectiveComplete collective = {
        operation->op,       WORLD + 1 + operation->group, operation->peer,
        bytes_of(operation), bytes_of(operation),          request_of(lane, operation)};
    if (operation->op == RKS_CHROME_RECEIVE)
        put_message(lane, is_gloo ? RKS_EVENT_MPI_IRECV : RKS_EVENT_MPI_RECV, time, operation);
    else if (operation->op != RKS_CHROME_SEND)
        rks_chrome_lane_put(lane,
                            is_gloo ? RKS_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE
                                    : RKS_EVENT_MPI_COLLECTIVE_END,
                            time, (const uint64_t *)&collective);
    else if (is_gloo)
        rks_chrome_lane_put(lane, RKS_EVENT_MPI_ISEND_COMPLETE, time, &collective.requestID);
}

static bool has_other_business(const rks_chrome_lane *lane, const rks_chrome_operation *operation,
                               int64_t time)
{
    const rks_chrome_frame *top = lane->open.count ? &lane->open.items[lane->open.count - 1] : NULL;
    if (!top || top->begin <= operation->issued) return false;
    return rks_starts_with(rks_chrome_text(&lane->run->names, top->name), "aten::") ||
           llabs(time - operation->end) > (operation->end - lane->now) / 8;
}

static bool blocks_gap(const rks_chrome_lane *lane, const rks_chrome_operation *operation,
                       int64_t time)
{
    int64_t arrived = operation->all_arrived;
    if (time < arrived || operation->end <= lane->now) return false;
    /* A message's span lasts until the thread asks for it, however long ago it came. */
    if (rks_chrome_is_message(operation) && operation->is_matched &&
        arrived < lane->now - LEAST_BLOCKED && operation->begin < lane->now - LEAST_BLOCKED)
        return false;
    bool covers_much = time >= operation->end || arrived - lane->now >= LEAST_BLOCKED ||
                       (!rks_chrome_is_message(operation) &&
                        time - RKS_MAX(lane->now, arrived) >= (operation->end - arrived) / 4 &&
                        time - lane->now >= LEAST_BLOCKED);
    return covers_much && !has_other_business(lane, operation, time);
}

/* Completes the pending operations from `first` on, in a wait that is named after `named`. */
static void put_wait(rks_chrome_lane *lane, size_t first, const rks_chrome_operation *named,
                     int64_t begin, int64_t end)
{
    uint64_t region = lane->run->definition_of_name[named->name];
    rks_chrome_lane_put(lane, RKS_EVENT_ENTER, begin, &region);
    for (size_t at = first; at < lane->pending.count; at++)
        rks_chrome_record_end(lane, lane->pending.items[at], end);
    rks_chrome_lane_put(lane, RKS_EVENT_LEAVE, end, &region);
    lane->pending.count = first;
}

/* Moves a pending operation to just before `*first`, and the others up. */
static void set_aside(rks_chrome_lane *lane, size_t at, size_t *first)
{
    const rks_chrome_operation **pending = lane->pending.items;
    const rks_chrome_operation *moved = pending[at];
    memmove((void *)(pending + at), (const void *)(pending + at + 1),
            (--*first - at) * sizeof *pending);
    pending[*first] = moved;
}

void rks_chrome_infer_wait(rks_chrome_lane *lane, int64_t time)
{
    size_t first = lane->pending.count;
    const rks_chrome_operation *last = NULL;
    int64_t end = lane->now;
    for (size_t at = first; at-- > 0;) {
        const rks_chrome_operation *operation = lane->pending.items[at];
        if (!blocks_gap(lane, operation, time)) continue;
        if (!last || operation->all_arrived > last->all_arrived) last = operation;
        end = RKS_MAX(end, RKS_MIN(operation->end, time));
        set_aside(lane, at, &first);
    }
    if (last) put_wait(lane, first, last, lane->now, end);

    for (size_t at = 0; at < lane->pending.count;) {
        const rks_chrome_operation *operation = lane->pending.items[at];
        if (operation->end > time && lane->pending.count <= MOST_PENDING) {
            at++;
            continue;
        }
        first = lane->pending.count;
        set_aside(lane, at, &first);
        end = RKS_MIN(operation->end, time);
        put_wait(lane, first, operation, end, end);
    }
}
