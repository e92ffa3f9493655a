#include "formats/pv3d/ext/pyramid.h"

#include "base/parallel.h"
#include "base/team.h"
#include "formats/pv3d/ext/painter.h"
#include <stdlib.h>

enum {
    ROW_SHIFT_STEP = 2,
    TOP_CELL_ROWS = 512,
    STEPS_PER_CELL = 16, /* a tile with more is refined */
    /* The whole run is what everyone sees first, so the top levels are refined sooner. */
    TOP_LEVELS = 3,
    TOP_STEPS_PER_CELL = 2,
};

typedef struct node {
    rks_ext_entry entry; /* `order` is the tile's number in time, then its first row */
    bool is_refined;
} node;

typedef struct pyramid {
    const rks_ext_plan *plan;
    rks_ext_sink *sink;
    size_t base_count; /* of the sink's tiles before the pyramid's */
    unsigned top_shift;
    RKS_ARRAY(node) nodes;
    double *steps_before; /* per slice, in the stripe being planned */

    RKS_ARRAY(const node *) round;
    size_t finer_first; /* where the last round's tiles start among the sink's */
    size_t finer_count;
    rks_ext_painter *painters;
} pyramid;

static uint32_t band_at(const rks_ext_plan *plan, uint32_t row)
{
    uint32_t band = 0;
    for (uint32_t count = plan->bands; count > 1; count -= count / 2)
        band += plan->band_starts[band + count / 2] <= row ? count / 2 : 0;
    return band;
}

static const rks_ext_entry *calls_tile(const pyramid *work, uint32_t slice, uint32_t band)
{
    return rks_ext_find_entry(work->sink->placed.items, work->base_count,
                              rks_ext_level(RKS_EXT_CALLS, 0, 0),
                              (uint64_t)slice * work->plan->bands + band);
}

static double steps_until(const pyramid *work, uint64_t time)
{
    const rks_ext_plan *plan = work->plan;
    time = RKS_MIN(RKS_MAX(time, plan->begin), plan->end + 1);
    uint32_t slice = rks_ext_slice_at(plan, time);
    const uint64_t *starts = plan->slice_starts + slice;
    const double *before = work->steps_before + slice;
    return before[0] +
           (before[1] - before[0]) * (double)(time - starts[0]) / (double)(starts[1] - starts[0]);
}

static rks_ext_entry half_of(const rks_ext_entry *whole, unsigned half)
{
    rks_ext_entry finer = *whole;
    finer.level--;
    finer.box.length /= 2;
    finer.box.begin += half * finer.box.length;
    finer.order = (finer.box.begin / finer.box.length) << 32 | finer.box.first;
    return finer;
}

static bool needs_refining(const pyramid *work, const rks_ext_entry *entry, unsigned row_shift)
{
    unsigned time_shift = (uint8_t)entry->level;
    const rks_ext_box *box = &entry->box;
    uint64_t cells = (uint64_t)(((box->count - 1) >> row_shift) + 1) * RKS_EXT_TILE_CELLS;
    double limit = work->top_shift - time_shift < TOP_LEVELS ? TOP_STEPS_PER_CELL : STEPS_PER_CELL;
    double steps = steps_until(work, box->begin + box->length) - steps_until(work, box->begin);
    return time_shift > 0 && box->begin / box->length < INT32_MAX && steps > limit * (double)cells;
}

