/* Nanoseconds since the session began: never 0, and never falling within a thread.
 *
 * Two readings of the system's clock would be most of the cost of recording a call. On x86-64 a
 * thread reads it about once a millisecond and goes by the time-stamp counter in between, which
 * also bounds the error where that counter is unreliable. */
#ifndef RKS_RECORD_PRELOAD_CLOCK_H
#define RKS_RECORD_PRELOAD_CLOCK_H

#include "record/preload/process.h"

#pragma GCC visibility push(hidden)

enum { RKS_CLOCK_WINDOW_TICKS = 1 << 21, RKS_CLOCK_RATE_BITS = 32 };

/* Nanoseconds per tick, in fixed point; 0 until it is known. */
extern uint64_t rks_clock_rate;

void rks_clock_start(void);
/* What CLOCK_MONOTONIC read at our time 0. */
int64_t rks_clock_origin(void);
uint64_t rks_clock_read_system(void);

static inline uint64_t rks_clock_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

static inline uint64_t rks_now(void)
{
    rks_thread *thread = &rks_this_thread;
    uint64_t rate = __atomic_load_n(&rks_clock_rate, __ATOMIC_RELAXED);
    uint64_t ticks = rks_clock_ticks() - thread->anchor_ticks;
    uint64_t now = RKS_LIKELY(rate && ticks < RKS_CLOCK_WINDOW_TICKS)
                       ? thread->anchor_ns + (ticks * rate >> RKS_CLOCK_RATE_BITS)
                       : rks_clock_read_system();
    if (now < thread->latest_ns) now = thread->latest_ns;
    thread->latest_ns = now;
    return now;
}

/* The start of a call; 0 when nothing is being recorded. */
static inline uint64_t rks_begin(void)
{
    return rks_recording() ? rks_now() : 0;
}

#pragma GCC visibility pop

#endif
