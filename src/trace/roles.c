/* Tracers disagree on what they tell of a region. Score-P gives a paradigm and a role. EZTrace
 * gives every region the user's paradigm. TAU calls anything MPI whose name holds "mpi", and writes
 * MPI_Send(). Fortran has mpi_send_ and MPI_Send_f08. So a name that is known decides, in any of
 * these spellings, and the paradigm and the OTF2 role decide the rest. */
#include "trace/roles.h"

#include "trace/role_names.h"
#include <ctype.h>
#include <string.h>

const rks_role_row rks_roles[RKS_ROLE_LIMIT] = {
#define ROW(name, key, group, properties) {key, RKS_GROUP_##group, properties},
    RKS_ROLES(ROW)
#undef ROW
};

/* A GPU kernel. OTF2 3.1 added this role, and 3.0's header lacks it. */
enum { OTF2_ROLE_KERNEL = 40 };

static bool is_for_gpu(OTF2_Paradigm paradigm)
{
    return paradigm == OTF2_PARADIGM_CUDA || paradigm == OTF2_PARADIGM_HIP ||
           paradigm == OTF2_PARADIGM_OPENCL || paradigm == OTF2_PARADIGM_OPENACC;
}

static bool is_own_work(OTF2_RegionRole role)
{
    switch ((int)role) {
    case OTF2_REGION_ROLE_UNKNOWN:
    case OTF2_REGION_ROLE_FUNCTION:
    case OTF2_REGION_ROLE_LOOP:
    case OTF2_REGION_ROLE_CODE:
    case OTF2_REGION_ROLE_PARALLEL:
    case OTF2_REGION_ROLE_TASK:
    case OTF2_REGION_ROLE_TASK_UNTIED:
    case OTF2_ROLE_KERNEL: return true;
    default: return false;
    }
}

static rks_role role_in_openmp(OTF2_RegionRole role)
{
    switch (role) {
    case OTF2_REGION_ROLE_PARALLEL: return RKS_ROLE_OMP_PARALLEL;
    case OTF2_REGION_ROLE_TASK:
    case OTF2_REGION_ROLE_TASK_UNTIED: return RKS_ROLE_OMP_TASK;
    case OTF2_REGION_ROLE_CRITICAL_SBLOCK:
    case OTF2_REGION_ROLE_ORDERED_SBLOCK: return RKS_ROLE_OMP_LOCKED_WORK;
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_IMPLICIT_BARRIER: return RKS_ROLE_OMP_BARRIER;
    case OTF2_REGION_ROLE_TASK_WAIT: return RKS_ROLE_OMP_TASK_WAIT;
    case OTF2_REGION_ROLE_CRITICAL:
    case OTF2_REGION_ROLE_ATOMIC:
    case OTF2_REGION_ROLE_ORDERED: return RKS_ROLE_OMP_CRITICAL;
    case OTF2_REGION_ROLE_WRAPPER:
    case OTF2_REGION_ROLE_FLUSH:
    case OTF2_REGION_ROLE_TASK_CREATE: return RKS_ROLE_OMP_OTHER;
    default: return RKS_ROLE_OMP_WORK;
    }
}

/* For a call of MPI whose name is not known. */
static rks_role role_in_mpi(OTF2_RegionRole role)
{
    switch (role) {
    case OTF2_REGION_ROLE_POINT2POINT: return RKS_ROLE_MPI_REQUEST;
    case OTF2_REGION_ROLE_RMA:
    case OTF2_REGION_ROLE_ATOMIC: return RKS_ROLE_MPI_WIN_ACCESS;
    case OTF2_REGION_ROLE_BARRIER: return RKS_ROLE_MPI_BARRIER;
    case OTF2_REGION_ROLE_COLL_ONE2ALL: return RKS_ROLE_MPI_ONE_TO_ALL;
    case OTF2_REGION_ROLE_COLL_ALL2ONE: return RKS_ROLE_MPI_ALL_TO_ONE;
    case OTF2_REGION_ROLE_COLL_ALL2ALL:
    case OTF2_REGION_ROLE_COLL_OTHER: return RKS_ROLE_MPI_SOME_TO_SOME;
    case OTF2_REGION_ROLE_FILE_IO:
    case OTF2_REGION_ROLE_FILE_IO_METADATA: return RKS_ROLE_MPI_FILE;
    default: return RKS_ROLE_MPI_OTHER;
    }
}

static rks_role role_in_shmem(OTF2_RegionRole role)
{
    switch (role) {
    case OTF2_REGION_ROLE_BARRIER: return RKS_ROLE_SHMEM_BARRIER;
    case OTF2_REGION_ROLE_COLL_ONE2ALL:
    case OTF2_REGION_ROLE_COLL_ALL2ONE:
    case OTF2_REGION_ROLE_COLL_ALL2ALL:
    case OTF2_REGION_ROLE_COLL_OTHER: return RKS_ROLE_SHMEM_COLLECTIVE;
    default: return RKS_ROLE_SHMEM_OTHER;
    }
}

