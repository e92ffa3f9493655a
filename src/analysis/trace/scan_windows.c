/* One-sided communication: its traffic, fences, epochs of access, and locks on windows. A library
 * may wait in any call of an epoch, so all of them are taken as blocked until its signal. */
#include "analysis/trace/scanner.h"

static uint32_t window_comm(const rks_defs *defs, uint64_t window)
{
    return window < defs->window_count ? defs->windows[window].comm : RKS_NONE;
}

/* Tracers also write copies to and from a GPU as one-sided transfers. */
static bool is_between_ranks(const rks_scanner *s, uint64_t window)
{
    const rks_defs *defs = s->work->defs;
    uint32_t comm = window_comm(defs, window);
    OTF2_Paradigm paradigm = comm == RKS_NONE ? OTF2_PARADIGM_MPI : defs->comms[comm].paradigm;
    return defs->locations[s->location].type == OTF2_LOCATION_TYPE_CPU_THREAD &&
           paradigm != OTF2_PARADIGM_CUDA && paradigm != OTF2_PARADIGM_HIP &&
           paradigm != OTF2_PARADIGM_OPENCL && paradigm != OTF2_PARADIGM_OPENACC &&
           paradigm != OTF2_PARADIGM_KOKKOS;
}

static uint32_t target_rank(const rks_scanner *s, uint64_t window, uint64_t remote)
{
    const rks_defs *defs = s->work->defs;
    uint32_t peer = rks_comm_peer(defs, window_comm(defs, window), s->location, remote);
    return peer == RKS_NONE ? RKS_NONE : defs->locations[peer].rank;
}

static void count_transfer(rks_scanner *s, uint8_t kind, uint64_t time, const uint64_t *fields)
{
    const struct rks_RmaPut *plain = (const struct rks_RmaPut *)fields;
    const struct rks_RmaAtomic *atomic = (const struct rks_RmaAtomic *)fields;
    if (!rks_scanner_in_window(s, time)) return;
    uint64_t sent = kind == RKS_EVENT_RMA_PUT ? plain->bytes : 0;
    uint64_t fetched = kind == RKS_EVENT_RMA_GET ? plain->bytes : 0;
    if (kind == RKS_EVENT_RMA_ATOMIC) {
        sent = atomic->bytesSent;
        fetched = atomic->bytesReceived;
    }
    s->tally->totals.one_sided++;
    s->tally->totals.one_sided_bytes += sent + fetched;
    uint32_t other = target_rank(s, plain->win, plain->remote);
    if (other == RKS_NONE) return;
    if (kind != RKS_EVENT_RMA_GET) rks_add_transfer(s->work, s->worker, s->rank, other, sent);
    if (kind == RKS_EVENT_RMA_GET || fetched)
        rks_add_transfer(s->work, s->worker, other, s->rank, fetched);
}

static rks_status end_collective(rks_scanner *s, uint64_t time,
                                 const struct rks_RmaCollectiveEnd *event, rks_error *err)
{
    if (!s->mpi.depth || !rks_region_has(s->mpi.region, RKS_IS_COLLECTIVE)) return RKS_OK;
    s->mpi.communicator = window_comm(s->work->defs, event->win);
    if (s->mpi.communicator == RKS_NONE) return RKS_OK;
    s->mpi.has_records = true;
    return rks_scanner_add_part(s,
                                (rks_part){.series = RKS_SERIES_WINDOW,
                                           .communicator = s->mpi.communicator,
                                           .kind = rks_wait_in_collective(s->mpi.region->role),
                                           .op = RKS_COLLECTIVE_OPS,
                                           .root = RKS_NONE,
                                           .arrival = s->mpi.enter,
                                           .begin = s->mpi.enter,
                                           .end = time},
                                err);
}

