#include "base/team_scan.h"

#include <stdlib.h>

/* Each round doubles the number of processes that `values` covers. */
static rks_status scan(rks_context *ctx, uint64_t *values, uint64_t *before, size_t count,
                       const void **parts, uint64_t *sizes, rks_error *err)
{
    unsigned me = rks_team_rank(ctx);
    unsigned size = rks_team_size(ctx);
    for (unsigned distance = 1; distance < size; distance *= 2) {
        for (unsigned p = 0; p < size; p++) {
            parts[p] = values;
            sizes[p] = p == me + distance ? count * sizeof *values : 0;
        }
        rks_parcels received = {0};
        RKS_TRY(rks_team_exchange(ctx, parts, sizes, &received, err));
        const uint64_t *earlier = (const void *)received.bytes;
        for (size_t i = 0; me >= distance && i < count; i++) {
            values[i] += earlier[i];
            before[i] += earlier[i];
        }
        rks_parcels_release(&received);
    }
    return rks_team_max(ctx, values, count, err);
}

rks_status rks_team_scan(rks_context *ctx, uint64_t *values, uint64_t *before, size_t count,
                         rks_error *err)
{
    const void **parts = calloc(rks_team_size(ctx), sizeof *parts);
    uint64_t *sizes = calloc(rks_team_size(ctx), sizeof *sizes);
    rks_status st =
        parts && sizes ? scan(ctx, values, before, count, parts, sizes, err) : rks_fail_memory(err);
    free(parts);
    free(sizes);
    return st;
}
