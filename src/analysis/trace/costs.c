/* Books the sweep's verdicts to call paths, and to the single stays that were late. */
#include "analysis/trace/steps.h"
#include "base/cursor.h"
#include "base/team.h"
#include <math.h>
#include <stdlib.h>

/* A location with more suspects than this keeps the costlier half. */
enum { MOST_SUSPECTS = 1 << 14 };

struct suspect {
    uint32_t location;
    uint32_t path;
    uint64_t begin;
    uint64_t length;
    double lateness;
    double cost;
    double direct_cost;
};

struct booker {
    rks_work *work;
    rks_spreader by_path;
    uint32_t location;
    RKS_ARRAY(struct suspect) suspects; /* of this location */
    rks_map by_begin;
    struct suspect best[RKS_MOST_DELAYS];
    size_t best_count;
};

static int costliest_first(const void *a, const void *b)
{
    const struct suspect *x = a;
    const struct suspect *y = b;
    if (x->cost != y->cost) return x->cost > y->cost ? -1 : 1;
    if (x->begin != y->begin) return x->begin < y->begin ? -1 : 1;
    return (x->location > y->location) - (x->location < y->location);
}

static void offer(struct booker *b, const struct suspect *suspect)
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
    struct suspect *suspects = b->suspects.items;
    qsort(suspects, 3 * quarter, sizeof *suspects, costliest_first);
    memcpy(suspects + quarter, suspects + 3 * quarter, quarter * sizeof *suspects);
    b->suspects.count = 2 * quarter;
    rks_map_release(&b->by_begin);
    for (uint32_t i = 0; i < b->suspects.count; i++)
        if (!rks_map_put(&b->by_begin, suspects[i].begin, i)) return false;
    return true;
}

static struct suspect *find_suspect(struct booker *b, uint32_t path, uint64_t begin)
{
    uint32_t index = rks_map_get(&b->by_begin, begin);
    if (index != RKS_NONE) return &b->suspects.items[index];
    if (b->suspects.count == MOST_SUSPECTS && !thin_suspects(b)) return NULL;
    index = (uint32_t)b->suspects.count;
    if (!rks_array_push(&b->suspects,
                        (struct suspect){.location = b->location, .path = path, .begin = begin}) ||
        !rks_map_put(&b->by_begin, begin, index))
        return NULL;
    return &b->suspects.items[index];
}

static bool book_excess(struct booker *b, const rks_shuffled *excess, const uint64_t *verdict)
{
    rks_study *study = b->work->study;
    double short_term = rks_double_of_bits(verdict[RKS_VERDICT_SHORT]);
    double long_term = rks_double_of_bits(verdict[RKS_VERDICT_LONG]);
    for (const uint64_t *entry = excess->words + RKS_SHUFFLE_KEY;
         entry < excess->words + excess->count; entry += RKS_EXCESS_WORDS) {
        uint32_t path = (uint32_t)entry[RKS_EXCESS_PATH];
        double direct = short_term * (double)entry[RKS_EXCESS_TICKS];
        double cost = direct + long_term * (double)entry[RKS_EXCESS_TICKS];
        uint64_t units = (uint64_t)llrint(cost * study->cost_scale);
        rks_spreader_add(&b->by_path, 2 * path, units);
        rks_spreader_add(&b->by_path, 2 * path + 1, (uint64_t)llrint(direct * study->cost_scale));
        study->locations[b->location].cost += units;

        struct suspect *suspect = find_suspect(b, path, verdict[0] - entry[RKS_EXCESS_SUSPECT]);
        if (!suspect) return false;
        suspect->length = RKS_MAX(suspect->length, entry[RKS_EXCESS_STAY]);
        suspect->cost += cost;
        suspect->direct_cost += direct;
        /* Its own waiter may lie outside the scope, and then nothing is charged directly. */
        double late = short_term > 0 ? direct : (double)entry[RKS_EXCESS_TICKS];
        suspect->lateness = RKS_MAX(suspect->lateness, RKS_MIN(late, (double)suspect->length));
    }
    return true;
}

static void end_location(struct booker *b)
{
    rks_spreader_end_location(&b->by_path, b->location);
    for (size_t i = 0; i < b->suspects.count; i++)
        offer(b, &b->suspects.items[i]);
    b->suspects.count = 0;
    rks_map_release(&b->by_begin);
}

static bool same_wait(const rks_shuffled *a, const rks_shuffled *b)
{
    return a->bucket == b->bucket && a->words[0] == b->words[0] && a->words[1] == b->words[1];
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
            if (!book_excess(b, excess, verdict->words)) return rks_fail_memory(err);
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
        offer(b, (const struct suspect *)(const void *)all.bytes + i);
    rks_parcels_release(&all);
    for (const struct suspect *best = b->best; best < b->best + b->best_count; best++)
        study->delays[study->delay_count++] = (rks_delay){.location = best->location,
                                                          .path = best->path,
                                                          .begin = best->begin,
                                                          .length = best->length,
                                                          .lateness = best->lateness,
                                                          .cost = best->cost,
                                                          .direct_cost = best->direct_cost};
    return RKS_OK;
}

static rks_status book_all(rks_work *work, struct booker *bookers, rks_error *err)
{
    rks_study *study = work->study;
    size_t keys = 2 * study->profile.tree.paths.count;
    study->cost_scale = ldexp(1, __builtin_clzll(study->waiting | 1) - 2);
    for (struct booker *b = bookers; b < bookers + work->workers; b++) {
        b->work = work;
        RKS_TRY(rks_spreader_open(&b->by_path, keys, err));
    }
    RKS_TRY(rks_for_parts(work, work->verdicts, book_part, bookers, err));
    for (struct booker *b = bookers; b < bookers + work->workers; b++) {
        rks_spreads_collect(&study->path_costs, &b->by_path);
        for (size_t i = 0; b != bookers && i < b->best_count; i++)
            offer(bookers, &b->best[i]);
    }
    RKS_TRY(rks_spreads_share(work->ctx, study->path_costs, keys, err));
    return gather_delays(bookers, err);
}

rks_status rks_book_costs(rks_work *work, rks_error *err)
{
    struct booker *bookers = calloc(work->workers, sizeof *bookers);
    if (!bookers) return rks_fail_memory(err);
    rks_status st = book_all(work, bookers, err);
    for (struct booker *b = bookers; b < bookers + work->workers; b++) {
        rks_spreader_release(&b->by_path);
        free(b->suspects.items);
        rks_map_release(&b->by_begin);
    }
    free(bookers);
    rks_drop_shuffle(&work->verdicts);
    rks_drop_shuffle(&work->excesses);
    return st;
}
