#include "analysis/trace/profiler.h"
#include <math.h>
#include <stdlib.h>

/* Floating counters are summed as integers too, so that the order of summing does not matter. */
static const double FLOATING_STEP = 1.0 / 65536;

/* A path, and its slots in a hash table that has just grown. */
enum { BYTES_PER_PATH = 112, FIRST_PATHS = 256 };

static bool is_floating(uint64_t type)
{
    return type == RKS_TYPE_FLOAT || type == RKS_TYPE_DOUBLE;
}

static uint32_t counter_of(const rks_counters *counters, uint32_t member)
{
    uint32_t counter = 0;
    while (counter < counters->count && counters->members[counter] != member)
        counter++;
    return counter;
}

void rks_counters_choose(const rks_defs *defs, rks_counters *counters)
{
    for (const rks_metric *metric = defs->metrics; metric < defs->metrics + defs->metric_count;
         metric++) {
        if (metric->occurrence == OTF2_METRIC_ASYNCHRONOUS) continue;
        for (uint32_t k = 0; k < metric->member_count && counters->count < RKS_MOST_COUNTERS; k++) {
            const rks_metric_member *member = &defs->metric_members[metric->members[k]];
            if (member->mode != OTF2_METRIC_ACCUMULATED_START ||
                counter_of(counters, metric->members[k]) < counters->count)
                continue;
            counters->members[counters->count] = metric->members[k];
            counters->scales[counters->count++] =
                member->scale * (is_floating(member->value_type) ? FLOATING_STEP : 1);
        }
    }
}

rks_status rks_profiler_open(rks_profiler *profiler, rks_context *ctx, rks_trace *trace,
                             const rks_counters *counters, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    profiler->ctx = ctx;
    profiler->input = rks_trace_name(trace);
    size_t regions = (size_t)defs->region_count + RKS_EXTRA_REGIONS;
    profiler->defs = defs;
    profiler->counters = counters;
    profiler->recent = calloc(regions, sizeof *profiler->recent);
    if (!profiler->recent || !rks_array_reserve(&profiler->frames, 2) ||
        !rks_array_push(&profiler->frames, (rks_frame){0}))
        return rks_fail_memory(err);
    RKS_TRY(rks_spreader_open(&profiler->exclusive, regions, err));
    rks_profiler_find(profiler, RKS_NONE, defs->region_count + RKS_REGION_OUTSIDE);
    return rks_error_pass(&profiler->failure, err);
}

rks_status rks_profiler_close_tree(rks_profiler *profiler, rks_error *err)
{
    rks_map_release(&profiler->tree.children);
    uint64_t bytes = profiler->tree.paths.count * sizeof(rks_call_path) +
                     profiler->counts.count * sizeof *profiler->counts.items;
    return rks_reserve(profiler->ctx, &profiler->memory, bytes, profiler->input, "its call paths",
                       err);
}

void rks_profiler_shrink(rks_profiler *profiler)
{
    free(profiler->frames.items);
    free(profiler->recent);
    free(profiler->counts.items);
    rks_call_tree_release(&profiler->tree);
    rks_spreader_release(&profiler->exclusive);
    rks_reservation_release(&profiler->memory);
    *profiler =
        (rks_profiler){.final_paths = profiler->final_paths, .final_count = profiler->final_count};
}

void rks_profiler_release(rks_profiler *profiler)
{
    rks_profiler_shrink(profiler);
    free(profiler->final_paths);
}

void rks_profiler_start(rks_profiler *profiler, const rks_scope *scope, uint64_t first)
{
    profiler->window = scope ? *scope : (rks_scope){.begin = UINT64_MAX, .end = 0};
    profiler->now = first;
    profiler->current = RKS_ROOT_PATH;
    profiler->depth = 0;
    profiler->frames.items[1] = (rks_frame){0};
    profiler->paused_until = 0;
    memset(profiler->readings, 0, sizeof profiler->readings);
}

static bool reserve_more_paths(rks_profiler *profiler)
{
    size_t paths = profiler->reserved_paths + profiler->reserved_paths / 8 + FIRST_PATHS;
    size_t each = BYTES_PER_PATH + profiler->counters->count * sizeof *profiler->counts.items;
    profiler->reserved_paths = paths;
    return rks_reserve(profiler->ctx, &profiler->memory, (uint64_t)paths * each, profiler->input,
                       "the call paths that one thread has met so far",
                       &profiler->failure) == RKS_OK;
}

