/* Books the sweep's verdicts to call paths, and to the single stays that were late. */
#include "analysis/trace/steps.h"
#include "base/cursor.h"
#include "base/team.h"
#include <math.h>
#include <stdlib.h>

/* A location with more suspects than this keeps the costlier half. */
enum { MOST_SUSPECTS = 1 << 14 };

struct booker {
    rks_work *work;
    rks_sums *sums;
    uint32_t location;
    RKS_ARRAY(rks_delay) suspects; /* of this location */
    rks_map by_begin;
    rks_delay best[RKS_MOST_DELAYS];
    size_t best_count;
};

static int costliest_first(const void *a, const void *b)
{
    const rks_delay *x = a;
    const rks_delay *y = b;
    if (x->cost != y->cost) return x->cost > y->cost ? -1 : 1;
    if (x->begin != y->begin) return x->begin < y->begin ? -1 : 1;
    return (x->location > y->location) - (x->location < y->location);
}

static void offer(struct booker *b, const rks_delay *suspect)
{
    size_t at = b->best_count;
    while (at && costliest_first(suspect, &b->best[at - 1]) < 0)
        at--;
    if (at == RKS_MOST_DELAYS || suspect->cost <= 0) return;
    b->best_count = RKS_MIN(b->best_count + 1, RKS_MOST_DELAYS);
    memmove(b->best + at + 1, b->best + at, (b->best_count - 1 - at) * sizeof *b->best);
    b->best[at] = *suspect;
}

/* The older, cheap ones are unlikely to be named again. */
static bool thin_suspects(struct booker *b)
{
    const size_t quarter = MOST_SUSPECTS / 4;
    rks_delay *suspects = b->suspects.items;
    qsort(suspects, 3 * quarter, sizeof *suspects, costliest_first);
    memcpy(suspects + quarter, suspects + 3 * quarter, quarter * sizeof *suspects);
    b->suspects.count = 2 * quarter;
    rks_map_release(&b->by_begin);
    for (uint32_t i = 0; i < b->suspects.count; i++)
        if (!rks_map_put(&b->by_begin, suspects[i].begin, i)) return false;
    return true;
}

static rks_delay *find_suspect(struct booker *b, uint32_t path, uint64_t begin)
{
    uint32_t index = rks_map_get(&b->by_begin, begin);
    if (index != RKS_NONE) return &b->suspects.items[index];
    if (b->suspects.count == MOST_SUSPECTS && !thin_suspects(b)) return NULL;
    index = (uint32_t)b->suspects.count;
    if (!rks_array_push(&b->suspects,
                        (rks_delay){.location = b->location, .path = path, .begin = begin}) ||
        !rks_map_put(&b->by_begin, begin, index))
        return NULL;
    return &b->suspects.items[index];
}

static uint64_t in_units(const rks_study *study, double ticks)
{
    return (uint64_t)llrint(ticks * study->cost_scale);
}

static bool book_excess(struct booker *b, const rks_excess *excess, const rks_verdict *verdict)
{
    const rks_study *study = b->work->study;
    uint32_t path = (uint32_t)excess->path;
    double ticks = (double)excess->ticks;
    double direct = rks_double_of_bits(verdict->direct) * ticks;
    double cost = direct + rks_double_of_bits(verdict->passed) * ticks;
    double idle = rks_double_of_bits(verdict->idle) * ticks;
    rks_sum *sum = rks_sum_for(b->sums, b->location, RKS_SUM_COST, path, (uint8_t)excess->blame);
    sum->amount += in_units(study, cost);
    sum->direct += in_units(study, direct);
    sum->idle += in_units(study, idle);
    if (!excess->suspect) return true;

    rks_delay *suspect = find_suspect(b, path, verdict->key.end - excess->suspect);
    if (!suspect) return false;
    if (cost > suspect->cost) suspect->blame = (rks_blame)excess->blame;
    suspect->length = RKS_MAX(suspect->length, excess->stay);
    suspect->cost += cost;
    suspect->direct_cost += direct;
    suspect->idle_cost += idle;
    /* Its own waiter may lie outside the scope, and then nothing is charged directly. */
    double late = direct > 0 ? direct : ticks;
    suspect->lateness = RKS_MAX(suspect->lateness, RKS_MIN(late, (double)suspect->length));
    return true;
}

