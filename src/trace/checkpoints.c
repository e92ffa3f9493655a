/* No location can tell alone whether a message crosses a collective. So each adds a hash of the
 * channel for every send before it, and subtracts that for every receive. Over all locations the
 * sum is 0 if every channel is in balance, and almost surely not otherwise. */
#include "trace/checkpoints.h"

#include "base/team.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_TRIED = 4096 };

typedef struct sums {
    uint64_t ranks;
    uint64_t objections;
    uint64_t balance;
} sums;

/* The least of something is kept as the maximum of its complement. */
typedef struct maxima {
    uint64_t not_first_enter;
    uint64_t last_enter;
    uint64_t not_first_end;
    uint64_t last_end_before;
    uint64_t last_leave;
} maxima;

typedef struct row {
    uint64_t collectives; /* of all ranks, so far */
    uint64_t balance;
    uint64_t open_requests;
    uint64_t entered;
    uint64_t ended;
    maxima *leaving; /* the collective whose call ends with the next Leave */
    bool is_spoilt;
} row;

typedef struct worker_state {
    row row;
    sums sums[MOST_TRIED];
    maxima maxima[MOST_TRIED];
} worker_state;

struct rks_checkpoint_finder {
    const rks_defs *defs;
    uint64_t stride;
    unsigned worker_count;
    bool has_counted_calls; /* some region is_paired_by_count() */
    rks_checkpoint found[MOST_TRIED];
    worker_state workers[];
};

static bool holds_all_ranks(const rks_defs *defs, const struct rks_MpiCollectiveEnd *event)
{
    if (event->communicator >= defs->comm_count) return false;
    const rks_comm *comm = &defs->comms[event->communicator];
    if (comm->is_inter || comm->members.count != defs->rank_count) return false;
    switch (event->collectiveOp) {
    case OTF2_COLLECTIVE_OP_BARRIER: return true;
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLTOALL: return event->sizeReceived > 0;
    default: return false;
    }
}

/* A call that may leave no records, so that it is paired by counting from the start. */
static bool is_paired_by_count(const rks_region *region)
{
    return region->is_nonblocking || region->role == RKS_ROLE_MPI_MRECV ||
           region->role == RKS_ROLE_MPI_IMRECV;
}

rks_status rks_checkpoint_finder_open(const rks_defs *defs, uint64_t most_collectives,
                                      unsigned workers, rks_checkpoint_finder **out, rks_error *err)
{
    rks_checkpoint_finder *finder = *out =
        calloc(1, sizeof *finder + workers * sizeof(worker_state));
    if (!finder) return rks_fail_memory(err);
    finder->defs = defs;
    finder->stride = most_collectives / MOST_TRIED + 1;
    finder->worker_count = workers;
    for (uint32_t region = 0; region < defs->region_count; region++)
        finder->has_counted_calls |= is_paired_by_count(&defs->regions[region]);
    return RKS_OK;
}

void rks_checkpoint_finder_close(rks_checkpoint_finder *finder)
{
    free(finder);
}

static inline uint64_t channel_hash(const rks_defs *defs, uint32_t location, const void *fields,
                                    bool is_send)
{
    const struct rks_MpiSend *message = fields;
    uint64_t peer = rks_comm_peer(defs, message->communicator, location, message->receiver);
    uint64_t pair = is_send ? peer << 32 | location : (uint64_t)location << 32 | peer;
    uint64_t hash =
        pair * 0x9E3779B97F4A7C15U + (message->communicator << 32 | message->msgTag) + 1;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93U;
    return hash ^ hash >> 32;
}

static void note_collective(const rks_checkpoint_finder *finder, worker_state *own, uint64_t time)
{
    row *at = &own->row;
    uint64_t before = at->ended;
    uint64_t number = at->collectives++;
    at->ended = time;
    if (number % finder->stride || number / finder->stride >= MOST_TRIED) return;
    sums *sum = &own->sums[number / finder->stride];
    maxima *most = at->leaving = &own->maxima[number / finder->stride];
    sum->ranks++;
    sum->objections += at->is_spoilt || at->open_requests;
    sum->balance += at->balance;
    most->not_first_enter = RKS_MAX(most->not_first_enter, ~at->entered);
    most->last_enter = RKS_MAX(most->last_enter, at->entered);
    most->not_first_end = RKS_MAX(most->not_first_end, ~time);
    most->last_end_before = RKS_MAX(most->last_end_before, before);
}

