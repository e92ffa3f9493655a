/* What a region means. This is the one place that interprets the names, roles and paradigms that
 * tracers give to regions: everything else reads `rks_region.role` and the role's row. */
#ifndef RKS_TRACE_ROLES_H
#define RKS_TRACE_ROLES_H

#include <otf2/OTF2_Definitions.h>
#include <stdbool.h>
#include <stdint.h>

/* What a timeline colours by. PV3D files store these numbers. */
typedef enum rks_region_group {
    RKS_GROUP_COMPUTE,
    RKS_GROUP_MPI_P2P,
    RKS_GROUP_MPI_COLLECTIVE,
    RKS_GROUP_OPENMP, /* the runtime's own time: barriers, locks, task management */
    RKS_GROUP_IO,
    RKS_GROUP_OTHER, /* MPI_Init and other management, the tracer, other runtimes */
    RKS_GROUP_LIMIT,
} rks_region_group;

/* What several roles have in common. */
typedef enum rks_role_property {
    RKS_IS_MPI = 1 << 0,
    RKS_IS_SHMEM = 1 << 1,
    RKS_IS_OPENMP = 1 << 2,
    RKS_IS_GPU = 1 << 3,        /* work on a device, or a call of its runtime */
    RKS_IS_TRACER = 1 << 4,     /* the tracer's own time */
    RKS_IS_STARTUP = 1 << 5,    /* start-up or finalisation */
    RKS_IS_COLLECTIVE = 1 << 6, /* every member of a group makes the call */
    RKS_SENDS = 1 << 7,
    RKS_RECEIVES = 1 << 8,
    RKS_COMPLETES = 1 << 9, /* it finishes requests that other calls began */
    RKS_POLLS = 1 << 10,    /* it returns at once, whether or not it succeeded */
    RKS_ACQUIRES = 1 << 11, /* it takes a lock, and may wait for that */
    RKS_RELEASES = 1 << 12,
    RKS_IS_GROUP_CALL = 1 << 13, /* communication of NCCL, RCCL or gloo */
} rks_role_property;

