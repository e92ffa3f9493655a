#include "trace/role_names.h"

#include "base/array.h"
#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 63 };

/* `names` are in lower case, with '|' before and after each. One that ends in '*' is a prefix. */
typedef struct family {
    rks_role role;
    OTF2_RegionRole otf2_role;
    const char *names;
} family;

#define FAMILY(role, otf2_role, names)                                                             \
    {                                                                                              \
        RKS_ROLE_##role, OTF2_REGION_ROLE_##otf2_role, "|" names "|"                               \
    }

/* What follows "MPI_". A collective also stands for its non-blocking and persistent forms. */
static const family mpi_families[] = {
    FAMILY(MPI_INIT, UNKNOWN, "init|init_thread|session_init"),
    FAMILY(MPI_FINALIZE, UNKNOWN, "finalize|session_finalize"),
    FAMILY(MPI_SEND, POINT2POINT, "send|ssend"),
    FAMILY(MPI_BUFFERED_SEND, POINT2POINT, "bsend|rsend"),
    FAMILY(MPI_RECV, POINT2POINT, "recv"),
    FAMILY(MPI_MRECV, POINT2POINT, "mrecv"),
    FAMILY(MPI_SENDRECV, POINT2POINT, "sendrecv|sendrecv_replace"),
    FAMILY(MPI_ISEND, POINT2POINT, "isend|issend|ibsend|irsend|isendrecv|isendrecv_replace"),
    FAMILY(MPI_IRECV, POINT2POINT, "irecv"),
    FAMILY(MPI_IMRECV, POINT2POINT, "imrecv"),
    FAMILY(MPI_REQUEST, POINT2POINT,
           "send_init|ssend_init|bsend_init|rsend_init|recv_init|psend_init|precv_init|pready*|"
           "parrived|cancel|request_free"),
    FAMILY(MPI_START, POINT2POINT, "start|startall"),
    FAMILY(MPI_PROBE, POINT2POINT, "probe"),
    FAMILY(MPI_MPROBE, POINT2POINT, "mprobe"),
    FAMILY(MPI_IPROBE, POINT2POINT, "iprobe"),
    FAMILY(MPI_IMPROBE, POINT2POINT, "improbe"),
    FAMILY(MPI_WAIT, POINT2POINT, "wait"),
    FAMILY(MPI_WAITALL, POINT2POINT, "waitall"),
    FAMILY(MPI_WAITANY, POINT2POINT, "waitany|waitsome"),
    FAMILY(MPI_TEST, POINT2POINT, "test|testall|testany|testsome|request_get_status"),
    FAMILY(MPI_BARRIER, BARRIER, "barrier"),
    FAMILY(MPI_ALL_TO_ALL, COLL_ALL2ALL,
           "allreduce|allgather|allgatherv|alltoall|reduce_scatter|reduce_scatter_block"),
    FAMILY(MPI_SOME_TO_SOME, COLL_ALL2ALL, "alltoallv|alltoallw"),
    FAMILY(MPI_ONE_TO_ALL, COLL_ONE2ALL, "bcast|scatter|scatterv"),
    FAMILY(MPI_ALL_TO_ONE, COLL_ALL2ONE, "reduce|gather|gatherv"),
    FAMILY(MPI_SCAN, COLL_OTHER, "scan|exscan"),
    FAMILY(MPI_NEIGHBOURS, COLL_OTHER,
           "neighbor_allgather|neighbor_allgatherv|neighbor_alltoall|neighbor_alltoallv|"
           "neighbor_alltoallw"),
    FAMILY(MPI_COMM_CREATE, UNKNOWN,
           "comm_dup|comm_dup_with_info|comm_split|comm_split_type|comm_create|comm_create_group|"
           "cart_create|cart_sub|graph_create|dist_graph_create|dist_graph_create_adjacent|"
           "intercomm_create|intercomm_merge"),
    FAMILY(MPI_WIN_CREATE, UNKNOWN,
           "win_create|win_create_dynamic|win_allocate|win_allocate_shared"),
    FAMILY(MPI_WIN_FREE, UNKNOWN, "win_free"),
    FAMILY(MPI_WIN_ACCESS, RMA,
           "put|get|rput|rget|accumulate|raccumulate|get_accumulate|rget_accumulate|fetch_and_op|"
           "compare_and_swap"),
    FAMILY(MPI_WIN_FENCE, RMA, "win_fence"),
    FAMILY(MPI_WIN_POST, RMA, "win_post"),
    FAMILY(MPI_WIN_START, RMA, "win_start"),
    FAMILY(MPI_WIN_COMPLETE, RMA, "win_complete"),
    FAMILY(MPI_WIN_WAIT, RMA, "win_wait"),
    FAMILY(MPI_WIN_TEST, RMA, "win_test"),
    FAMILY(MPI_WIN_LOCK, RMA, "win_lock|win_lock_all"),
    FAMILY(MPI_WIN_UNLOCK, RMA, "win_unlock|win_unlock_all"),
    FAMILY(MPI_WIN_FLUSH, RMA, "win_flush*|win_sync"),
    FAMILY(MPI_FILE_COLLECTIVE, FILE_IO,
           "file_read_all*|file_read_at_all*|file_read_ordered*|file_iread_all|file_iread_at_all|"
           "file_write_all*|file_write_at_all*|file_write_ordered*|file_iwrite_all|"
           "file_iwrite_at_all"),
    FAMILY(MPI_FILE_MANAGE, FILE_IO,
           "file_open|file_close|file_sync|file_set_view|file_set_size|file_set_info|"
           "file_set_atomicity|file_preallocate|file_seek_shared"),
    FAMILY(MPI_FILE, FILE_IO, "file_*"),
};

