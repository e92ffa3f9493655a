/* What a call of MPI waited for, as far as its own location can tell.
 *
 * A program that probes or polls waits in several calls, of which only the last has a record. So a
 * run of probes and failed tests is joined to the call that ends it, as if that had begun with the
 * first of them:
 *
 *     Test  sleep  Test  sleep  Test(receives)       one wait, from the first Test on
 *     Test  work   Test  work   Test(receives)       no wait: the time was used
 *
 * Time between polls counts as work if a function ran in it. A sleep that the tracer does not
 * record looks like the caller's own time, so short gaps without calls are taken for sleeps,
 * unless the trace has samples, which would show a sleep. So is a short function that has filled
 * an earlier run of polls and never runs anywhere else, if the polls go on until they succeed.
 * A sleep that goes on after the polls have succeeded was no pause between them. */
#include "analysis/trace/scanner.h"

/* In units of `brief`. Longer gaps between polls are work, unless a sleep is seen in them. */
enum { LONGEST_SEAM = 10, LONGEST_UNSEEN_SLEEP = 2500, POLLS_OF_A_LOOP = 3 };
enum { MOST_UNTESTED = 1024 };

void rks_scan_release_held(rks_scanner *s, uint64_t begin, uint64_t leave, uint32_t label)
{
    if (!s->held.count) return;
    const rks_held_event *end = s->held.items + s->held.count;
    for (const rks_held_event *held = s->held.items; s->held.count > 1 && held < end; held++)
        if (held->kind == RKS_EVENT_MPI_IRECV || held->kind == RKS_EVENT_MPI_RECV)
            label |= RKS_RECEIVES_TOO;
    for (const rks_held_event *held = s->held.items; held < end; held++) {
        /* Only the end of a request was waited for by the polls. */
        bool starts = held->kind == RKS_EVENT_MPI_SEND || held->kind == RKS_EVENT_MPI_ISEND;
        bool receives = held->kind == RKS_EVENT_MPI_IRECV || held->kind == RKS_EVENT_MPI_RECV;
        uint32_t own = label | (receives && s->has_sent ? RKS_FOLLOWS_SEND : 0);
        s->has_sent = starts || (s->has_sent && !receives);
        rks_matcher_event(s->work->matcher, s->worker, held->kind, held->time, held->fields,
                          &(rks_message_call){starts ? s->mpi.enter : begin, leave, own});
    }
    s->held.count = 0;
}

/* Notes a call of `path` between polls. NULL if memory is short. */
static const rks_filler *note_filler(rks_scanner *s, uint32_t path)
{
    uint64_t calls = s->profiler->tree.paths.items[path].calls;
    uint32_t index = rks_map_get(&s->fillers_by_path, path);
    if (index == RKS_NONE) {
        index = (uint32_t)s->fillers.count;
        if (!rks_array_push(&s->fillers, (rks_filler){calls, s->poll_runs, s->poll_runs}) ||
            !rks_map_put(&s->fillers_by_path, path, index))
            return NULL;
    }
    rks_filler *filler = &s->fillers.items[index];
    filler->ran_apart |= calls > filler->calls + 1;
    /* A loop that sleeps first does so once before any poll. */
    if (filler->last_run != s->poll_runs)
        filler->went_on = calls > filler->calls + 1 + (s->poll_runs - filler->last_run);
    /* Outside the window no calls are counted, so nothing is learnt there. */
    if (calls == filler->calls) filler->first_run = s->poll_runs;
    filler->calls = calls;
    filler->last_run = s->poll_runs;
    return filler;
}

rks_status rks_scan_between_polls(rks_scanner *s, const rks_region *region, const rks_frame *call,
                                  uint64_t leave, rks_error *err)
{
    rks_polls *polls = &s->polls;
    bool sleeps = region->role == RKS_ROLE_SLEEP;
    if (!sleeps && (call->enter < polls->end || leave - call->enter <= s->work->brief ||
                    polls->slept || rks_region_has(region, RKS_IS_TRACER)))
        return RKS_OK;
    if (!sleeps && (s->has_samples || leave - polls->end > LONGEST_UNSEEN_SLEEP * s->work->brief)) {
        polls->worked = true;
        return RKS_OK;
    }
    const rks_filler *filler = note_filler(s, call->path);
    if (!filler) return rks_fail_memory(err);
    if (sleeps ? filler->went_on : filler->ran_apart || filler->first_run == s->poll_runs)
        polls->worked = true;
    else
        *(sleeps ? &polls->slept : &polls->paused) = true;
    return RKS_OK;
}

