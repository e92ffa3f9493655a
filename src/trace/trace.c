#include "base/budget.h"
#include "trace/pass.h"
#include "trace/source.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_BATCH_EVENTS = 128 };

struct rks_trace {
    rks_context *ctx;
    char *name;
    rks_defs *defs;
    rks_reservation memory;
    const rks_source *source;
    void *state;
    void (*after_close)(void *user);
    void *after_close_user;
    atomic_uchar *notices; /* per location, then one for the whole trace */
    rks_alignment alignment;
    bool is_aligned;
    bool keeps_clocks;
    bool is_lossy;
    bool has_extent;
    uint64_t first;
    uint64_t last;
};

struct rks_reader {
    rks_trace *trace;
    void *cursor;
    const rks_clock *clock; /* NULL if times stay as they are */
    uint64_t latest;
    rks_events events;
    rks_observer_fn *observe;
    void *observer;
};

rks_status rks_trace_create(rks_context *ctx, const char *name, rks_defs *defs,
                            const rks_source *source, void *state, rks_trace **out, rks_error *err)
{
    rks_trace *trace = malloc(sizeof *trace);
    *out = NULL;
    if (!trace) {
        source->close(state);
        rks_defs_close(defs);
        return rks_fail_memory(err);
    }
    *trace = (rks_trace){.ctx = ctx, .defs = defs, .source = source, .state = state};
    trace->name = strdup(name);
    trace->notices = calloc(defs->location_count + (size_t)1, sizeof *trace->notices);
    rks_status st =
        trace->name && trace->notices
            ? rks_reserve(ctx, &trace->memory, rks_defs_size(defs), name, "its definitions", err)
            : rks_fail_memory(err);
    if (st != RKS_OK) {
        rks_trace_close(trace);
        return st;
    }
    *out = trace;
    return RKS_OK;
}

void rks_trace_close(rks_trace *trace)
{
    if (!trace) return;
    trace->source->close(trace->state);
    rks_defs_close(trace->defs);
    rks_reservation_release(&trace->memory);
    free(trace->name);
    free(trace->notices);
    free(trace->alignment.clocks);
    if (trace->after_close) trace->after_close(trace->after_close_user);
    free(trace);
}

void rks_trace_after_close(rks_trace *trace, void (*release)(void *user), void *user)
{
    trace->after_close = release;
    trace->after_close_user = user;
}

const rks_defs *rks_trace_defs(const rks_trace *trace)
{
    return trace->defs;
}

const char *rks_trace_name(const rks_trace *trace)
{
    return trace->name;
}

const char *rks_trace_file(const rks_trace *trace)
{
    return trace->source->main_file ? trace->source->main_file(trace->state) : trace->name;
}

bool rks_trace_fills_folder(const rks_trace *trace)
{
    return trace->source->each_file != NULL;
}

rks_status rks_trace_each_file(const rks_trace *trace, rks_file_fn *visit, void *user,
                               rks_error *err)
{
    return trace->source->each_file ? trace->source->each_file(trace->state, visit, user, err)
                                    : visit(user, rks_trace_file(trace), err);
}

rks_context *rks_trace_context(const rks_trace *trace)
{
    return trace->ctx;
}

void *rks_trace_state(const rks_trace *trace, const rks_source *source)
{
    return trace->source == source ? trace->state : NULL;
}

bool rks_trace_is_lossy(const rks_trace *trace)
{
    return trace->is_lossy;
}

void rks_trace_mark_lossy(rks_trace *trace)
{
    trace->is_lossy = true;
}

bool rks_trace_notice(rks_trace *trace, uint32_t location, rks_notice notice)
{
    atomic_uchar *seen = &trace->notices[RKS_MIN(location, trace->defs->location_count)];
    return !(atomic_load(seen) & notice) && !(atomic_fetch_or(seen, notice) & notice);
}

bool rks_trace_is_damaged(const rks_trace *trace, uint32_t location)
{
    return atomic_load(&trace->notices[location]) & RKS_NOTICE_DAMAGE;
}

uint64_t rks_trace_estimate(const rks_trace *trace, uint32_t location)
{
    if (trace->source->estimate) return trace->source->estimate(trace->state, location);
    return trace->defs->locations[location].declared_events;
}

void rks_trace_set_extent(rks_trace *trace, uint64_t first, uint64_t last)
{
    trace->has_extent = true;
    trace->first = first;
    trace->last = last;
}

static rks_status widen_extent(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    (void)visit;
    (void)err;
    rks_trace *trace = user;
    trace->first = RKS_MIN(trace->first, batch->times[0]);
    trace->last = RKS_MAX(trace->last, batch->times[batch->count - 1]);
    return RKS_OK;
}

static rks_status measure_extent(rks_trace *trace, rks_error *err)
{
    trace->first = UINT64_MAX;
    trace->last = 0;
    RKS_TRY(rks_pass_run(trace->ctx, &(rks_pass){trace, {trace, widen_extent}, .threads = 1}, err));
    if (trace->first > trace->last) trace->first = trace->last = trace->defs->origin;
    trace->has_extent = true;
    return RKS_OK;
}

