/* Corrections for clocks that disagree. */
#ifndef RKS_TRACE_CLOCK_H
#define RKS_TRACE_CLOCK_H

#include "base/array.h"
#include <math.h>

enum { RKS_CLOCK_PIECES = 16 };

/* What to add to the times of one clock: `offset`, and a drift that is straight within each of the
 * equal pieces of [first, first + length] and constant outside. {0} changes nothing. */
typedef struct rks_clock {
    int64_t offset;
    uint64_t first;
    uint64_t length;
    double drift[RKS_CLOCK_PIECES + 1]; /* in ticks, at the ends of the pieces */
} rks_clock;

/* Where `time` lies among the pieces, from 0 to RKS_CLOCK_PIECES. */
static inline double rks_clock_place(const rks_clock *clock, uint64_t time)
{
    if (time <= clock->first || clock->length == 0) return 0;
    uint64_t since = RKS_MIN(time - clock->first, clock->length);
    return (double)since / (double)clock->length * RKS_CLOCK_PIECES;
}

static inline int64_t rks_clock_shift(const rks_clock *clock, uint64_t time)
{
    double place = rks_clock_place(clock, time);
    int piece = RKS_MIN((int)place, RKS_CLOCK_PIECES - 1);
    const double *ends = clock->drift + piece;
    double drift = ends[0] + (ends[1] - ends[0]) * (place - piece);
    return (int64_t)((uint64_t)clock->offset + (uint64_t)llrint(drift));
}

/* It stops at the ends of the type. */
static inline uint64_t rks_time_shifted(uint64_t time, int64_t shift)
{
    uint64_t moved;
    if (__builtin_add_overflow(time, shift, &moved)) return shift < 0 ? 0 : UINT64_MAX;
    return moved;
}

static inline uint64_t rks_clock_corrected(const rks_clock *clock, uint64_t time)
{
    return rks_time_shifted(time, rks_clock_shift(clock, time));
}

/* How the events fare whose order is known, such as a send and its receive. */
typedef struct rks_order_check {
    uint64_t dependencies;
    uint64_t violations;
    uint64_t worst; /* ticks */
} rks_order_check;

static inline void rks_order_note(rks_order_check *check, uint64_t cause, uint64_t effect)
{
    check->dependencies++;
    if (effect >= cause) return;
    check->violations++;
    check->worst = RKS_MAX(check->worst, cause - effect);
}

static inline void rks_order_add(rks_order_check *check, const rks_order_check *other)
{
    check->dependencies += other->dependencies;
    check->violations += other->violations;
    check->worst = RKS_MAX(check->worst, other->worst);
}

/* A millisecond, or one event in a hundred, is more than a tracer's own correction leaves. */
static inline bool rks_clocks_are_apart(const rks_order_check *check, uint64_t ticks_per_second)
{
    return check->violations > 0 && ((double)check->worst * 1000 >= (double)ticks_per_second ||
                                     check->violations * 100 >= check->dependencies);
}

/* How a trace's clocks were aligned. Times are in ticks. */
typedef struct rks_alignment {
    rks_clock *clocks;      /* by rank; NULL if the input holds the corrected times */
    uint32_t moved_ranks;   /* whose clock differs from the median one */
    uint32_t unknown_ranks; /* that have no traffic both ways with the rest, to tell by */
    uint64_t spread;        /* between the two clocks that differed most */
    uint64_t uncertainty;   /* an estimate of what may be left, for the other ranks */
    double largest_drift;   /* in ticks per tick, against the first rank */
} rks_alignment;

#endif