/* Where the row stops being fit for checkpoints, or the batch's size. */
static size_t find_spoiler(const rks_checkpoint_finder *finder, const rks_batch *batch)
{
    size_t at = 0;
    if (!batch->repairs && !finder->has_counted_calls) return batch->count;
    for (; at < batch->count; at++)
        if ((batch->repairs && batch->repairs[at]) ||
            (batch->kinds[at] == RKS_EVENT_ENTER &&
             is_paired_by_count(&finder->defs->regions[batch->args[at]])))
            break;
    return at;
}

static uint64_t latest_enter(const row *at, const rks_batch *batch, size_t before)
{
    const uint8_t *found = memrchr(batch->kinds, RKS_EVENT_ENTER, before);
    return found ? batch->times[found - batch->kinds] : at->entered;
}

static void look_for_leave(row *at, const rks_batch *batch, size_t from)
{
    const uint8_t *found =
        at->leaving ? memchr(batch->kinds + from, RKS_EVENT_LEAVE, batch->count - from) : NULL;
    if (!found) return;
    at->leaving->last_leave = RKS_MAX(at->leaving->last_leave, batch->times[found - batch->kinds]);
    at->leaving = NULL;
}

/* Lists the events that matter here, without a branch for each of the many that do not. */
static size_t list_relevant(const rks_batch *batch, uint16_t *listed)
{
    static const bool is_relevant[RKS_EVENT_LIMIT] = {[RKS_EVENT_MPI_SEND] = true,
                                                      [RKS_EVENT_MPI_ISEND] = true,
                                                      [RKS_EVENT_MPI_RECV] = true,
                                                      [RKS_EVENT_MPI_IRECV] = true,
                                                      [RKS_EVENT_MPI_IRECV_REQUEST] = true,
                                                      [RKS_EVENT_MPI_COLLECTIVE_END] = true,
                                                      [RKS_EVENT_MPI_REQUEST_CANCELLED] = true,
                                                      [RKS_EVENT_MEASUREMENT_ON_OFF] = true,
                                                      [RKS_EVENT_RMA_GROUP_SYNC] = true,
                                                      [RKS_EVENT_RMA_REQUEST_LOCK] = true};
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        listed[count] = (uint16_t)i;
        count += is_relevant[batch->kinds[i]];
    }
    return count;
}

void rks_checkpoint_finder_take(rks_checkpoint_finder *finder, unsigned worker, uint32_t location,
                                bool is_first, const rks_batch *batch)
{
    const rks_defs *defs = finder->defs;
    worker_state *own = &finder->workers[worker];
    row *at = &own->row;
    if (defs->locations[location].thread) return;
    if (is_first)
        *at = (row){.is_spoilt = defs->location_count > defs->rank_count || defs->context_count};
    size_t spoiler = find_spoiler(finder, batch);
    uint16_t listed[RKS_BATCH_EVENTS];
    uint64_t balance = at->balance;
    look_for_leave(at, batch, 0);
    for (size_t n = 0, count = list_relevant(batch, listed); n < count; n++) {
        size_t i = listed[n];
        uint8_t kind = batch->kinds[i];
        const void *fields = batch->fields + batch->args[i];
        if (kind == RKS_EVENT_MPI_IRECV_REQUEST) {
            at->open_requests++;
        } else if (kind == RKS_EVENT_MPI_SEND || kind == RKS_EVENT_MPI_ISEND) {
            balance += channel_hash(defs, location, fields, true);
        } else if (kind == RKS_EVENT_MPI_RECV || kind == RKS_EVENT_MPI_IRECV) {
            balance -= channel_hash(defs, location, fields, false);
            at->open_requests -= kind == RKS_EVENT_MPI_IRECV;
        } else if (kind != RKS_EVENT_MPI_COLLECTIVE_END) {
            at->is_spoilt = true;
        } else if (holds_all_ranks(defs, fields)) {
            at->is_spoilt |= i >= spoiler;
            at->balance = balance;
            at->entered = latest_enter(at, batch, i);
            note_collective(finder, own, batch->times[i]);
            look_for_leave(at, batch, i);
        }
    }
    at->is_spoilt |= spoiler < batch->count;
    at->balance = balance;
    at->entered = latest_enter(at, batch, batch->count);
}