/* Whether the call in hand goes on with the waiting of the polls before it. */
static bool continues_polls(const rks_scanner *s)
{
    const rks_polls *polls = &s->polls;
    const rks_region *region = s->mpi.region;
    if (!polls->count) return false;
    if (polls->blocking && rks_region_has(region, RKS_RECEIVES)) return true;
    uint64_t gap = s->mpi.enter - polls->end;
    if (polls->worked) return false;
    /* A loop that stops before it has succeeded had something else to do. */
    bool succeeds = rks_region_has(region, RKS_POLLS) || (polls->ends_in_probe && !polls->paused);
    if ((polls->paused || polls->has_pauses) && !succeeds) return false;
    if (polls->slept || gap <= LONGEST_SEAM * s->work->brief) return true;
    return !s->has_samples && gap <= LONGEST_UNSEEN_SLEEP * s->work->brief &&
           (rks_region_has(region, RKS_POLLS) || polls->count >= POLLS_OF_A_LOOP);
}

/* Polls that no record followed. If they filled their time, they may have been waiting. */
void rks_scan_give_up_polls(rks_scanner *s)
{
    const rks_polls *polls = &s->polls;
    bool filled = 2 * polls->inside >= polls->end - polls->begin;
    bool may_have_succeeded = (s->bare_collectives || s->ends_requests_unrecorded) &&
                              !(polls->has_pauses && (polls->paused || polls->worked));
    if (polls->count && (filled || may_have_succeeded))
        rks_scanner_block(s, rks_channel(RKS_CHANNEL_ARRIVALS, s->rank, 0),
                          s->bare_collectives ? RKS_WAIT_NONBLOCKING : RKS_WAIT_LATE_SENDER,
                          polls->begin, polls->end, RKS_INFERRED,
                          filled ? RKS_THEN_UNTOLD_IF_SLOW : RKS_THEN_NO_WAIT);
    s->polls.count = 0;
}

static void add_poll(rks_scanner *s, uint64_t leave)
{
    rks_polls *polls = &s->polls;
    rks_role role = s->mpi.region->role;
    if (!polls->count) *polls = (rks_polls){.begin = s->mpi.enter};
    polls->count++;
    polls->end = leave;
    polls->inside += leave - s->mpi.enter;
    polls->blocking = role == RKS_ROLE_MPI_PROBE || role == RKS_ROLE_MPI_MPROBE;
    polls->ends_in_probe = role != RKS_ROLE_MPI_TEST && role != RKS_ROLE_MPI_WIN_TEST;
    polls->has_pauses |= polls->paused;
    polls->worked = polls->slept = polls->paused = false;
}

static uint32_t label_of(rks_role role)
{
    switch (role) {
    case RKS_ROLE_MPI_SEND: return RKS_WAITS_TO_SEND;
    case RKS_ROLE_MPI_RECV:
    case RKS_ROLE_MPI_MRECV: return RKS_WAITS_TO_RECEIVE;
    case RKS_ROLE_GROUP_WAIT:
    case RKS_ROLE_MPI_WAITALL: return RKS_WAITS_TO_RECEIVE | RKS_WAITS_TO_SEND | RKS_WAITS_FOR_ALL;
    case RKS_ROLE_GPU_COMMUNICATION:
    case RKS_ROLE_MPI_SENDRECV:
    case RKS_ROLE_MPI_WAIT:
    case RKS_ROLE_MPI_WAITANY:
    case RKS_ROLE_MPI_TEST: return RKS_WAITS_TO_RECEIVE | RKS_WAITS_TO_SEND;
    default: return 0;
    }
}