/* X(ROLE, its key in files, group, properties). Keys never change; the order carries no meaning. */
/* clang-format off */
#define RKS_ROLES(X) \
    X(WORK, "work", COMPUTE, 0) \
    X(SLEEP, "sleep", COMPUTE, 0) \
    X(RUNTIME, "runtime", OTHER, 0) /* allocation, and wrapped calls of other libraries */ \
    X(IO, "io", IO, 0) \
    X(TRACER, "tracer", OTHER, RKS_IS_TRACER) \
    X(MEASUREMENT_OFF, "measurement_off", OTHER, RKS_IS_TRACER) \
    X(PROGRAM, "program", OTHER, 0) /* a tracer's frame around a whole program or thread */ \
    \
    X(MPI_INIT, "mpi_init", OTHER, RKS_IS_MPI | RKS_IS_STARTUP) \
    X(MPI_FINALIZE, "mpi_finalize", OTHER, RKS_IS_MPI | RKS_IS_STARTUP) \
    X(MPI_OTHER, "mpi_other", OTHER, RKS_IS_MPI) \
    X(MPI_SEND, "mpi_send", MPI_P2P, RKS_IS_MPI | RKS_SENDS) /* may wait for its receiver */ \
    X(MPI_BUFFERED_SEND, "mpi_buffered_send", MPI_P2P, RKS_IS_MPI | RKS_SENDS) /* never does */ \
    X(MPI_RECV, "mpi_recv", MPI_P2P, RKS_IS_MPI | RKS_RECEIVES) \
    X(MPI_MRECV, "mpi_mrecv", MPI_P2P, RKS_IS_MPI | RKS_RECEIVES) \
    X(MPI_SENDRECV, "mpi_sendrecv", MPI_P2P, RKS_IS_MPI | RKS_SENDS | RKS_RECEIVES) \
    X(MPI_ISEND, "mpi_isend", MPI_P2P, RKS_IS_MPI | RKS_SENDS) \
    X(MPI_IRECV, "mpi_irecv", MPI_P2P, RKS_IS_MPI | RKS_RECEIVES) \
    X(MPI_IMRECV, "mpi_imrecv", MPI_P2P, RKS_IS_MPI | RKS_RECEIVES) \
    X(MPI_REQUEST, "mpi_request", MPI_P2P, RKS_IS_MPI) /* Send_init, Cancel, Request_free */ \
    X(MPI_START, "mpi_start", MPI_P2P, RKS_IS_MPI) \
    X(MPI_PROBE, "mpi_probe", MPI_P2P, RKS_IS_MPI) \
    X(MPI_MPROBE, "mpi_mprobe", MPI_P2P, RKS_IS_MPI) \
    X(MPI_IPROBE, "mpi_iprobe", MPI_P2P, RKS_IS_MPI | RKS_POLLS) \
    X(MPI_IMPROBE, "mpi_improbe", MPI_P2P, RKS_IS_MPI | RKS_POLLS) \
    X(MPI_WAIT, "mpi_wait", MPI_P2P, RKS_IS_MPI | RKS_COMPLETES) \
    X(MPI_WAITALL, "mpi_waitall", MPI_P2P, RKS_IS_MPI | RKS_COMPLETES) \
    X(MPI_WAITANY, "mpi_waitany", MPI_P2P, RKS_IS_MPI | RKS_COMPLETES) /* and Waitsome */ \
    X(MPI_TEST, "mpi_test", MPI_P2P, RKS_IS_MPI | RKS_COMPLETES | RKS_POLLS) \
    \
    X(MPI_BARRIER, "mpi_barrier", MPI_COLLECTIVE, RKS_MPI_COLLECTIVE) \
    X(MPI_ALL_TO_ALL, "mpi_all_to_all", MPI_COLLECTIVE, RKS_MPI_COLLECTIVE) \
    /* Alltoallv and w: a rank needs only those from which it takes data. */ \
    X(MPI_SOME_TO_SOME, "mpi_some_to_some", MPI_COLLECTIVE, RKS_MPI_COLLECTIVE) \
    X(MPI_ONE_TO_ALL, "mpi_one_to_all", MPI_COLLECTIVE, RKS_MPI_COLLECTIVE) \
    X(MPI_ALL_TO_ONE, "mpi_all_to_one", MPI_COLLECTIVE, RKS_MPI_COLLECTIVE) \
    X(MPI_SCAN, "mpi_scan", MPI_COLLECTIVE, RKS_MPI_COLLECTIVE) \
    X(MPI_NEIGHBOURS, "mpi_neighbours", MPI_COLLECTIVE, RKS_MPI_COLLECTIVE) \
    X(MPI_COMM_CREATE, "mpi_comm_create", OTHER, RKS_MPI_COLLECTIVE) \
    \
    X(MPI_WIN_CREATE, "mpi_win_create", OTHER, RKS_MPI_COLLECTIVE) \
    X(MPI_WIN_FREE, "mpi_win_free", OTHER, RKS_MPI_COLLECTIVE) \
    X(MPI_WIN_ACCESS, "mpi_win_access", MPI_P2P, RKS_IS_MPI) /* Put, Get, Accumulate */ \
    X(MPI_WIN_FENCE, "mpi_win_fence", MPI_P2P, RKS_MPI_COLLECTIVE) \
    X(MPI_WIN_POST, "mpi_win_post", MPI_P2P, RKS_IS_MPI) \
    X(MPI_WIN_START, "mpi_win_start", MPI_P2P, RKS_IS_MPI) \
    X(MPI_WIN_COMPLETE, "mpi_win_complete", MPI_P2P, RKS_IS_MPI) \
    X(MPI_WIN_WAIT, "mpi_win_wait", MPI_P2P, RKS_IS_MPI) \
    X(MPI_WIN_TEST, "mpi_win_test", MPI_P2P, RKS_IS_MPI | RKS_POLLS) \
    X(MPI_WIN_LOCK, "mpi_win_lock", MPI_P2P, RKS_IS_MPI | RKS_ACQUIRES) \
    X(MPI_WIN_UNLOCK, "mpi_win_unlock", MPI_P2P, RKS_IS_MPI | RKS_RELEASES) \
    X(MPI_WIN_FLUSH, "mpi_win_flush", MPI_P2P, RKS_IS_MPI) \
    \
    X(MPI_FILE, "mpi_file", IO, RKS_IS_MPI) \
    X(MPI_FILE_COLLECTIVE, "mpi_file_collective", IO, RKS_MPI_COLLECTIVE) /* moves data */ \
    /* Open, close, sync, set_view and the like. */ \
    X(MPI_FILE_MANAGE, "mpi_file_manage", IO, RKS_MPI_COLLECTIVE) \
    \
    X(SHMEM_INIT, "shmem_init", OTHER, RKS_IS_SHMEM | RKS_IS_STARTUP) \
    X(SHMEM_FINALIZE, "shmem_finalize", OTHER, RKS_IS_SHMEM | RKS_IS_STARTUP) \
    X(SHMEM_BARRIER, "shmem_barrier", MPI_COLLECTIVE, RKS_IS_SHMEM | RKS_IS_COLLECTIVE) \
    X(SHMEM_COLLECTIVE, "shmem_collective", MPI_COLLECTIVE, RKS_IS_SHMEM | RKS_IS_COLLECTIVE) \
    X(SHMEM_OTHER, "shmem_other", MPI_P2P, RKS_IS_SHMEM) \
    \
    /* The exclusive time of the first four is the program's own work. */ \
    X(OMP_PARALLEL, "omp_parallel", COMPUTE, RKS_IS_OPENMP) \
    X(OMP_WORK, "omp_work", COMPUTE, RKS_IS_OPENMP) /* a loop, section or single */ \
    X(OMP_TASK, "omp_task", COMPUTE, RKS_IS_OPENMP) \
    X(OMP_LOCKED_WORK, "omp_locked_work", COMPUTE, RKS_IS_OPENMP) /* inside a critical section */ \
    X(OMP_BARRIER, "omp_barrier", OPENMP, RKS_IS_OPENMP) \
    X(OMP_TASK_WAIT, "omp_task_wait", OPENMP, RKS_IS_OPENMP) \
    X(OMP_CRITICAL, "omp_critical", OPENMP, RKS_IS_OPENMP | RKS_ACQUIRES) /* ordered, atomic too */ \
    X(OMP_LOCK, "omp_lock", OPENMP, RKS_IS_OPENMP | RKS_ACQUIRES) \
    X(OMP_UNLOCK, "omp_unlock", OPENMP, RKS_IS_OPENMP | RKS_RELEASES) \
    X(OMP_IDLE, "omp_idle", OPENMP, RKS_IS_OPENMP) \
    X(OMP_OTHER, "omp_other", OPENMP, RKS_IS_OPENMP) \
    \
    X(THREAD_LOCK, "thread_lock", OTHER, RKS_ACQUIRES) \
    X(THREAD_UNLOCK, "thread_unlock", OTHER, RKS_RELEASES) \
    X(THREAD_BARRIER, "thread_barrier", OTHER, 0) \
    X(THREAD_JOIN, "thread_join", OTHER, 0) \
    X(THREAD_BLOCK, "thread_block", OTHER, 0) /* on a condition or a semaphore */ \
    X(THREAD_OTHER, "thread_other", OTHER, 0) \
    \
    X(GPU_KERNEL, "gpu_kernel", COMPUTE, RKS_IS_GPU) \
    X(GPU_COMMUNICATION, "gpu_communication", MPI_COLLECTIVE, /* a kernel of NCCL or RCCL */ \
      RKS_IS_GPU | RKS_IS_GROUP_CALL | RKS_SENDS | RKS_RECEIVES) \
    X(GPU_COPY, "gpu_copy", IO, RKS_IS_GPU) /* on the device; a memset too */ \
    X(GPU_PAGEABLE_COPY, "gpu_pageable_copy", IO, RKS_IS_GPU) \
    X(GPU_LAUNCH, "gpu_launch", OTHER, RKS_IS_GPU) \
    X(GPU_COPY_CALL, "gpu_copy_call", OTHER, RKS_IS_GPU) /* it launches a copy, and may wait */ \
    X(GPU_SYNC, "gpu_sync", OTHER, RKS_IS_GPU) \
    X(GPU_SETUP, "gpu_setup", OTHER, RKS_IS_GPU | RKS_IS_STARTUP) /* contexts and programs */ \
    X(GPU_OTHER, "gpu_other", OTHER, RKS_IS_GPU) \
    \
    X(GROUP_ISSUE, "group_issue", OTHER, 0) /* PyTorch's call that enqueues an operation */ \
    X(GROUP_WAIT, "group_wait", MPI_COLLECTIVE, RKS_IS_GROUP_CALL | RKS_COMPLETES) \
    X(OPERATOR, "operator", COMPUTE, 0) /* one of PyTorch's own */ \
    X(STEP, "step", COMPUTE, 0) \
    X(DATA_LOADER, "data_loader", COMPUTE, 0)
