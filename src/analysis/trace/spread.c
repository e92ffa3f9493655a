#include "analysis/trace/spread.h"
#include "base/array.h"
#include "base/team.h"
#include <stdlib.h>

rks_status rks_spreader_open(rks_spreader *spreader, size_t keys, rks_error *err)
{
    spreader->keys = keys;
    spreader->spreads = calloc(keys, sizeof *spreader->spreads);
    spreader->own = calloc(keys, sizeof *spreader->own);
    spreader->touched = calloc(keys, sizeof *spreader->touched);
    return spreader->spreads && spreader->own && spreader->touched ? RKS_OK : rks_fail_memory(err);
}

void rks_spreader_release(rks_spreader *spreader)
{
    free(spreader->spreads);
    free(spreader->own);
    free(spreader->touched);
    *spreader = (rks_spreader){0};
}

static void merge(rks_spread *into, const rks_spread *from)
{
    if (!from->locations) return;
    into->least = into->locations ? RKS_MIN(into->least, from->least) : from->least;
    if (from->most > into->most ||
        (from->most == into->most && from->most_location < into->most_location)) {
        into->most = from->most;
        into->most_location = from->most_location;
    }
    into->total += from->total;
    into->locations += from->locations;
}

void rks_spread_add(rks_spread *spread, uint32_t location, uint64_t amount)
{
    merge(spread, &(rks_spread){amount, 1, amount, amount, location});
}

void rks_spreader_end_location(rks_spreader *spreader, uint32_t location)
{
    while (spreader->touched_count) {
        uint32_t key = spreader->touched[--spreader->touched_count];
        uint64_t own = spreader->own[key];
        rks_spread_add(&spreader->spreads[key], location, own);
        spreader->own[key] = 0;
    }
}

void rks_spreads_collect(rks_spread **all, rks_spreader *spreader)
{
    if (!*all) {
        *all = spreader->spreads;
        spreader->spreads = NULL;
        return;
    }
    for (size_t key = 0; key < spreader->keys; key++)
        merge(&(*all)[key], &spreader->spreads[key]);
}

/* The team has only sums and maxima, so a minimum travels as its complement. */
static rks_status share(rks_context *ctx, rks_spread *all, size_t keys, uint64_t *sums,
                        uint64_t *maxima, rks_error *err)
{
    for (size_t key = 0; key < keys; key++) {
        sums[2 * key] = all[key].total;
        sums[2 * key + 1] = all[key].locations;
        maxima[2 * key] = all[key].most;
        maxima[2 * key + 1] = all[key].locations ? ~all[key].least : 0;
    }
    RKS_TRY(rks_team_sum(ctx, sums, 2 * keys, err));
    RKS_TRY(rks_team_max(ctx, maxima, 2 * keys, err));
    for (size_t key = 0; key < keys; key++) {
        rks_spread *spread = &all[key];
        uint32_t holder = spread->most == maxima[2 * key] ? ~spread->most_location : 0;
        *spread = (rks_spread){.total = sums[2 * key],
                               .locations = sums[2 * key + 1],
                               .least = sums[2 * key + 1] ? ~maxima[2 * key + 1] : 0,
                               .most = maxima[2 * key]};
        maxima[key] = holder;
    }
    RKS_TRY(rks_team_max(ctx, maxima, keys, err));
    for (size_t key = 0; key < keys; key++)
        all[key].most_location = ~(uint32_t)maxima[key];
    return RKS_OK;
}

rks_status rks_spreads_share(rks_context *ctx, rks_spread *all, size_t keys, rks_error *err)
{
    if (rks_team_size(ctx) == 1) return RKS_OK;
    uint64_t *words = calloc(4 * keys, sizeof *words);
    if (!words) return rks_fail_memory(err);
    rks_status st = share(ctx, all, keys, words, words + 2 * keys, err);
    free(words);
    return st;
}