rks_wait_kind rks_wait_in_collective(rks_role role)
{
    switch (role) {
    case RKS_ROLE_MPI_BARRIER:
    case RKS_ROLE_SHMEM_BARRIER: return RKS_WAIT_BARRIER;
    case RKS_ROLE_MPI_ONE_TO_ALL: return RKS_WAIT_LATE_BROADCAST;
    case RKS_ROLE_MPI_ALL_TO_ONE: return RKS_WAIT_EARLY_REDUCE;
    case RKS_ROLE_MPI_SCAN: return RKS_WAIT_EARLY_SCAN;
    case RKS_ROLE_MPI_NEIGHBOURS: return RKS_WAIT_NEIGHBOURS;
    case RKS_ROLE_MPI_COMM_CREATE:
    case RKS_ROLE_MPI_WIN_CREATE:
    case RKS_ROLE_MPI_WIN_FREE: return RKS_WAIT_HANDLE;
    case RKS_ROLE_MPI_WIN_FENCE: return RKS_WAIT_FENCE;
    case RKS_ROLE_MPI_FILE_COLLECTIVE:
    case RKS_ROLE_MPI_FILE_MANAGE: return RKS_WAIT_FILE;
    default: return RKS_WAIT_NXN;
    }
}

static rks_wait_kind wait_in_operation(const rks_scanner *s, uint64_t op)
{
    rks_wait_kind by_role = s->mpi.depth ? rks_wait_in_collective(s->mpi.region->role) : 0;
    if (by_role == RKS_WAIT_NEIGHBOURS || by_role == RKS_WAIT_FILE) return by_role;
    return rks_wait_in_collective(rks_role_of_collective(op));
}

static rks_status add_recorded(rks_scanner *s, rks_part part,
                               const struct rks_MpiCollectiveEnd *event, rks_error *err)
{
    if (event->communicator >= s->work->defs->comm_count) {
        s->tally->totals.partial_collectives++;
        return RKS_OK;
    }
    s->mpi.has_records = true;
    /* Score-P gives MPI_Init and MPI_Finalize such records too. */
    if (s->mpi.depth && s->mpi.traits & (RKS_TRAIT_INIT | RKS_TRAIT_FINALIZE)) return RKS_OK;
    part.communicator = event->communicator;
    part.kind = wait_in_operation(s, event->collectiveOp);
    part.op = RKS_MIN(event->collectiveOp, RKS_COLLECTIVE_OPS - 1);
    part.root = rks_comm_peer(s->work->defs, event->communicator, s->location, event->root);
    part.sent = event->sizeSent;
    part.received = event->sizeReceived;
    return rks_scanner_add_part(s, part, err);
}

static rks_status start_nonblocking(rks_scanner *s, uint64_t time, uint64_t request, rks_error *err)
{
    s->mpi.has_records = true;
    if (!s->started.count) s->starts.count = 0;
    bool kept = rks_map_put(&s->started, request, (uint32_t)s->starts.count) &&
                rks_array_push(&s->starts, s->mpi.depth ? s->mpi.enter : time);
    return kept ? RKS_OK : rks_fail_memory(err);
}

static rks_status end_nonblocking(rks_scanner *s, uint64_t time, const uint64_t *fields,
                                  rks_error *err)
{
    const struct rks_NonBlockingCollectiveComplete *event = (const void *)fields;
    uint64_t begin = !s->mpi.depth ? time : continues_polls(s) ? s->polls.begin : s->mpi.enter;
    uint32_t start = rks_map_remove(&s->started, event->requestID);
    /* All of gloo is non-blocking, but a thread that blocks for its latest operation is in step. */
    bool is_last_of_gloo = s->mpi.depth && s->mpi.region->role == RKS_ROLE_GROUP_WAIT &&
                           start + 1 == s->starts.count && time > s->mpi.enter;
    uint64_t arrival = start == RKS_NONE ? begin : s->starts.items[start];
    return add_recorded(s,
                        (rks_part){.series = RKS_SERIES_NONBLOCKING,
                                   .waits_elsewhere = !is_last_of_gloo,
                                   .arrival = arrival,
                                   .begin = RKS_MAX(begin, arrival),
                                   .end = time},
                        (const void *)fields, err);
}

