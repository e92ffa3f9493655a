/* A message is received after it is sent. A collective that moves data ends, on a rank that takes
 * some, after it began on each rank that gives some. Collectives are paired by their order on the
 * communicator, and every member is compared with one of them: the root, or the lowest rank. */
#include "trace/clock_bounds.h"

#include "base/parallel.h"
#include "base/team.h"
#include "trace/pass.h"
#include <stdlib.h>

enum { BUCKETS = 256, MOST_OPEN_COLLECTIVES = 1 << 12 };

typedef enum flow { FLOWS_UNKNOWN, FLOWS_BOTH_WAYS, FLOWS_FROM_ROOT, FLOWS_TO_ROOT } flow;

/* One rank's part in a collective. The first three members are the order in the shuffle. */
typedef struct member {
    uint64_t comm;
    uint64_t number;
    uint64_t place; /* 0 for the root, else the rank plus 1 */
    uint64_t rank;
    uint64_t operation;
    uint64_t flow;
    uint64_t begin;
    uint64_t end; /* 0 while it is open */
    uint64_t waited;
} member;

typedef struct worker {
    uint64_t entered;       /* the time of the latest Enter */
    uint64_t begun;         /* and of the latest blocking collective */
    rks_map counts;         /* of the location's collectives, by communicator */
    RKS_ARRAY(member) open; /* collectives in the order of their start; `number` is the request */
    size_t oldest;
    RKS_ARRAY(member) together; /* the members of one collective */
    /* Messages come sorted by pair and time, so most only tighten the bound before them. */
    rks_clock_bound held;
    uint32_t held_pair[2];
    rks_order_check order;
    char apart[64];
} worker;

typedef struct finder {
    const rks_defs *defs;
    rks_clock *clocks;
    uint64_t *extents; /* by location: the complement of the first time, and the last */
    rks_matcher *matcher;
    rks_shuffle *members;
    rks_shuffle *bounds;
    worker *workers;
} finder;

static flow flow_of(const rks_comm *comm, const struct rks_MpiCollectiveEnd *event)
{
    if (comm->is_inter) return FLOWS_UNKNOWN;
    if (event->collectiveOp == OTF2_COLLECTIVE_OP_BARRIER) return FLOWS_BOTH_WAYS;
    /* MPI may return at once from a call without data. GPU profilers often give no sizes. */
    if (comm->paradigm == OTF2_PARADIGM_MPI && !event->sizeSent && !event->sizeReceived)
        return FLOWS_UNKNOWN;
    switch (event->collectiveOp) {
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return FLOWS_BOTH_WAYS;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER: return FLOWS_FROM_ROOT;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER: return FLOWS_TO_ROOT;
    default: return FLOWS_UNKNOWN;
    }
}

/* Passes on the collectives that have ended, and have no open one before them. */
static bool number_ended(finder *all, unsigned number, bool gives_up_on_open)
{
    worker *own = &all->workers[number];
    for (; own->oldest < own->open.count; own->oldest++) {
        member *ended = &own->open.items[own->oldest];
        if (!ended->end && !gives_up_on_open) return true;
        if (!ended->end || ended->comm == RKS_NONE) continue;
        uint32_t count = rks_map_get(&own->counts, ended->comm) + 1; /* RKS_NONE + 1 is 0 */
        if (!rks_map_put(&own->counts, ended->comm, count)) return false;
        ended->number = count;
        rks_shuffle_put(all->members, number, (uint32_t)(ended->comm % BUCKETS),
                        (const uint64_t *)ended, sizeof *ended / sizeof(uint64_t));
    }
    own->open.count = own->oldest = 0;
    return true;
}

static void end_collective(const finder *all, const rks_visit *visit, member *ended, uint64_t time,
                           const struct rks_MpiCollectiveEnd *event)
{
    const rks_defs *defs = all->defs;
    ended->comm = event->communicator;
    ended->end = RKS_MAX(time, 1);
    if (ended->comm == RKS_NONE) return;
    ended->rank = defs->locations[visit->location].rank;
    ended->operation = event->collectiveOp;
    ended->flow = flow_of(&defs->comms[ended->comm], event);
    ended->waited = time - RKS_MAX(ended->begin, all->workers[visit->worker].entered);
    uint32_t root = rks_comm_peer(defs, ended->comm, visit->location, event->root);
    bool is_root = ended->flow != FLOWS_BOTH_WAYS && root != RKS_NONE &&
                   defs->locations[root].rank == ended->rank;
    ended->place = is_root ? 0 : ended->rank + 1;
}

