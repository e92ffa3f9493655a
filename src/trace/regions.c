/* Says what kind of work each region is. */
#include "trace/resolve.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Names after "MPI_". Each also stands for its non-blocking, persistent and vector forms. */
static const struct mpi_family {
    OTF2_RegionRole role;
    const char *stems;
} mpi_families[] = {
    {OTF2_REGION_ROLE_POINT2POINT,
     " send bsend ssend rsend recv mrecv sendrecv sendrecv_replace probe mprobe wait waitall"
     " waitany waitsome test testall testany testsome start startall cancel request_free psend"
     " precv pready parrived "},
    {OTF2_REGION_ROLE_BARRIER, " barrier "},
    {OTF2_REGION_ROLE_COLL_ONE2ALL, " bcast scatter "},
    {OTF2_REGION_ROLE_COLL_ALL2ONE, " reduce gather "},
    {OTF2_REGION_ROLE_COLL_ALL2ALL,
     " allreduce allgather alltoall reduce_scatter reduce_scatter_block "},
    {OTF2_REGION_ROLE_COLL_OTHER, " scan exscan neighbor_allgather neighbor_alltoall "},
    {OTF2_REGION_ROLE_RMA,
     " put get rput rget accumulate raccumulate get_accumulate rget_accumulate fetch_and_op"
     " compare_and_swap win_fence win_start win_complete win_post win_wait win_lock win_unlock"
     " win_lock_all win_unlock_all win_flush win_flush_all win_flush_local win_sync "},
};

static OTF2_RegionRole role_of_stem(const char *stem, size_t length)
{
    for (size_t at = 0; length > 0 && at < RKS_COUNT(mpi_families); at++) {
        for (const char *word = mpi_families[at].stems; word[1]; word = strchr(word + 1, ' '))
            if (strncasecmp(word + 1, stem, length) == 0 && word[1 + length] == ' ')
                return mpi_families[at].role;
    }
    return OTF2_REGION_ROLE_UNKNOWN;
}

/* `name` follows "MPI_". Tracers write MPI_Isend, mpi_isend_ and MPI_Isend(). */
static OTF2_RegionRole role_of_mpi_name(const char *name)
{
    if (strncasecmp(name, "file_", 5) == 0) return OTF2_REGION_ROLE_FILE_IO;
    size_t length = strcspn(name, " (");
    while (length > 0 && name[length - 1] == '_')
        length--;
    if (length > 2 && strncasecmp(name + length - 2, "_c", 2) == 0) length -= 2;
    if (length > 5 && strncasecmp(name + length - 5, "_init", 5) == 0) length -= 5;
    if (length > 0 && strchr("vwVW", name[length - 1]) &&
        role_of_stem(name, length - 1) != OTF2_REGION_ROLE_UNKNOWN)
        length--;
    OTF2_RegionRole role = role_of_stem(name, length);
    if (role != OTF2_REGION_ROLE_UNKNOWN || tolower((unsigned char)name[0]) != 'i') return role;
    return role_of_mpi_name(name + 1);
}

static void recognise_mpi(rks_region *region)
{
    if (strncasecmp(region->name, "MPI_", 4) != 0 || strlen(region->name) > 64) return;
    OTF2_RegionRole role = role_of_mpi_name(region->name + 4);
    /* A program's own mpi_setup() is not MPI's. */
    if (role == OTF2_REGION_ROLE_UNKNOWN && strncmp(region->name, "MPI_", 4) != 0) return;
    region->paradigm = OTF2_PARADIGM_MPI;
    if (role != OTF2_REGION_ROLE_UNKNOWN && region->role <= OTF2_REGION_ROLE_WRAPPER)
        region->role = role;
}

static rks_region_group group_of_mpi(OTF2_RegionRole role)
{
    switch (role) {
    case OTF2_REGION_ROLE_POINT2POINT:
    case OTF2_REGION_ROLE_RMA: return RKS_GROUP_MPI_P2P;
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_COLL_ONE2ALL:
    case OTF2_REGION_ROLE_COLL_ALL2ONE:
    case OTF2_REGION_ROLE_COLL_ALL2ALL:
    case OTF2_REGION_ROLE_COLL_OTHER: return RKS_GROUP_MPI_COLLECTIVE;
    default: return RKS_GROUP_OTHER;
    }
}

