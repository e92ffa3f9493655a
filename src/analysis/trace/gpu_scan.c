/* Notes the kernels, copies and steps of a location while it is scanned. */
#include "analysis/trace/gpu_steps.h"
#include "trace/calls.h"
#include <stdlib.h>

/* More than this many cannot run on one stream. The oldest is taken to have lost its end. */
enum { MOST_OPEN = 64 };

rks_status rks_prepare_gpus(rks_work *work, rks_error *err)
{
    const rks_defs *defs = work->defs;
    rks_study *study = work->study;
    work->follows_gpus = rks_attribute_named(defs, RKS_ATTRIBUTE_STEP) != RKS_NONE;
    study->lacks_ranks = *rks_defs_property(defs, RKS_PROPERTY_JOB_RANKS);
    for (uint32_t region = 0; region < defs->region_count; region++) {
        study->has_group_calls |= rks_region_has(&defs->regions[region], RKS_IS_GROUP_CALL);
        study->has_gloo |= defs->regions[region].role == RKS_ROLE_GROUP_WAIT;
    }
    for (uint32_t location = 0; location < defs->location_count; location++) {
        if (!rks_location_is_stream(&defs->locations[location])) continue;
        if (!study->first_streams) {
            if (!(study->first_streams = malloc(defs->rank_count * sizeof(uint32_t))))
                return rks_fail_memory(err);
            memset(study->first_streams, 0xFF, defs->rank_count * sizeof(uint32_t));
        }
        uint32_t *first = &study->first_streams[defs->locations[location].rank];
        *first = RKS_MIN(*first, location);
    }
    work->follows_gpus |= study->first_streams != NULL;
    return study->first_streams ? rks_open_by_location(work, 16, &work->gpu_records, err) : RKS_OK;
}

void rks_gpu_scanner_open(rks_gpu_scanner *s, rks_work *work, unsigned worker)
{
    s->work = work;
    s->worker = worker;
    s->attributes.step = rks_attribute_named(work->defs, RKS_ATTRIBUTE_STEP);
    s->attributes.delay = rks_attribute_named(work->defs, RKS_ATTRIBUTE_LAUNCH_DELAY);
    s->attributes.thread = rks_attribute_named(work->defs, RKS_ATTRIBUTE_LAUNCH_THREAD);
    s->attributes.bytes = rks_attribute_named(work->defs, RKS_ATTRIBUTE_BYTES);
}

void rks_gpu_scanner_release(rks_gpu_scanner *s)
{
    free(s->open.items);
    free(s->gauges.items);
    rks_map_release(&s->gauge_of_member);
}

void rks_gpu_scan_start(rks_gpu_scanner *s, uint32_t location)
{
    s->location = location;
    s->has_seen_launch = false;
    s->open.count = s->step.depth = 0;
}

static void close_operation(rks_gpu_scanner *s, size_t at, uint64_t time, rks_location_sums *sums)
{
    rks_gpu_record *record = &s->open.items[at].record;
    record->length = time - record->time;
    if (!sums->operations++ || record->time < sums->first_operation)
        sums->first_operation = record->time;
    sums->last_operation = time;
    RKS_PUT(s->work->gpu_records, s->worker, s->location, record);
    memmove(s->open.items + at, s->open.items + at + 1,
            (--s->open.count - at) * sizeof *s->open.items);
}

static void close_matching(rks_gpu_scanner *s, uint64_t key, bool is_copy, uint64_t time,
                           rks_location_sums *sums)
{
    for (size_t at = s->open.count; at-- > 0;) {
        if (s->open.items[at].key != key || s->open.items[at].is_copy != is_copy) continue;
        close_operation(s, at, time, sums);
        return;
    }
}

static rks_status open_operation(rks_gpu_scanner *s, struct rks_open_operation operation,
                                 rks_location_sums *sums, rks_error *err)
{
    if (s->open.count == MOST_OPEN) close_operation(s, 0, s->open.items->record.time, sums);
    operation.record.kind = RKS_GPU_OPERATION;
    operation.record.location = s->location;
    return rks_array_push(&s->open, operation) ? RKS_OK : rks_fail_memory(err);
}

static rks_status take_copy(rks_gpu_scanner *s, uint8_t kind, uint64_t time, const uint64_t *fields,
                            rks_location_sums *sums, rks_error *err)
{
    const struct rks_RmaOpCompleteBlocking *end = (const void *)fields;
    if (kind == RKS_EVENT_RMA_OP_COMPLETE_BLOCKING ||
        kind == RKS_EVENT_RMA_OP_COMPLETE_NON_BLOCKING)
        close_matching(s, end->matchingId, true, time, sums);
    if (kind != RKS_EVENT_RMA_PUT && kind != RKS_EVENT_RMA_GET) return RKS_OK;
    const struct rks_RmaPut *copy = (const void *)fields;
    rks_gpu_record record = {time, .path = RKS_ROOT_PATH, .subject = RKS_NONE,
                             .bytes = copy->bytes};
    return open_operation(s, (struct rks_open_operation){record, copy->matchingId, true}, sums,
                          err);
}

static bool find_attribute(const rks_batch *batch, size_t event, size_t first, uint32_t attribute,
                           uint64_t *value)
{
    for (size_t at = first; at < batch->attribute_count && batch->attributes[at].event == event;
         at++)
        if (batch->attributes[at].attribute == attribute) {
            *value = batch->attributes[at].value;
            return true;
        }
    return false;
}