static bool book_excesses(struct booker *b, const rks_shuffled *list, const rks_verdict *verdict)
{
    for (size_t at = RKS_WORDS_OF(rks_wait_key); at < list->count; at += RKS_WORDS_OF(rks_excess))
        if (!book_excess(b, (const rks_excess *)(list->words + at), verdict)) return false;
    return true;
}

static void end_location(struct booker *b)
{
    for (size_t i = 0; i < b->suspects.count; i++)
        offer(b, &b->suspects.items[i]);
    b->suspects.count = 0;
    rks_map_release(&b->by_begin);
}

static bool same_wait(const rks_shuffled *a, const rks_shuffled *b)
{
    const rks_wait_key *x = RKS_RECORD(rks_wait_key, a);
    const rks_wait_key *y = RKS_RECORD(rks_wait_key, b);
    return a->bucket == b->bucket && x->end == y->end && x->waiter == y->waiter;
}

static rks_status book_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    struct booker *b = (struct booker *)job + worker;
    rks_shuffled *verdict = rks_shuffle_read(b->work->verdicts, worker, part);
    rks_shuffled *excess = rks_shuffle_read(b->work->excesses, worker, part);
    while (verdict->bucket != RKS_SHUFFLE_END) {
        b->location = verdict->bucket;
        while (excess->bucket != RKS_SHUFFLE_END && !same_wait(excess, verdict))
            rks_shuffle_next(excess);
        for (; same_wait(excess, verdict); rks_shuffle_next(excess))
            if (!book_excesses(b, excess, RKS_RECORD(rks_verdict, verdict)))
                return rks_fail_memory(err);
        rks_shuffle_next(verdict);
        if (verdict->bucket != b->location) end_location(b);
    }
    RKS_TRY(rks_shuffle_check(excess, err));
    return rks_shuffle_check(verdict, err);
}

static rks_status gather_delays(struct booker *b, rks_error *err)
{
    rks_context *ctx = b->work->ctx;
    rks_study *study = b->work->study;
    rks_parcels all = {0};
    RKS_TRY(rks_team_gather(ctx, b->best, b->best_count * sizeof *b->best, &all, err));
    b->best_count = 0;
    size_t count = rks_team_rank(ctx) ? 0 : all.starts[rks_team_size(ctx)] / sizeof *b->best;
    for (size_t i = 0; i < count; i++)
        offer(b, (const rks_delay *)(const void *)all.bytes + i);
    rks_parcels_release(&all);
    study->delay_count = b->best_count;
    memcpy(study->delays, b->best, sizeof study->delays);
    return RKS_OK;
}

static rks_status book_all(rks_work *work, struct booker *bookers, rks_error *err)
{
    rks_study *study = work->study;
    uint64_t all = study->waiting + study->totals.waits[RKS_WAIT_FORK].ticks;
    study->cost_scale = ldexp(1, __builtin_clzll(all | 1) - 2);
    for (unsigned worker = 0; worker < work->workers; worker++) {
        bookers[worker].work = work;
        bookers[worker].sums = &work->tallies[worker].sums;
    }
    RKS_TRY(rks_for_parts(work, work->verdicts, book_part, bookers, err));
    for (struct booker *b = bookers + 1; b < bookers + work->workers; b++)
        for (size_t i = 0; i < b->best_count; i++)
            offer(bookers, &b->best[i]);
    return gather_delays(bookers, err);
}

rks_status rks_book_costs(rks_work *work, rks_error *err)
{
    struct booker *bookers = calloc(work->workers, sizeof *bookers);
    if (!bookers) return rks_fail_memory(err);
    rks_status st = book_all(work, bookers, err);
    for (struct booker *b = bookers; b < bookers + work->workers; b++) {
        free(b->suspects.items);
        rks_map_release(&b->by_begin);
    }
    free(bookers);
    rks_drop_shuffle(&work->verdicts);
    rks_drop_shuffle(&work->excesses);
    return st;
}
