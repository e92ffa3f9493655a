/* Regions as the analysis sees them: merged by name, with a few of its own, and what each does. */
#ifndef RKS_ANALYSIS_TRACE_REGIONS_H
#define RKS_ANALYSIS_TRACE_REGIONS_H

#include "analysis/trace/wait_states.h"
#include "trace/defs.h"

/* These follow the trace's own regions: add `defs->region_count`. */
enum { RKS_REGION_OUTSIDE, RKS_REGION_FLUSH, RKS_REGION_OFF, RKS_REGION_IO, RKS_EXTRA_REGIONS };

/* A call path has the traits of all its regions. */
typedef enum rks_region_trait {
    RKS_TRAIT_MPI = 1 << 0, /* or another library of communication */
    RKS_TRAIT_INIT = 1 << 1,
    RKS_TRAIT_FINALIZE = 1 << 2,
    RKS_TRAIT_TRACER = 1 << 3,
    RKS_TRAIT_OFF = 1 << 4,     /* nothing was recorded */
    RKS_TRAIT_THREADS = 1 << 5, /* it bears on how threads wait for each other */
    RKS_TRAIT_STARTS = 1 << 6,  /* it only starts a request */
} rks_region_trait;

/* Any region, the extra ones too. */
const rks_region *rks_region_at(const rks_defs *defs, uint32_t region);
/* RKS_TRAIT_* bits. */
uint8_t rks_region_traits(const rks_defs *defs, uint32_t index);
/* Where the time in a region goes, as far as it is not found to be waiting. */
rks_account rks_region_account(const rks_region *region);
/* The role of the calls that make an OTF2_CollectiveOp. */
rks_role rks_role_of_collective(uint64_t op);
/* Whether it is code that the user wrote, and not a library's or a runtime's. */
bool rks_region_is_users(const rks_region *region);

#endif
