#include "record/tracer/openmp.h"

enum { CACHED_BODIES = 64 };

static uint32_t last_team;

static uint32_t path_of_body(rks_traced *thread, const void *address)
{
    static RKS_TLS struct {
        uint64_t mark;
        uint32_t path;
    } cache[CACHED_BODIES];
    if (!address) return 0;
    uint64_t mark =
        ((uint64_t)address ^ (uint64_t)rks_header->unloads << 48) * 0x9E3779B97F4A7C15U +
        (uint64_t)rks_self.pid;
    size_t place = (mark >> 32) % CACHED_BODIES;
    if (cache[place].mark != mark)
        cache[place].path = rks_path_of_address(thread, (uint64_t)address);
    cache[place].mark = mark;
    return cache[place].path;
}

static rks_raw_event *add_moment(rks_traced *thread, uint32_t path, rks_raw_function function,
                                 rks_raw_kind kind)
{
    rks_raw_event *event = rks_event_begin(thread, path, function, kind);
    rks_event_stamp(event);
    return event;
}

rks_team rks_team_fork(rks_caller caller, const void *body, unsigned threads)
{
    if (!rks_traced_self) rks_adopt_thread();
    rks_traced *thread = rks_enter(caller);
    if (!thread) return (rks_team){0};
    rks_team team = {RKS_ADD(&last_team, 1) % UINT32_MAX + 1, rks_path_of_caller(thread, caller),
                     path_of_body(thread, body), thread};
    rks_raw_event *event = add_moment(thread, team.path, RKS_RAW_OMP_PARALLEL, RKS_RAW_FORK);
    event->object = team.number;
    event->peer = (int32_t)threads;
    event->body = team.body;
    rks_leave(thread);
    return team;
}

void rks_team_begin(const rks_team *team, unsigned thread_number, unsigned size)
{
    rks_traced *thread = team->number ? rks_enter(RKS_CALLER) : NULL;
    if (!thread) return;
    if (thread != team->master) thread->shared->team_path = team->path;
    thread->shared->idle = false;
    rks_raw_event *event = add_moment(thread, team->path, RKS_RAW_OMP_PARALLEL, RKS_RAW_TEAM_BEGIN);
    event->object = team->number;
    event->peer = (int32_t)thread_number;
    event->tag = (int32_t)size;
    event->body = team->body;
    rks_leave(thread);
}

static void mark_team(uint32_t number, rks_raw_kind kind, bool idle)
{
    rks_traced *thread = number ? rks_enter(RKS_CALLER) : NULL;
    if (!thread) return;
    thread->shared->idle = idle;
    add_moment(thread, 0, RKS_RAW_OMP_PARALLEL, kind)->object = number;
    rks_leave(thread);
}

/* A worker keeps its team's path, for the tasks that it runs in the closing barrier. */
void rks_team_end_body(uint32_t number)
{
    mark_team(number, RKS_RAW_BODY_END, true);
}

void rks_team_join(uint32_t number)
{
    mark_team(number, RKS_RAW_JOIN, false);
}

bool rks_construct_enter(rks_caller caller, rks_raw_function function, const void *body)
{
    rks_traced *thread = rks_enter(caller);
    if (!thread) return false;
    bool was_idle = thread->shared->idle;
    uint32_t path = rks_path_of_caller(thread, caller);
    uint32_t body_path = path_of_body(thread, body);
    add_moment(thread, path, function, RKS_RAW_ENTER)->body = body_path;
    thread->shared->idle = function != RKS_RAW_OMP_TASK;
    rks_leave(thread);
    return was_idle;
}

void rks_construct_leave(rks_raw_function function, bool was_idle)
{
    rks_traced *thread = rks_enter(RKS_CALLER);
    if (!thread) return;
    add_moment(thread, 0, function, RKS_RAW_LEAVE);
    thread->shared->idle = was_idle;
    rks_leave(thread);
}

bool rks_lock_begin_wait(rks_caller caller, rks_raw_function function, uint64_t address)
{
    rks_traced *thread = rks_enter(caller);
    if (!thread) return false;
    rks_raw_event *event =
        rks_event_begin(thread, rks_path_of_caller(thread, caller), function, RKS_RAW_LOCK);
    event->address = address;
    rks_event_start(thread, event);
    rks_set_call_frame(thread, RKS_NO_FRAME);
    return true;
}

void rks_lock_end_wait(uint64_t start)
{
    rks_traced *thread = rks_traced_self;
    if (!thread) return;
    rks_raw_event *event = &thread->chunk->events[thread->final];
    if (start) event->start = start;
    event->end = rks_now();
    rks_leave(thread);
}

void rks_lock_release(rks_raw_function function, uint64_t address)
{
    rks_traced *thread = rks_enter(RKS_CALLER);
    if (!thread) return;
    add_moment(thread, 0, function, RKS_RAW_UNLOCK)->address = address;
    rks_leave(thread);
}