static rks_status plan_stripe(pyramid *work, unsigned row_shift, uint32_t first, uint32_t count,
                              rks_error *err)
{
    const rks_ext_plan *plan = work->plan;
    uint32_t first_band = band_at(plan, first);
    for (uint32_t slice = 0; slice < plan->slices; slice++) {
        work->steps_before[slice + 1] = work->steps_before[slice];
        for (uint32_t band = first_band; plan->band_starts[band] < first + count; band++) {
            const rks_ext_entry *calls = calls_tile(work, slice, band);
            if (calls) work->steps_before[slice + 1] += (double)calls->weight;
        }
    }
    node top = {.entry = {.box = {0, (uint64_t)RKS_EXT_TILE_CELLS << work->top_shift, first, count},
                          .level = rks_ext_level(RKS_EXT_PYRAMID, row_shift, work->top_shift),
                          .order = first}};
    size_t next = work->nodes.count;
    if (!rks_array_push(&work->nodes, top)) return rks_fail_memory(err);
    for (; next < work->nodes.count; next++) {
        rks_ext_entry whole = work->nodes.items[next].entry;
        if (!needs_refining(work, &whole, row_shift)) continue;
        work->nodes.items[next].is_refined = true;
        for (unsigned half = 0; half < 2; half++) {
            node finer = {.entry = half_of(&whole, half)};
            if (finer.entry.box.begin <= plan->end && !rks_array_push(&work->nodes, finer))
                return rks_fail_memory(err);
        }
    }
    return RKS_OK;
}

static rks_status plan_nodes(pyramid *work, rks_error *err)
{
    uint32_t rows = work->plan->rows;
    for (unsigned row_shift = 0; rows; row_shift += ROW_SHIFT_STEP) {
        uint64_t height = (uint64_t)RKS_EXT_STRIPE_ROWS << row_shift;
        for (uint64_t first = 0; first < rows; first += height)
            RKS_TRY(plan_stripe(work, row_shift, (uint32_t)first,
                                (uint32_t)RKS_MIN(height, rows - first), err));
        if ((rows - 1) >> row_shift < TOP_CELL_ROWS) break;
    }
    return RKS_OK;
}

static rks_status paint_from_calls(const pyramid *work, rks_ext_painter *painter, rks_error *err)
{
    const rks_ext_plan *plan = work->plan;
    const rks_ext_box *box = &painter->box;
    uint32_t first_slice = rks_ext_slice_at(plan, box->begin);
    uint32_t last_slice = rks_ext_slice_at(plan, box->begin + box->length - 1);
    for (uint32_t band = band_at(plan, box->first);
         plan->band_starts[band] < box->first + box->count; band++) {
        for (uint32_t slice = first_slice; slice <= last_slice; slice++) {
            const rks_ext_entry *calls = calls_tile(work, slice, band);
            if (calls) RKS_TRY(rks_ext_paint_calls(painter, calls, err));
        }
    }
    rks_ext_painter_sum(painter);
    return RKS_OK;
}

static rks_status write_tile(void *job, size_t task, unsigned worker, rks_error *err)
{
    pyramid *work = job;
    const node *own = work->round.items[task];
    rks_ext_painter *painter = &work->painters[worker];
    RKS_TRY(rks_ext_painter_begin(painter, &own->entry, err));
    if (!own->is_refined) RKS_TRY(paint_from_calls(work, painter, err));
    for (unsigned half = 0; own->is_refined && half < 2; half++) {
        rks_ext_entry key = half_of(&own->entry, half);
        const rks_ext_entry *finer = rks_ext_find_entry(
            work->sink->placed.items + work->finer_first, work->finer_count, key.level, key.order);
        RKS_TRY(rks_ext_paint_half(painter, half, finer, err));
    }
    rks_ext_painter_end(painter);
    rks_progress_add(work->plan->ctx, rks_team_size(work->plan->ctx));
    return rks_ext_sink_put(work->sink, &painter->table, own->entry, err);
}

