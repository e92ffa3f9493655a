/* Waits that no record pairs with their cause: at locks, in epochs of one-sided access, for tasks,
 * and for messages whose receive was not recorded. One side gives a signal on a channel, such as
 * "lock 3 was released", and the other is blocked on that channel for the length of a call. */
#ifndef RKS_ANALYSIS_TRACE_SIGNALS_H
#define RKS_ANALYSIS_TRACE_SIGNALS_H

#include "analysis/trace/steps.h"

typedef enum rks_channel_type {
    RKS_CHANNEL_ARRIVALS,  /* what a call without records may have waited for was started */
    RKS_CHANNEL_RECEIVES,  /* the rank posted a receive whose end will not be recorded */
    RKS_CHANNEL_POSTS,     /* a window was exposed to the rank */
    RKS_CHANNEL_COMPLETES, /* an access to one of the rank's windows was completed */
    RKS_CHANNEL_WINDOW_LOCK,
    RKS_CHANNEL_THREAD_LOCK,
    RKS_CHANNEL_TASKS, /* a task was made or finished */
    RKS_CHANNEL_THREAD_ENDS,
} rks_channel_type;

/* `object` tells a rank's locks apart. */
static inline uint64_t rks_channel(rks_channel_type type, uint32_t rank, uint64_t object)
{
    return (object << 32 | rank) << 3 | type;
}

/* `kind` is the wait that it ends; `since` is as in rks_found_wait. */
void rks_add_signal(rks_work *work, unsigned worker, uint64_t channel, uint32_t location,
                    rks_wait_kind kind, uint64_t time, uint64_t since);

/* For a lock whose release may not be recorded: `location` got it at `time`, and had asked for it
 * at `since`. A call that no signal ends then waited for the last that got it. */
void rks_add_holder(rks_work *work, unsigned worker, uint64_t channel, uint32_t location,
                    uint64_t time, uint64_t since);

/* What a call's time is if no signal comes while it runs. */
typedef enum rks_unsignalled {
    RKS_THEN_NO_WAIT,
    RKS_THEN_UNTOLD,
    RKS_THEN_WAIT, /* for nobody known */
    /* As RKS_THEN_UNTOLD. The signal may also be meant for another call, so it counts only if the
     * call ends soon after it. */
    RKS_THEN_UNTOLD_IF_SLOW,
} rks_unsignalled;

/* `call` lasts from `begin` to `end` and has no causer yet. */
void rks_add_blocked(rks_work *work, unsigned worker, uint64_t channel, const rks_found_wait *call,
                     rks_unsignalled otherwise);

/* The check on a wait that is inferred from times alone: a call that began at `begin` and ended at
 * `end` can have been let go by something at `time` only if it ended soon after that. */
static inline bool rks_ends_soon_after(const rks_work *work, uint64_t begin, uint64_t time,
                                       uint64_t end)
{
    return end - time <= RKS_MAX(time - begin, work->brief);
}

/* Most libraries move data only while both sides are inside MPI. This tells whether a call that
 * could have ended at `ready` seems to have been held until a partner came `back` into MPI. */
static inline bool rks_lacked_progress(const rks_work *work, uint64_t ready, uint64_t back,
                                       uint64_t end)
{
    if (work->study->has_gloo) return false; /* its own threads move the data */
    return back > ready + 10 * work->brief && back <= end && end - back <= (back - ready) / 2;
}

enum { RKS_SIGNAL_BUCKETS = 4096 };

#endif
