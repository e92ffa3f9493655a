/* The one pass over the events. */
#include "analysis/trace/scanner.h"
#include "trace/last_state.h"
#include "trace/pass.h"
#include <stdlib.h>

/* Past this the call is taken never to end, as when its Leave was lost. */
enum { MOST_HELD_EVENTS = 1 << 18 };

static rks_status take_message_event(rks_scanner *s, uint8_t kind, uint64_t time,
                                     const uint64_t *fields, rks_error *err)
{
    if (!s->mpi.depth) {
        rks_matcher_event(s->work->matcher, s->worker, kind, time, fields,
                          &(rks_message_call){time, time, 0});
        return RKS_OK;
    }
    if (s->held.count == MOST_HELD_EVENTS) rks_scan_release_held(s, s->mpi.enter, time, 0);
    if (!rks_array_reserve(&s->held, 1)) return rks_fail_memory(err);
    rks_held_event *held = &s->held.items[s->held.count++];
    held->kind = kind;
    held->time = time;
    held->fields[0] = fields[0];
    if (kind == RKS_EVENT_MPI_SEND || kind == RKS_EVENT_MPI_RECV)
        memcpy(held->fields, fields, sizeof(struct rks_MpiSend));
    else if (kind == RKS_EVENT_MPI_ISEND || kind == RKS_EVENT_MPI_IRECV)
        memcpy(held->fields, fields, sizeof(struct rks_MpiIsend));
    return RKS_OK;
}

/* Of operations inside each other, as POSIX's in MPI-IO's, the outermost counts. One that no I/O
 * region encloses gets a region of its own. */
static void begin_io(rks_scanner *s, uint64_t time, const struct rks_IoOperationBegin *event)
{
    const rks_defs *defs = s->work->defs;
    rks_profiler *profiler = s->profiler;
    if (s->io.depth++) return;
    s->io = (struct rks_open_io){1, RKS_NONE, (uint8_t)event->mode, event->bytesRequest, time};
    if (event->handle != RKS_NONE) {
        const struct rks_def_IoHandle *handle =
            RKS_DEF_FIELDS(IoHandle, rks_defs_record(defs, RKS_TYPE_IO_HANDLE, event->handle));
        s->io.file = (uint32_t)handle->file;
        if (event->operationFlags & OTF2_IO_OPERATION_FLAG_COLLECTIVE)
            s->mpi.communicator = (uint32_t)handle->comm;
    }
    uint32_t region = profiler->tree.paths.items[profiler->current].region;
    if (s->mpi.depth || rks_region_at(defs, region)->group == RKS_GROUP_IO) return;
    rks_profiler_advance(profiler, time);
    profiler->current =
        rks_profiler_find(profiler, profiler->current, defs->region_count + RKS_REGION_IO);
    profiler->tree.paths.items[profiler->current].calls += rks_scanner_in_window(s, time);
}

static void end_io(rks_scanner *s, uint64_t time, uint64_t bytes)
{
    rks_profiler *profiler = s->profiler;
    if (!s->io.depth || --s->io.depth) return;
    rks_profiler_advance(profiler, time);
    profiler->current = profiler->frames.items[profiler->depth].path;
    if (!rks_window_holds(&profiler->window, s->io.begin, time)) return;
    rks_sum *sum = rks_sum_for(&s->tally->sums, s->location, RKS_SUM_FILE, s->io.file, s->io.mode);
    sum->amount += rks_scope_overlap(&profiler->window, s->io.begin, time);
    sum->transfers++;
    sum->bytes += bytes == UINT64_MAX ? 0 : bytes;
}

static void take_io_event(rks_scanner *s, uint8_t kind, uint64_t time, const void *fields)
{
    if (kind == RKS_EVENT_IO_OPERATION_BEGIN) {
        begin_io(s, time, fields);
    } else if (kind == RKS_EVENT_IO_OPERATION_COMPLETE) {
        end_io(s, time, ((const struct rks_IoOperationComplete *)fields)->bytesResult);
    } else {
        end_io(s, time, s->io.requested);
    }
}