rks_status rks_checkpoint_finder_settle(rks_context *ctx, rks_checkpoint_finder *finder,
                                        const rks_checkpoint **found, size_t *count,
                                        rks_order_check *clocks, rks_error *err)
{
    enum {
        SUM_WORDS = MOST_TRIED * sizeof(sums) / 8,
        MAXIMUM_WORDS = MOST_TRIED * sizeof(maxima) / 8
    };
    worker_state *all = finder->workers;
    uint64_t *sum_words = (uint64_t *)all->sums, *maximum_words = (uint64_t *)all->maxima;
    for (const worker_state *other = all + 1; other < all + finder->worker_count; other++) {
        for (size_t i = 0; i < SUM_WORDS; i++)
            sum_words[i] += ((const uint64_t *)other->sums)[i];
        for (size_t i = 0; i < MAXIMUM_WORDS; i++)
            maximum_words[i] = RKS_MAX(maximum_words[i], ((const uint64_t *)other->maxima)[i]);
    }
    RKS_TRY(rks_team_sum(ctx, sum_words, SUM_WORDS, err));
    RKS_TRY(rks_team_max(ctx, maximum_words, MAXIMUM_WORDS, err));

    *found = finder->found;
    *count = 0;
    for (size_t i = 0; i < MOST_TRIED && all->sums[i].ranks == RKS_MAX(finder->defs->rank_count, 1);
         i++) {
        const maxima *most = &all->maxima[i];
        rks_checkpoint tried = {~most->not_first_enter, ~most->not_first_end, most->last_leave};
        rks_order_note(clocks, most->last_enter, tried.first_end);
        if (!all->sums[i].objections && !all->sums[i].balance &&
            most->last_enter <= tried.first_end && most->last_end_before < tried.first_end &&
            tried.first_end <= tried.last_leave)
            finder->found[(*count)++] = tried;
    }
    return RKS_OK;
}

rks_cut_span rks_checkpoints_around(const rks_checkpoint *all, size_t count, uint64_t begin,
                                    uint64_t end)
{
    rks_cut_span span = {0};
    for (size_t i = 0; i < count && !span.to; i++) {
        if (all[i].last_leave < begin) span.from = &all[i];
        if (all[i].first_enter > end) span.to = &all[i];
    }
    return span;
}

static bool is_checkpoint(const rks_defs *defs, const rks_batch *batch, size_t at,
                          const rks_checkpoint *wanted)
{
    return wanted && batch->kinds[at] == RKS_EVENT_MPI_COLLECTIVE_END &&
           batch->times[at] >= wanted->first_end &&
           holds_all_ranks(defs, RKS_FIELDS(MpiCollectiveEnd, batch, at));
}

static bool begin_span(rks_cutter *cutter, rks_events *out)
{
    cutter->has_begun = true;
    for (size_t depth = 0; depth < cutter->open.count; depth++)
        if (!rks_events_add(out, RKS_EVENT_ENTER, cutter->entered,
                            &(uint64_t){cutter->open.items[depth]}))
            return false;
    return rks_events_add(out, RKS_EVENT_MPI_COLLECTIVE_BEGIN,
                          RKS_MAX(cutter->begun, cutter->entered), &(uint64_t){0});
}

static bool end_span(rks_cutter *cutter, uint64_t time, rks_events *out)
{
    cutter->has_ended = true;
    while (cutter->open.count > 0)
        if (!rks_events_add(out, RKS_EVENT_LEAVE, time,
                            &(uint64_t){cutter->open.items[--cutter->open.count]}))
            return false;
    return true;
}

bool rks_cutter_take(rks_cutter *cutter, const rks_defs *defs, rks_cut_span span,
                     const rks_events *in, rks_events *out)
{
    rks_batch batch = rks_events_batch(in);
    rks_events_clear(out);
    cutter->has_begun |= !span.from;
    if (!rks_array_reserve(&cutter->open, batch.count)) return false;
    for (size_t at = 0, attribute = 0; at < batch.count && !cutter->has_ended; at++) {
        uint8_t kind = batch.kinds[at];
        if (kind == RKS_EVENT_ENTER) {
            cutter->open.items[cutter->open.count++] = batch.args[at];
            cutter->entered = batch.times[at];
        }
        if (kind == RKS_EVENT_LEAVE && cutter->open.count > 0) cutter->open.count--;
        if (kind == RKS_EVENT_MPI_COLLECTIVE_BEGIN) cutter->begun = batch.times[at];
        if (!cutter->has_begun && !is_checkpoint(defs, &batch, at, span.from)) continue;
        if (!cutter->has_begun && !begin_span(cutter, out)) return false;
        if (!rks_events_copy(out, &batch, at, &attribute)) return false;
        cutter->is_in_last_call |= is_checkpoint(defs, &batch, at, span.to);
        if (kind == RKS_EVENT_LEAVE && cutter->is_in_last_call &&
            !end_span(cutter, batch.times[at], out))
            return false;
    }
    return true;
}