uint32_t rks_profiler_find(rks_profiler *profiler, uint32_t parent, uint32_t region)
{
    size_t width = profiler->counters->count;
    if (profiler->failure.status != RKS_OK ||
        (profiler->tree.paths.count == profiler->reserved_paths && !reserve_more_paths(profiler)))
        return RKS_ROOT_PATH;
    if (!rks_array_reserve(&profiler->counts, width)) {
        (void)rks_fail_memory(&profiler->failure);
        return RKS_ROOT_PATH;
    }
    uint32_t path = rks_call_tree_child(&profiler->tree, parent, region, &profiler->failure);
    if (path == RKS_NONE) return RKS_ROOT_PATH;
    while (profiler->counts.count < (path + 1) * width)
        profiler->counts.items[profiler->counts.count++] = 0;
    return profiler->recent[region] = path;
}

void rks_profiler_end_burst(rks_profiler *profiler)
{
    rks_burst *burst = &profiler->burst;
    for (uint32_t at = 0; at < burst->count; at++)
        rks_timeline_add(profiler->timeline, burst->paths[at], burst->ticks[at]);
    *burst = (rks_burst){0};
}

static uint32_t pause_path(rks_profiler *profiler)
{
    return rks_profiler_find(profiler, profiler->current,
                             profiler->defs->region_count + profiler->paused_region);
}

void rks_profiler_book_pause(rks_profiler *profiler, uint64_t time)
{
    time = RKS_MIN(time, profiler->paused_until);
    if (time <= profiler->now) return;
    uint32_t path = pause_path(profiler);
    if (profiler->paused_is_new && rks_window_holds(&profiler->window, profiler->now, time)) {
        profiler->tree.paths.items[path].calls++;
        profiler->paused_is_new = false;
    }
    rks_profiler_book(profiler, path, time);
}

void rks_profiler_pause(rks_profiler *profiler, uint32_t extra_region, uint64_t time,
                        uint64_t until)
{
    rks_profiler_advance(profiler, time);
    if (until <= profiler->paused_until) return;
    profiler->paused_region = extra_region;
    profiler->paused_until = until;
    profiler->paused_is_new = true;
}

void rks_profiler_resume(rks_profiler *profiler, uint64_t time)
{
    rks_profiler_advance(profiler, time);
    if (profiler->paused_region == RKS_REGION_OFF) profiler->paused_until = 0;
}

static uint64_t as_sum(const rks_metric_member *member, uint64_t type, uint64_t value)
{
    if (!is_floating(member->value_type) && !is_floating(type)) return value;
    double steps = rks_value_number((rks_type)type, value) /
                   (is_floating(member->value_type) ? FLOATING_STEP : 1);
    return fabs(steps) < 0x1p62 ? (uint64_t)llround(steps) : 0;
}

/* The part of a counter's growth since `before` that falls in the window, at an even rate. */
static uint64_t growth_in_window(const rks_scope *window, const struct rks_reading *before,
                                 uint64_t time, uint64_t value)
{
    uint64_t growth = value - before->value;
    if (before->time >= window->begin && time <= window->end) return growth;
    uint64_t inside = rks_scope_overlap(window, before->time, time);
    if (!inside) return 0;
    return (uint64_t)llround((double)(int64_t)growth * (double)inside /
                             (double)(time - before->time));
}

bool rks_profiler_count(rks_profiler *profiler, uint64_t time, const struct rks_Metric *event)
{
    const rks_defs *defs = profiler->defs;
    const rks_counters *counters = profiler->counters;
    if (event->metric >= defs->metric_count) return false;
    const rks_metric *metric = &defs->metrics[event->metric];
    const uint64_t *pair = (const uint64_t *)event + 2;
    bool used = false;
    for (size_t k = 0; k < RKS_MIN(event->numberOfMetrics, metric->member_count); k++, pair += 2) {
        uint32_t counter = counter_of(counters, metric->members[k]);
        if (counter == counters->count) continue;
        struct rks_reading *reading = &profiler->readings[counter];
        const rks_metric_member *member = &defs->metric_members[metric->members[k]];
        uint64_t value = as_sum(member, pair[0], pair[1]);
        /* An unsigned total that falls was reset. */
        if (rks_types[member->value_type].form == RKS_FORM_UNSIGNED && value < reading->value)
            reading->value = 0;
        if (reading->known)
            profiler->counts.items[(size_t)profiler->current * counters->count + counter] +=
                growth_in_window(&profiler->window, reading, time, value);
        *reading = (struct rks_reading){true, time, value};
        used = true;
    }
    return used;
}