rks_status rks_trace_extent(rks_trace *trace, uint64_t *first, uint64_t *last, rks_error *err)
{
    if (!trace->has_extent) RKS_TRY(measure_extent(trace, err));
    *first = trace->first;
    *last = trace->last;
    return RKS_OK;
}

rks_status rks_trace_set_alignment(rks_trace *trace, const rks_alignment *alignment, rks_error *err)
{
    rks_alignment copy = alignment ? *alignment : (rks_alignment){0};
    if (copy.clocks) {
        copy.clocks = calloc(trace->defs->rank_count + (size_t)1, sizeof *copy.clocks);
        if (!copy.clocks) return rks_fail_memory(err);
        memcpy(copy.clocks, alignment->clocks, trace->defs->rank_count * sizeof *copy.clocks);
    }
    bool had_clocks = trace->alignment.clocks != NULL;
    free(trace->alignment.clocks);
    trace->has_extent &= !copy.clocks && !had_clocks;
    trace->alignment = copy;
    trace->is_aligned = alignment != NULL;
    return RKS_OK;
}

const rks_alignment *rks_trace_alignment(const rks_trace *trace)
{
    return trace->is_aligned ? &trace->alignment : NULL;
}

void rks_trace_keep_clocks(rks_trace *trace)
{
    trace->keeps_clocks = true;
}

bool rks_trace_may_repair_clocks(const rks_trace *trace)
{
    return !trace->keeps_clocks && !trace->is_aligned && !rks_setting(trace->ctx, "raw-clocks");
}

bool rks_trace_focus(rks_trace *trace, uint64_t begin, uint64_t end)
{
    /* A source knows its own times only. */
    return trace->source->focus && !trace->alignment.clocks &&
           trace->source->focus(trace->state, begin, end);
}

static rks_status open_reader(rks_trace *trace, bool small, rks_reader **out, rks_error *err)
{
    *out = NULL;
    rks_reader *reader = calloc(1, sizeof *reader);
    if (!reader) return rks_fail_memory(err);
    reader->trace = trace;
    small = small && trace->source->shrink_cursor;
    rks_status status =
        rks_events_reserve(&reader->events, small ? SMALL_BATCH_EVENTS : RKS_BATCH_EVENTS)
            ? trace->source->open_cursor(trace->state, trace, &reader->cursor, err)
            : rks_fail_memory(err);
    if (status != RKS_OK) {
        rks_reader_close(reader);
        return status;
    }
    if (small) trace->source->shrink_cursor(reader->cursor, SMALL_BATCH_EVENTS);
    *out = reader;
    return RKS_OK;
}

rks_status rks_reader_open(rks_trace *trace, rks_reader **out, rks_error *err)
{
    return open_reader(trace, false, out, err);
}

rks_status rks_reader_open_small(rks_trace *trace, rks_reader **out, rks_error *err)
{
    return open_reader(trace, true, out, err);
}

rks_status rks_reader_start(rks_reader *reader, uint32_t location, rks_error *err)
{
    const rks_clock *clocks = reader->trace->alignment.clocks;
    reader->clock = clocks ? &clocks[reader->trace->defs->locations[location].rank] : NULL;
    reader->latest = 0;
    return reader->trace->source->start(reader->cursor, location, err);
}

static void correct_times(rks_reader *reader)
{
    rks_events *events = &reader->events;
    size_t count = events->count;
    for (size_t at = 0; at < count; at++) {
        uint64_t corrected = rks_clock_corrected(reader->clock, events->times[at]);
        events->times[at] = reader->latest = RKS_MAX(reader->latest, corrected);
    }
    if (!memchr(events->kinds, RKS_EVENT_BUFFER_FLUSH, count)) return;
    for (size_t at = 0; at < count; at++) {
        if (events->kinds[at] != RKS_EVENT_BUFFER_FLUSH) continue;
        uint64_t *stop = &events->fields.items[events->args[at]];
        *stop = rks_clock_corrected(reader->clock, *stop);
    }
}

rks_status rks_reader_next(rks_reader *reader, rks_batch *batch, rks_error *err)
{
    *batch = (rks_batch){0};
    RKS_TRY(rks_check_cancel(reader->trace->ctx, err));
    rks_events_clear(&reader->events);
    RKS_TRY(reader->trace->source->next(reader->cursor, &reader->events, err));
    if (reader->clock) correct_times(reader);
    *batch = rks_events_batch(&reader->events);
    return reader->observe && batch->count ? reader->observe(reader->observer, batch, err) : RKS_OK;
}

void rks_reader_observe(rks_reader *reader, rks_observer_fn *observe, void *user)
{
    reader->observe = observe;
    reader->observer = user;
}

void rks_reader_close(rks_reader *reader)
{
    if (!reader) return;
    if (reader->cursor) reader->trace->source->close_cursor(reader->cursor);
    rks_events_release(&reader->events);
    free(reader);
}
