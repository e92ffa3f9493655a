/* The one pass over the events. */
#include "analysis/trace/steps.h"
#include "trace/calls.h"
#include <stdlib.h>

/* Past this the call is taken never to end, as when its Leave was lost. */
enum { MOST_HELD_EVENTS = 1 << 18 };

/* A message event that waits for the end of its call. */
struct held {
    uint8_t kind;
    uint64_t time;
    uint64_t fields[sizeof(struct rks_MpiIsend) / sizeof(uint64_t)];
};

struct team {
    uint32_t communicator;
    uint32_t barrier_depth; /* 0 outside a barrier */
    uint64_t task_ticks;
};

struct scanner {
    rks_work *work;
    unsigned worker;
    rks_tally *tally;
    rks_profiler *profiler;
    rks_calls *calls;
    RKS_ARRAY(struct held) held;
    RKS_ARRAY(struct team) teams;
    rks_map collective_counts;

    uint32_t location;
    rks_location_sums sums;
    uint32_t mpi_depth; /* of the outermost MPI call; 0 outside */
    uint8_t mpi_traits;
    uint64_t paused_at_mpi;
    uint64_t paused_elsewhere; /* the part of `paused_ticks` that lies in MPI or before the work */
    uint64_t collective_begin;
    bool in_collective;
    bool forked;
    uint64_t fork_time;
    uint64_t idle_since;

    rks_timeline_writer timeline;
};

static bool in_window(const struct scanner *s, uint64_t time)
{
    return time >= s->profiler->window.begin && time <= s->profiler->window.end;
}

static void release_held(struct scanner *s, const rks_frame *frame, uint64_t leave)
{
    const unsigned waits = RKS_WAITS_TO_RECEIVE | RKS_WAITS_TO_SEND;
    rks_message_call call = {frame->enter, leave,
                             frame->path << RKS_WAITS_BITS | (s->mpi_traits & waits)};
    for (const struct held *held = s->held.items; s->held.count; s->held.count--, held++)
        rks_matcher_event(s->work->matcher, s->worker, held->kind, held->time, held->fields, &call);
}

static rks_status take_message_event(struct scanner *s, uint8_t kind, uint64_t time,
                                     const uint64_t *fields, rks_error *err)
{
    if (!s->mpi_depth) {
        rks_matcher_event(s->work->matcher, s->worker, kind, time, fields,
                          &(rks_message_call){time, time, 0});
        return RKS_OK;
    }
    if (s->held.count == MOST_HELD_EVENTS)
        release_held(s, &s->profiler->frames.items[s->mpi_depth], time);
    if (!rks_array_reserve(&s->held, 1)) return rks_fail_memory(err);
    struct held *held = &s->held.items[s->held.count++];
    held->kind = kind;
    held->time = time;
    held->fields[0] = fields[0];
    if (kind == RKS_EVENT_MPI_SEND || kind == RKS_EVENT_MPI_RECV)
        memcpy(held->fields, fields, sizeof(struct rks_MpiSend));
    else if (kind == RKS_EVENT_MPI_ISEND || kind == RKS_EVENT_MPI_IRECV)
        memcpy(held->fields, fields, sizeof(struct rks_MpiIsend));
    return RKS_OK;
}

static void end_work(struct scanner *s, uint64_t time)
{
    uint64_t span = rks_scope_overlap(&s->profiler->window, s->sums.work_begin, time);
    uint64_t other = s->sums.in_mpi + s->profiler->paused_ticks - s->paused_elsewhere;
    s->sums.work_end = time;
    s->sums.useful = span - RKS_MIN(span, other);
}

static inline void enter_mpi(struct scanner *s, uint8_t traits, uint64_t time)
{
    s->mpi_depth = s->profiler->depth;
    s->mpi_traits = traits;
    s->paused_at_mpi = s->profiler->paused_ticks;
    if (traits & RKS_TRAIT_FINALIZE && !s->sums.finalizes) end_work(s, time);
}

