#include "pv3d/ext/plan.h"

#include "base/parallel.h"
#include "base/team.h"
#include <stdlib.h>
#include <string.h>

enum {
    PROBE_STRIDE = 256,
    MOST_PROBES = 1 << 18,
    SAMPLE_WEIGHT = 2, /* a counter reading takes this many events' room more than other events */
};

/* The time of one event in PROBE_STRIDE. Probes are thinned by their tag, and a part of the trace
 * never thins more than the whole would. */
typedef struct probe {
    uint64_t time;
    uint64_t tag;
} probe;

typedef struct counter {
    rks_reader *reader;
    RKS_ARRAY(probe) probes;
    uint64_t events;
    uint64_t extent[2]; /* the complement of the first time, and the last time */
} counter;

typedef struct census {
    rks_ext_plan *plan;
    uint32_t first_row;
    counter *counters;
} census;

static uint64_t thinning_mask(uint64_t events)
{
    return (UINT64_C(1) << rks_bit_length(events / PROBE_STRIDE / MOST_PROBES)) - 1;
}

static bool count_batch(counter *own, uint32_t row, rks_ext_row_size *size, const rks_batch *batch)
{
    uint16_t samples = 0;
    uint16_t sends = 0;
    for (size_t i = 0; i < batch->count; i++) {
        samples += batch->kinds[i] == RKS_EVENT_METRIC;
        sends += (batch->kinds[i] | 1) == RKS_EVENT_MPI_ISEND;
    }
    uint64_t position = size->events + (rks_scramble(row) >> 16);
    uint64_t mask = thinning_mask(own->events);
    for (size_t i = (0 - position) % PROBE_STRIDE; i < batch->count; i += PROBE_STRIDE) {
        probe taken = {batch->times[i], (position + i) / PROBE_STRIDE};
        if (!(taken.tag & mask) && !rks_array_push(&own->probes, taken)) return false;
    }
    own->extent[0] = RKS_MAX(own->extent[0], ~batch->times[0]);
    own->extent[1] = RKS_MAX(own->extent[1], batch->times[batch->count - 1]);
    own->events += batch->count;
    size->events += batch->count;
    size->samples += samples;
    size->sends += sends;
    return true;
}

static rks_status count_row(void *job, size_t task, unsigned worker, rks_error *err)
{
    census *work = job;
    rks_ext_plan *plan = work->plan;
    counter *own = &work->counters[worker];
    uint32_t row = work->first_row + (uint32_t)task;
    if (!own->reader) RKS_TRY(rks_reader_open(plan->trace, &own->reader, err));
    RKS_TRY(rks_reader_start(own->reader, plan->defs->locations_by_rank[row], err));
    rks_ext_row_size size = {0};
    for (rks_batch batch;;) {
        RKS_TRY(rks_reader_next(own->reader, &batch, err));
        if (batch.count == 0) break;
        if (!count_batch(own, row, &size, &batch)) return rks_fail_memory(err);
    }
    size.damaged = rks_trace_is_damaged(plan->trace, plan->defs->locations_by_rank[row]);
    plan->row_sizes[row] = size;
    rks_progress_add(plan->ctx, 1);
    return RKS_OK;
}

static rks_status settle_extent(rks_ext_plan *plan, uint64_t extent[2], rks_error *err)
{
    RKS_TRY(rks_team_max(plan->ctx, extent, 2, err));
    uint64_t zero = plan->defs->origin;
    uint64_t first = plan->total.events ? ~extent[0] : zero;
    uint64_t last = plan->total.events ? extent[1] : zero;
    if (last - first >= UINT64_C(1) << 61)
        return rks_fail(err, RKS_ERR_LIMIT,
                        "%s: its events span more than 2^61 ticks; convert it with --plain",
                        rks_trace_name(plan->trace));
    plan->origin = zero <= first && first - zero <= last - first ? zero : first;
    plan->begin = first - plan->origin;
    plan->end = last - plan->origin;
    return RKS_OK;
}

/* All rows of one slice must be a small fetch, yet a row needs several events in each to pay for
 * its context. */
