/* The call graph as a trace: one location with a call per span, and counters of memory.
 * Its time is the process's CPU clock, since PerfMon's wall clock is too coarse for most spans. */
#include "formats/pmon/timeline.h"
#include "formats/pmon/stream.h"
#include "trace/define.h"
#include "trace/spool.h"
#include <math.h>

enum { MEMORY_METRIC = 0 };

static const double TICKS_PER_MS = 1e6;

typedef struct builder {
    rks_spools spools;
    rks_defs *defs;
    rks_map regions; /* by label */
    uint64_t first_time;
    uint64_t time;
    float vmem; /* KiB, and binary32 in the stream too */
    float rss;
} builder;

/* `values` is NULL where the stream has none. */
static rks_status add_call(builder *b, rks_event_kind kind, uint64_t region, double clock,
                           const double *values, rks_error *err)
{
    rks_spool *spool = b->spools.by_location.items;
    /* Starts and durations were rounded apart, so a stop can seem later than the next start. */
    b->time = RKS_MAX(b->time, (uint64_t)fmin(fmax(clock * TICKS_PER_MS + 0.5, 0), 4e18));
    if (spool->events == 0) b->first_time = b->time;
    float vmem = values && values[RKS_PMON_VMEM] > 0 ? (float)values[RKS_PMON_VMEM] : b->vmem;
    float rss = values && values[RKS_PMON_RSS] > 0 ? (float)values[RKS_PMON_RSS] : b->rss;
    if (vmem != b->vmem || rss != b->rss) {
        const uint64_t memory[] = {MEMORY_METRIC,   2,
                                   RKS_TYPE_UINT64, (uint64_t)((double)vmem * 1024),
                                   RKS_TYPE_UINT64, (uint64_t)((double)rss * 1024)};
        RKS_TRY(
            rks_spool_put(spool, b->spools.store, RKS_EVENT_METRIC, b->time, memory, NULL, 0, err));
    }
    b->vmem = vmem;
    b->rss = rss;
    return rks_spool_put(spool, b->spools.store, kind, b->time, &region, NULL, 0, err);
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
    return add_call(b, RKS_EVENT_ENTER, span->tag, span->start[RKS_PMON_CLOCK], span->start, err);
}

static rks_status leave(void *user, const rks_pmon_span *span, rks_error *err)
{
    if (!span->finished) return add_call(user, RKS_EVENT_LEAVE, span->tag, 0, NULL, err);
    return add_call(user, RKS_EVENT_LEAVE, span->tag,
                    span->start[RKS_PMON_CLOCK] + span->stop[RKS_PMON_CLOCK], span->stop, err);
}

static rks_status finish_definitions(const builder *b, rks_error *err)
{
    rks_defs *defs = b->defs;
    rks_define_clock(defs, (uint64_t)TICKS_PER_MS * 1000, b->first_time, b->time - b->first_time,
                     0);
    rks_define_property(defs, "RANKSCOPE::KIND", "pmon");
    rks_define_property(defs, "creator", "ATLAS PerfMon");
    rks_define_property(defs, "description", "Times are the CPU time of the process.");
    uint32_t node = rks_define_node(defs, "host", "node", RKS_NONE);
    rks_define_location(defs, "Main thread", OTF2_LOCATION_TYPE_CPU_THREAD,
                        rks_define_process(defs, "Athena", node),
                        b->spools.by_location.items->events);
    uint32_t members[2];
    members[0] = rks_define_metric_member(defs, "vmem", "bytes", OTF2_METRIC_ABSOLUTE_POINT,
                                          RKS_TYPE_UINT64);
    members[1] =
        rks_define_metric_member(defs, "rss", "bytes", OTF2_METRIC_ABSOLUTE_POINT, RKS_TYPE_UINT64);
    rks_define_metric(defs, members, RKS_COUNT(members), OTF2_METRIC_ASYNCHRONOUS);
    return rks_defs_finish(defs, err);
}

static rks_status build(rks_context *ctx, const char *path, builder *b, rks_pmon_labels *labels,
                        rks_error *err)
{
    static const rks_pmon_visitor visitor = {RKS_PMON_NODE, enter, leave, NULL};
    if (!rks_array_push(&b->spools.by_location, (rks_spool){0})) return rks_fail_memory(err);
    RKS_TRY(rks_defs_open(&b->defs, err));
    RKS_TRY(rks_spools_open(ctx, &b->spools, err));
    RKS_TRY(rks_pmon_visit_file(ctx, path, labels, &visitor, b, NULL, err));
    return finish_definitions(b, err);
}

rks_status rks_pmon_open_trace(rks_context *ctx, const char *path, rks_trace **out, rks_error *err)
{
    builder b = {0};
    rks_pmon_labels labels = {0};
    rks_status status = build(ctx, path, &b, &labels, err);
    rks_pmon_labels_release(&labels);
    rks_map_release(&b.regions);
    if (status == RKS_OK) return rks_spools_into_trace(ctx, path, b.defs, &b.spools, out, err);
    rks_defs_close(b.defs);
    rks_spools_release(&b.spools);
    return status;
}
