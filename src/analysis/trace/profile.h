/* Calls, time and counters by call path and by region, summed over the locations in scope. */
#ifndef RKS_ANALYSIS_TRACE_PROFILE_H
#define RKS_ANALYSIS_TRACE_PROFILE_H

#include "analysis/trace/call_tree.h"
#include "analysis/trace/regions.h"
#include "analysis/trace/spread.h"
#include "base/budget.h"
#include "trace/trace.h"

enum { RKS_MOST_COUNTERS = 15 };

/* The running totals that were read at each Enter and Leave. */
typedef struct rks_counters {
    uint32_t count;
    uint32_t members[RKS_MOST_COUNTERS]; /* indices of metric members */
    double scales[RKS_MOST_COUNTERS];    /* a sum times this is in the member's unit */
} rks_counters;

typedef struct rks_region_sums {
    uint64_t calls;
    uint64_t inclusive; /* a recursive call counts once */
} rks_region_sums;

/* Regions are those of rks_region_at(). A call that the window cuts counts, with its time inside.
 */
typedef struct rks_profile {
    rks_call_tree tree;     /* depth first; paths outside the scope are there, without figures */
    uint8_t *path_traits;   /* per path: the RKS_TRAIT_* of its region and of those around it */
    uint8_t *path_accounts; /* per path: an rks_account */
    rks_counters counters;
    uint64_t *counts; /* exclusive: counts[path * counters.count + counter], to be read as signed */
    uint32_t region_count;
    rks_region_sums *regions;
    rks_spread *exclusive; /* per region */
    rks_reservation memory;
} rks_profile;

void rks_profile_release(rks_profile *profile);

#endif