/* The first that fits counts. */
static const family other_families[] = {
    FAMILY(TRACER, UNKNOWN, "trace buffer flush|eztrace finalize|flush_cupti_activity_buffer"),
    FAMILY(MEASUREMENT_OFF, UNKNOWN, "measurement off"),
    FAMILY(SLEEP, UNKNOWN, "sleep|usleep|nanosleep|clock_nanosleep|sched_yield"),
    FAMILY(IO, FILE_IO,
           "read|write|pread|pwrite|pread64|pwrite64|readv|writev|preadv|pwritev|fread|fwrite|"
           "fsync|fdatasync|fflush"),
    FAMILY(IO, FILE_IO_METADATA,
           "open|open64|openat|openat64|creat|creat64|close|lseek|lseek64|fopen|fopen64|fclose|"
           "fseek|dup|dup2|dup3"),

    FAMILY(SHMEM_INIT, UNKNOWN, "shmem_init|shmem_init_thread|start_pes"),
    FAMILY(SHMEM_FINALIZE, UNKNOWN, "shmem_finalize"),
    FAMILY(SHMEM_BARRIER, BARRIER, "shmem_barrier|shmem_barrier_all|shmem_sync|shmem_sync_all"),

    /* Score-P and TAU write "!$omp", EZTrace "OpenMP". */
    FAMILY(OMP_PARALLEL, PARALLEL, "!$omp parallel*|openmp parallel"),
    FAMILY(OMP_BARRIER, IMPLICIT_BARRIER, "!$omp implicit barrier*|openmp implicit barrier"),
    FAMILY(OMP_BARRIER, BARRIER, "!$omp barrier*|!$omp wait_barrier*|openmp barrier"),
    FAMILY(OMP_TASK_WAIT, TASK_WAIT,
           "!$omp taskwait*|!$omp taskgroup*|!$omp wait_task*|openmp task wait"),
    FAMILY(OMP_LOCKED_WORK, CRITICAL_SBLOCK, "!$omp critical sblock*|!$omp ordered sblock*"),
    FAMILY(OMP_CRITICAL, CRITICAL,
           "!$omp critical*|!$omp ordered*|!$omp atomic*|!$omp wait_*|openmp critical|"
           "openmp ordered"),
    FAMILY(OMP_LOCK, WRAPPER,
           "omp_set_lock|omp_set_nest_lock|openmp set lock|openmp set nest lock|"
           "openmp acquire mutex"),
    FAMILY(OMP_UNLOCK, WRAPPER,
           "omp_unset_lock|omp_unset_nest_lock|openmp unset lock|openmp unset nest lock"),
    FAMILY(OMP_IDLE, UNKNOWN, "!$omp idle"),
    FAMILY(OMP_OTHER, WRAPPER,
           "!$omp create task*|!$omp flush*|openmp task create|openmp untied task create|"
           "openmp test lock|openmp test nest lock"),
    FAMILY(OMP_TASK, TASK, "!$omp task*|openmp task|openmp task run|openmp untied  task run"),
    FAMILY(OMP_WORK, UNKNOWN,
           "!$omp for*|!$omp do*|!$omp loop*|!$omp section*|!$omp single*|!$omp master*|"
           "!$omp workshare*|!$omp implicit task*|openmp for|openmp loop|openmp section|"
           "openmp workshare|openmp implicit task"),

    FAMILY(THREAD_LOCK, WRAPPER,
           "pthread_mutex_lock|pthread_mutex_timedlock|pthread_spin_lock|pthread_rwlock_rdlock|"
           "pthread_rwlock_wrlock"),
    FAMILY(THREAD_UNLOCK, WRAPPER,
           "pthread_mutex_unlock|pthread_spin_unlock|pthread_rwlock_unlock"),
    FAMILY(THREAD_BARRIER, WRAPPER, "pthread_barrier_wait"),
    FAMILY(THREAD_JOIN, THREAD_WAIT, "pthread_join|__pthread_clockjoin_ex|std::thread::join"),
    FAMILY(THREAD_BLOCK, WRAPPER,
           "pthread_cond_wait|pthread_cond_timedwait|pthread_cond_clockwait|sem_wait|sem_timedwait|"
           "std::condition_variable::wait*|[blocked]"),
    /* XLA's. A name ends at its first bracket, so the last is "Execute (wait for completion)". */
    FAMILY(THREAD_BLOCK, WRAPPER,
           "wait for launchondevice completion|wait: pending_threads*|thunkexecutor::execute "),
    FAMILY(THREAD_OTHER, WRAPPER,
           "pthread_create|pthread_detach|pthread_exit|pthread_cancel|pthread_mutex_*|"
           "pthread_cond_*|pthread_spin_*|pthread_rwlock_*|sem_post"),

    FAMILY(GPU_LAUNCH, WRAPPER,
           "cudalaunch*|culaunch*|cudagraphlaunch*|cugraphlaunch*|hiplaunch*|hipextlaunch*|"
           "hipmodulelaunch*|hipextmodulelaunch*|hipgraphlaunch*|clenqueuendrangekernel|"
           "clenqueuetask|cudamemset*|cumemset*|hipmemset*"),
    FAMILY(GPU_COPY_CALL, WRAPPER,
           "cudamemcpy*|cumemcpy*|hipmemcpy*|clenqueueread*|clenqueuewrite*|clenqueuecopy*|"
           "clenqueuemap*"),
    /* Releasing a device's memory waits for all of its work. */
    FAMILY(GPU_SYNC, WRAPPER,
           "cudadevicesynchronize*|cudastreamsynchronize*|cudaeventsynchronize*|"
           "cudathreadsynchronize|cuctxsynchronize*|custreamsynchronize*|cueventsynchronize|"
           "hipdevicesynchronize|hipstreamsynchronize*|hipeventsynchronize|clfinish|"
           "clwaitforevents|acc_wait*|cudafree|cumemfree|cumemfree_v2|hipfree"),
    /* A runtime makes its context in its first call, which is usually one that asks about devices.
     */
    FAMILY(GPU_SETUP, WRAPPER,
           "cuinit|cudeviceprimaryctx*|cuctxcreate*|cuctxdestroy*|cumoduleload*|culibraryload*|"
           "cudainitdevice|cudadevicereset|cudagetdevicecount|cudagetdeviceproperties*|"
           "cudadevicegetstreampriorityrange|hipinit|hipctxcreate|hipmoduleload*|hipgetdevicecount|"
           "clgetplatformids|clgetdeviceids|clcreatecontext*|clcreatecommandqueue*|clbuildprogram|"
           "acc_init*|acc_device_init*|acc_shutdown*"),
    FAMILY(GPU_COPY, DATA_TRANSFER, "memory_copy_*"),
    FAMILY(OPERATOR, UNKNOWN, "aten::*"),
    FAMILY(STEP, UNKNOWN, "profilerstep"),
    FAMILY(GROUP_ISSUE, UNKNOWN, "c10d::*|nccl:*|record_param_comms"),
    FAMILY(GROUP_WAIT, UNKNOWN, "wait for gloo:*|gloo:*"),
};

