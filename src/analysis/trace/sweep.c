/* Passes the cost of each wait back to what caused it, and follows the critical path.
 *
 * This is the one serial step. It takes all waits, latest first. A wait's cost is its own length,
 * plus what later waits have passed on to it. It goes to the causer's extra work and to the
 * causer's own waits, in the proportions that stretches.c found.
 *
 *     rank 0   [ compute 5        ]            rank 2 waited 3 for rank 1, which had waited 3 for
 *     rank 1   [ compute 2 ][ wait ]           rank 0, which computed 3 longer. So those 3 ticks
 *     rank 2   [ compute 2 ][ wait ]           of computing cost 3 directly, and 3 passed on.
 *
 * What a wait passes on is a claim on a range of the causer's waits: so much for each of their
 * ticks. The sweep meets a location's waits in descending order, so it only keeps the sum of the
 * claims that are open on each location, and the wait at which each of them ends.
 *
 * The critical path starts at the end of the run, and jumps to the causer at each wait. */
#include "analysis/trace/steps.h"
#include "base/cursor.h"
#include "base/team.h"
#include <stdlib.h>

/* A cost, or a cost for each tick. Idle threads are kept apart, so that the rest adds up to the
 * waiting. */
struct cost {
    double waiting;
    double idle;
};

struct claims {
    struct cost per_tick;
    uint64_t count;
};

struct track {
    struct claims open;
    uint64_t swept_number; /* of the wait that was swept last, plus 1; 0 before the first */
    uint64_t swept_length;
    uint32_t tied;       /* its wait among those in hand, plus 1 */
    uint32_t dependants; /* waits in hand that it caused and that are not swept yet */
};

struct sweeper {
    rks_work *work;
    rks_study *study;
    struct track *tracks;
    rks_map ending; /* by location and number of a wait: the claims that end with it */
    RKS_ARRAY(struct claims) slots;
    RKS_ARRAY(uint32_t) free_slots;
    RKS_ARRAY(rks_traced_wait) tied; /* the waits that end at one moment */
    uint32_t path_location;
    uint64_t path_time;
};

static uint64_t claim_key(uint64_t location, uint64_t number)
{
    return location << 32 | (uint32_t)number;
}

static void widen(struct claims *claims, struct cost per_tick)
{
    claims->per_tick.waiting += per_tick.waiting;
    claims->per_tick.idle += per_tick.idle;
    claims->count++;
}

static bool add_claim(struct sweeper *s, uint32_t location, uint64_t first, struct cost per_tick)
{
    uint32_t slot = rks_map_get(&s->ending, claim_key(location, first));
    if (slot == RKS_NONE) {
        if (!s->free_slots.count && !(rks_array_push(&s->slots, (struct claims){0}) &&
                                      rks_array_push(&s->free_slots, (uint32_t)s->slots.count - 1)))
            return false;
        slot = s->free_slots.items[--s->free_slots.count];
        s->slots.items[slot] = (struct claims){0};
        if (!rks_map_put(&s->ending, claim_key(location, first), slot)) return false;
    }
    widen(&s->slots.items[slot], per_tick);
    widen(&s->tracks[location].open, per_tick);
    return true;
}

static bool end_claims(struct sweeper *s, uint32_t location, uint64_t number)
{
    struct claims *open = &s->tracks[location].open;
    uint32_t slot =
        open->count ? rks_map_remove(&s->ending, claim_key(location, number)) : RKS_NONE;
    if (slot == RKS_NONE) return true;
    const struct claims *ending = &s->slots.items[slot];
    open->count -= ending->count;
    open->per_tick.waiting = RKS_MAX(open->per_tick.waiting - ending->per_tick.waiting, 0);
    open->per_tick.idle = RKS_MAX(open->per_tick.idle - ending->per_tick.idle, 0);
    if (!open->count) *open = (struct claims){0};
    return rks_array_push(&s->free_slots, slot);
}

/* Where a rank has GPUs, their timeline holds the main thread's part of the critical path too. */
static uint32_t on_path(const rks_study *study, uint32_t location)
{
    const rks_location *where = &study->defs->locations[location];
    uint32_t stream = study->first_streams ? study->first_streams[where->rank] : RKS_NONE;
    return where->thread || stream == RKS_NONE ? location : stream;
}

static void extend_path(struct sweeper *s, uint64_t begin)
{
    const rks_piece_of_path piece = {begin, s->path_time - begin};
    if (s->path_time > begin) RKS_PUT(s->work->critical, 0, s->path_location, &piece);
    s->path_time = begin;
}

static bool pass_on(struct sweeper *s, const rks_traced_wait *wait, struct cost per_tick)
{
    const struct track *track = &s->tracks[wait->causer];
    uint64_t count = wait->inherit_count;
    if (count && track->swept_number == wait->inherit_first + count) {
        /* Waits that cause each other, which only wrong clocks can show. */
        s->study->unexplained += per_tick.waiting * (double)track->swept_length;
        count--;
    }
    return !count || add_claim(s, (uint32_t)wait->causer, wait->inherit_first, per_tick);
}

