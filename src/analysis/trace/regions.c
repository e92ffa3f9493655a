#include "analysis/trace/regions.h"
#include <string.h>
#include <strings.h>

#define FUNCTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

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

bool rks_region_is_mpi_call(const rks_region *region, const char *const *functions)
{
    const size_t prefix = strlen("MPI_");
    if (strncasecmp(region->name, "MPI_", prefix) != 0) return false;
    for (const char *name = region->name + prefix; *functions; functions++) {
        size_t length = strlen(*functions);
        if (strncasecmp(name, *functions, length) != 0) continue;
        /* Fortran adds underscores, and the variants for large counts "_c". */
        const char *rest = name + length;
        if (!rest[strspn(rest, "_")] || *rest == '(' || strcmp(rest, "_c") == 0) return true;
    }
    return false;
}

bool rks_region_is_for_gpu(const rks_region *region)
{
    return region->paradigm == OTF2_PARADIGM_CUDA || region->paradigm == OTF2_PARADIGM_HIP ||
           region->paradigm == OTF2_PARADIGM_OPENCL || region->paradigm == OTF2_PARADIGM_OPENACC;
}

static uint8_t mpi_traits(const rks_region *region)
{
    if (rks_region_is_mpi_call(region, FUNCTIONS("Init", "Init_thread"))) return RKS_TRAIT_INIT;
    if (rks_region_is_mpi_call(region, FUNCTIONS("Finalize"))) return RKS_TRAIT_FINALIZE;
    if (rks_region_is_mpi_call(region, FUNCTIONS("Send", "Ssend"))) return RKS_WAITS_TO_SEND;
    if (rks_region_is_mpi_call(region, FUNCTIONS("Recv", "Mrecv", "Sendrecv", "Sendrecv_replace")))
        return RKS_WAITS_TO_RECEIVE;
    if (rks_region_is_mpi_call(region, FUNCTIONS("Waitall")))
        return RKS_WAITS_TO_RECEIVE | RKS_WAITS_TO_SEND | RKS_TRAIT_WAITS_FOR_ALL;
    if (rks_region_is_mpi_call(region, FUNCTIONS("Wait", "Waitany", "Waitsome")))
        return RKS_WAITS_TO_RECEIVE | RKS_WAITS_TO_SEND;
    return 0;
}

uint8_t rks_region_traits(const rks_defs *defs, uint32_t index)
{
    if (index >= defs->region_count)
        return index == defs->region_count + RKS_REGION_OUTSIDE ? 0 : RKS_TRAIT_TRACER;
    const rks_region *region = &defs->regions[index];
    if (region->paradigm == OTF2_PARADIGM_MPI) return RKS_TRAIT_MPI | mpi_traits(region);
    /* Score-P's own regions for the same two things. */
    if (strcmp(region->name, "TRACE BUFFER FLUSH") == 0 ||
        strcmp(region->name, "MEASUREMENT OFF") == 0)
        return RKS_TRAIT_TRACER;
    bool barrier = region->role == OTF2_REGION_ROLE_BARRIER ||
                   region->role == OTF2_REGION_ROLE_IMPLICIT_BARRIER;
    return barrier && region->paradigm == OTF2_PARADIGM_OPENMP ? RKS_TRAIT_TEAM_BARRIER : 0;
}