static inline void leave_mpi(struct scanner *s, const rks_frame *frame, uint64_t time)
{
    if (s->held.count) release_held(s, frame, time);
    s->mpi_depth = 0;
    if (s->sums.finalizes) return;
    if (s->mpi_traits & RKS_TRAIT_FINALIZE) {
        s->sums.finalizes = 1;
        s->sums.finalize_leave = time;
    } else if (s->mpi_traits & RKS_TRAIT_INIT) {
        s->sums.work_begin = time;
        s->sums.in_mpi = 0;
        s->paused_elsewhere = s->profiler->paused_ticks;
    } else {
        s->sums.in_mpi += rks_scope_overlap(&s->profiler->window, frame->enter, time);
        s->paused_elsewhere += s->profiler->paused_ticks - s->paused_at_mpi;
    }
}

static struct team *current_team(const struct scanner *s)
{
    return s->teams.count ? &s->teams.items[s->teams.count - 1] : NULL;
}

static rks_status add_part(struct scanner *s, rks_part part, rks_error *err)
{
    part.location = s->location;
    return rks_add_part(s->work, s->worker, &s->collective_counts, &part, err);
}

static void enter_barrier(struct team *team, uint32_t depth)
{
    if (team->barrier_depth) return;
    team->barrier_depth = depth;
    team->task_ticks = 0;
}

static rks_status leave_in_team(struct scanner *s, struct team *team, const rks_frame *frame,
                                uint64_t time, rks_error *err)
{
    uint32_t depth = s->profiler->depth + 1;
    if (depth == team->barrier_depth + 1) team->task_ticks += time - frame->enter;
    if (depth != team->barrier_depth) return RKS_OK;
    team->barrier_depth = 0;
    return add_part(s,
                    (rks_part){.communicator = team->communicator,
                               .op = RKS_OP_TEAM_BARRIER,
                               .root = RKS_NONE,
                               .path = frame->path,
                               .begin = frame->enter,
                               .end = time,
                               .sent = team->task_ticks},
                    err);
}

static rks_status begin_team(struct scanner *s, uint64_t time, uint32_t communicator,
                             rks_error *err)
{
    rks_part part = {.communicator = communicator,
                     .op = RKS_OP_TEAM_BEGIN,
                     .root = s->forked ? s->location : RKS_NONE,
                     .begin = s->forked        ? s->fork_time
                              : s->teams.count ? time
                                               : s->idle_since,
                     .end = time};
    s->forked = false;
    if (!rks_array_push(&s->teams, (struct team){.communicator = communicator}))
        return rks_fail_memory(err);
    return add_part(s, part, err);
}

static rks_status end_collective(struct scanner *s, uint64_t time,
                                 const struct rks_MpiCollectiveEnd *event, rks_error *err)
{
    const rks_profiler *profiler = s->profiler;
    uint64_t begin = s->mpi_depth ? profiler->frames.items[s->mpi_depth].enter : time;
    if (s->in_collective) begin = s->collective_begin;
    s->in_collective = false;
    return add_part(s,
                    (rks_part){.communicator = (uint32_t)event->communicator,
                               .op = (uint32_t)RKS_MIN(event->collectiveOp, RKS_COLLECTIVE_OPS - 1),
                               .root = rks_comm_peer(s->work->defs, event->communicator,
                                                     s->location, event->root),
                               .path = profiler->frames.items[profiler->depth].path,
                               .begin = begin,
                               .end = time,
                               .sent = event->sizeSent,
                               .received = event->sizeReceived},
                    err);
}

static void take_one_sided(struct scanner *s, uint8_t kind, uint64_t time, const uint64_t *fields)
{
    const rks_defs *defs = s->work->defs;
    const struct rks_RmaPut *plain = (const struct rks_RmaPut *)fields;
    const struct rks_RmaAtomic *atomic = (const struct rks_RmaAtomic *)fields;
    if (!in_window(s, time)) return;
    uint64_t sent = kind == RKS_EVENT_RMA_PUT ? plain->bytes : 0;
    uint64_t fetched = kind == RKS_EVENT_RMA_GET ? plain->bytes : 0;
    if (kind == RKS_EVENT_RMA_ATOMIC) {
        sent = atomic->bytesSent;
        fetched = atomic->bytesReceived;
    }
    s->tally->totals.one_sided++;
    s->tally->totals.one_sided_bytes += sent + fetched;
    if (plain->win >= defs->window_count) return;
    uint32_t peer = rks_comm_peer(defs, defs->windows[plain->win].comm, s->location, plain->remote);
    if (peer == RKS_NONE) return;
    uint32_t own = defs->locations[s->location].rank;
    uint32_t other = defs->locations[peer].rank;
    if (kind != RKS_EVENT_RMA_GET) rks_add_transfer(s->work->study, s->tally, own, other, sent);
    if (kind == RKS_EVENT_RMA_GET || fetched)
        rks_add_transfer(s->work->study, s->tally, other, own, fetched);
}

