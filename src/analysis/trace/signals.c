/* Each channel's signals and calls are read in order of time, a call at its end. The call waited
 * for the last signal of another location that came while it ran.
 *
 *     thread 1   [ holds the lock ]                       signal at 5
 *     thread 2      [ blocked     ][ holds ]              waited from 1 to 5; signal at 8
 *     thread 3        [ blocked            ]              waited from 2 to 8, for thread 2
 */
#include "analysis/trace/signals.h"

typedef struct entry {
    uint64_t channel;
    uint64_t time;
    uint64_t location; /* with one of the bits below, which order the entries of a moment */
    uint64_t kind;
    uint64_t length; /* back to a call's beginning, or to a signal's `since` */
    uint64_t flags;
    uint64_t otherwise;
} entry;

static const uint64_t IS_CALL = (uint64_t)1 << 32;

static const uint64_t IS_HOLDER = (uint64_t)2 << 32;

/* A lock that was taken this many times a call's length before it has probably changed hands. */
enum { LONGEST_HOLD = 8 };

static void put(rks_work *work, unsigned worker, const entry *added)
{
    uint32_t bucket = (uint32_t)(added->channel * 0x9E3779B97F4A7C15U >> 40) % RKS_SIGNAL_BUCKETS;
    RKS_PUT(work->signals, worker, bucket, added);
}

void rks_add_signal(rks_work *work, unsigned worker, uint64_t channel, uint32_t location,
                    rks_wait_kind kind, uint64_t time, uint64_t since)
{
    put(work, worker, &(entry){channel, time, location, kind, .length = time - since});
}

void rks_add_holder(rks_work *work, unsigned worker, uint64_t channel, uint32_t location,
                    uint64_t time, uint64_t since)
{
    put(work, worker, &(entry){channel, time, location | IS_HOLDER, .length = time - since});
}

void rks_add_blocked(rks_work *work, unsigned worker, uint64_t channel, const rks_found_wait *call,
                     rks_unsignalled otherwise)
{
    if (call->end <= call->begin) return;
    put(work, worker,
        &(entry){channel, call->end, call->location | IS_CALL, call->kind, call->end - call->begin,
                 call->flags, otherwise});
}

static void judge(rks_work *work, unsigned worker, const entry *call, const entry *signal,
                  const entry *holder)
{
    rks_found_wait wait = {.location = (uint32_t)call->location,
                           .kind = (rks_wait_kind)call->kind,
                           .begin = call->time - call->length,
                           .end = call->time,
                           .causer = RKS_NONE,
                           .flags = (unsigned)call->flags};
    bool checked = call->otherwise == RKS_THEN_UNTOLD_IF_SLOW;
    if (signal->time > wait.begin &&
        (!checked || rks_ends_soon_after(work, wait.begin, signal->time, wait.end))) {
        wait.kind = (rks_wait_kind)signal->kind;
        wait.end = signal->time;
        wait.causer = (uint32_t)signal->location;
        wait.since = signal->length ? signal->time - signal->length : wait.begin;
    } else if (holder->location && (uint32_t)holder->location != wait.location &&
               (wait.end - holder->time) / LONGEST_HOLD <= call->length) {
        wait.causer = (uint32_t)holder->location;
        wait.since = RKS_MAX(holder->time - holder->length, wait.begin);
    } else if (call->otherwise == RKS_THEN_NO_WAIT || call->length <= work->brief) {
        return;
    } else if (call->otherwise != RKS_THEN_WAIT) {
        wait.flags = RKS_UNTOLD;
    }
    rks_add_wait(work, worker, &wait);
}

static rks_status match_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    rks_work *work = job;
    rks_shuffled *record = rks_shuffle_read(work->signals, worker, part);
    const entry *next = RKS_RECORD(entry, record);
    entry last = {0};
    entry last_of_another = {0};
    entry holder = {0};
    for (; record->bucket != RKS_SHUFFLE_END; rks_shuffle_next(record)) {
        if (next->channel != last.channel) last = last_of_another = holder = (entry){next->channel};
        if (next->location & IS_CALL) {
            bool is_own = last.location == (uint32_t)next->location;
            judge(work, worker, next, is_own ? &last_of_another : &last, &holder);
        } else if (next->location & IS_HOLDER) {
            holder = *next;
        } else {
            if (next->location != last.location) last_of_another = last;
            last = *next;
            holder.location = 0;
        }
    }
    return rks_shuffle_check(record, err);
}

rks_status rks_match_signals(rks_work *work, rks_error *err)
{
    RKS_TRY(rks_shuffle_seal(work->signals, err));
    RKS_TRY(rks_for_parts(work, work->signals, match_part, work, err));
    rks_drop_shuffle(&work->signals);
    return RKS_OK;
}