rks_status rks_scan_collective(rks_scanner *s, uint8_t kind, uint64_t time, const uint64_t *fields,
                               rks_error *err)
{
    if (kind == RKS_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST)
        return start_nonblocking(s, time, fields[0], err);
    if (kind == RKS_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE)
        return end_nonblocking(s, time, fields, err);
    uint64_t begin = s->in_collective ? s->collective_begin : s->mpi.depth ? s->mpi.enter : time;
    s->in_collective = kind == RKS_EVENT_MPI_COLLECTIVE_BEGIN;
    s->collective_begin = time;
    /* EZTrace records the start of a non-blocking collective as if it were all of it. */
    if (s->in_collective || (s->mpi.depth && s->mpi.region->is_nonblocking)) return RKS_OK;
    return add_recorded(
        s, (rks_part){.series = RKS_SERIES_RECORDED, .arrival = begin, .begin = begin, .end = time},
        (const void *)fields, err);
}

rks_status rks_scan_pass_untested(rks_scanner *s, uint64_t time, rks_error *err)
{
    for (size_t i = 0; i < s->untested.count; i++) {
        rks_part *part = &s->untested.items[i];
        part->begin = part->end = time;
        RKS_TRY(rks_scanner_add_part(s, *part, err));
    }
    s->untested.count = 0;
    return RKS_OK;
}

static rks_status add_bare_collective(rks_scanner *s, rks_wait_kind kind, uint64_t leave,
                                      rks_error *err)
{
    const rks_region *region = s->mpi.region;
    uint64_t series = region->is_nonblocking ? RKS_SERIES_BARE_NONBLOCKING : RKS_SERIES_BARE;
    const rks_part part = {.series = series + region->role,
                           .communicator = s->mpi.communicator,
                           .kind = kind,
                           .op = RKS_COLLECTIVE_OPS,
                           .root = RKS_NONE,
                           .arrival = s->mpi.enter,
                           .begin = s->mpi.enter,
                           .end = leave};
    if (!region->is_nonblocking) return rks_scanner_add_part(s, part, err);
    s->bare_collectives++;
    if (s->untested.count == MOST_UNTESTED) RKS_TRY(rks_scan_pass_untested(s, s->mpi.enter, err));
    return rks_array_push(&s->untested, part) ? RKS_OK : rks_fail_memory(err);
}

static rks_status leave_startup(rks_scanner *s, uint64_t time, rks_error *err)
{
    rks_location_sums *sums = &s->sums;
    if (sums->finalizes) return RKS_OK;
    if (s->mpi.traits & RKS_TRAIT_INIT) {
        sums->initialises = 1;
        sums->work_begin = time;
        return RKS_OK;
    }
    sums->finalizes = 1;
    sums->work_end = s->mpi.enter;
    sums->finalize_leave = time;
    return add_bare_collective(s, RKS_WAIT_FINALIZE, time, err);
}

/* A call that sends, receives or completes, and has left no record of what. */
static void add_bare_message_call(rks_scanner *s, uint64_t begin, uint64_t leave)
{
    const rks_region *region = s->mpi.region;
    bool completes = rks_region_has(region, RKS_COMPLETES);
    bool for_collective = completes && s->bare_collectives;
    if (for_collective)
        s->bare_collectives = region->role == RKS_ROLE_MPI_WAITALL ? 0 : s->bare_collectives - 1;
    else if (completes && leave - s->mpi.enter > s->work->brief)
        s->ends_requests_unrecorded = true;
    if (leave - begin <= s->work->brief) return;
    if (region->role == RKS_ROLE_MPI_SEND)
        rks_add_untold(s->work, s->worker, s->location, RKS_WAIT_LATE_RECEIVER, begin, leave);
    else
        rks_scanner_block(s, rks_channel(RKS_CHANNEL_ARRIVALS, s->rank, 0),
                          for_collective ? RKS_WAIT_NONBLOCKING : RKS_WAIT_LATE_SENDER, begin,
                          leave, RKS_INFERRED, RKS_THEN_UNTOLD_IF_SLOW);
}

static void signal_receive(rks_scanner *s)
{
    rks_add_signal(s->work, s->worker, rks_channel(RKS_CHANNEL_RECEIVES, s->rank, 0), s->location,
                   RKS_WAIT_LATE_RECEIVER, s->mpi.enter, s->mpi.enter);
}