/* The exclusive time of a loop or a task is the program's own work. */
static rks_region_group group_of_openmp(OTF2_RegionRole role)
{
    switch (role) {
    case OTF2_REGION_ROLE_WRAPPER:
    case OTF2_REGION_ROLE_CRITICAL:
    case OTF2_REGION_ROLE_ATOMIC:
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
    case OTF2_REGION_ROLE_FLUSH:
    case OTF2_REGION_ROLE_ORDERED:
    case OTF2_REGION_ROLE_TASK_CREATE:
    case OTF2_REGION_ROLE_TASK_WAIT: return RKS_GROUP_OPENMP;
    default: return RKS_GROUP_COMPUTE;
    }
}

/* A GPU kernel. OTF2 3.1 added this role, and 3.0's header lacks it. */
enum { ROLE_KERNEL = 40 };

static rks_region_group group_of(const rks_region *region)
{
    if (region->role == OTF2_REGION_ROLE_FILE_IO ||
        region->role == OTF2_REGION_ROLE_FILE_IO_METADATA)
        return RKS_GROUP_IO;
    if (region->paradigm == OTF2_PARADIGM_MPI) return group_of_mpi(region->role);
    if (region->paradigm == OTF2_PARADIGM_OPENMP) return group_of_openmp(region->role);
    if (region->paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM ||
        strcmp(region->name, "EZTrace finalize") == 0)
        return RKS_GROUP_OTHER;
    if ((int)region->role == ROLE_KERNEL) return RKS_GROUP_COMPUTE;
    switch (region->role) {
    case OTF2_REGION_ROLE_UNKNOWN:
    case OTF2_REGION_ROLE_FUNCTION:
    case OTF2_REGION_ROLE_LOOP:
    case OTF2_REGION_ROLE_CODE:
    case OTF2_REGION_ROLE_PARALLEL:
    case OTF2_REGION_ROLE_TASK:
    case OTF2_REGION_ROLE_TASK_UNTIED: return RKS_GROUP_COMPUTE;
    default: return RKS_GROUP_OTHER;
    }
}

const char *rks_region_group_name(rks_region_group group)
{
    static const char *const names[RKS_GROUP_LIMIT] = {
        "compute", "MPI point-to-point", "MPI collective", "OpenMP", "I/O", "other"};
    return names[group];
}

bool rks_resolve_regions(rks_defs *defs)
{
    rks_names names = {0};
    RKS_ARRAY(uint32_t) firsts = {0};
    bool fine = RKS_RESOLVE_ARRAY(defs, regions, region_count, REGION) != NULL;
    for (uint32_t at = 0; fine && at < defs->region_count; at++) {
        const rks_def *record = rks_defs_record(defs, RKS_TYPE_REGION, at);
        const struct rks_def_Region *fields = RKS_DEF_FIELDS(Region, record);
        rks_region *region = &defs->regions[at];
        *region = (rks_region){
            .id = record->id,
            .name = rks_defs_string(defs, fields->name),
            .file = rks_defs_string(defs, fields->sourceFile),
            .line = fields->beginLineNumber == UINT32_MAX ? 0 : (uint32_t)fields->beginLineNumber,
            .end_line = fields->endLineNumber == UINT32_MAX ? 0 : (uint32_t)fields->endLineNumber,
            .paradigm = (OTF2_Paradigm)fields->paradigm,
            .role = (OTF2_RegionRole)fields->regionRole,
        };
        recognise_mpi(region);
        region->group = (uint8_t)group_of(region);
        uint32_t name = rks_names_add(&names, region->name, strlen(region->name));
        fine = name != RKS_NONE && (name < firsts.count || rks_array_push(&firsts, at));
        if (fine) region->same_as = firsts.items[name];
    }
    rks_names_release(&names);
    free(firsts.items);
    return fine;
}
