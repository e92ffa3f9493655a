#include "formats/pv3d/write/location.h"

#include "formats/pv3d/ext/census.h"
#include "trace/calls.h"
#include <stdlib.h>

rks_status rks_v3_collector_open(const rks_v3_job *job, const bool *is_wait, rks_v3_collector **out,
                                 rks_error *err)
{
    rks_v3_collector *collector = *out = calloc(1, sizeof *collector);
    if (!collector) return rks_fail_memory(err);
    collector->job = collector->pairing.job = collector->points.job = job;
    collector->buffer.store = job->store;
    collector->counters.trace = job->trace;
    collector->pairing.is_wait = is_wait;
    collector->pairing.counters = &collector->counters;
    collector->pairing.buffer = collector->points.buffer = &collector->buffer;
    return rks_reader_open(job->trace, &collector->reader, err);
}

void rks_v3_collector_close(rks_v3_collector *collector)
{
    if (!collector) return;
    rks_v3_points_release(&collector->points);
    rks_v3_pairing_release(&collector->pairing);
    rks_v3_counters_release(&collector->counters);
    rks_v3_chunk_buffer_release(&collector->buffer);
    rks_reader_close(collector->reader);
    free(collector);
}

/* The region that an event enters or leaves, or RKS_NONE. */
static uint32_t region_of(const rks_defs *defs, const rks_batch *batch, size_t event)
{
    unsigned kind = batch->kinds[event];
    if (rks_event_is_call(kind)) return batch->args[event];
    if (kind != RKS_EVENT_CALLING_CONTEXT_ENTER && kind != RKS_EVENT_CALLING_CONTEXT_LEAVE)
        return RKS_NONE;
    uint64_t context = batch->fields[batch->args[event]];
    return context < defs->context_count ? defs->contexts[context].region : RKS_NONE;
}

static bool enters(unsigned kind)
{
    return kind == RKS_EVENT_ENTER || kind == RKS_EVENT_CALLING_CONTEXT_ENTER;
}

/* Any event at all. */
static rks_status take_event(rks_v3_collector *collector, const rks_batch *batch, size_t event,
                             rks_error *err)
{
    rks_v3_counters *counters = &collector->counters;
    uint64_t time = batch->times[event];
    if (batch->kinds[event] == RKS_EVENT_METRIC) {
        if (counters->count && counters->in_step) rks_v3_counters_sample(counters, batch, event);
        return RKS_OK;
    }
    uint32_t region = region_of(collector->job->defs, batch, event);
    if (region == RKS_NONE) return rks_v3_add_point(&collector->points, batch, event, err);
    if (!counters->in_step) RKS_TRY(rks_v3_counters_advance(counters, time, err));
    if (enters(batch->kinds[event])) return rks_v3_enter(&collector->pairing, time, region, err);
    return rks_v3_leave(&collector->pairing, time, region, err);
}

static rks_status take_batch(rks_v3_collector *collector, const rks_batch *batch, rks_error *err)
{
    const uint8_t *kinds = batch->kinds;
    const uint64_t *times = batch->times;
    const uint32_t *args = batch->args;
    const uint64_t *fields = batch->fields;
    rks_v3_pairing *pairing = &collector->pairing;
    bool has_counters = collector->counters.count > 0;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        unsigned kind = kinds[i];
        if (kind == RKS_EVENT_ENTER) {
            if (!has_counters && rks_v3_try_enter(pairing, times[i], args[i])) continue;
        } else if (kind == RKS_EVENT_LEAVE) {
            if (!has_counters && rks_v3_try_leave(pairing, times[i], args[i])) continue;
        } else if ((kind & ~1U) != RKS_EVENT_CALLING_CONTEXT_ENTER &&
                   rks_v3_try_point(&collector->points.drafts[kind], times[i], fields, args[i])) {
            continue;
        }
        RKS_TRY(take_event(collector, batch, i, err));
    }
    return RKS_OK;
}

/* With `*needs_survey` set it stops at the first batch that has a sample; otherwise it clears it.
 */
static rks_status read_events(rks_v3_collector *collector, uint32_t location, bool *needs_survey,
                              rks_error *err)
{
    rks_v3_chunk_buffer_clear(&collector->buffer);
    rks_v3_points_start(&collector->points, location);
    RKS_TRY(rks_v3_pairing_start(&collector->pairing, err));
    RKS_TRY(rks_reader_start(collector->reader, location, err));
    uint64_t last_time = 0;
    uint64_t reported = collector->events;
    collector->events = 0;
    for (;;) {
        rks_batch batch;
        RKS_TRY(rks_reader_next(collector->reader, &batch, err));
        if (batch.count == 0) break;
        if (*needs_survey && memchr(batch.kinds, RKS_EVENT_METRIC, batch.count)) return RKS_OK;
        RKS_TRY(take_batch(collector, &batch, err));
        if (collector->job->census)
            RKS_TRY(rks_ext_census_take(collector->job->census, location, collector->events, &batch,
                                        err));
        last_time = batch.times[batch.count - 1];
        collector->events += batch.count;
        if (collector->events > reported) rks_progress_add(collector->job->ctx, batch.count);
    }
    *needs_survey = false;
    if (!collector->counters.in_step)
        RKS_TRY(rks_v3_counters_advance(&collector->counters, last_time, err));
    RKS_TRY(rks_v3_pairing_finish(&collector->pairing, last_time, err));
    RKS_TRY(rks_v3_points_finish(&collector->points, err));
    return rks_v3_chunk_buffer_flush(&collector->buffer, err);
}

rks_status rks_v3_read_location(rks_v3_collector *collector, uint32_t location, rks_error *err)
{
    bool needs_survey = collector->job->counter_count > 0;
    collector->events = 0;
    rks_v3_counters_clear(&collector->counters);
    RKS_TRY(read_events(collector, location, &needs_survey, err));
    if (needs_survey) {
        needs_survey = false;
        RKS_TRY(rks_v3_counters_survey(&collector->counters, location, err));
        RKS_TRY(read_events(collector, location, &needs_survey, err));
    }
    uint64_t *faults = collector->pairing.faults;
    faults[RKS_V3_BROKEN_STEPS] = collector->counters.broken_steps;
    if (faults[RKS_V3_NEVER_LEFT] || faults[RKS_V3_STRAY] || faults[RKS_V3_MISMATCHED])
        rks_calls_warn(collector->job->trace, location);
    return RKS_OK;
}

rks_status rks_v3_first_start(rks_v3_collector *collector, uint32_t location, uint64_t *start,
                              rks_error *err)
{
    const rks_v3_job *job = collector->job;
    *start = UINT64_MAX;
    RKS_TRY(rks_reader_start(collector->reader, location, err));
    rks_batch batch;
    do {
        RKS_TRY(rks_reader_next(collector->reader, &batch, err));
        for (size_t i = 0; i < batch.count; i++) {
            uint32_t region = region_of(job->defs, &batch, i);
            if (region == RKS_NONE || !enters(batch.kinds[i]) || !job->kept_regions[region])
                continue;
            *start = batch.times[i];
            return RKS_OK;
        }
    } while (batch.count);
    return RKS_OK;
}