/* Each round makes the tiles of one time shift, for the next round to read. */
static rks_status write_rounds(pyramid *work, unsigned threads, rks_error *err)
{
    rks_context *ctx = work->plan->ctx;
    rks_progress_begin(ctx, "Building the overview", work->nodes.count);
    for (unsigned time_shift = 0; time_shift <= work->top_shift; time_shift++) {
        size_t found = 0;
        work->round.count = 0;
        for (const node *at = work->nodes.items; at < work->nodes.items + work->nodes.count; at++)
            if ((uint8_t)at->entry.level == time_shift &&
                found++ % rks_team_size(ctx) == rks_team_rank(ctx) &&
                !rks_array_push(&work->round, at))
                return rks_fail_memory(err);
        if (!found) continue;
        RKS_TRY(rks_parallel(ctx, threads, work->round.count, write_tile, work, err));
        work->finer_first = work->sink->placed.count;
        work->finer_count = found;
        RKS_TRY(rks_ext_sink_flush(work->sink, err));
    }
    return RKS_OK;
}

/* Where a level is not refined, its index points to the coarser tile. */
static rks_status lend_tiles(pyramid *work, rks_error *err)
{
    rks_ext_sink *sink = work->sink;
    size_t count = sink->placed.count - work->base_count;
    rks_ext_sort_entries(sink->placed.items + work->base_count, count);
    uint8_t finest[UINT8_MAX + 1];
    memset(finest, UINT8_MAX, sizeof finest);
    for (size_t i = 0; i < work->nodes.count; i++) {
        uint32_t level = work->nodes.items[i].entry.level;
        uint8_t *known = &finest[(uint8_t)(level >> 8)];
        *known = RKS_MIN(*known, (uint8_t)level);
    }
    for (const node *at = work->nodes.items; at < work->nodes.items + work->nodes.count; at++) {
        if (at->is_refined) continue;
        rks_ext_entry lent = *rks_ext_find_entry(sink->placed.items + work->base_count, count,
                                                 at->entry.level, at->entry.order);
        while ((uint8_t)lent.level > finest[(uint8_t)(lent.level >> 8)]) {
            lent.level--;
            lent.order =
                (uint64_t)RKS_MIN(lent.order >> 32 << 1, UINT32_MAX) << 32 | lent.box.first;
            if (!rks_array_push(&sink->placed, lent)) return rks_fail_memory(err);
        }
    }
    return RKS_OK;
}

rks_status rks_ext_write_pyramid(const rks_ext_plan *plan, const rks_ext_summary *summary,
                                 rks_ext_sink *sink, rks_error *err)
{
    unsigned threads = rks_workers_within(plan->ctx, RKS_USE_WORKERS, RKS_EXT_PAINTER_BYTES);
    pyramid work = {.plan = plan,
                    .sink = sink,
                    .base_count = sink->placed.count,
                    .top_shift =
                        RKS_MAX(rks_bit_length(plan->end), RKS_EXT_TILE_BITS) - RKS_EXT_TILE_BITS,
                    .steps_before = calloc((size_t)plan->slices + 1, sizeof(double)),
                    .painters = calloc(threads, sizeof(rks_ext_painter))};
    uint8_t *plane_of_step = calloc(summary->slots, 1);
    rks_status status =
        work.steps_before && work.painters && plane_of_step ? RKS_OK : rks_fail_memory(err);
    unsigned planes = 1U << RKS_EXT_IDLE;
    for (uint32_t region = 0; status == RKS_OK && region < plan->defs->region_count; region++) {
        plane_of_step[region + 1] = plan->defs->regions[region].group;
        if (summary->lengths[region].count) planes |= 1U << plane_of_step[region + 1];
    }
    for (unsigned worker = 0; status == RKS_OK && worker < threads; worker++)
        work.painters[worker] = (rks_ext_painter){
            .plan = plan, .output = sink->output, .plane_of_step = plane_of_step, .planes = planes};
    if (status == RKS_OK) status = plan_nodes(&work, err);
    if (status == RKS_OK) status = write_rounds(&work, threads, err);
    if (status == RKS_OK) status = lend_tiles(&work, err);
    for (unsigned worker = 0; work.painters && worker < threads; worker++)
        rks_ext_painter_release(&work.painters[worker]);
    free(work.painters);
    free(work.steps_before);
    free(work.nodes.items);
    free((void *)work.round.items);
    free(plane_of_step);
    return status;
}
