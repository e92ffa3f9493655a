/* How the threads of a rank wait for each other: teams, barriers, tasks, locks and joins. */
#include "analysis/trace/scanner.h"

/* Locks whose release is never recorded must not pile up. */
enum { MOST_HELD_LOCKS = 64 };
/* Stands for any lock of a rank, where the tracer does not say which. */
static const uint64_t ANY_LOCK = (1 << 29) - 1;

rks_status rks_scan_take_lock(rks_scanner *s, rks_held_lock lock, rks_error *err)
{
    if (s->locks.count == MOST_HELD_LOCKS) s->locks.count = 0;
    return rks_array_push(&s->locks, lock) ? RKS_OK : rks_fail_memory(err);
}

rks_held_lock rks_scan_drop_lock(rks_scanner *s, uint64_t channel)
{
    for (size_t at = s->locks.count; at-- > 0;) {
        rks_held_lock lock = s->locks.items[at];
        if (lock.channel != channel) continue;
        s->locks.items[at] = s->locks.items[--s->locks.count];
        return lock;
    }
    return (rks_held_lock){0};
}

static rks_thread_call *innermost(const rks_scanner *s)
{
    return s->thread_calls.count ? &s->thread_calls.items[s->thread_calls.count - 1] : NULL;
}

static bool acquires(const rks_thread_call *call)
{
    return rks_roles[call->role].properties & RKS_ACQUIRES;
}

static bool runs_tasks(const rks_thread_call *call)
{
    return call->role == RKS_ROLE_OMP_BARRIER || call->role == RKS_ROLE_OMP_TASK_WAIT;
}

static uint64_t lock_channel(const rks_scanner *s, uint64_t lock)
{
    return rks_channel(RKS_CHANNEL_THREAD_LOCK, s->rank, lock);
}

static rks_status acquire(rks_scanner *s, uint64_t lock, uint64_t time, rks_error *err)
{
    rks_thread_call *call = innermost(s);
    uint64_t requested = time;
    if (call && acquires(call) && !call->is_through) {
        requested = call->free_since;
        call->is_through = true;
        call->has_records = lock != ANY_LOCK;
    }
    if (time - requested > s->work->brief)
        rks_scanner_block(s, lock_channel(s, lock), RKS_WAIT_THREAD_LOCK, requested, time,
                          lock == ANY_LOCK ? RKS_INFERRED : 0,
                          lock == ANY_LOCK ? RKS_THEN_WAIT : RKS_THEN_NO_WAIT);
    if (lock == ANY_LOCK)
        rks_add_holder(s->work, s->worker, lock_channel(s, lock), s->location, time, requested);
    return rks_scan_take_lock(s, (rks_held_lock){lock_channel(s, lock), requested}, err);
}

static void release(rks_scanner *s, uint64_t lock, uint64_t time)
{
    rks_held_lock held = rks_scan_drop_lock(s, lock_channel(s, lock));
    if (held.channel)
        rks_add_signal(s->work, s->worker, held.channel, s->location, RKS_WAIT_THREAD_LOCK, time,
                       held.requested);
}

static void signal_task(rks_scanner *s, uint64_t time)
{
    rks_add_signal(s->work, s->worker, rks_channel(RKS_CHANNEL_TASKS, s->rank, 0), s->location,
                   RKS_WAIT_TASK, time, time);
}

static void wait_for_tasks(rks_scanner *s, const rks_thread_call *call, uint64_t time)
{
    if (time - call->free_since > s->work->brief)
        rks_scanner_block(s, rks_channel(RKS_CHANNEL_TASKS, s->rank, 0), RKS_WAIT_TASK,
                          call->free_since, time, RKS_INFERRED, RKS_THEN_NO_WAIT);
}

rks_status rks_scan_thread_enter(rks_scanner *s, const rks_region *region, uint64_t time,
                                 rks_error *err)
{
    rks_thread_call *outer = innermost(s);
    uint32_t depth = s->profiler->depth;
    if (outer && depth == outer->depth + 1 && rks_region_is_users(region)) {
        if (runs_tasks(outer)) wait_for_tasks(s, outer, time);
        if (acquires(outer) && !outer->is_through) RKS_TRY(acquire(s, ANY_LOCK, time, err));
    }
    if (rks_region_has(region, RKS_RELEASES)) release(s, ANY_LOCK, time);
    bool may_wait = rks_region_has(region, RKS_ACQUIRES) || region->role == RKS_ROLE_OMP_BARRIER ||
                    region->role == RKS_ROLE_OMP_TASK_WAIT ||
                    region->role == RKS_ROLE_THREAD_BARRIER || region->role == RKS_ROLE_THREAD_JOIN;
    if (may_wait && !rks_array_push(&s->thread_calls,
                                    (rks_thread_call){depth, region->role, .free_since = time}))
        return rks_fail_memory(err);
    return RKS_OK;
}

/* A thread arrives when it has no more tasks to run. */
static rks_status leave_barrier(rks_scanner *s, const rks_thread_call *call, uint64_t time,
                                rks_error *err)
{
    bool of_openmp = call->role == RKS_ROLE_OMP_BARRIER;
    uint32_t team = of_openmp && s->teams.count ? s->teams.items[s->teams.count - 1] : RKS_NONE;
    if (of_openmp && !s->teams.count && s->work->defs->locations[s->location].thread) {
        s->sums.is_worker = s->sums.has_bare_teams = 1;
        s->sums.idle_since = time;
    }
    return rks_scanner_add_part(
        s,
        (rks_part){.series = team == RKS_NONE ? RKS_SERIES_BARE + call->role : RKS_SERIES_TEAM,
                   .communicator = team,
                   .kind = of_openmp ? RKS_WAIT_OMP_BARRIER : RKS_WAIT_THREAD_BARRIER,
                   .op = RKS_COLLECTIVE_OPS,
                   .root = RKS_NONE,
                   .arrival = call->free_since,
                   .begin = call->free_since,
                   .end = time},
        err);
}