/* The members of such a group are world ranks. */
static void signal_group(rks_scanner *s, uint64_t time, uint64_t group)
{
    const rks_defs *defs = s->work->defs;
    if (!s->mpi.depth) return;
    s->mpi.has_records = true;
    bool posts = s->mpi.region->role == RKS_ROLE_MPI_WIN_POST;
    if (group == RKS_NONE || (!posts && s->mpi.region->role != RKS_ROLE_MPI_WIN_COMPLETE)) return;
    const rks_def *record = rks_defs_record(defs, RKS_TYPE_GROUP, group);
    const uint64_t *members = rks_def_list(record);
    if (posts) s->exposed_to = record;
    for (uint64_t i = 0; i < RKS_DEF_FIELDS(Group, record)->numberOfMembers; i++) {
        if (members[i] >= defs->mpi_rank_count) continue;
        uint64_t channel =
            rks_channel(posts ? RKS_CHANNEL_POSTS : RKS_CHANNEL_COMPLETES, (uint32_t)members[i], 0);
        rks_wait_kind kind = posts ? RKS_WAIT_LATE_POST : RKS_WAIT_LATE_COMPLETE;
        rks_add_signal(s->work, s->worker, channel, s->location, kind, s->mpi.enter, s->mpi.enter);
        /* The call may itself have waited, and then the target learns of it only now. */
        if (!posts && time - s->mpi.enter > s->work->brief)
            rks_add_signal(s->work, s->worker, channel, s->location, kind, time, time);
    }
}

/* Shared and exclusive locks are released on channels of their own. So are the locks on all targets
 * of a window, as if there were one more rank. */
static uint64_t lock_channel(uint64_t window, uint32_t target, bool is_shared)
{
    return rks_channel(RKS_CHANNEL_WINDOW_LOCK, target, window << 1 | is_shared);
}

/* Its channel, which only names it, is 0 if the record does not say which lock it is. */
static rks_held_lock lock_on(const rks_scanner *s, uint64_t window, uint64_t remote)
{
    bool on_all = remote == OTF2_UNDEFINED_UINT32 && window < s->work->defs->window_count;
    uint32_t target = on_all ? s->work->defs->rank_count : target_rank(s, window, remote);
    return (rks_held_lock){.channel = target == RKS_NONE ? 0 : lock_channel(window, target, false),
                           .window = (uint32_t)window,
                           .target = target};
}

static rks_status request_lock(rks_scanner *s, const struct rks_RmaRequestLock *event,
                               rks_error *err)
{
    rks_held_lock lock = lock_on(s, event->win, event->remote);
    if (!s->mpi.depth || !lock.channel || s->mpi.has_records) return RKS_OK;
    s->mpi.has_records = true;
    lock.requested = s->mpi.enter;
    lock.is_shared = event->lockType == OTF2_LOCK_SHARED;
    s->window_lock = lock;
    return rks_scan_take_lock(s, s->window_lock, err);
}

/* The next holder may go on before this call has ended, so its beginning is a signal too. */
static void signal_release(rks_scanner *s, uint64_t channel, uint64_t time, uint64_t requested)
{
    rks_add_signal(s->work, s->worker, channel, s->location, RKS_WAIT_WINDOW_LOCK, s->mpi.enter,
                   requested);
    if (time - s->mpi.enter > s->work->brief)
        rks_add_signal(s->work, s->worker, channel, s->location, RKS_WAIT_WINDOW_LOCK, time,
                       requested);
}

static void release_lock(rks_scanner *s, uint64_t time, const struct rks_RmaReleaseLock *event)
{
    rks_held_lock lock = rks_scan_drop_lock(s, lock_on(s, event->win, event->remote).channel);
    if (!s->mpi.depth || !lock.channel) return;
    s->window_lock = lock;
    uint32_t all = s->work->defs->rank_count;
    signal_release(s, lock_channel(lock.window, lock.target, lock.is_shared), time, lock.requested);
    if (!lock.is_shared && lock.target != all)
        signal_release(s, lock_channel(lock.window, all, false), time, lock.requested);
}

rks_status rks_scan_window_event(rks_scanner *s, uint8_t kind, uint64_t time,
                                 const uint64_t *fields, rks_error *err)
{
    const void *event = fields;
    switch (kind) {
    case RKS_EVENT_RMA_COLLECTIVE_END: return end_collective(s, time, event, err);
    case RKS_EVENT_RMA_REQUEST_LOCK:
    case RKS_EVENT_RMA_ACQUIRE_LOCK: return request_lock(s, event, err);
    case RKS_EVENT_RMA_RELEASE_LOCK: release_lock(s, time, event); break;
    case RKS_EVENT_RMA_WAIT_CHANGE:
        /* No record says whose write it waits for. */
        s->mpi.awaits_write = true;
        break;
    case RKS_EVENT_RMA_GROUP_SYNC:
        signal_group(s, time, ((const struct rks_RmaGroupSync *)event)->group);
        break;
    default:
        if (is_between_ranks(s, fields[0])) count_transfer(s, kind, time, fields);
    }
    return RKS_OK;
}