static rks_status enter_operation(rks_gpu_scanner *s, const rks_batch *batch, size_t event,
                                  size_t attribute, rks_location_sums *sums, rks_error *err)
{
    const rks_defs *defs = s->work->defs;
    const rks_rank *rank = &defs->ranks[defs->locations[s->location].rank];
    rks_gpu_record record = {batch->times[event],
                             .path = s->work->tallies[s->worker].profiler.current,
                             .subject = RKS_NONE};
    uint64_t delay, thread;
    find_attribute(batch, event, attribute, s->attributes.bytes, &record.bytes);
    if (find_attribute(batch, event, attribute, s->attributes.delay, &delay) &&
        find_attribute(batch, event, attribute, s->attributes.thread, &thread) &&
        thread < rank->location_count) {
        s->has_seen_launch = true;
        record.subject = rank->locations[thread];
        record.lead = (int64_t)delay < 0 ? 0 : RKS_MIN(delay, record.time);
    } else if (s->attributes.delay != RKS_NONE && !s->has_seen_launch) {
        record.lead = UINT64_MAX;
    }
    uint32_t region = defs->regions[batch->args[event]].same_as;
    return open_operation(s, (struct rks_open_operation){record, region}, sums, err);
}

static void leave_step(rks_gpu_scanner *s, uint64_t time)
{
    rks_work *work = s->work;
    const struct rks_open_step *step = &s->step;
    uint64_t ticks =
        rks_scope_overlap(&work->tallies[s->worker].profiler.window, step->begin, time);
    if (ticks) {
        rks_sum *sum = rks_sum_for(&work->tallies[s->worker].sums, s->location, RKS_SUM_STEP,
                                   (uint32_t)step->number, RKS_STEP_LENGTH);
        sum->amount += ticks;
        sum->transfers++;
        sum->bytes += step->begin;
    }
    const rks_gpu_record record = {step->begin, RKS_GPU_STEP, s->location,
                                   .length = time - step->begin, .subject = step->number};
    if (work->gpu_records) RKS_PUT(work->gpu_records, s->worker, s->location, &record);
    s->step.depth = 0;
}

static rks_status take_call(rks_gpu_scanner *s, const rks_batch *batch, size_t event,
                            size_t *attribute, rks_location_sums *sums, rks_error *err)
{
    const rks_region *region = &s->work->defs->regions[batch->args[event]];
    uint32_t depth = s->work->tallies[s->worker].profiler.depth;
    bool enters = batch->kinds[event] == RKS_EVENT_ENTER;
    uint64_t time = batch->times[event];
    while (*attribute < batch->attribute_count && batch->attributes[*attribute].event < event)
        ++*attribute;

    if (!rks_location_is_stream(&s->work->defs->locations[s->location])) {
        uint64_t number;
        sums->launches |=
            region->role == RKS_ROLE_GPU_LAUNCH || region->role == RKS_ROLE_GPU_COPY_CALL;
        sums->has_steps |= s->step.depth > 0;
        if (depth < s->step.depth) leave_step(s, time);
        if (enters && !s->step.depth &&
            find_attribute(batch, event, *attribute, s->attributes.step, &number) &&
            number < RKS_NONE)
            s->step = (struct rks_open_step){number, time, depth};
        return RKS_OK;
    }
    /* Score-P can fill a stream's gaps with a region of its own. */
    uint8_t repair = batch->repairs ? batch->repairs[event] : RKS_REPAIR_NONE;
    if (region->otf2_role == OTF2_REGION_ROLE_ARTIFICIAL || repair == RKS_REPAIR_SUSPENDED ||
        repair == RKS_REPAIR_RESUMED)
        return RKS_OK;
    if (enters) return enter_operation(s, batch, event, *attribute, sums, err);
    close_matching(s, region->same_as, false, time, sums);
    return RKS_OK;
}

rks_status rks_gpu_scan_event(rks_gpu_scanner *s, const rks_batch *batch, size_t event,
                              size_t *attribute, rks_location_sums *sums, rks_error *err)
{
    uint8_t kind = batch->kinds[event];
    if (rks_event_is_call(kind)) return take_call(s, batch, event, attribute, sums, err);
    if (!rks_location_is_stream(&s->work->defs->locations[s->location])) return RKS_OK;
    return take_copy(s, kind, batch->times[event], batch->fields + batch->args[event], sums, err);
}

void rks_place_gpus(rks_study *study)
{
    const rks_defs *defs = study->defs;
    for (uint32_t rank = 0; study->first_streams && rank < defs->rank_count; rank++) {
        const rks_rank *members = &defs->ranks[rank];
        const rks_location_sums *host = &study->locations[members->locations[0]];
        uint64_t begin = host->has_events ? host->first : UINT64_MAX;
        uint64_t end = host->last;
        uint64_t operations = 0;
        for (uint32_t at = 0; at < members->location_count; at++) {
            const rks_location_sums *stream = &study->locations[members->locations[at]];
            if (!stream->operations) continue;
            operations += stream->operations;
            begin = RKS_MIN(begin, stream->first_operation);
            end = RKS_MAX(end, stream->last_operation);
        }
        if (!operations) {
            study->first_streams[rank] = RKS_NONE;
            continue;
        }
        rks_location_sums *sums = &study->locations[study->first_streams[rank]];
        sums->has_steps = host->has_steps;
        sums->first = sums->begin = begin;
        sums->last = sums->end = end;
        sums->work_begin = host->initialises ? host->work_begin : begin;
        sums->work_end = host->finalizes ? host->work_end : end;
    }
}
