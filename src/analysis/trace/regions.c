#include "analysis/trace/regions.h"

const rks_region *rks_region_at(const rks_defs *defs, uint32_t region)
{
    static const rks_region extra[RKS_EXTRA_REGIONS] = {
        [RKS_REGION_OUTSIDE] = {.name = "(outside any region)", .file = "", .role = RKS_ROLE_WORK},
        [RKS_REGION_FLUSH] = {.name = "(trace buffer flush)",
                              .file = "",
                              .role = RKS_ROLE_TRACER,
                              .group = RKS_GROUP_OTHER},
        [RKS_REGION_OFF] = {.name = "(measurement off)",
                            .file = "",
                            .role = RKS_ROLE_MEASUREMENT_OFF,
                            .group = RKS_GROUP_OTHER},
        [RKS_REGION_IO] = {.name = "(file I/O)",
                           .file = "",
                           .role = RKS_ROLE_IO,
                           .group = RKS_GROUP_IO},
    };
    return region < defs->region_count ? &defs->regions[region]
                                       : &extra[region - defs->region_count];
}

static bool communicates(const rks_region *region)
{
    return rks_region_has(region, RKS_IS_MPI | RKS_IS_SHMEM | RKS_IS_GROUP_CALL);
}

static uint8_t traits_of_role(rks_role role)
{
    switch (role) {
    case RKS_ROLE_MPI_INIT:
    case RKS_ROLE_SHMEM_INIT: return RKS_TRAIT_INIT;
    case RKS_ROLE_MPI_FINALIZE:
    case RKS_ROLE_SHMEM_FINALIZE: return RKS_TRAIT_FINALIZE;
    case RKS_ROLE_MPI_ISEND:
    case RKS_ROLE_MPI_IRECV: return RKS_TRAIT_STARTS;
    case RKS_ROLE_MEASUREMENT_OFF: return RKS_TRAIT_OFF;
    case RKS_ROLE_OMP_BARRIER:
    case RKS_ROLE_OMP_TASK:
    case RKS_ROLE_OMP_TASK_WAIT:
    case RKS_ROLE_OMP_CRITICAL:
    case RKS_ROLE_OMP_LOCK:
    case RKS_ROLE_OMP_UNLOCK:
    case RKS_ROLE_THREAD_LOCK:
    case RKS_ROLE_THREAD_UNLOCK:
    case RKS_ROLE_THREAD_BARRIER:
    case RKS_ROLE_THREAD_JOIN: return RKS_TRAIT_THREADS;
    default: return 0;
    }
}

uint8_t rks_region_traits(const rks_defs *defs, uint32_t index)
{
    const rks_region *region = rks_region_at(defs, index);
    return (communicates(region) ? RKS_TRAIT_MPI : 0) |
           (rks_region_has(region, RKS_IS_TRACER) ? RKS_TRAIT_TRACER : 0) |
           traits_of_role(region->role);
}

rks_account rks_region_account(const rks_region *region)
{
    switch (region->role) {
    case RKS_ROLE_MEASUREMENT_OFF: return RKS_UNKNOWN;
    case RKS_ROLE_GPU_SYNC:
    case RKS_ROLE_OMP_IDLE:
    case RKS_ROLE_THREAD_BLOCK:
    case RKS_ROLE_THREAD_JOIN: return RKS_IDLE;
    case RKS_ROLE_GPU_COPY:
    case RKS_ROLE_GPU_PAGEABLE_COPY: return RKS_TRANSFER;
    case RKS_ROLE_TRACER:
    case RKS_ROLE_THREAD_LOCK:
    case RKS_ROLE_THREAD_UNLOCK:
    case RKS_ROLE_THREAD_BARRIER:
    case RKS_ROLE_THREAD_OTHER: return RKS_OVERHEAD;
    default: break;
    }
    if (rks_region_has(region, RKS_IS_STARTUP)) return RKS_STARTUP;
    if (region->group == RKS_GROUP_IO) return RKS_IO;
    if (communicates(region)) return RKS_TRANSFER;
    return region->group == RKS_GROUP_OPENMP ? RKS_OVERHEAD : RKS_USEFUL;
}

rks_role rks_role_of_collective(uint64_t op)
{
    switch (op) {
    case OTF2_COLLECTIVE_OP_BARRIER: return RKS_ROLE_MPI_BARRIER;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV: return RKS_ROLE_MPI_ONE_TO_ALL;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV: return RKS_ROLE_MPI_ALL_TO_ONE;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN: return RKS_ROLE_MPI_SCAN;
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW: return RKS_ROLE_MPI_SOME_TO_SOME;
    default:
        return op >= OTF2_COLLECTIVE_OP_CREATE_HANDLE ? RKS_ROLE_MPI_COMM_CREATE
                                                      : RKS_ROLE_MPI_ALL_TO_ALL;
    }
}

bool rks_region_is_users(const rks_region *region)
{
    return region->group == RKS_GROUP_COMPUTE && region->role != RKS_ROLE_SLEEP &&
           region->role != RKS_ROLE_OPERATOR && region->role != RKS_ROLE_STEP &&
           region->otf2_role != OTF2_REGION_ROLE_WRAPPER;
}