static bool take_collective(finder *all, const rks_visit *visit, const rks_batch *batch, size_t at)
{
    worker *own = &all->workers[visit->worker];
    uint64_t time = batch->times[at];
    const uint64_t *fields = batch->fields + batch->args[at];
    if (batch->kinds[at] == RKS_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST)
        return number_ended(all, visit->worker, own->open.count >= MOST_OPEN_COLLECTIVES) &&
               rks_array_push(&own->open, (member){.number = fields[0], .begin = time});
    if (batch->kinds[at] == RKS_EVENT_MPI_COLLECTIVE_END) {
        if (!rks_array_push(&own->open, (member){.begin = own->begun})) return false;
        end_collective(all, visit, &own->open.items[own->open.count - 1], time,
                       (const void *)fields);
        return number_ended(all, visit->worker, own->open.count >= MOST_OPEN_COLLECTIVES);
    }
    uint64_t request = RKS_FIELDS(NonBlockingCollectiveComplete, batch, at)->requestID;
    for (size_t i = own->oldest; i < own->open.count; i++) {
        if (own->open.items[i].end || own->open.items[i].number != request) continue;
        end_collective(all, visit, &own->open.items[i], time, (const void *)fields);
        break;
    }
    return true;
}

static rks_status take_batch(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    finder *all = user;
    worker *own = &all->workers[visit->worker];
    uint64_t *extent = all->extents + 2 * (size_t)visit->location;
    if (visit->position == 0) extent[0] = ~batch->times[0];
    extent[1] = batch->times[batch->count - 1];
    for (size_t at = 0; at < batch->count; at++) {
        uint8_t kind = batch->kinds[at];
        uint64_t time = batch->times[at];
        if (kind == RKS_EVENT_ENTER || kind == RKS_EVENT_CALLING_CONTEXT_ENTER)
            own->entered = time;
        else if (kind == RKS_EVENT_MPI_COLLECTIVE_BEGIN)
            own->begun = time;
        else if (rks_matcher_wants(kind))
            rks_matcher_event(all->matcher, visit->worker, kind, time,
                              batch->fields + batch->args[at],
                              &(rks_message_call){own->entered ? own->entered : time, time});
        else if ((kind == RKS_EVENT_MPI_COLLECTIVE_END ||
                  kind == RKS_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST ||
                  kind == RKS_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE) &&
                 !take_collective(all, visit, batch, at))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

static rks_status begin_location(void *user, const rks_visit *visit, rks_error *err)
{
    (void)err;
    finder *all = user;
    worker *own = &all->workers[visit->worker];
    own->entered = own->begun = 0;
    rks_map_release(&own->counts);
    rks_matcher_begin(all->matcher, visit->worker, visit->location);
    return RKS_OK;
}

static rks_status end_location(void *user, const rks_visit *visit, rks_error *err)
{
    finder *all = user;
    rks_matcher_end(all->matcher, visit->worker);
    return number_ended(all, visit->worker, true) ? RKS_OK : rks_fail_memory(err);
}

static void put_held(finder *all, unsigned number)
{
    worker *own = &all->workers[number];
    const rks_clock_bound *held = &own->held;
    if (!held->is_set) return;
    rks_bound_record record = {own->held_pair[0], held->time,
                               held->is_upper,    rks_fold_difference((uint64_t)held->limit, 0),
                               held->waited,      held->shortest};
    rks_shuffle_put(all->bounds, number, own->held_pair[1], (const uint64_t *)&record,
                    sizeof record / sizeof(uint64_t));
    own->held.is_set = false;
}

typedef struct moment {
    uint64_t rank;
    uint64_t time;
    uint64_t waited; /* these two are for the later of two moments, as in rks_clock_bound */
    uint64_t shortest;
} moment;

static void add_order(finder *all, unsigned number, moment cause, moment effect)
{
    if (cause.rank == effect.rank) return;
    worker *own = &all->workers[number];
    rks_order_note(&own->order, cause.time, effect.time);
    bool is_upper = cause.rank > effect.rank;
    moment lower = is_upper ? effect : cause, higher = is_upper ? cause : effect;
    const rks_clock *clock = &all->clocks[higher.rank];
    if (own->held_pair[0] != lower.rank || own->held_pair[1] != higher.rank ||
        own->held.is_upper != is_upper ||
        rks_clock_bin(clock, own->held.time) != rks_clock_bin(clock, higher.time))
        put_held(all, number);
    own->held_pair[0] = (uint32_t)lower.rank;
    own->held_pair[1] = (uint32_t)higher.rank;
    rks_clock_tighten(&own->held,
                      &(rks_clock_bound){higher.time, (int64_t)(lower.time - higher.time),
                                         effect.waited, effect.shortest, is_upper, true});
}

static rks_status take_message(void *user, unsigned number, size_t part, const rks_message *message,
                               rks_error *err)
{
    (void)part;
    (void)err;
    const rks_message_end *send = &message->send, *receive = &message->receive;
    if (send->location != RKS_NONE && receive->location != RKS_NONE)
        add_order(user, number, (moment){send->rank, send->time},
                  (moment){receive->rank, receive->time, receive->time - receive->finish.enter});
    return RKS_OK;
}

/* False if they cannot be the members of one collective. */
static bool compare_members(finder *all, unsigned number, const member *first, size_t count)
{
    uint64_t shortest = first->end - first->begin;
    for (const member *next = first + 1; next < first + count; next++) {
        if (next->operation != first->operation || next->place == next[-1].place) return false;
        shortest = RKS_MIN(shortest, next->end - next->begin);
    }
    bool is_mutual = first->flow == FLOWS_BOTH_WAYS;
    shortest = is_mutual ? RKS_MAX(shortest, 1) : 0;
    for (const member *next = first + 1; next < first + count; next++) {
        if (next->flow != first->flow || (!is_mutual && first->place != 0)) continue;
        if (is_mutual || first->flow == FLOWS_FROM_ROOT)
            add_order(all, number, (moment){first->rank, first->begin},
                      (moment){next->rank, next->end, next->waited, shortest});
        /* A root that gathers waits for only one of the others, so that makes no bound tight. */
        if (is_mutual || first->flow == FLOWS_TO_ROOT)
            add_order(all, number, (moment){next->rank, next->begin},
                      (moment){first->rank, first->end, is_mutual ? first->waited : 0, shortest});
    }
    return true;
}

static rks_status pair_members(void *job, size_t part, unsigned number, rks_error *err)
{
    finder *all = job;
    worker *own = &all->workers[number];
    uint64_t confused = RKS_NONE; /* a communicator whose order cannot be trusted from here on */
    rks_shuffled *record = rks_shuffle_read(all->members, number, part);
    const member *next = (const void *)record->words;
    while (record->bucket != RKS_SHUFFLE_END) {
        member first = *next;
        for (own->together.count = 0; record->bucket != RKS_SHUFFLE_END &&
                                      next->comm == first.comm && next->number == first.number;
             rks_shuffle_next(record))
            if (!rks_array_push(&own->together, *next)) return rks_fail_memory(err);
        if (first.comm != confused &&
            !compare_members(all, number, own->together.items, own->together.count))
            confused = first.comm;
    }
    return rks_shuffle_check(record, err);
}

static void set_extents(const finder *all)
{
    for (uint32_t rank = 0; rank < all->defs->rank_count; rank++) {
        const rks_rank *own = &all->defs->ranks[rank];
        uint64_t first = UINT64_MAX, last = 0;
        for (uint32_t i = 0; i < own->location_count; i++) {
            first = RKS_MIN(first, ~all->extents[2 * (size_t)own->locations[i]]);
            last = RKS_MAX(last, all->extents[2 * (size_t)own->locations[i] + 1]);
        }
        all->clocks[rank].first = first;
        all->clocks[rank].length = last - RKS_MIN(first, last);
    }
}

static rks_status find(rks_context *ctx, rks_trace *trace, finder *all, rks_error *err)
{
    const rks_defs *defs = all->defs;
    RKS_TRY(
        rks_matcher_open(ctx, defs, rks_budget_share(ctx, RKS_USE_MATCHING), &all->matcher, err));
    RKS_TRY(rks_shuffle_open(ctx, BUCKETS, rks_budget_share(ctx, RKS_USE_INPUT_SORT), &all->members,
                             err));
    RKS_TRY(rks_shuffle_open(ctx, defs->rank_count, rks_budget_share(ctx, RKS_USE_MESSAGE_SORT),
                             &all->bounds, err));
    rks_pass pass = {trace,
                     {all, take_batch, begin_location, end_location},
                     .stage = "Aligning clocks",
                     .is_shared = true};
    RKS_TRY(rks_pass_run(ctx, &pass, err));
    RKS_TRY(rks_team_max(ctx, all->extents, 2 * (size_t)defs->location_count, err));
    set_extents(all);

    rks_match_totals totals;
    RKS_TRY(rks_matcher_run(all->matcher, take_message, all, &totals, err));
    RKS_TRY(rks_shuffle_seal(all->members, err));
    RKS_TRY(rks_parallel(ctx, rks_workers(ctx), rks_shuffle_parts(all->members), pair_members, all,
                         err));
    for (unsigned number = 0; number < rks_workers(ctx); number++)
        put_held(all, number);
    return rks_shuffle_seal(all->bounds, err);
}

rks_status rks_clock_bounds_find(rks_context *ctx, rks_trace *trace, rks_clock *clocks,
                                 rks_shuffle **bounds, rks_order_check *order, rks_error *err)
{
    finder all = {.defs = rks_trace_defs(trace), .clocks = clocks};
    all.extents = calloc(2 * (size_t)all.defs->location_count, sizeof *all.extents);
    all.workers = calloc(rks_workers(ctx), sizeof *all.workers);
    rks_status st = all.extents && all.workers ? find(ctx, trace, &all, err) : rks_fail_memory(err);
    for (unsigned number = 0; all.workers && number < rks_workers(ctx); number++) {
        rks_order_add(order, &all.workers[number].order);
        rks_map_release(&all.workers[number].counts);
        free(all.workers[number].open.items);
        free(all.workers[number].together.items);
    }
    free(all.workers);
    free(all.extents);
    rks_matcher_close(all.matcher);
    rks_shuffle_close(all.members);
    *bounds = all.bounds;
    return st;
}