static bool is_poll(const rks_scanner *s)
{
    const rks_region *region = s->mpi.region;
    if (region->role == RKS_ROLE_MPI_PROBE || region->role == RKS_ROLE_MPI_MPROBE) return true;
    return rks_region_has(region, RKS_POLLS) && !s->mpi.has_records && !s->held.count;
}

/* Returns when the call in hand began to wait. */
static uint64_t follow_polls(rks_scanner *s, uint64_t leave)
{
    rks_role role = s->mpi.region->role;
    /* MPI_Get_count, MPI_Wtime and the like. */
    if (role == RKS_ROLE_MPI_OTHER) return s->mpi.enter;
    bool continues = continues_polls(s);
    s->poll_runs += !is_poll(s);
    bool ends_them = label_of(role) & RKS_WAITS_TO_RECEIVE || role == RKS_ROLE_MPI_WIN_TEST;
    /* What was probed for may be received by MPI_Irecv and a later Wait. */
    bool posts = continues && (role == RKS_ROLE_MPI_IRECV || role == RKS_ROLE_MPI_IMRECV);
    if (!continues || !(ends_them || posts || is_poll(s))) rks_scan_give_up_polls(s);
    uint64_t begin = s->polls.count ? s->polls.begin : s->mpi.enter;
    if (posts || is_poll(s))
        add_poll(s, leave);
    else
        s->polls.count = 0;
    return begin;
}

rks_status rks_scan_mpi_leave(rks_scanner *s, uint64_t time, rks_error *err)
{
    const rks_region *region = s->mpi.region;
    rks_role role = region->role;
    s->mpi.depth = 0;
    if (s->mpi.traits & RKS_TRAIT_STARTS && s->held.count && !s->polls.count &&
        !s->ends_requests_unrecorded) {
        rks_scan_release_held(s, s->mpi.enter, time, 0);
        return RKS_OK;
    }
    if (s->untested.count && rks_region_has(region, RKS_COMPLETES))
        RKS_TRY(rks_scan_pass_untested(s, s->mpi.enter, err));
    uint64_t begin = s->polls.count || is_poll(s) ? follow_polls(s, time) : s->mpi.enter;
    uint32_t label = label_of(role);
    if (s->held.count) {
        if (s->ends_requests_unrecorded && rks_region_has(region, RKS_RECEIVES)) signal_receive(s);
        if (s->bare_collectives && role == RKS_ROLE_MPI_WAITALL)
            rks_scanner_block(s, rks_channel(RKS_CHANNEL_ARRIVALS, s->rank, 0),
                              RKS_WAIT_NONBLOCKING, begin, time, RKS_INFERRED, RKS_THEN_NO_WAIT);
        bool polled = begin < s->mpi.enter || role == RKS_ROLE_MPI_TEST;
        rks_scan_release_held(s, begin, time, label | (polled ? RKS_WAITS_BY_POLLS : 0));
        return RKS_OK;
    }
    if (s->mpi.traits & (RKS_TRAIT_INIT | RKS_TRAIT_FINALIZE)) return leave_startup(s, time, err);
    rks_scan_window_call(s, begin, time);
    if (s->mpi.has_records) return RKS_OK;
    if (rks_region_has(region, RKS_IS_GROUP_CALL)) {
        rks_add_untold(s->work, s->worker, s->location, RKS_WAIT_NXN, begin, time);
        return RKS_OK;
    }
    if (role == RKS_ROLE_MPI_MRECV || role == RKS_ROLE_MPI_IMRECV) {
        s->sums.bare_receives++;
        rks_matcher_bare_receive(s->work->matcher, s->worker, time);
        signal_receive(s);
    }
    /* Neither side of these has a record, but ranks make them in step, as they do collectives. */
    if (role == RKS_ROLE_MPI_SENDRECV)
        return add_bare_collective(s, RKS_WAIT_LATE_SENDER, time, err);
    if (label && role != RKS_ROLE_MPI_TEST) add_bare_message_call(s, begin, time);
    if (!rks_region_has(region, RKS_IS_COLLECTIVE)) return RKS_OK;
    return add_bare_collective(s, rks_wait_in_collective(role), time, err);
}