static uint64_t slice_events(const rks_ext_plan *plan)
{
    uint64_t events = RKS_MIN(RKS_MAX((uint64_t)plan->rows * 512, 8 << 10), 256 << 10);
    events = RKS_MAX(events, RKS_MIN(plan->total.events / 2048, 512 << 10));
    return RKS_MAX(events, (uint64_t)plan->rows * 12);
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static rks_status cut_slices(rks_ext_plan *plan, uint64_t *times, size_t count, rks_error *err)
{
    size_t wanted = RKS_MAX(RKS_MIN(plan->total.events / slice_events(plan) + 1, count / 4), 1);
    uint64_t *starts = plan->slice_starts = calloc(wanted + 1, sizeof *starts);
    if (!starts) return rks_fail_memory(err);
    if (count > 1) qsort(times, count, sizeof *times, compare_times);
    starts[plan->slices++] = plan->begin;
    for (size_t i = 1; i < wanted; i++) {
        uint64_t start = times[count * i / wanted] - plan->origin;
        if (start > starts[plan->slices - 1]) starts[plan->slices++] = start;
    }
    starts[plan->slices] = plan->end + 1;
    return RKS_OK;
}

static rks_status slice_by_probes(census *work, unsigned threads, rks_error *err)
{
    rks_ext_plan *plan = work->plan;
    uint64_t mask = thinning_mask(plan->total.events);
    RKS_ARRAY(uint64_t) times = {0};
    rks_status status = RKS_OK;
    for (const counter *own = work->counters; own < work->counters + threads; own++)
        for (size_t i = 0; status == RKS_OK && i < own->probes.count; i++)
            if (!(own->probes.items[i].tag & mask) &&
                !rks_array_push(&times, own->probes.items[i].time))
                status = rks_fail_memory(err);
    rks_parcels all = {0};
    if (status == RKS_OK)
        status =
            rks_team_gather_all(plan->ctx, times.items, times.count * sizeof(uint64_t), &all, err);
    if (status == RKS_OK)
        status = cut_slices(plan, (uint64_t *)(void *)all.bytes,
                            all.starts[rks_team_size(plan->ctx)] / sizeof(uint64_t), err);
    rks_parcels_release(&all);
    free(times.items);
    return status;
}

static uint64_t weight_of(const rks_ext_row_size *size)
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

static rks_status take_census(census *work, unsigned threads, rks_error *err)
{
    rks_ext_plan *plan = work->plan;
    rks_context *ctx = plan->ctx;
    unsigned process = rks_team_rank(ctx);
    work->first_row = (uint32_t)rks_team_share(plan->rows, process, rks_team_size(ctx));
    size_t own_rows = rks_team_share(plan->rows, process + 1, rks_team_size(ctx)) - work->first_row;
    rks_progress_begin(ctx, "Measuring the trace", own_rows);
    RKS_TRY(rks_parallel(ctx, threads, own_rows, count_row, work, err));
    RKS_TRY(rks_team_sum(ctx, (uint64_t *)plan->row_sizes,
                         plan->rows * (sizeof(rks_ext_row_size) / sizeof(uint64_t)), err));
    for (uint32_t row = 0; row < plan->rows; row++) {
        plan->row_of_location[plan->defs->locations_by_rank[row]] = row;
        plan->total.events += plan->row_sizes[row].events;
        plan->total.samples += plan->row_sizes[row].samples;
        plan->total.sends += plan->row_sizes[row].sends;
    }
    uint64_t extent[2] = {0};
    for (unsigned worker = 0; worker < threads; worker++)
        for (int i = 0; i < 2; i++)
            extent[i] = RKS_MAX(extent[i], work->counters[worker].extent[i]);
    RKS_TRY(settle_extent(plan, extent, err));
    cut_bands(plan);
    return slice_by_probes(work, threads, err);
}

rks_status rks_ext_plan_make(rks_context *ctx, rks_trace *trace, rks_ext_plan *plan, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    size_t room = (size_t)defs->location_count + 1;
    *plan = (rks_ext_plan){.ctx = ctx,
                           .trace = trace,
                           .defs = defs,
                           .rows = defs->location_count,
                           .row_of_location = calloc(room, sizeof(uint32_t)),
                           .row_sizes = calloc(room, sizeof(rks_ext_row_size)),
                           .band_starts = calloc(room, sizeof(uint32_t))};
    unsigned threads = rks_ext_threads(ctx, 2, 8 << 20);
    census work = {.plan = plan, .counters = calloc(threads, sizeof(counter))};
    rks_status status =
        plan->row_of_location && plan->row_sizes && plan->band_starts && work.counters
            ? take_census(&work, threads, err)
            : rks_fail_memory(err);
    for (unsigned worker = 0; work.counters && worker < threads; worker++) {
        rks_reader_close(work.counters[worker].reader);
        free(work.counters[worker].probes.items);
    }
    free(work.counters);
    return status;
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

unsigned rks_ext_threads(const rks_context *ctx, unsigned part, uint64_t bytes)
{
    uint64_t fitting = RKS_MAX(rks_memory(ctx) / part / bytes, 1);
    return (unsigned)RKS_MIN(fitting, rks_workers(ctx));
}
