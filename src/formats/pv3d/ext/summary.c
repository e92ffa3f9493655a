#include "formats/pv3d/ext/summary.h"

#include "base/team.h"
#include <stdlib.h>

enum {
    MOST_USES = 1 << 17,
    MOST_ORDINALS = 1 << 17,
    MOST_ITERATIONS = 1 << 16,
    USUAL_DRAWN = 1 << 17,
    MOST_DRAWN = 1 << 19,
};

#define WORDS(count, type) ((count) * (sizeof(type) / sizeof(uint64_t)))

static rks_ext_summary measure(const rks_ext_plan *plan)
{
    rks_ext_summary summary = {.slots = (size_t)plan->defs->region_count + 1};
    size_t most_periods = RKS_MAX(MOST_USES / summary.slots, 1);
    summary.period_slices = (uint32_t)((plan->slices - 1) / most_periods + 1);
    summary.periods = (plan->slices - 1) / summary.period_slices + 1;
    for (uint32_t row = 0; row < plan->rows; row++)
        summary.ordinal_count = RKS_MAX(summary.ordinal_count, plan->row_sizes[row].events);
    summary.iteration_count = RKS_MIN(summary.ordinal_count, MOST_ITERATIONS);
    summary.ordinal_count = RKS_MIN(summary.ordinal_count, MOST_ORDINALS);
    size_t ordinals = summary.ordinal_count + summary.iteration_count;
    unsigned time_bits = rks_bit_length(plan->end);
    summary.sum_shift = RKS_MAX(time_bits + rks_bit_length(plan->rows), 64) - 64;
    summary.overview_shift = RKS_MAX(time_bits, RKS_EXT_OVERVIEW_BITS) - RKS_EXT_OVERVIEW_BITS;

    size_t uses = summary.periods * summary.slots;
    size_t counters = plan->defs->metric_member_count;
    summary.sum_count = WORDS(uses, rks_ext_use) + WORDS(summary.slots, rks_ext_lengths) +
                        WORDS(ordinals, rks_ext_ordinal) +
                        WORDS((size_t)RKS_EXT_PLANES * RKS_EXT_OVERVIEW_CELLS, rks_ext_tally) +
                        WORDS(counters, rks_ext_changes) + 1;
    summary.maximum_count =
        WORDS(uses + summary.slots + ordinals * RKS_EXT_MEASURES + counters, rks_ext_range);
    return summary;
}

/* How many lengths of each slot are drawn, at most. */
static size_t draws_wanted(size_t slots)
{
    size_t wanted = RKS_MIN(RKS_MAX(USUAL_DRAWN / slots, 32), 1024);
    return RKS_MIN(wanted, RKS_MAX(MOST_DRAWN / slots, 1));
}

uint64_t rks_ext_summary_size(const rks_ext_plan *plan)
{
    rks_ext_summary summary = measure(plan);
    uint64_t draws = RKS_MIN(summary.slots * draws_wanted(summary.slots), plan->total.events);
    return (summary.sum_count + summary.maximum_count) * sizeof(uint64_t) +
           draws * sizeof(rks_ext_drawn);
}

rks_status rks_ext_summary_open(rks_ext_summary *summary, const rks_ext_plan *plan, rks_error *err)
{
    *summary = measure(plan);
    summary->sums = calloc(summary->sum_count, sizeof(uint64_t));
    summary->maxima = calloc(summary->maximum_count, sizeof(uint64_t));
    summary->rarity = calloc(summary->slots, 1);
    if (!summary->sums || !summary->maxima || !summary->rarity) return rks_fail_memory(err);
    size_t uses = summary->periods * summary->slots;
    summary->uses = (rks_ext_use *)summary->sums;
    summary->lengths = (rks_ext_lengths *)(summary->uses + uses);
    summary->ordinals = (rks_ext_ordinal *)(summary->lengths + summary->slots);
    summary->overview =
        (rks_ext_tally *)(summary->ordinals + summary->ordinal_count + summary->iteration_count);
    summary->counter_changes =
        (rks_ext_changes *)(summary->overview + (size_t)RKS_EXT_PLANES * RKS_EXT_OVERVIEW_CELLS);
    summary->guessed_ends = summary->sums + summary->sum_count - 1;
    summary->use_rows = (rks_ext_range *)summary->maxima;
    summary->length_ranges = summary->use_rows + uses;
    summary->ordinal_ranges = summary->length_ranges + summary->slots;
    summary->counter_rows = summary->ordinal_ranges +
                            (summary->ordinal_count + summary->iteration_count) * RKS_EXT_MEASURES;
    return RKS_OK;
}

void rks_ext_summary_release(rks_ext_summary *summary)
{
    free(summary->sums);
    free(summary->maxima);
    free(summary->rarity);
    free(summary->drawn.items);
    *summary = (rks_ext_summary){0};
}