static rks_status take_event(rks_scanner *s, uint8_t kind, uint64_t time, const uint64_t *fields,
                             rks_error *err)
{
    switch (kind) {
    case RKS_EVENT_METRIC:
        if (!rks_profiler_count(s->profiler, time, (const void *)fields))
            return rks_scan_gauges(&s->gpu, time, (const void *)fields, err);
        break;
    case RKS_EVENT_CALLING_CONTEXT_SAMPLE:
        s->tally->totals.samples += rks_scanner_in_window(s, time);
        break;
    case RKS_EVENT_BUFFER_FLUSH:
        rks_profiler_pause(s->profiler, RKS_REGION_FLUSH, time, fields[0]);
        break;
    case RKS_EVENT_MEASUREMENT_ON_OFF:
        if (fields[0] == OTF2_MEASUREMENT_OFF)
            rks_profiler_pause(s->profiler, RKS_REGION_OFF, time, UINT64_MAX);
        else
            rks_profiler_resume(s->profiler, time);
        break;
    case RKS_EVENT_MPI_COLLECTIVE_BEGIN:
    case RKS_EVENT_MPI_COLLECTIVE_END:
    case RKS_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST:
    case RKS_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE:
        return rks_scan_collective(s, kind, time, fields, err);
    case RKS_EVENT_RMA_WAIT_CHANGE:
    case RKS_EVENT_RMA_PUT:
    case RKS_EVENT_RMA_GET:
    case RKS_EVENT_RMA_ATOMIC:
    case RKS_EVENT_RMA_COLLECTIVE_END:
    case RKS_EVENT_RMA_GROUP_SYNC:
    case RKS_EVENT_RMA_REQUEST_LOCK:
    case RKS_EVENT_RMA_ACQUIRE_LOCK:
    case RKS_EVENT_RMA_RELEASE_LOCK: return rks_scan_window_event(s, kind, time, fields, err);
    case RKS_EVENT_THREAD_FORK:
    case RKS_EVENT_THREAD_TEAM_BEGIN:
    case RKS_EVENT_THREAD_TEAM_END:
    case RKS_EVENT_THREAD_ACQUIRE_LOCK:
    case RKS_EVENT_THREAD_RELEASE_LOCK:
    case RKS_EVENT_OMP_ACQUIRE_LOCK:
    case RKS_EVENT_OMP_RELEASE_LOCK:
    case RKS_EVENT_THREAD_TASK_CREATE:
    case RKS_EVENT_OMP_TASK_CREATE: return rks_scan_thread_event(s, kind, time, fields, err);
    case RKS_EVENT_IO_OPERATION_BEGIN:
    case RKS_EVENT_IO_OPERATION_ISSUED:
    case RKS_EVENT_IO_OPERATION_COMPLETE: take_io_event(s, kind, time, fields); break;
    /* These add nothing to the calls that they lie in, or the reader of calls has acted on them. */
    case RKS_EVENT_PROGRAM_BEGIN:
    case RKS_EVENT_PROGRAM_END:
    case RKS_EVENT_THREAD_JOIN:
    case RKS_EVENT_THREAD_CREATE:
    case RKS_EVENT_THREAD_BEGIN:
    case RKS_EVENT_THREAD_WAIT:
    case RKS_EVENT_THREAD_END:
    case RKS_EVENT_MPI_REQUEST_TEST:
    case RKS_EVENT_COMM_CREATE:
    case RKS_EVENT_COMM_DESTROY:
    case RKS_EVENT_RMA_WIN_CREATE:
    case RKS_EVENT_RMA_WIN_DESTROY:
    case RKS_EVENT_RMA_COLLECTIVE_BEGIN:
    case RKS_EVENT_RMA_OP_COMPLETE_BLOCKING:
    case RKS_EVENT_RMA_OP_COMPLETE_NON_BLOCKING:
    case RKS_EVENT_RMA_OP_COMPLETE_REMOTE:
    case RKS_EVENT_IO_CREATE_HANDLE:
    case RKS_EVENT_IO_DESTROY_HANDLE:
    case RKS_EVENT_IO_SEEK:
    case RKS_EVENT_THREAD_TASK_SWITCH:
    case RKS_EVENT_THREAD_TASK_COMPLETE:
    case RKS_EVENT_OMP_TASK_SWITCH:
    case RKS_EVENT_OMP_TASK_COMPLETE: break;
    default: s->tally->totals.unanalysed[kind] += rks_scanner_in_window(s, time);
    }
    return RKS_OK;
}

static void count_events(rks_scanner *s, const rks_batch *batch)
{
    uint64_t *events = &s->tally->totals.events;
    if (!batch->repairs && rks_scanner_in_window(s, batch->times[0]) &&
        rks_scanner_in_window(s, batch->times[batch->count - 1])) {
        *events += batch->count;
        return;
    }
    for (size_t i = 0; i < batch->count; i++)
        *events +=
            rks_scanner_in_window(s, batch->times[i]) && !(batch->repairs && batch->repairs[i]);
}

/* A recording withdraws a receive whose message it dropped, and marks that with an attribute. */
static void count_withdrawn(rks_scanner *s, const rks_batch *batch)
{
    for (size_t i = 0; i < batch->attribute_count; i++) {
        const rks_attribute_value *value = &batch->attributes[i];
        s->tally->totals.withdrawn += value->attribute == s->withdrawn_attribute &&
                                      rks_scanner_in_window(s, batch->times[value->event]);
    }
}