/* clang-format on */

#define RKS_MPI_COLLECTIVE (RKS_IS_MPI | RKS_IS_COLLECTIVE)

typedef enum rks_role {
#define RKS_ROLE_NAME(name, key, group, properties) RKS_ROLE_##name,
    RKS_ROLES(RKS_ROLE_NAME) RKS_ROLE_LIMIT
#undef RKS_ROLE_NAME
} rks_role;

typedef struct rks_role_row {
    const char *key;
    rks_region_group group;
    uint32_t properties; /* rks_role_property bits */
} rks_role_row;

extern const rks_role_row rks_roles[RKS_ROLE_LIMIT];

typedef struct rks_region {
    uint64_t id;
    const char *name;
    const char *file;
    uint32_t line; /* 0 if unknown */
    uint32_t end_line;
    uint32_t same_as; /* the first region with this name, to merge by */
    /* These two are the tracer's word, put right where the name shows it to be wrong. */
    OTF2_Paradigm paradigm;
    OTF2_RegionRole otf2_role;
    uint8_t role;  /* rks_role */
    uint8_t group; /* that of the role */
    /* A collective or file call that only begins its work, such as MPI_Iallreduce. */
    bool is_nonblocking;
} rks_region;

/* Whether the region's role has any of these rks_role_property bits. */
static inline bool rks_region_has(const rks_region *region, uint32_t properties)
{
    return rks_roles[region->role].properties & properties;
}

/* Fills in the rest of a region whose name, line, paradigm and OTF2 role are set. */
void rks_region_classify(rks_region *region);

/* The role of a function that is known by its name alone. */
rks_role rks_role_of_name(const char *name);

/* "compute", "MPI point-to-point", "MPI collective", "OpenMP", "I/O" or "other". */
const char *rks_region_group_name(rks_region_group group);

#endif
