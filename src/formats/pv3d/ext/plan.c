#include "formats/pv3d/ext/plan.h"

#include <stdlib.h>

/* A counter reading takes this many events' room more than other events. */
enum { SAMPLE_WEIGHT = 2, USUAL_DEPTH = 64 };

/* All rows of one slice must be a small fetch, yet a row needs several events in each to pay for
 * its context. */
static uint64_t slice_events(const rks_ext_plan *plan)
{
    uint64_t events = RKS_MIN(RKS_MAX((uint64_t)plan->rows * 512, 8 << 10), 256 << 10);
    events = RKS_MAX(events, RKS_MIN(plan->total.events / 2048, 512 << 10));
    events = RKS_MAX(events, (uint64_t)plan->rows * 8);
    /* Every slice repeats the calls that are open, which must not outweigh its own events. */
    uint64_t open_calls = 0;
    for (uint32_t row = 0; row < plan->rows; row++)
        open_calls += RKS_MAX(plan->row_sizes[row].most_depth, USUAL_DEPTH) - USUAL_DEPTH;
    events = RKS_MAX(events, 2 * open_calls);
    /* Without messages, as in an overlay or a log, nearly all events go to the layer of calls. */
    return plan->total.sends ? events : events * 2 / 3;
}

static rks_status cut_slices(rks_ext_plan *plan, const rks_ext_counts *counts, rks_error *err)
{
    size_t wanted =
        RKS_MIN(plan->total.events / slice_events(plan) + 1, counts->probe_count / 4 + 1);
    uint64_t *starts = plan->slice_starts = calloc(wanted + 1, sizeof *starts);
    if (!starts) return rks_fail_memory(err);
    starts[plan->slices++] = plan->begin;
    for (size_t i = 1; i < wanted; i++) {
        uint64_t start = counts->probes[counts->probe_count * i / wanted] - plan->origin;
        if (start > starts[plan->slices - 1]) starts[plan->slices++] = start;
    }
    starts[plan->slices] = plan->end + 1;
    return RKS_OK;
}

static uint64_t weight_of(const rks_ext_size *size)
{
    return size->events + SAMPLE_WEIGHT * size->samples;
}

/* A worker holds one band's tiles, so bands are small; but each adds an index entry per slice. */
static void cut_bands(rks_ext_plan *plan)
{
    uint64_t total = weight_of(&plan->total);
    uint64_t limit = RKS_MIN(RKS_MAX(total / 8, 128 << 10), 2 << 20);
    plan->band_events = RKS_MAX(limit, RKS_MIN(total / 128, 8 << 20));
    for (uint32_t stripe = 0; stripe < plan->rows; stripe += RKS_EXT_STRIPE_ROWS) {
        uint32_t end = RKS_MIN(stripe + RKS_EXT_STRIPE_ROWS, plan->rows);
        uint64_t weight = 0;
        for (uint32_t row = stripe; row < end; row++) {
            weight += weight_of(&plan->row_sizes[row]);
            if (row > stripe && weight <= plan->band_events) continue;
            plan->band_starts[plan->bands++] = row;
            weight = weight_of(&plan->row_sizes[row]);
        }
    }
    plan->band_starts[plan->bands] = plan->rows;
}

rks_status rks_ext_plan_make(rks_context *ctx, rks_trace *trace, rks_ext_census *census,
                             rks_ext_plan *plan, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    size_t room = (size_t)defs->location_count + 1;
    *plan = (rks_ext_plan){.ctx = ctx,
                           .trace = trace,
                           .defs = defs,
                           .rows = defs->location_count,
                           .row_of_location = calloc(room, sizeof(uint32_t)),
                           .row_sizes = calloc(room, sizeof(rks_ext_size)),
                           .band_starts = calloc(room, sizeof(uint32_t))};
    if (!plan->row_of_location || !plan->row_sizes || !plan->band_starts)
        return rks_fail_memory(err);
    rks_ext_counts counts;
    RKS_TRY(rks_ext_census_settle(ctx, census, &counts, err));
    uint64_t length = counts.last - counts.first;
    if (length >= UINT64_C(1) << 61)
        return rks_fail(err, RKS_ERR_LIMIT,
                        "%s: its events span more than 2^61 ticks; convert it with --plain",
                        rks_trace_name(trace));
    bool starts_at_zero = defs->origin <= counts.first && counts.first - defs->origin <= length;
    plan->origin = starts_at_zero ? defs->origin : counts.first;
    plan->begin = counts.first - plan->origin;
    plan->end = counts.last - plan->origin;
    plan->total = counts.total;
    for (uint32_t row = 0; row < plan->rows; row++) {
        plan->row_of_location[defs->locations_by_rank[row]] = row;
        plan->row_sizes[row] = counts.sizes[defs->locations_by_rank[row]];
    }
    cut_bands(plan);
    return cut_slices(plan, &counts, err);
}

void rks_ext_plan_release(rks_ext_plan *plan)
{
    free(plan->row_of_location);
    free(plan->row_sizes);
    free(plan->slice_starts);
    free(plan->band_starts);
}

uint32_t rks_ext_slice_at(const rks_ext_plan *plan, uint64_t time)
{
    uint32_t slice = 0;
    for (uint32_t count = plan->slices; count > 1; count -= count / 2)
        slice += plan->slice_starts[slice + count / 2] <= time ? count / 2 : 0;
    return slice;
}