static inline rks_status take_enter(rks_scanner *s, uint32_t index, uint64_t time, uint8_t repair,
                                    rks_error *err)
{
    const rks_region *region = &s->work->defs->regions[index];
    uint8_t traits = s->work->traits[index];
    rks_profiler_enter(s->profiler, region->same_as, time,
                       repair == RKS_REPAIR_RESUMED || repair == RKS_REPAIR_SAMPLED);
    if (!(traits & RKS_TRAIT_STARTS)) {
        if (s->profiler->burst.until) rks_profiler_end_burst(s->profiler);
    } else if (!s->profiler->burst.until) {
        s->profiler->burst.until = time + s->work->brief;
    }
    if (s->mpi.depth) return RKS_OK;
    if (traits & RKS_TRAIT_MPI) {
        s->mpi = (rks_mpi_call){s->profiler->depth, region, traits, time, false, RKS_NONE};
        s->sums.calls_mpi = 1;
    } else if (traits & RKS_TRAIT_THREADS || s->thread_calls.count) {
        return rks_scan_thread_enter(s, region, time, err);
    }
    return RKS_OK;
}

static inline rks_status take_leave(rks_scanner *s, uint32_t index, uint64_t time, rks_error *err)
{
    const rks_frame *frame = rks_profiler_leave(s->profiler, time);
    if (s->mpi.depth)
        return s->profiler->depth < s->mpi.depth ? rks_scan_mpi_leave(s, time, err) : RKS_OK;
    const rks_region *region = &s->work->defs->regions[index];
    if (s->profiler->burst.until) rks_profiler_end_burst(s->profiler);
    if (s->polls.count) RKS_TRY(rks_scan_between_polls(s, region, frame, time, err));
    if (s->work->traits[index] & RKS_TRAIT_THREADS || s->thread_calls.count)
        return rks_scan_thread_leave(s, region, time, err);
    return RKS_OK;
}

static rks_status take_batch(rks_scanner *s, const rks_batch *batch, rks_error *err)
{
    if (!rks_array_reserve(&s->profiler->frames, batch->most_depth)) return rks_fail_memory(err);
    count_events(s, batch);
    if (s->withdrawn_attribute != RKS_NONE) count_withdrawn(s, batch);
    const bool follows_gpus = s->work->follows_gpus;
    for (size_t i = 0, attribute = 0; i < batch->count; i++) {
        uint8_t kind = batch->kinds[i];
        uint64_t time = batch->times[i];
        uint32_t arg = batch->args[i];
        if (kind == RKS_EVENT_ENTER)
            RKS_TRY(take_enter(s, arg, time, batch->repairs ? batch->repairs[i] : 0, err));
        else if (kind == RKS_EVENT_LEAVE)
            RKS_TRY(take_leave(s, arg, time, err));
        else if (rks_matcher_wants(kind))
            RKS_TRY(take_message_event(s, kind, time, batch->fields + arg, err));
        else
            RKS_TRY(take_event(s, kind, time, batch->fields + arg, err));
        if (follows_gpus) RKS_TRY(rks_gpu_scan_event(&s->gpu, batch, i, &attribute, &s->sums, err));
    }
    return rks_error_pass(&s->profiler->failure, err);
}

static void start_location(rks_scanner *s, uint64_t first)
{
    const rks_scope *scope = &s->work->study->scope;
    bool chosen = rks_scope_has(scope, s->work->defs, s->location);
    rks_profiler_start(s->profiler, chosen ? scope : NULL, first);
    s->rank = s->work->defs->locations[s->location].rank;
    s->sums = (rks_location_sums){.has_events = 1, .first = first, .work_begin = first};
    s->teams.count = s->thread_calls.count = s->locks.count = 0;
    s->polls.count = s->bare_collectives = s->window_lock.channel = s->io.depth = 0;
    s->exposed_to = NULL;
    s->has_sent = s->in_collective = s->forked = s->in_access_epoch = s->ends_requests_unrecorded =
        false;
    rks_map_release(&s->collective_counts);
    rks_map_release(&s->started);
    rks_map_release(&s->fillers_by_path);
    s->fillers.count = 0;
    rks_gpu_scan_start(&s->gpu, s->location);
    rks_matcher_begin(s->work->matcher, s->worker, s->location);
    rks_timeline_begin(&s->timeline, s->work->timelines, s->location);
    s->profiler->timeline = &s->timeline;
}

/* The last outermost call is still on the stack of frames. */
static void note_thread_function(rks_scanner *s)
{
    const rks_frame *outermost = &s->profiler->frames.items[1];
    if (outermost->path != RKS_ROOT_PATH &&
        outermost->enter - s->sums.first <= (s->sums.last - s->sums.first) / 10)
        s->sums.function = s->profiler->tree.paths.items[outermost->path].region + 1;
}