/* Events that bear on waiting. */
static rks_status take_dependency(struct scanner *s, uint8_t kind, uint64_t time,
                                  const uint64_t *fields, rks_error *err)
{
    switch (kind) {
    case RKS_EVENT_MPI_COLLECTIVE_BEGIN:
        s->in_collective = true;
        s->collective_begin = time;
        break;
    case RKS_EVENT_MPI_COLLECTIVE_END: return end_collective(s, time, (const void *)fields, err);
    case RKS_EVENT_THREAD_FORK:
        s->forked = true;
        s->fork_time = time;
        break;
    case RKS_EVENT_THREAD_TEAM_BEGIN: return begin_team(s, time, (uint32_t)fields[0], err);
    case RKS_EVENT_THREAD_TEAM_END:
        s->teams.count -= s->teams.count > 0;
        s->idle_since = time;
        break;
    case RKS_EVENT_RMA_PUT:
    case RKS_EVENT_RMA_GET:
    case RKS_EVENT_RMA_ATOMIC: take_one_sided(s, kind, time, fields); break;
    /* These need nothing, or the reader of calls has acted on them. */
    case RKS_EVENT_PROGRAM_BEGIN:
    case RKS_EVENT_PROGRAM_END:
    case RKS_EVENT_THREAD_JOIN:
    case RKS_EVENT_MPI_REQUEST_TEST:
    case RKS_EVENT_COMM_CREATE:
    case RKS_EVENT_COMM_DESTROY:
    case RKS_EVENT_THREAD_TASK_SWITCH:
    case RKS_EVENT_OMP_TASK_SWITCH: break;
    default: s->tally->totals.unanalysed[kind] += in_window(s, time);
    }
    return RKS_OK;
}

static rks_status take_event(struct scanner *s, uint8_t kind, uint64_t time, const uint64_t *fields,
                             rks_error *err)
{
    switch (kind) {
    case RKS_EVENT_METRIC:
        if (!rks_profiler_count(s->profiler, time, (const void *)fields))
            s->tally->totals.unanalysed[kind] += in_window(s, time);
        break;
    case RKS_EVENT_CALLING_CONTEXT_SAMPLE:
        rks_profiler_sample(s->profiler, time, fields[0]);
        s->tally->totals.samples += in_window(s, time);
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
    default: return take_dependency(s, kind, time, fields, err);
    }
    return RKS_OK;
}

static void count_events(struct scanner *s, const rks_batch *batch)
{
    uint64_t *events = &s->tally->totals.events;
    if (!batch->repairs && in_window(s, batch->times[0]) &&
        in_window(s, batch->times[batch->count - 1])) {
        *events += batch->count;
        return;
    }
    for (size_t i = 0; i < batch->count; i++)
        *events += in_window(s, batch->times[i]) && !(batch->repairs && batch->repairs[i]);
}

static rks_status take_batch(struct scanner *s, const rks_batch *batch, rks_error *err)
{
    rks_profiler *profiler = s->profiler;
    const rks_region *regions = s->work->defs->regions;
    const uint8_t *all_traits = s->work->traits;
    if (!rks_array_reserve(&profiler->frames, batch->most_depth)) return rks_fail_memory(err);
    count_events(s, batch);

    for (size_t i = 0; i < batch->count; i++) {
        uint8_t kind = batch->kinds[i];
        uint64_t time = batch->times[i];
        uint32_t arg = batch->args[i];
        if (kind == RKS_EVENT_ENTER) {
            uint8_t traits = all_traits[arg];
            rks_profiler_enter(profiler, regions[arg].same_as, time,
                               batch->repairs && batch->repairs[i] == RKS_REPAIR_RESUMED);
            if (traits & RKS_TRAIT_MPI && !s->mpi_depth)
                enter_mpi(s, traits, time);
            else if (traits & RKS_TRAIT_TEAM_BARRIER && s->teams.count)
                enter_barrier(current_team(s), profiler->depth);
        } else if (kind == RKS_EVENT_LEAVE) {
            const rks_frame *frame = rks_profiler_leave(profiler, time);
            if (profiler->depth < s->mpi_depth) leave_mpi(s, frame, time);
            if (s->teams.count) RKS_TRY(leave_in_team(s, current_team(s), frame, time, err));
        } else if (rks_matcher_wants(kind)) {
            RKS_TRY(take_message_event(s, kind, time, batch->fields + arg, err));
        } else {
            RKS_TRY(take_event(s, kind, time, batch->fields + arg, err));
        }
    }
    return rks_error_pass(&profiler->failure, err);
}