static rks_status end_call(rks_scanner *s, rks_thread_call *call, uint64_t time, rks_error *err)
{
    if (acquires(call)) {
        if (!call->is_through) RKS_TRY(acquire(s, ANY_LOCK, time, err));
        if (call->role == RKS_ROLE_OMP_CRITICAL && !call->has_records) release(s, ANY_LOCK, time);
    } else if (call->role == RKS_ROLE_OMP_TASK_WAIT) {
        wait_for_tasks(s, call, time);
    } else if (call->role == RKS_ROLE_THREAD_JOIN) {
        rks_scanner_block(s, rks_channel(RKS_CHANNEL_THREAD_ENDS, s->rank, 0), RKS_WAIT_JOIN,
                          call->free_since, time, RKS_INFERRED, RKS_THEN_NO_WAIT);
    } else {
        return leave_barrier(s, call, time, err);
    }
    return RKS_OK;
}

rks_status rks_scan_thread_leave(rks_scanner *s, const rks_region *region, uint64_t time,
                                 rks_error *err)
{
    rks_thread_call *call = innermost(s);
    uint32_t depth = s->profiler->depth + 1;
    if (region->role == RKS_ROLE_OMP_TASK) signal_task(s, time);
    if (call && depth == call->depth + 1 && runs_tasks(call) && rks_region_is_users(region))
        call->free_since = time;
    if (!call || depth != call->depth) return RKS_OK;
    rks_status st = end_call(s, call, time, err);
    s->thread_calls.count--;
    return st;
}

static rks_status begin_team(rks_scanner *s, uint64_t time, uint32_t communicator, rks_error *err)
{
    bool forked = s->forked;
    bool was_idle = !forked && !s->teams.count;
    uint64_t arrival = forked ? s->fork_time : was_idle ? s->sums.idle_since : time;
    s->forked = false;
    if (!rks_array_push(&s->teams, communicator)) return rks_fail_memory(err);
    if (communicator == RKS_NONE) return RKS_OK;
    s->sums.is_worker |= was_idle && s->work->defs->locations[s->location].thread;
    return rks_scanner_add_part(s,
                                (rks_part){.series = RKS_SERIES_TEAM,
                                           .communicator = communicator,
                                           .kind = RKS_WAIT_FORK,
                                           .op = RKS_COLLECTIVE_OPS,
                                           .root = forked ? s->location : RKS_NONE,
                                           .arrival = arrival,
                                           .begin = arrival,
                                           .end = time},
                                err);
}

rks_status rks_scan_thread_event(rks_scanner *s, uint8_t kind, uint64_t time,
                                 const uint64_t *fields, rks_error *err)
{
    const struct rks_ThreadAcquireLock *lock = (const void *)fields;
    switch (kind) {
    case RKS_EVENT_THREAD_FORK:
        s->forked = true;
        s->fork_time = time;
        break;
    case RKS_EVENT_THREAD_TEAM_BEGIN: return begin_team(s, time, (uint32_t)fields[0], err);
    case RKS_EVENT_THREAD_TEAM_END:
        s->teams.count -= s->teams.count > 0;
        s->sums.idle_since = time;
        break;
    case RKS_EVENT_THREAD_ACQUIRE_LOCK:
        return acquire(s, lock->lockID << 8 | lock->model, time, err);
    case RKS_EVENT_THREAD_RELEASE_LOCK: release(s, lock->lockID << 8 | lock->model, time); break;
    case RKS_EVENT_OMP_ACQUIRE_LOCK: return acquire(s, fields[0] << 8, time, err);
    case RKS_EVENT_OMP_RELEASE_LOCK: release(s, fields[0] << 8, time); break;
    default: signal_task(s, time);
    }
    return RKS_OK;
}

/* Without records of teams, a worker is idle until its first event. */
static void idle_at_first(rks_work *work, uint32_t location, uint32_t master)
{
    const rks_location_sums *sums = &work->study->locations[location];
    rks_add_idling(work, 0, location, master, 0, sums->first);
    const rks_contact contact = {sums->first, RKS_CONTACT_THREADS};
    RKS_PUT(work->contacts, 0, master, &contact);
    RKS_PUT(work->contacts, 0, location, &contact);
}

rks_status rks_find_idle_workers(rks_work *work, rks_error *err)
{
    (void)err;
    for (uint32_t location = work->first_location; location < work->end_location; location++) {
        const rks_location_sums *sums = &work->study->locations[location];
        if (sums->last_fellow)
            rks_add_wait(work, 0,
                         &(rks_found_wait){location, RKS_WAIT_THREAD_END, sums->last, sums->end,
                                           (uint32_t)sums->last_fellow - 1,
                                           RKS_INFERRED | RKS_COUPLED, sums->last});
        if (!sums->is_worker) continue;
        uint32_t master = rks_main_thread(work->defs, location);
        if (sums->has_bare_teams) idle_at_first(work, location, master);
        rks_add_idling(work, 0, location, master, sums->idle_since, sums->work_end);
    }
    return RKS_OK;
}
