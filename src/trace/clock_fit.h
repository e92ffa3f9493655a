/* Estimates the difference between two clocks from events whose order is known. */
#ifndef RKS_TRACE_CLOCK_FIT_H
#define RKS_TRACE_CLOCK_FIT_H

#include "trace/clock.h"

enum { RKS_CLOCK_BINS = 4 * RKS_CLOCK_PIECES };

/* A limit to what must be added to this clock to give the other's time. An event here that follows
 * one there gives a lower limit, and one that precedes it an upper limit. */
typedef struct rks_clock_bound {
    uint64_t time; /* on this clock */
    int64_t limit;
    uint64_t waited; /* how long the later event's call had been blocked */
    /* Of a collective that all leave together: how long it took the last to come. Otherwise 0. */
    uint64_t shortest;
    bool is_upper;
    bool is_set;
} rks_clock_bound;

/* The tightest bounds of each side in each stretch of the run. Starts as {0}, but for the extent
 * of `clock`. */
typedef struct rks_clock_fit {
    rks_clock clock;
    rks_clock_bound bounds[2][RKS_CLOCK_BINS];
} rks_clock_fit;

static inline int rks_clock_bin(const rks_clock *clock, uint64_t time)
{
    int bin = (int)(rks_clock_place(clock, time) * RKS_CLOCK_BINS / RKS_CLOCK_PIECES);
    return RKS_MIN(bin, RKS_CLOCK_BINS - 1);
}

/* Keeps the tighter of two bounds of one side. The order of the calls does not matter. */
void rks_clock_tighten(rks_clock_bound *kept, const rks_clock_bound *other);

typedef struct rks_clock_quality {
    double uncertainty; /* in ticks; INFINITY if all bounds are of one side */
    uint64_t waited;    /* the most of any bound: the longer, the likelier that it is tight */
} rks_clock_quality;

/* Fills in `fit->clock` from at least one bound. */
rks_clock_quality rks_clock_solve(rks_clock_fit *fit);

#endif