static bool lists(const char *names, const char *name)
{
    for (const char *entry = names; entry[1]; entry = strchr(entry + 1, '|')) {
        size_t same = 0;
        while (name[same] && name[same] == entry[1 + same])
            same++;
        if (entry[1 + same] == '*' || (entry[1 + same] == '|' && !name[same])) return true;
    }
    return false;
}

static rks_named_role find(const family *families, size_t count, const char *name)
{
    for (const family *each = families; each < families + count; each++)
        if (lists(each->names, name)) return (rks_named_role){each->role, each->otf2_role};
    return (rks_named_role){RKS_ROLE_LIMIT};
}

static bool drop_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), size = strlen(suffix);
    bool has = length > size && strcmp(name + length - size, suffix) == 0;
    if (has) name[length - size] = '\0';
    return has;
}

/* `name` follows "mpi_". */
static rks_named_role find_in_mpi(char *name)
{
    name[strcspn(name, " ")] = '\0';
    while (drop_suffix(name, "_")) {
    }
    static const char *const bindings[] = {"_f08ts", "_f08", "_fts", "_f", "_c"};
    for (size_t i = 0; i < RKS_COUNT(bindings); i++)
        drop_suffix(name, bindings[i]);

    rks_named_role found = find(mpi_families, RKS_COUNT(mpi_families), name);
    if (found.role != RKS_ROLE_LIMIT) {
        found.is_nonblocking =
            lists("|file_iread*|file_iwrite*|", name) ||
            (found.role == RKS_ROLE_MPI_FILE_COLLECTIVE && strstr(name, "_begin"));
        return found;
    }
    /* Making a persistent collective communicates nothing. */
    if (drop_suffix(name, "_init")) {
        found = find(mpi_families, RKS_COUNT(mpi_families), name);
        if (found.role != RKS_ROLE_LIMIT) found.role = RKS_ROLE_MPI_REQUEST;
    } else if (name[0] == 'i') {
        found = find(mpi_families, RKS_COUNT(mpi_families), name + 1);
        if (found.role == RKS_ROLE_LIMIT || !(rks_roles[found.role].properties & RKS_IS_COLLECTIVE))
            return (rks_named_role){RKS_ROLE_LIMIT};
        found.is_nonblocking = true;
    }
    return found;
}

rks_named_role rks_role_by_name(const char *name)
{
    if (strncmp(name, "PMPI_", strlen("PMPI_")) == 0) name++;
    if (strncmp(name, "enumerate(DataLoader)", strlen("enumerate(DataLoader)")) == 0)
        return (rks_named_role){RKS_ROLE_DATA_LOADER};
    /* TAU appends "()" and the language. */
    char plain[LONGEST_NAME + 1];
    size_t length = 0;
    for (; length < LONGEST_NAME && name[length] && !strchr("(|", name[length]); length++)
        plain[length] = (char)tolower((unsigned char)name[length]);
    plain[length] = '\0';

    if (strncmp(plain, "mpi_", strlen("mpi_")) != 0)
        return find(other_families, RKS_COUNT(other_families), plain);
    rks_named_role found = find_in_mpi(plain + strlen("mpi_"));
    /* A program's own mpi_setup() is not MPI's. */
    if (found.role == RKS_ROLE_LIMIT && strncmp(name, "MPI_", strlen("MPI_")) == 0)
        found.role = RKS_ROLE_MPI_OTHER;
    return found;
}
