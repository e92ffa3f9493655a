#include "trace/match_overflow.h"

/* A record of the shuffle, whose bucket is the rank. */
typedef struct step {
    uint64_t request;
    uint64_t sequence;
    uint64_t kind; /* of the event */
    uint64_t order;
    uint64_t location;
    uint64_t time;
    uint64_t enter; /* these three are folded differences from `time` */
    uint64_t leave;
    uint64_t earlier_leave;
    uint64_t label;
    struct rks_MpiSend message;
} step;

static void put(rks_ends *ends, const rks_message_event *event, uint64_t order)
{
    step added = {event->request,
                  ends->overflowed++,
                  event->kind,
                  order,
                  event->location,
                  event->time,
                  rks_fold_difference(event->call.enter, event->time),
                  rks_fold_difference(event->call.leave, event->time),
                  rks_fold_difference(event->earlier_leave, event->time),
                  event->call.label,
                  event->message ? *event->message : (struct rks_MpiSend){0}};
    rks_shuffle_put(ends->overflow, ends->runs.worker,
                    ends->runs.defs->locations[event->location].rank, (const uint64_t *)&added,
                    sizeof added / sizeof(uint64_t));
}

void rks_overflow_start(rks_ends *ends, uint64_t request, const rks_end *end)
{
    const rks_message_end *seen = &end->seen;
    put(ends,
        &(rks_message_event){.kind =
                                 end->is_send ? RKS_EVENT_MPI_ISEND : RKS_EVENT_MPI_IRECV_REQUEST,
                             .location = seen->location,
                             .time = seen->time,
                             .message = end->is_send ? &end->message : NULL,
                             .request = request,
                             .call = {seen->start_enter, seen->time},
                             .earlier_leave = seen->time},
        end->order);
}

void rks_overflow_finish(rks_ends *ends, const rks_message_event *event, uint64_t order)
{
    put(ends, event, order);
}

static rks_message_event event_of(const step *taken)
{
    return (rks_message_event){(uint8_t)taken->kind,
                               (uint32_t)taken->location,
                               taken->time,
                               &taken->message,
                               taken->request,
                               {rks_unfold_difference(taken->enter, taken->time),
                                rks_unfold_difference(taken->leave, taken->time),
                                (uint32_t)taken->label},
                               rks_unfold_difference(taken->earlier_leave, taken->time)};
}

/* A send that never completes was still sent. */
static void abandon(rks_ends *ends, const rks_end *open)
{
    if (open->is_send)
        rks_runs_add_late(&ends->runs, open);
    else
        ends->totals.never_completed += rks_ends_counts(ends, open);
}

/* Returns whether a request is open afterwards. */
static bool follow(rks_ends *ends, const step *taken, bool is_open, rks_end *open)
{
    rks_message_event event = event_of(taken);
    if (event.kind == RKS_EVENT_MPI_REQUEST_CANCELLED) {
        ends->totals.cancelled += is_open && rks_ends_counts(ends, open);
        return false;
    }
    bool is_send = event.kind == RKS_EVENT_MPI_ISEND || event.kind == RKS_EVENT_MPI_ISEND_COMPLETE;
    bool starts = event.kind == RKS_EVENT_MPI_ISEND || event.kind == RKS_EVENT_MPI_IRECV_REQUEST;
    bool completes = !starts && is_open && open->is_send == is_send;
    if (is_open && !completes) abandon(ends, open);
    if (!completes) rks_end_begin(open, &event, is_send, taken->order);
    if (starts || (is_send && !completes)) return starts;
    rks_end_complete(open, &event, is_send);
    rks_runs_add_late(&ends->runs, open);
    return false;
}

rks_status rks_overflow_pair(rks_ends *ends, size_t part, rks_error *err)
{
    rks_shuffled *record = rks_shuffle_read(ends->overflow, ends->runs.worker, part);
    const step *taken = (const void *)record->words;
    while (record->bucket != RKS_SHUFFLE_END) {
        uint32_t rank = record->bucket;
        uint64_t request = taken->request;
        rks_end open = {0};
        bool is_open = false;
        for (; record->bucket == rank && taken->request == request; rks_shuffle_next(record))
            is_open = follow(ends, taken, is_open, &open);
        if (is_open) abandon(ends, &open);
    }
    return rks_shuffle_check(record, err);
}
