/* Regions as the analysis sees them: merged by name, with a few of its own, and what each does. */
#ifndef RKS_ANALYSIS_TRACE_REGIONS_H
#define RKS_ANALYSIS_TRACE_REGIONS_H

#include "trace/defs.h"

/* These follow the trace's own regions: add `defs->region_count`. */
enum { RKS_REGION_OUTSIDE, RKS_REGION_FLUSH, RKS_REGION_OFF, RKS_EXTRA_REGIONS };

/* Which waits for a message a call can be charged. */
enum { RKS_WAITS_TO_RECEIVE = 1, RKS_WAITS_TO_SEND = 2, RKS_WAITS_BITS = 2 };

typedef enum rks_region_trait {
    RKS_TRAIT_MPI = 1 << RKS_WAITS_BITS,
    RKS_TRAIT_INIT = RKS_TRAIT_MPI << 1,
    RKS_TRAIT_FINALIZE = RKS_TRAIT_MPI << 2,
    RKS_TRAIT_TEAM_BARRIER = RKS_TRAIT_MPI << 3,
    RKS_TRAIT_TRACER = RKS_TRAIT_MPI << 4,
    RKS_TRAIT_WAITS_FOR_ALL = RKS_TRAIT_MPI << 5,
} rks_region_trait;

/* Any region, the extra ones too. */
const rks_region *rks_region_at(const rks_defs *defs, uint32_t region);
/* RKS_WAITS_TO_* and RKS_TRAIT_* bits. */
uint8_t rks_region_traits(const rks_defs *defs, uint32_t index);

#endif