/* Any lock waits for an exclusive one, and an exclusive one also for shared ones. */
static void block_at_lock(rks_scanner *s, uint64_t begin, uint64_t leave, rks_unsignalled otherwise)
{
    const rks_held_lock *lock = &s->window_lock;
    const uint64_t channels[] = {lock_channel(lock->window, lock->target, false),
                                 lock_channel(lock->window, lock->target, true),
                                 lock_channel(lock->window, s->work->defs->rank_count, true)};
    for (size_t i = 0; i < (lock->is_shared ? 1 : RKS_COUNT(channels)); i++)
        rks_scanner_block(s, channels[i], RKS_WAIT_WINDOW_LOCK, begin, leave, 0,
                          i ? RKS_THEN_NO_WAIT : otherwise);
}

static void block_in_epoch(rks_scanner *s, uint64_t begin, uint64_t leave,
                           rks_unsignalled otherwise)
{
    if (s->window_lock.channel)
        block_at_lock(s, begin, leave, otherwise);
    else if (s->in_access_epoch)
        rks_scanner_block(s, rks_channel(RKS_CHANNEL_POSTS, s->rank, 0), RKS_WAIT_LATE_POST, begin,
                          leave, 0, otherwise);
    else if (otherwise == RKS_THEN_UNTOLD)
        rks_add_untold(s->work, s->worker, s->location, RKS_WAIT_WINDOW_LOCK, begin, leave);
}

/* Under some libraries an access cannot complete while its target is outside MPI. */
static void signal_return(rks_scanner *s, uint64_t begin, uint64_t leave)
{
    rks_role role = s->mpi.region->role;
    bool was_away = role != RKS_ROLE_MPI_WIN_POST && begin > s->left_mpi + 10 * s->work->brief;
    const uint64_t *members = rks_def_list(s->exposed_to);
    for (uint64_t i = 0; was_away && i < RKS_DEF_FIELDS(Group, s->exposed_to)->numberOfMembers; i++)
        if (members[i] < s->work->defs->mpi_rank_count)
            rks_add_signal(s->work, s->worker,
                           rks_channel(RKS_CHANNEL_POSTS, (uint32_t)members[i], 0), s->location,
                           RKS_WAIT_PROGRESS, begin, begin);
    s->left_mpi = leave;
    if (role == RKS_ROLE_MPI_WIN_WAIT || (role == RKS_ROLE_MPI_WIN_TEST && s->mpi.has_records))
        s->exposed_to = NULL;
}

void rks_scan_window_call(rks_scanner *s, uint64_t begin, uint64_t leave)
{
    rks_role role = s->mpi.region->role;
    rks_unsignalled otherwise = s->mpi.has_records ? RKS_THEN_NO_WAIT : RKS_THEN_UNTOLD;
    if (s->exposed_to) signal_return(s, begin, leave);
    s->in_access_epoch |= role == RKS_ROLE_MPI_WIN_START;
    if (leave - begin > s->work->brief) {
        if (role == RKS_ROLE_MPI_WIN_WAIT || (role == RKS_ROLE_MPI_WIN_TEST && s->mpi.has_records))
            rks_scanner_block(s, rks_channel(RKS_CHANNEL_COMPLETES, s->rank, 0),
                              RKS_WAIT_LATE_COMPLETE, begin, leave, 0, otherwise);
        else if (role == RKS_ROLE_MPI_WIN_START || role == RKS_ROLE_MPI_WIN_COMPLETE)
            block_in_epoch(s, begin, leave, otherwise);
        else if (s->mpi.awaits_write)
            rks_add_untold(s->work, s->worker, s->location, RKS_WAIT_LATE_SENDER, begin, leave);
        else if (role == RKS_ROLE_MPI_WIN_LOCK ||
                 (role == RKS_ROLE_SHMEM_OTHER && s->mpi.has_records))
            block_in_epoch(s, begin, leave, RKS_THEN_UNTOLD);
        else if (role == RKS_ROLE_MPI_WIN_ACCESS || role == RKS_ROLE_MPI_WIN_FLUSH ||
                 role == RKS_ROLE_MPI_WIN_UNLOCK)
            block_in_epoch(s, begin, leave, RKS_THEN_NO_WAIT);
    }
    if (role == RKS_ROLE_MPI_WIN_COMPLETE) s->in_access_epoch = false;
    if (role == RKS_ROLE_MPI_WIN_UNLOCK) s->window_lock.channel = 0;
}
