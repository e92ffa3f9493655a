/* Steps that the processes sharing a job take together. Alone, each is a copy or nothing.
 *
 * Call them from the job's own thread, in the same order everywhere. A process that fails simply
 * returns: its rks_team_finish() makes the others' next step fail with RKS_ERR_PEER. */
#ifndef RKS_BASE_TEAM_H
#define RKS_BASE_TEAM_H

#include "base/context.h"

unsigned rks_team_rank(const rks_context *ctx);
unsigned rks_team_size(const rks_context *ctx);

/* Process `rank` of `size` owns items [share(rank), share(rank + 1)) of `count`. */
static inline uint64_t rks_team_share(uint64_t count, unsigned rank, unsigned size)
{
    return count / size * rank + count % size * rank / size;
}

rks_status rks_team_barrier(rks_context *ctx, rks_error *err);
rks_status rks_team_sum(rks_context *ctx, uint64_t *values, size_t count, rks_error *err);
rks_status rks_team_max(rks_context *ctx, uint64_t *values, size_t count, rks_error *err);

/* What arrived: process p's bytes are [starts[p], starts[p + 1]). */
typedef struct rks_parcels {
    uint8_t *bytes;
    uint64_t *starts;
} rks_parcels;

/* Sends `sizes[p]` bytes at `parts[p]` to each process p. Bound the sizes; exchange in rounds. */
rks_status rks_team_exchange(rks_context *ctx, const void *const *parts, const uint64_t *sizes,
                             rks_parcels *received, rks_error *err);
/* Sends the same bytes to every process. */
rks_status rks_team_gather_all(rks_context *ctx, const void *bytes, size_t size,
                               rks_parcels *received, rks_error *err);
/* Sends bytes to process 0 alone. */
rks_status rks_team_gather(rks_context *ctx, const void *bytes, size_t size, rks_parcels *received,
                           rks_error *err);
void rks_parcels_release(rks_parcels *parcels);

/* The last step of every shared job. The lowest process that failed keeps its status, the others
 * get RKS_ERR_PEER. Damage is shared at every step. */
rks_status rks_team_finish(rks_context *ctx, rks_status status, rks_error *err);

#endif
