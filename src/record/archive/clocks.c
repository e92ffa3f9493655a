#include "record/archive/clocks.h"

#include <math.h>

/* Anchors that are closer tell more of their own error than of a drift. */
static const double LEAST_SPAN_NS = 2e8;
/* More than this is a step of the wall clock, which must not be spread over the run. */
static const double MOST_DRIFT = 1e-3;

static double since(uint64_t time, uint64_t start)
{
    return (double)(int64_t)(time - start);
}

static uint64_t rounded(double ns)
{
    return (uint64_t)llround(ns);
}

/* How much faster the wall clock runs. */
static double drift_of(const rks_part_head *head)
{
    double span = since(head->last_anchor.monotonic_ns, head->first_anchor.monotonic_ns);
    if (span < LEAST_SPAN_NS) return 0;
    double drift =
        since((uint64_t)head->last_anchor.unix_ns, (uint64_t)head->first_anchor.unix_ns) / span - 1;
    return fabs(drift) < MOST_DRIFT ? drift : 0;
}

uint64_t rks_clock_wall_time(const rks_part_head *own, uint64_t time)
{
    const rks_raw_anchor *anchor = &own->first_anchor;
    return (uint64_t)anchor->unix_ns + time - anchor->monotonic_ns +
           rounded(drift_of(own) * since(time, anchor->monotonic_ns));
}

int64_t rks_clock_offset(const rks_part_head *reference, const rks_part_head *own, uint64_t time)
{
    if (own == reference) return 0;
    const rks_raw_anchor *anchor = &reference->first_anchor;
    uint64_t elapsed = rks_clock_wall_time(own, time) - (uint64_t)anchor->unix_ns;
    double drift = drift_of(reference);
    return (int64_t)(anchor->monotonic_ns + elapsed -
                     rounded(drift / (1 + drift) * (double)(int64_t)elapsed) - time);
}