static bool is_runtime_call(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 &&
           isupper((unsigned char)name[strlen(prefix)]);
}

/* rocprofv3 describes its kernels and the calls of HIP alike. */
static rks_role role_for_gpu(const rks_region *region)
{
    if (region->otf2_role == OTF2_REGION_ROLE_DATA_TRANSFER)
        return strstr(region->name, "Pageable") ? RKS_ROLE_GPU_PAGEABLE_COPY : RKS_ROLE_GPU_COPY;
    if (!is_own_work(region->otf2_role) || is_runtime_call(region->name, "hip") ||
        strncmp(region->name, "acc_", strlen("acc_")) == 0)
        return RKS_ROLE_GPU_OTHER;
    return strcasestr(region->name, "nccl") ? RKS_ROLE_GPU_COMMUNICATION : RKS_ROLE_GPU_KERNEL;
}

static rks_role role_from_tracer(const rks_region *region)
{
    OTF2_RegionRole role = region->otf2_role;
    if (region->paradigm == OTF2_PARADIGM_MPI)
        return role == OTF2_REGION_ROLE_ARTIFICIAL ? RKS_ROLE_PROGRAM : role_in_mpi(role);
    if (role == OTF2_REGION_ROLE_FILE_IO || role == OTF2_REGION_ROLE_FILE_IO_METADATA)
        return RKS_ROLE_IO;
    if (region->paradigm == OTF2_PARADIGM_OPENMP) return role_in_openmp(role);
    if (region->paradigm == OTF2_PARADIGM_SHMEM) return role_in_shmem(role);
    if (region->paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM)
        return role == OTF2_REGION_ROLE_ARTIFICIAL ? RKS_ROLE_PROGRAM : RKS_ROLE_TRACER;
    if (is_for_gpu(region->paradigm) || (int)role == OTF2_ROLE_KERNEL) return role_for_gpu(region);
    return is_own_work(role) ? RKS_ROLE_WORK : RKS_ROLE_RUNTIME;
}

/* Whether the tracer says no more than that this is some function. */
static bool is_undescribed(const rks_region *region)
{
    return region->otf2_role <= OTF2_REGION_ROLE_FUNCTION;
}

/* A program may have a read() or a close() of its own. Then the tracer knows its source. */
static bool may_be_from_libc(const rks_region *region)
{
    return region->line == 0 && region->paradigm != OTF2_PARADIGM_COMPILER &&
           region->otf2_role <= OTF2_REGION_ROLE_WRAPPER;
}

static bool has_own_role(const rks_region *region, rks_role named)
{
    if (named == RKS_ROLE_IO) return !may_be_from_libc(region);
    /* Score-P's OpenMP roles are exact but for calls of the API, and its idle threads. */
    return (rks_roles[named].properties & RKS_IS_OPENMP) && !is_undescribed(region) &&
           region->otf2_role != OTF2_REGION_ROLE_WRAPPER &&
           region->otf2_role != OTF2_REGION_ROLE_ARTIFICIAL;
}

void rks_region_classify(rks_region *region)
{
    rks_named_role named = rks_role_by_name(region->name);
    if (named.role == RKS_ROLE_LIMIT && region->paradigm == OTF2_PARADIGM_MPI &&
        is_undescribed(region) && strncmp(region->name, "MPI", strlen("MPI")) != 0)
        region->paradigm = OTF2_PARADIGM_USER;
    bool is_named = named.role != RKS_ROLE_LIMIT && !has_own_role(region, named.role);
    if (is_named && named.role == RKS_ROLE_MPI_OTHER) named.role = role_in_mpi(region->otf2_role);

    region->role = (uint8_t)(is_named ? named.role : role_from_tracer(region));
    region->group = (uint8_t)rks_roles[region->role].group;
    region->is_nonblocking = named.is_nonblocking;
    if (rks_region_has(region, RKS_IS_MPI)) region->paradigm = OTF2_PARADIGM_MPI;
    if (rks_region_has(region, RKS_IS_OPENMP)) region->paradigm = OTF2_PARADIGM_OPENMP;
    if (is_named && named.otf2_role && region->otf2_role <= OTF2_REGION_ROLE_WRAPPER)
        region->otf2_role = named.otf2_role;
}

rks_role rks_role_of_name(const char *name)
{
    rks_region region = {.name = name};
    rks_region_classify(&region);
    return (rks_role)region.role;
}

const char *rks_region_group_name(rks_region_group group)
{
    static const char *const names[RKS_GROUP_LIMIT] = {
        [RKS_GROUP_COMPUTE] = "compute",
        [RKS_GROUP_MPI_P2P] = "MPI point-to-point",
        [RKS_GROUP_MPI_COLLECTIVE] = "MPI collective",
        [RKS_GROUP_OPENMP] = "OpenMP",
        [RKS_GROUP_IO] = "I/O",
        [RKS_GROUP_OTHER] = "other",
    };
    return names[group];
}
