/* Counts the locks and epochs of windows as messages (channels.h), for the analysis of a hang.
 *
 * A library may take a lock or start an epoch lazily, in any later call up to its end. So all those
 * calls are taken to wait for it. */
#include "record/archive/converter.h"

enum { ACCESS, EXPOSURE };

/* The receiver is RKS_RAW_ANY for a call on all targets. */
static rks_channel_id lock_on(const converter *c, const rks_raw_event *call, int32_t tag)
{
    int32_t target =
        call->peer < 0 ? RKS_RAW_ANY : rks_object_world_rank(c, call->object, call->peer);
    return (rks_channel_id){c->raw->objects[call->object].key, c->raw->process.rank, target, tag};
}

static rks_channel *held(converter *c, rks_channel_id lock)
{
    uint32_t at = rks_channels_find(&c->channels, lock);
    rks_channel *counts = at == RKS_NONE ? NULL : &c->channels.all.items[at];
    return counts && counts->begun > counts->received ? counts : NULL;
}

/* The lock that a call lies under, or NULL. */
static rks_channel *lock_around(converter *c, const rks_raw_event *call)
{
    rks_channel_id shared = lock_on(c, call, RKS_TAG_SHARED_LOCK);
    rks_channel *lock = held(c, lock_on(c, call, RKS_TAG_EXCLUSIVE_LOCK));
    if (!lock) lock = held(c, shared);
    shared.receiver = RKS_RAW_ANY;
    return lock ? lock : held(c, shared);
}

static rks_channel_id lock_asked_by(const converter *c, const rks_raw_event *call)
{
    return lock_on(c, call, call->tag == 1 ? RKS_TAG_EXCLUSIVE_LOCK : RKS_TAG_SHARED_LOCK);
}

static bool asks_for_lock(const rks_raw_event *call)
{
    return call->function == RKS_RAW_MPI_Win_lock || call->function == RKS_RAW_MPI_Win_lock_all;
}

/* The channel with the n-th partner of an open epoch. False if there is no such partner. */
static bool epoch_channel(const converter *c, uint32_t window, int side, int32_t tag, int32_t n,
                          rks_channel_id *id)
{
    uint32_t group = c->objects[window].epoch_objects[side];
    int32_t own = c->raw->process.rank;
    int32_t partner =
        group && n < c->raw->process.ranks ? rks_object_world_rank(c, group, n) : RKS_RAW_NOBODY;
    bool sends = (side == EXPOSURE) == (tag == RKS_TAG_POST);
    *id = (rks_channel_id){c->raw->objects[window].key, sends ? own : partner,
                           sends ? partner : own, tag};
    return partner >= 0;
}

static void count_epoch(converter *c, uint32_t window, int side, int32_t tag)
{
    rks_channel_id id;
    for (int32_t n = 0; epoch_channel(c, window, side, tag, n, &id); n++) {
        rks_channel *counts = rks_channels_add(&c->channels, id);
        if (!converter_check(c, counts)) return;
        ++*((side == EXPOSURE) == (tag == RKS_TAG_POST) ? &counts->begun : &counts->received);
    }
}

void rks_count_window_call(converter *c, const rks_raw_event *call)
{
    rks_channel *lock;
    switch (call->function) {
    case RKS_RAW_MPI_Win_lock:
    case RKS_RAW_MPI_Win_lock_all:
        lock = rks_channels_add(&c->channels, lock_asked_by(c, call));
        if (converter_check(c, lock)) lock->begun = lock->received + 1;
        break;
    case RKS_RAW_MPI_Win_unlock:
    case RKS_RAW_MPI_Win_unlock_all:
        lock = lock_around(c, call);
        if (lock) lock->received++;
        break;
    case RKS_RAW_MPI_Win_post: count_epoch(c, call->object, EXPOSURE, RKS_TAG_POST); break;
    case RKS_RAW_MPI_Win_complete:
        count_epoch(c, call->object, ACCESS, RKS_TAG_POST);
        count_epoch(c, call->object, ACCESS, RKS_TAG_COMPLETE);
        c->objects[call->object].epoch_objects[ACCESS] = 0;
        break;
    case RKS_RAW_MPI_Win_wait:
    case RKS_RAW_MPI_Win_test:
        count_epoch(c, call->object, EXPOSURE, RKS_TAG_COMPLETE);
        c->objects[call->object].epoch_objects[EXPOSURE] = 0;
        break;
    default: break;
    }
}

static void add_wait(converter *c, const thread *t, const rks_raw_event *call, rks_channel_id id)
{
    const rks_part_wait wait = {id, t->number, rks_object_comm(c, call->object),
                                .function = call->function};
    converter_check(c, rks_array_push(&c->part.waits, wait));
}

void rks_note_window_wait(converter *c, const thread *t, const rks_raw_event *call)
{
    /* The counts are wrong once some of these calls were dropped. */
    if (c->gaps || call->function == RKS_RAW_MPI_Win_post) return;
    bool is_target =
        call->function == RKS_RAW_MPI_Win_wait || call->function == RKS_RAW_MPI_Win_test;
    rks_channel_id id = {c->raw->objects[call->object].key, RKS_RAW_ANY, c->raw->process.rank,
                         RKS_TAG_POST};
    /* Its group is recorded only once it has returned. */
    if (call->function == RKS_RAW_MPI_Win_start) add_wait(c, t, call, id);
    for (int32_t n = 0; epoch_channel(c, call->object, is_target ? EXPOSURE : ACCESS,
                                      is_target ? RKS_TAG_COMPLETE : RKS_TAG_POST, n, &id);
         n++)
        if (call->peer < 0 || id.sender == rks_object_world_rank(c, call->object, call->peer))
            add_wait(c, t, call, id);
    const rks_channel *lock = is_target ? NULL : lock_around(c, call);
    if (asks_for_lock(call)) {
        add_wait(c, t, call, lock_asked_by(c, call));
    } else if (lock) {
        id = lock->id;
        if (call->peer >= 0) id.receiver = rks_object_world_rank(c, call->object, call->peer);
        add_wait(c, t, call, id);
    }
}
