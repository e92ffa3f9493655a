/* Appending to a thread's calls. A wrapper goes:
 *
 *     thread = rks_enter(caller);          NULL: just pass the call on
 *     event = rks_event_begin(thread, ...);      fill it in
 *     rks_event_start(thread, event);            from here a kill leaves the open call visible
 *     ...the call...
 *     event->end = rks_now();              amend it, and rks_event_add() details
 *     rks_leave(thread);
 *
 * Between rks_enter() and rks_leave() the thread's other wrappers pass their calls on, and it is
 * not sampled, so nothing here is ever entered twice. */
#ifndef RKS_RECORD_TRACER_EVENTS_H
#define RKS_RECORD_TRACER_EVENTS_H

#include "record/tracer/tracer.h"

#pragma GCC visibility push(hidden)

/* Stands for the frame of a call that is never taken for one that was left. */
#define RKS_NO_FRAME ((const void *)1)

bool rks_events_start_thread(rks_traced *thread);
/* For a call that will not return, and for polls. */
void rks_end_open_call(rks_traced *thread);
/* Whether the thread is in a recorded call, as seen from code whose stack reaches to `sp`. One that
 * it has left, by longjmp() or an exception, is ended first. */
bool rks_is_in_call(rks_traced *thread, uint64_t sp);

/* These serve the inline functions. */
bool rks_may_enter(rks_traced *thread, uint64_t sp);
void rks_make_room(rks_traced *thread);
void rks_sum_open_events(rks_traced *thread);
void rks_polls_end(rks_traced *thread);

RKS_INLINE void rks_set_call_frame(rks_traced *thread, const void *frame)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&thread->shared->call_frame, (uint64_t)frame, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

RKS_INLINE rks_traced *rks_enter(rks_caller caller)
{
    rks_traced *thread = rks_traced_self;
    if (!thread || !rks_trace_switch.is_on ||
        (!RKS_LIKELY(!thread->shared->call_frame && !rks_this_thread.called_vfork) &&
         !rks_may_enter(thread, (uint64_t)caller.frame)))
        return NULL;
    thread->call_return = caller.frame[1];
    rks_set_call_frame(thread, caller.frame);
    return thread;
}

/* Lets `record` see the open events. */
RKS_INLINE void rks_event_show(rks_traced *thread)
{
    RKS_PUBLISH(&thread->chunk->progress, thread->written << 16 | thread->final);
}

/* Takes back the open events after the first `kept`. */
RKS_INLINE void rks_event_retract(rks_traced *thread, uint32_t kept)
{
    thread->written = thread->final + kept;
    rks_event_show(thread);
}

/* Makes the open events final. */
RKS_INLINE void rks_event_commit(rks_traced *thread)
{
    if (RKS_LIKELY(!thread->gap))
        thread->final = thread->written;
    else
        rks_sum_open_events(thread);
    rks_event_show(thread);
}

/* A blank event. After rks_event_begin(), there is room for RKS_MOST_AWAITED of them; any beyond
 * may make those before them final. */
RKS_INLINE rks_raw_event *rks_event_add(rks_traced *thread, rks_raw_function function,
                                        rks_raw_kind kind, uint8_t flags)
{
    if (!RKS_LIKELY(thread->written < RKS_CHUNK_FILL) &&
        (!thread->gap || thread->written == RKS_CHUNK_EVENTS))
        rks_make_room(thread);
    rks_raw_event *event = &thread->chunk->events[thread->written++];
    *event =
        (rks_raw_event){.peer = RKS_RAW_NOBODY, .function = function, .kind = kind, .flags = flags};
    return event;
}

RKS_INLINE rks_raw_event *rks_event_begin(rks_traced *thread, uint32_t path,
                                          rks_raw_function function, rks_raw_kind kind)
{
    if (thread->polling.site_count) rks_polls_end(thread);
    if (!RKS_LIKELY(thread->written < RKS_CHUNK_FILL - RKS_CALL_ROOM && !thread->gap))
        rks_make_room(thread);
    rks_raw_event *event = rks_event_add(thread, function, kind, 0);
    event->path = path;
    return event;
}

RKS_INLINE void rks_event_start(rks_traced *thread, rks_raw_event *event)
{
    event->start = rks_now();
    rks_event_show(thread);
}

/* For an event without duration. */
RKS_INLINE void rks_event_stamp(rks_raw_event *event)
{
    event->start = event->end = rks_now();
}

RKS_INLINE void rks_leave(rks_traced *thread)
{
    rks_event_commit(thread);
    rks_set_call_frame(thread, NULL);
}

/* polls.c: for a call that may find nothing. In place of rks_event_begin() and rks_event_start():
 */
typedef struct rks_poll {
    const rks_caller *caller;
    rks_raw_function function;
    uint32_t site;  /* RKS_POLLING_SITES if it is new */
    uint32_t path;  /* if it is timed */
    uint64_t start; /* 0 if it is not timed */
} rks_poll;

void rks_poll_time(rks_traced *thread, rks_poll *poll);
rks_raw_event *rks_poll_fold(rks_traced *thread, const rks_poll *poll);

RKS_INLINE void rks_poll_begin(rks_poll *poll, rks_traced *thread, const rks_caller *caller,
                               rks_raw_function function)
{
    rks_polling *polling = &thread->polling;
    uint32_t site = 0;
    while (site < polling->site_count && (polling->sites[site].pc != (uint64_t)caller->frame[1] ||
                                          polling->sites[site].sp != caller->sp))
        site++;
    poll->caller = caller;
    poll->function = function;
    poll->site = site;
    poll->start = 0;
    if (site < polling->site_count && polling->sites[site].untimed > 0)
        polling->sites[site].untimed--;
    else
        rks_poll_time(thread, poll);
}

/* Counts a poll that found nothing. Returns its event if that is new, to say what it looks for.
 * Then call rks_poll_leave(). */
RKS_INLINE rks_raw_event *rks_poll_failed(rks_traced *thread, const rks_poll *poll)
{
    if (!RKS_LIKELY(!poll->start)) return rks_poll_fold(thread, poll);
    thread->chunk->events[thread->final + poll->site].count++;
    return NULL;
}

RKS_INLINE void rks_poll_leave(rks_traced *thread)
{
    rks_set_call_frame(thread, NULL);
}

/* The event of a poll that found something, with both its times. Then call rks_leave(). */
rks_raw_event *rks_poll_succeeded(rks_traced *thread, const rks_poll *poll, rks_raw_kind kind);

#pragma GCC visibility pop

#endif
