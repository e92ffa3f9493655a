/* The call graph as a trace: one location with a call per span, and counters of memory.
 * Its time is the process's CPU clock, since PerfMon's wall clock is too coarse for most spans. */
#include "formats/pmon/timeline.h"
#include "base/store.h"
#include "formats/pmon/stream.h"
#include "trace/define.h"
#include "trace/source.h"
#include <math.h>
#include <stdlib.h>

/* A mark gives at most two events, so a chunk fits in one batch. */
enum { CHUNK_MARKS = RKS_BATCH_EVENTS / 2, MEMORY_METRIC = 0 };

static const double TICKS_PER_MS = 1e6;

typedef struct mark {
    uint64_t time;
    float vmem; /* KiB, and binary32 in the stream too */
    float rss;
    uint32_t region;
    uint16_t kind;
    uint16_t memory_changed;
} mark;

typedef struct timeline {
    rks_store *store;
    RKS_ARRAY(rks_place) chunks;
    uint64_t marks;
} timeline;

/* Serves the building, and later each reader. */
typedef struct cursor {
    timeline *line;
    size_t position;
    mark chunk[CHUNK_MARKS];
} cursor;

typedef struct builder {
    cursor pending;
    rks_defs *defs;
    rks_map regions; /* by label */
    mark last;
    uint64_t first_time;
    uint64_t events;
} builder;

static rks_status store_chunk(cursor *pending, rks_error *err)
{
    rks_place place;
    if (pending->position == 0) return RKS_OK;
    RKS_TRY(rks_store_put(pending->line->store, pending->chunk, pending->position * sizeof(mark),
                          &place, err));
    pending->position = 0;
    return rks_array_push(&pending->line->chunks, place) ? RKS_OK : rks_fail_memory(err);
}

/* `values` is NULL where the stream has none. */
static rks_status add_mark(builder *b, rks_event_kind kind, uint64_t region, double clock,
                           const double *values, rks_error *err)
{
    mark next = b->last;
    next.kind = (uint16_t)kind;
    next.region = (uint32_t)region;
    /* Starts and durations were rounded apart, so a stop can seem later than the next start. */
    next.time = RKS_MAX(next.time, (uint64_t)fmin(fmax(clock * TICKS_PER_MS + 0.5, 0), 4e18));
    if (values && values[RKS_PMON_VMEM] > 0) next.vmem = (float)values[RKS_PMON_VMEM];
    if (values && values[RKS_PMON_RSS] > 0) next.rss = (float)values[RKS_PMON_RSS];
    next.memory_changed = next.vmem != b->last.vmem || next.rss != b->last.rss;
    if (b->pending.line->marks++ == 0) b->first_time = next.time;
    b->events += 1U + next.memory_changed;
    b->last = b->pending.chunk[b->pending.position++] = next;
    return b->pending.position == CHUNK_MARKS ? store_chunk(&b->pending, err) : RKS_OK;
}

static rks_status enter(void *user, rks_pmon_span *span, rks_error *err)
{
    builder *b = user;
    const rks_pmon_label *label = span->label;
    span->tag = rks_map_get(&b->regions, label->index);
    if (span->tag == RKS_NONE) {
        span->tag = rks_define_region(b->defs, label->name, OTF2_PARADIGM_USER,
                                      OTF2_REGION_ROLE_FUNCTION, label->step, 0);
        if (span->tag == RKS_NONE || !rks_map_put(&b->regions, label->index, (uint32_t)span->tag))
            return rks_fail_memory(err);
    }
    return add_mark(b, RKS_EVENT_ENTER, span->tag, span->start[RKS_PMON_CLOCK], span->start, err);
}

static rks_status leave(void *user, const rks_pmon_span *span, rks_error *err)
{
    if (!span->finished) return add_mark(user, RKS_EVENT_LEAVE, span->tag, 0, NULL, err);
    return add_mark(user, RKS_EVENT_LEAVE, span->tag,
                    span->start[RKS_PMON_CLOCK] + span->stop[RKS_PMON_CLOCK], span->stop, err);
}

