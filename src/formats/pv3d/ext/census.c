#include "formats/pv3d/ext/census.h"

#include "base/budget.h"
#include "formats/pv3d/ext/plan.h"
#include <pthread.h>
#include <stdlib.h>

enum { PROBE_STRIDE = 256, MOST_PROBES = 1 << 18, READER_BYTES = 4 << 20 };

/* The time of one event in PROBE_STRIDE. Probes are thinned by their tag, and a part of the trace
 * never thins more than the whole would. */
typedef struct probe {
    uint64_t time;
    uint64_t tag;
} probe;

struct rks_ext_census {
    rks_trace *trace;
    rks_ext_size *sizes;
    pthread_mutex_t lock;
    RKS_ARRAY(probe) probes;
    uint64_t events;
    uint64_t extent[2]; /* the complement of the first time, and the last time */
    rks_parcels times;
};

rks_status rks_ext_census_open(rks_trace *trace, rks_ext_census **out, rks_error *err)
{
    rks_ext_census *census = *out = malloc(sizeof *census);
    if (!census) return rks_fail_memory(err);
    size_t locations = rks_trace_defs(trace)->location_count;
    *census = (rks_ext_census){.trace = trace,
                               .sizes = calloc(locations + 1, sizeof(rks_ext_size)),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    return census->sizes ? RKS_OK : rks_fail_memory(err);
}

void rks_ext_census_close(rks_ext_census *census)
{
    if (!census) return;
    free(census->sizes);
    free(census->probes.items);
    rks_parcels_release(&census->times);
    free(census);
}

static uint64_t thinning_mask(uint64_t events)
{
    return (UINT64_C(1) << rks_bit_length(events / PROBE_STRIDE / MOST_PROBES)) - 1;
}

static bool take_probes(rks_ext_census *census, uint64_t phase, const rks_batch *batch,
                        size_t first)
{
    uint64_t mask = thinning_mask(census->events);
    for (size_t i = first + (0 - phase - first) % PROBE_STRIDE; i < batch->count;
         i += PROBE_STRIDE) {
        probe taken = {batch->times[i], (phase + i) / PROBE_STRIDE};
        if (!(taken.tag & mask) && !rks_array_push(&census->probes, taken)) return false;
    }
    census->extent[0] = RKS_MAX(census->extent[0], ~batch->times[first]);
    census->extent[1] = RKS_MAX(census->extent[1], batch->times[batch->count - 1]);
    census->events += batch->count - first;
    return true;
}

static void follow_depth(rks_ext_size *size, const rks_batch *batch, size_t first)
{
    static const int8_t steps[RKS_EVENT_LIMIT] = {[RKS_EVENT_ENTER] = 1,
                                                  [RKS_EVENT_LEAVE] = -1,
                                                  [RKS_EVENT_CALLING_CONTEXT_ENTER] = 1,
                                                  [RKS_EVENT_CALLING_CONTEXT_LEAVE] = -1};
    int64_t depth = (int64_t)size->depth;
    int64_t most = (int64_t)size->most_depth;
    for (size_t i = first; i < batch->count; i++) {
        depth += steps[batch->kinds[i]];
        most = RKS_MAX(most, depth);
    }
    size->depth = (uint64_t)depth;
    size->most_depth = (uint64_t)most;
}

rks_status rks_ext_census_take(rks_ext_census *census, uint32_t location, uint64_t position,
                               const rks_batch *batch, rks_error *err)
{
    rks_ext_size *size = &census->sizes[location];
    size_t first = size->events - position;
    if (first >= batch->count) return RKS_OK;
    uint16_t samples = 0;
    uint16_t sends = 0;
    uint16_t collectives = 0;
    for (size_t i = first; i < batch->count; i++) {
        samples += batch->kinds[i] == RKS_EVENT_METRIC;
        sends += (batch->kinds[i] | 1) == RKS_EVENT_MPI_ISEND;
        collectives += batch->kinds[i] == RKS_EVENT_MPI_COLLECTIVE_END;
    }
    follow_depth(size, batch, first);
    size->events += batch->count - first;
    size->samples += samples;
    size->sends += sends;
    size->collectives += collectives;
    size->last = batch->times[batch->count - 1];
    pthread_mutex_lock(&census->lock);
    bool fits = take_probes(census, position + (rks_scramble(location) >> 16), batch, first);
    pthread_mutex_unlock(&census->lock);
    return fits ? RKS_OK : rks_fail_memory(err);
}

static rks_status take_batch(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    return rks_ext_census_take(user, visit->location, visit->position, batch, err);
}

rks_consumer rks_ext_census_consumer(rks_ext_census *census)
{
    return (rks_consumer){census, take_batch};
}

rks_status rks_ext_census_read(rks_context *ctx, rks_ext_census *census, rks_error *err)
{
    rks_pass pass = {census->trace, rks_ext_census_consumer(census), .stage = "Measuring the trace",
                     .threads = rks_workers_within(ctx, RKS_USE_WORKERS, READER_BYTES),
                     .is_shared = true};
    return rks_pass_run(ctx, &pass, err);
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static rks_status gather_probes(rks_context *ctx, rks_ext_census *census, rks_ext_counts *counts,
                                rks_error *err)
{
    uint64_t mask = thinning_mask(counts->total.events);
    uint64_t *times = (uint64_t *)census->probes.items;
    size_t kept = 0;
    for (size_t i = 0; i < census->probes.count; i++)
        if (!(census->probes.items[i].tag & mask)) times[kept++] = census->probes.items[i].time;
    RKS_TRY(rks_team_gather_all(ctx, times, kept * sizeof *times, &census->times, err));
    counts->probes = times = (uint64_t *)(void *)census->times.bytes;
    counts->probe_count = census->times.starts[rks_team_size(ctx)] / sizeof *times;
    if (counts->probe_count) qsort(times, counts->probe_count, sizeof *times, compare_times);
    return RKS_OK;
}

rks_status rks_ext_census_settle(rks_context *ctx, rks_ext_census *census, rks_ext_counts *counts,
                                 rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(census->trace);
    rks_ext_size *sizes = census->sizes;
    for (uint32_t location = 0; location < defs->location_count; location++)
        sizes[location].damaged = rks_trace_is_damaged(census->trace, location);
    RKS_TRY(rks_team_sum(ctx, (uint64_t *)sizes,
                         defs->location_count * (sizeof *sizes / sizeof(uint64_t)), err));
    RKS_TRY(rks_team_max(ctx, census->extent, RKS_COUNT(census->extent), err));
    *counts = (rks_ext_counts){.sizes = sizes};
    for (uint32_t location = 0; location < defs->location_count; location++) {
        counts->total.events += sizes[location].events;
        counts->total.samples += sizes[location].samples;
        counts->total.sends += sizes[location].sends;
    }
    counts->first = counts->total.events ? ~census->extent[0] : defs->origin;
    counts->last = counts->total.events ? census->extent[1] : defs->origin;
    return gather_probes(ctx, census, counts, err);
}