static bool sweep_wait(struct sweeper *s, const rks_traced_wait *wait)
{
    rks_study *study = s->study;
    const rks_wait_state *state = &rks_wait_states[wait->kind];
    uint32_t waiter = (uint32_t)wait->waiter;
    uint64_t end = study->run_end - wait->age;
    if (on_path(s->study, waiter) == s->path_location) {
        extend_path(s, end);
        s->path_location = on_path(s->study, (uint32_t)wait->causer);
    }

    /* What each tick of this wait costs. */
    struct track *track = &s->tracks[waiter];
    double own = (double)rks_charged(study, waiter, (rks_wait_kind)wait->kind, end, wait->length) /
                 (double)wait->length;
    double direct = state->account == RKS_WAITING ? own : 0;
    double passed = track->open.per_tick.waiting;
    double idle = track->open.per_tick.idle + (state->is_free ? 0 : own - direct);
    track->swept_number = wait->number + 1;
    track->swept_length = wait->length;
    if (!end_claims(s, waiter, wait->number)) return false;
    if (direct + passed + idle == 0) return true;

    /* What later waits passed on can be many times this one. If it is mostly explained, all of that
     * goes to its reasons, and none to a slight difference in the ranks' start. */
    uint64_t explained = wait->by_work + wait->by_waits;
    bool mostly = 2 * explained >= wait->length;
    study->unexplained += (direct + (mostly ? 0 : passed)) * (double)(wait->length - explained);
    if (mostly) passed *= (double)wait->length / (double)explained;
    if (wait->by_work) {
        double share = (double)wait->by_work / (double)wait->excess;
        const rks_verdict verdict = {{end, waiter},
                                     rks_bits_of_double(direct * share),
                                     rks_bits_of_double(passed * share),
                                     rks_bits_of_double(idle * share)};
        RKS_PUT(s->work->verdicts, 0, (uint32_t)wait->causer, &verdict);
    }
    if (!wait->by_waits) return true;
    double share = (double)wait->by_waits / (double)wait->inherited;
    return pass_on(s, wait, (struct cost){(direct + passed) * share, idle * share});
}

/* Sweeps a location's wait in hand, and then those of its causers that nothing else depends on. */
static bool sweep_chain(struct sweeper *s, struct track *track)
{
    do {
        const rks_traced_wait *wait = &s->tied.items[track->tied - 1];
        track->tied = 0;
        if (!sweep_wait(s, wait)) return false;
        track = &s->tracks[wait->causer];
    } while (--track->dependants == 0 && track->tied);
    return true;
}

/* With instant messages a wait can end at the same moment as the one that it caused. */
static bool sweep_tied(struct sweeper *s)
{
    for (uint32_t i = 0; i < s->tied.count; i++) {
        s->tracks[s->tied.items[i].waiter].tied = i + 1;
        s->tracks[s->tied.items[i].causer].dependants++;
    }
    for (int cycles = 0; cycles <= 1; cycles++) {
        for (size_t i = 0; i < s->tied.count; i++) {
            struct track *track = &s->tracks[s->tied.items[i].waiter];
            if (track->tied && (cycles || !track->dependants) && !sweep_chain(s, track))
                return false;
        }
    }
    s->tied.count = 0;
    return true;
}

static rks_status sweep_part(void *user, rks_shuffled *record, rks_error *err)
{
    struct sweeper *s = user;
    const rks_traced_wait *wait = RKS_RECORD(rks_traced_wait, record);
    while (record->bucket != RKS_SHUFFLE_END) {
        uint64_t age = wait->age;
        if (!rks_array_push(&s->tied, *wait)) return rks_fail_memory(err);
        rks_shuffle_next(record);
        if ((record->bucket == RKS_SHUFFLE_END || wait->age != age) && !sweep_tied(s))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

/* Without MPI_Finalize, the main thread that ends last. */
static uint32_t last_location(const rks_study *study)
{
    if (study->last_to_finalize != RKS_NONE) return study->last_to_finalize;
    uint32_t last = study->defs->ranks[0].locations[0];
    for (uint32_t rank = 1; rank < study->defs->rank_count; rank++) {
        uint32_t location = study->defs->ranks[rank].locations[0];
        if (study->locations[location].last > study->locations[last].last) last = location;
    }
    return last;
}

static rks_status sweep_all(rks_work *work, rks_error *err)
{
    struct sweeper s = {.work = work,
                        .study = work->study,
                        .tracks = calloc(work->defs->location_count, sizeof *s.tracks),
                        .path_location = on_path(work->study, last_location(work->study)),
                        .path_time = work->study->run_end};
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++)
        work->study->unexplained += (double)work->study->totals.waits[kind].without_causer;
    rks_status st = s.tracks ? RKS_OK : rks_fail_memory(err);
    if (st == RKS_OK) st = rks_shuffle_read_in_order(work->waits, sweep_part, &s, err);
    extend_path(&s, work->study->run_begin);
    free(s.tracks);
    free(s.slots.items);
    free(s.free_slots.items);
    free(s.tied.items);
    rks_map_release(&s.ending);
    return st;
}

rks_status rks_sweep(rks_work *work, rks_error *err)
{
    RKS_TRY(rks_shuffle_seal(work->waits, err));
    RKS_TRY(rks_shuffle_seal(work->excesses, err));
    RKS_TRY(rks_open_by_location(work, 6, &work->verdicts, err));
    RKS_TRY(rks_open_by_location(work, 16, &work->critical, err));
    if (rks_team_rank(work->ctx) == 0 && work->defs->location_count) RKS_TRY(sweep_all(work, err));
    RKS_TRY(rks_shuffle_seal(work->verdicts, err));
    return rks_shuffle_seal(work->critical, err);
}