static void start_location(struct scanner *s, uint64_t first)
{
    const rks_scope *scope = &s->work->study->scope;
    bool chosen = rks_scope_has(scope, s->work->defs, s->location);
    rks_profiler_start(s->profiler, chosen ? scope : NULL, first);
    s->sums = (rks_location_sums){.has_events = 1, .first = first, .work_begin = first};
    s->teams.count = 0;
    s->paused_elsewhere = s->idle_since = 0;
    s->in_collective = s->forked = false;
    rks_map_release(&s->collective_counts);
    rks_matcher_begin(s->work->matcher, s->worker, s->location);
    rks_timeline_begin(&s->timeline, s->work->timelines, s->location);
    s->profiler->timeline = &s->timeline;
}

static rks_status finish_location(struct scanner *s, rks_error *err)
{
    rks_profiler *profiler = s->profiler;
    rks_profiler_advance(profiler, s->sums.last);
    if (!s->sums.finalizes) end_work(s, s->sums.last);
    if (in_window(s, s->sums.first) && in_window(s, s->sums.last))
        s->tally->totals.events += rks_calls_dropped(s->calls);
    uint32_t outside = s->work->defs->region_count + RKS_REGION_OUTSIDE;
    s->sums.in_calls = profiler->exclusive.touched_count > (profiler->exclusive.own[outside] > 0);
    rks_spreader_end_location(&profiler->exclusive, s->location);
    s->work->study->locations[s->location] = s->sums;
    RKS_TRY(rks_error_pass(&profiler->failure, err));
    rks_matcher_end(s->work->matcher, s->worker);
    return rks_timeline_end(&s->timeline, s->sums.first, err);
}

static rks_status scan_location(void *job, size_t task, unsigned worker, rks_error *err)
{
    struct scanner *s = (struct scanner *)job + worker;
    rks_work *work = s->work;
    s->location = work->first_location + (uint32_t)task;
    work->scanned_by[s->location] = worker;
    if (!s->calls) RKS_TRY(rks_calls_open(work->trace, &s->calls, err));
    RKS_TRY(rks_calls_start(s->calls, s->location, err));

    for (bool started = false;; started = true) {
        rks_batch batch;
        RKS_TRY(rks_calls_next(s->calls, &batch, err));
        if (!batch.count) {
            if (started) RKS_TRY(finish_location(s, err));
            break;
        }
        if (!started) start_location(s, batch.times[0]);
        s->sums.last = batch.times[batch.count - 1];
        RKS_TRY(take_batch(s, &batch, err));
    }
    work->study->locations[s->location].damaged = rks_trace_is_damaged(work->trace, s->location);
    rks_progress_add(work->ctx, 1);
    return RKS_OK;
}

rks_status rks_scan(rks_work *work, rks_error *err)
{
    struct scanner *scanners = calloc(work->workers, sizeof *scanners);
    if (!scanners) return rks_fail_memory(err);
    for (unsigned worker = 0; worker < work->workers; worker++) {
        scanners[worker].work = work;
        scanners[worker].worker = worker;
        scanners[worker].tally = &work->tallies[worker];
        scanners[worker].profiler = &work->tallies[worker].profiler;
    }
    size_t count = work->end_location - work->first_location;
    rks_progress_begin(work->ctx, "Reading events", count);
    rks_status st = rks_parallel(work->ctx, work->workers, count, scan_location, scanners, err);
    for (struct scanner *s = scanners; s < scanners + work->workers; s++) {
        s->profiler->timeline = NULL;
        rks_calls_close(s->calls);
        free(s->held.items);
        free(s->teams.items);
        rks_map_release(&s->collective_counts);
    }
    free(scanners);
    return st;
}
