#include "analysis/trace/regions.h"

const rks_region *rks_region_at(const rks_defs *defs, uint32_t region)
{
    static const rks_region extra[RKS_EXTRA_REGIONS] = {
        [RKS_REGION_OUTSIDE] = {.name = "(outside any region)", .file = ""},
        [RKS_REGION_FLUSH] = {.name = "(trace buffer flush)", .file = "", .group = RKS_GROUP_OTHER},
        [RKS_REGION_OFF] = {.name = "(measurement off)", .file = "", .group = RKS_GROUP_OTHER},
    };
    return region < defs->region_count ? &defs->regions[region]
                                       : &extra[region - defs->region_count];
}

static uint8_t traits_of_role(rks_role role)
{
    switch (role) {
    case RKS_ROLE_MPI_INIT: return RKS_TRAIT_INIT;
    case RKS_ROLE_MPI_FINALIZE: return RKS_TRAIT_FINALIZE;
    case RKS_ROLE_MPI_SEND: return RKS_WAITS_TO_SEND;
    case RKS_ROLE_MPI_RECV:
    case RKS_ROLE_MPI_MRECV:
    case RKS_ROLE_MPI_SENDRECV: return RKS_WAITS_TO_RECEIVE;
    case RKS_ROLE_MPI_WAITALL:
        return RKS_WAITS_TO_RECEIVE | RKS_WAITS_TO_SEND | RKS_TRAIT_WAITS_FOR_ALL;
    case RKS_ROLE_MPI_WAIT:
    case RKS_ROLE_MPI_WAITANY: return RKS_WAITS_TO_RECEIVE | RKS_WAITS_TO_SEND;
    case RKS_ROLE_TRACER:
    case RKS_ROLE_MEASUREMENT_OFF: return RKS_TRAIT_TRACER;
    case RKS_ROLE_OMP_BARRIER: return RKS_TRAIT_TEAM_BARRIER;
    default: return 0;
    }
}

uint8_t rks_region_traits(const rks_defs *defs, uint32_t index)
{
    if (index >= defs->region_count)
        return index == defs->region_count + RKS_REGION_OUTSIDE ? 0 : RKS_TRAIT_TRACER;
    const rks_region *region = &defs->regions[index];
    return (rks_region_has(region, RKS_IS_MPI) ? RKS_TRAIT_MPI : 0) | traits_of_role(region->role);
}