/* It grows with the count, so each worker draws all that the merged count will ask for. */
static uint8_t rarity_of(const rks_ext_summary *summary, size_t slot)
{
    return (uint8_t)rks_bit_length(summary->lengths[slot].count / draws_wanted(summary->slots));
}

static void thin_draws(rks_ext_summary *summary)
{
    size_t kept = 0;
    for (size_t i = 0; i < summary->drawn.count; i++) {
        rks_ext_drawn drawn = summary->drawn.items[i];
        if (drawn.ticket <= UINT64_MAX >> rarity_of(summary, drawn.slot))
            summary->drawn.items[kept++] = drawn;
    }
    summary->drawn.count = kept;
}

void rks_ext_summary_draw(rks_ext_summary *summary, rks_ext_drawn drawn)
{
    summary->rarity[drawn.slot] = rarity_of(summary, drawn.slot);
    if (summary->drawn.count == summary->drawn.capacity) {
        thin_draws(summary);
        summary->failed |= !rks_array_reserve(&summary->drawn, summary->drawn.count / 4 + 1);
    }
    if (!summary->failed) summary->drawn.items[summary->drawn.count++] = drawn;
}

void rks_ext_summary_merge(rks_ext_summary *into, rks_ext_summary *from)
{
    if (!into->sums) {
        *into = *from;
        *from = (rks_ext_summary){0};
        return;
    }
    for (size_t i = 0; i < into->sum_count; i++)
        if (from->sums[i]) into->sums[i] += from->sums[i];
    for (size_t i = 0; i < into->maximum_count; i++)
        if (from->maxima[i] > into->maxima[i]) into->maxima[i] = from->maxima[i];
    into->failed |= from->failed;
    for (size_t i = 0; i < from->drawn.count; i++)
        if (!rks_array_push(&into->drawn, from->drawn.items[i])) into->failed = true;
}

static int compare_drawn(const void *left, const void *right)
{
    const rks_ext_drawn *a = left;
    const rks_ext_drawn *b = right;
    if (a->slot != b->slot) return a->slot < b->slot ? -1 : 1;
    return (a->length > b->length) - (a->length < b->length);
}

static rks_status gather_draws(rks_ext_summary *summary, rks_context *ctx, rks_error *err)
{
    rks_parcels all = {0};
    RKS_TRY(rks_team_gather(ctx, summary->drawn.items, summary->drawn.count * sizeof(rks_ext_drawn),
                            &all, err));
    free(summary->drawn.items);
    summary->drawn.items = (rks_ext_drawn *)(void *)all.bytes;
    summary->drawn.count = summary->drawn.capacity =
        all.starts[rks_team_size(ctx)] / sizeof(rks_ext_drawn);
    all.bytes = NULL;
    rks_parcels_release(&all);
    return RKS_OK;
}

rks_status rks_ext_summary_settle(rks_ext_summary *summary, rks_context *ctx, rks_error *err)
{
    if (summary->failed) return rks_fail_memory(err);
    RKS_TRY(rks_team_sum(ctx, summary->sums, summary->sum_count, err));
    RKS_TRY(rks_team_max(ctx, summary->maxima, summary->maximum_count, err));
    thin_draws(summary);
    if (rks_team_size(ctx) > 1) RKS_TRY(gather_draws(summary, ctx, err));
    if (summary->drawn.count)
        qsort(summary->drawn.items, summary->drawn.count, sizeof(rks_ext_drawn), compare_drawn);
    return RKS_OK;
}

static size_t first_drawn(const rks_ext_summary *summary, size_t slot)
{
    size_t low = 0;
    for (size_t high = summary->drawn.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (summary->drawn.items[middle].slot < slot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void rks_ext_summary_quantiles(const rks_ext_summary *summary, size_t slot,
                               uint64_t quantiles[RKS_EXT_QUANTILES])
{
    const size_t last = RKS_EXT_QUANTILES - 1;
    const rks_ext_range *range = &summary->length_ranges[slot];
    size_t first = first_drawn(summary, slot);
    size_t count = first_drawn(summary, slot + 1) - first;
    quantiles[0] = summary->lengths[slot].count ? ~range->inverse_least : 0;
    for (size_t i = 1; i < last; i++)
        quantiles[i] = count ? summary->drawn.items[first + count * i / last].length : quantiles[0];
    quantiles[last] = range->most;
}

rks_ext_use rks_ext_summary_total(const rks_ext_summary *summary, size_t slot)
{
    rks_ext_use total = {0};
    for (size_t period = 0; period < summary->periods; period++) {
        total.calls += summary->uses[period * summary->slots + slot].calls;
        total.exclusive += summary->uses[period * summary->slots + slot].exclusive;
    }
    return total;
}