static rks_status finish_location(rks_scanner *s, uint64_t dropped, rks_error *err)
{
    rks_work *work = s->work;
    rks_profiler *profiler = s->profiler;
    rks_location_sums *sums = &s->sums;
    const rks_location *location = &work->defs->locations[s->location];
    rks_profiler_advance(profiler, sums->last);
    rks_profiler_end_burst(profiler);
    rks_scan_give_up_polls(s);
    rks_finish_gauges(&s->gpu);
    RKS_TRY(rks_scan_pass_untested(s, sums->last, err));
    if (!sums->finalizes) sums->work_end = sums->last;
    note_thread_function(s);
    if (s->teams.count) sums->idle_since = sums->last;
    if (location->thread && location->type == OTF2_LOCATION_TYPE_CPU_THREAD && !sums->is_worker)
        rks_add_signal(work, s->worker, rks_channel(RKS_CHANNEL_THREAD_ENDS, s->rank, 0),
                       s->location, RKS_WAIT_JOIN, sums->last, sums->last);
    if (rks_scanner_in_window(s, sums->first) && rks_scanner_in_window(s, sums->last))
        s->tally->totals.events += dropped;
    uint32_t outside = work->defs->region_count + RKS_REGION_OUTSIDE;
    sums->in_calls = profiler->exclusive.touched_count > (profiler->exclusive.own[outside] > 0);
    rks_spreader_end_location(&profiler->exclusive, s->location);
    work->study->locations[s->location] = *sums;
    RKS_TRY(rks_error_pass(&profiler->failure, err));
    rks_matcher_end(work->matcher, s->worker);
    return rks_timeline_end(&s->timeline, sums->first, err);
}

static rks_status take(void *job, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    rks_scanner *s = (rks_scanner *)job + visit->worker;
    visit->has_enough = s->work->defs->locations[visit->location].is_aside;
    if (visit->has_enough) return RKS_OK;
    if (!visit->position) {
        s->location = visit->location;
        start_location(s, batch->times[0]);
    }
    s->sums.last = batch->times[batch->count - 1];
    return take_batch(s, batch, err);
}

static rks_status end(void *job, const rks_visit *visit, rks_error *err)
{
    rks_scanner *s = (rks_scanner *)job + visit->worker;
    rks_work *work = s->work;
    work->scanned_by[visit->location] = visit->worker;
    if (visit->position && !work->defs->locations[visit->location].is_aside)
        RKS_TRY(finish_location(s, visit->dropped, err));
    work->study->locations[visit->location].damaged =
        rks_trace_is_damaged(work->trace, visit->location);
    return RKS_OK;
}

static void release_scanner(rks_scanner *s)
{
    s->profiler->timeline = NULL;
    rks_gpu_scanner_release(&s->gpu);
    free(s->held.items);
    free(s->starts.items);
    free(s->untested.items);
    free(s->locks.items);
    free(s->fillers.items);
    rks_map_release(&s->fillers_by_path);
    free(s->teams.items);
    free(s->thread_calls.items);
    rks_map_release(&s->collective_counts);
    rks_map_release(&s->started);
}

rks_status rks_scan(rks_work *work, rks_error *err)
{
    rks_scanner *scanners = calloc(work->workers, sizeof *scanners);
    if (!scanners) return rks_fail_memory(err);
    uint32_t withdrawn = rks_attribute_named(work->defs, RKS_ATTRIBUTE_WITHDRAWN_NAME);
    bool has_samples = false;
    for (uint32_t region = 0; region < work->defs->region_count; region++)
        has_samples |= work->defs->regions[region].paradigm == OTF2_PARADIGM_SAMPLING;
    for (unsigned worker = 0; worker < work->workers; worker++) {
        scanners[worker].work = work;
        scanners[worker].worker = worker;
        scanners[worker].tally = &work->tallies[worker];
        scanners[worker].profiler = &work->tallies[worker].profiler;
        scanners[worker].has_samples = has_samples;
        scanners[worker].withdrawn_attribute = withdrawn;
        rks_gpu_scanner_open(&scanners[worker].gpu, work, worker);
    }
    const rks_pass pass = {.trace = work->trace,
                           .consumer = {scanners, take, .end = end},
                           .form = RKS_PASS_CALLS,
                           .stage = "Reading events",
                           .threads = work->workers,
                           .is_shared = true,
                           .of_input = work->listener ? &work->listening : NULL};
    rks_status st = rks_pass_run(work->ctx, &pass, err);
    for (unsigned worker = 0; worker < work->workers; worker++)
        release_scanner(&scanners[worker]);
    free(scanners);
    return st;
}