static rks_status finish_definitions(const builder *b, rks_error *err)
{
    rks_defs *defs = b->defs;
    rks_define_clock(defs, (uint64_t)TICKS_PER_MS * 1000, b->first_time,
                     b->last.time - b->first_time, 0);
    rks_define_property(defs, "RANKSCOPE::KIND", "pmon");
    rks_define_property(defs, "creator", "ATLAS PerfMon");
    rks_define_property(defs, "description", "Times are the CPU time of the process.");
    uint32_t node = rks_define_node(defs, "host", "node", RKS_NONE);
    rks_define_location(defs, "Main thread", OTF2_LOCATION_TYPE_CPU_THREAD,
                        rks_define_process(defs, "Athena", node), b->events);
    uint32_t members[2];
    members[0] = rks_define_metric_member(defs, "vmem", "bytes", OTF2_METRIC_ABSOLUTE_POINT,
                                          RKS_TYPE_UINT64);
    members[1] =
        rks_define_metric_member(defs, "rss", "bytes", OTF2_METRIC_ABSOLUTE_POINT, RKS_TYPE_UINT64);
    rks_define_metric(defs, members, RKS_COUNT(members), OTF2_METRIC_ASYNCHRONOUS);
    return rks_defs_finish(defs, err);
}

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    (void)trace;
    cursor *reader = calloc(1, sizeof *reader);
    if (!reader) return rks_fail_memory(err);
    reader->line = state;
    *out = reader;
    return RKS_OK;
}

static rks_status start(void *reader, uint32_t location, rks_error *err)
{
    (void)location;
    (void)err;
    ((cursor *)reader)->position = 0;
    return RKS_OK;
}

static rks_status next(void *opaque, rks_events *events, rks_error *err)
{
    cursor *reader = opaque;
    const timeline *line = reader->line;
    if (reader->position == line->chunks.count) return RKS_OK;
    size_t count = RKS_MIN(line->marks - reader->position * CHUNK_MARKS, (uint64_t)CHUNK_MARKS);
    const void *view = NULL;
    RKS_TRY(rks_store_view(line->store, line->chunks.items[reader->position++],
                           count * sizeof(mark), reader->chunk, &view, err));
    for (const mark *at = view; count--; at++) {
        const uint64_t memory[] = {MEMORY_METRIC,   2,
                                   RKS_TYPE_UINT64, (uint64_t)((double)at->vmem * 1024),
                                   RKS_TYPE_UINT64, (uint64_t)((double)at->rss * 1024)};
        if ((at->memory_changed && !rks_events_add(events, RKS_EVENT_METRIC, at->time, memory)) ||
            !rks_events_add(events, at->kind, at->time, &(uint64_t){at->region}))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

static void close_timeline(void *state)
{
    timeline *line = state;
    if (!line) return;
    rks_store_close(line->store);
    free(line->chunks.items);
    free(line);
}

static rks_status build(rks_context *ctx, const char *path, builder *b, rks_pmon_labels *labels,
                        rks_error *err)
{
    static const rks_pmon_visitor visitor = {RKS_PMON_NODE, enter, leave, NULL};
    if (!b->pending.line) return rks_fail_memory(err);
    RKS_TRY(rks_defs_open(&b->defs, err));
    RKS_TRY(rks_store_open(ctx, rks_memory(ctx) / 8, &b->pending.line->store, err));
    RKS_TRY(rks_pmon_visit_file(ctx, path, labels, &visitor, b, NULL, err));
    RKS_TRY(store_chunk(&b->pending, err));
    return finish_definitions(b, err);
}

rks_status rks_pmon_open_trace(rks_context *ctx, const char *path, rks_trace **out, rks_error *err)
{
    static const rks_source source = {.open_cursor = open_cursor,
                                      .start = start,
                                      .next = next,
                                      .close_cursor = free,
                                      .close = close_timeline};
    builder b = {.pending.line = calloc(1, sizeof(timeline))};
    rks_pmon_labels labels = {0};
    rks_status status = build(ctx, path, &b, &labels, err);
    rks_pmon_labels_release(&labels);
    rks_map_release(&b.regions);
    if (status == RKS_OK)
        return rks_trace_create(ctx, path, b.defs, &source, b.pending.line, out, err);
    rks_defs_close(b.defs);
    close_timeline(b.pending.line);
    return status;
}
