/* Sums by key that also remember how the locations differ. */
#ifndef RKS_ANALYSIS_TRACE_SPREAD_H
#define RKS_ANALYSIS_TRACE_SPREAD_H

#include "base/context.h"

typedef struct rks_spread {
    uint64_t total;
    uint64_t locations; /* that added anything */
    uint64_t least;     /* of those */
    uint64_t most;
    uint32_t most_location; /* the first with that much */
} rks_spread;

/* Adds all that one location has. */
void rks_spread_add(rks_spread *spread, uint32_t location, uint64_t amount);

/* One worker's sums, taken a location at a time. Starts as {0}. */
typedef struct rks_spreader {
    size_t keys;
    rks_spread *spreads;
    uint64_t *own;
    uint32_t *touched;
    size_t touched_count;
} rks_spreader;

rks_status rks_spreader_open(rks_spreader *spreader, size_t keys, rks_error *err);
void rks_spreader_release(rks_spreader *spreader);

static inline void rks_spreader_add(rks_spreader *spreader, uint32_t key, uint64_t amount)
{
    if (!amount) return;
    uint64_t before = spreader->own[key];
    if (!before) spreader->touched[spreader->touched_count++] = key;
    if (__builtin_add_overflow(before, amount, &spreader->own[key]))
        spreader->own[key] = UINT64_MAX;
}

void rks_spreader_end_location(rks_spreader *spreader, uint32_t location);

/* Adds a worker's sums to `*all`, which starts as NULL and which the caller frees. */
void rks_spreads_collect(rks_spread **all, rks_spreader *spreader);
/* Makes them the whole team's. */
rks_status rks_spreads_share(rks_context *ctx, rks_spread *all, size_t keys, rks_error *err);

#endif
