/* The functions that raw events name. Their numbers are stored, so a new one needs a new version of
 * the raw trace. The large-count variants (MPI_Send_c) go by the plain names. */
#ifndef RKS_RECORD_RAW_FUNCTIONS_H
#define RKS_RECORD_RAW_FUNCTIONS_H

/* clang-format off */
#define RKS_RAW_OTHER_FUNCTIONS(X) \
    X(NO_FUNCTION, "") X(OMP_PARALLEL, "parallel") X(OMP_BARRIER, "barrier") \
    X(OMP_IMPLICIT_BARRIER, "implicit barrier") X(OMP_TASKWAIT, "taskwait") \
    X(OMP_TASKGROUP, "taskgroup") X(OMP_TASK, "task") X(OMP_CRITICAL, "critical") \
    X(OMP_ATOMIC, "atomic") X(OMP_ORDERED, "ordered") X(OMP_LOCK, "omp_set_lock") \
    X(OMP_NEST_LOCK, "omp_set_nest_lock") X(MUTEX_LOCK, "pthread_mutex_lock") \
    X(THREAD_BARRIER, "pthread_barrier_wait") \
    X(NANOSLEEP, "nanosleep") X(IO_OPEN, "open") X(IO_CLOSE, "close") X(IO_READ, "read") \
    X(IO_WRITE, "write") X(IO_FSYNC, "fsync") X(IO_LSEEK, "lseek") X(IO_STAT, "stat") \
    X(IO_FOPEN, "fopen") X(IO_FCLOSE, "fclose") X(IO_FREAD, "fread") X(IO_FWRITE, "fwrite") \
    X(IO_FFLUSH, "fflush") X(IO_FSEEK, "fseek")

#define RKS_RAW_MPI_FUNCTIONS(X) \
    X(Init) X(Init_thread) X(Finalize) X(Abort) X(Send) X(Bsend) X(Ssend) X(Rsend) X(Recv) \
    X(Sendrecv) X(Sendrecv_replace) X(Isend) X(Ibsend) X(Issend) X(Irsend) X(Irecv) X(Isendrecv) \
    X(Isendrecv_replace) X(Send_init) X(Bsend_init) X(Ssend_init) X(Rsend_init) X(Recv_init) \
    X(Psend_init) X(Precv_init) X(Start) X(Startall) X(Probe) X(Iprobe) X(Mprobe) X(Improbe) \
    X(Mrecv) X(Imrecv) X(Wait) X(Waitall) X(Waitany) X(Waitsome) X(Test) X(Testall) X(Testany) \
    X(Testsome) X(Request_get_status) X(Request_free) X(Cancel) X(Parrived) X(Buffer_detach) \
    X(Comm_dup) X(Comm_dup_with_info) X(Comm_idup) X(Comm_idup_with_info) X(Comm_create) \
    X(Comm_create_group) X(Comm_create_from_group) X(Comm_split) X(Comm_split_type) X(Comm_free) \
    X(Comm_disconnect) X(Comm_accept) X(Comm_connect) X(Comm_spawn) X(Comm_spawn_multiple) \
    X(Comm_join) X(Intercomm_create) X(Intercomm_merge) X(Cart_create) X(Cart_sub) \
    X(Graph_create) X(Dist_graph_create) X(Dist_graph_create_adjacent) X(Win_create) \
    X(Win_allocate) X(Win_allocate_shared) X(Win_create_dynamic) X(Win_free) X(Win_fence) \
    X(Win_post) X(Win_start) X(Win_complete) X(Win_wait) X(Win_test) X(Win_lock) X(Win_unlock) \
    X(Win_lock_all) X(Win_unlock_all) X(Win_flush) X(Win_flush_all) X(Win_flush_local) \
    X(Win_flush_local_all) X(Win_sync) X(Put) X(Get) X(Accumulate) X(Get_accumulate) \
    X(Fetch_and_op) X(Compare_and_swap) X(Rput) X(Rget) X(Raccumulate) X(Rget_accumulate) \
    X(File_open) X(File_close) X(File_delete) X(File_sync) X(File_set_view) X(File_set_size) \
    X(File_preallocate) X(File_seek_shared) X(File_read) X(File_read_shared) X(File_read_at) \
    X(File_read_all) X(File_read_ordered) X(File_read_at_all) X(File_read_all_begin) \
    X(File_read_ordered_begin) X(File_read_at_all_begin) X(File_read_all_end) \
    X(File_read_ordered_end) X(File_read_at_all_end) X(File_iread) X(File_iread_all) \
    X(File_iread_shared) X(File_iread_at) X(File_iread_at_all) X(File_write) X(File_write_shared) \
    X(File_write_at) X(File_write_all) X(File_write_ordered) X(File_write_at_all) \
    X(File_write_all_begin) X(File_write_ordered_begin) X(File_write_at_all_begin) \
    X(File_write_all_end) X(File_write_ordered_end) X(File_write_at_all_end) X(File_iwrite) \
    X(File_iwrite_all) X(File_iwrite_shared) X(File_iwrite_at) X(File_iwrite_at_all) X(Barrier) \
    X(Ibarrier) X(Barrier_init) X(Bcast) X(Ibcast) X(Bcast_init) X(Gather) X(Igather) \
    X(Gather_init) X(Gatherv) X(Igatherv) X(Gatherv_init) X(Scatter) X(Iscatter) X(Scatter_init) \
    X(Scatterv) X(Iscatterv) X(Scatterv_init) X(Allgather) X(Iallgather) X(Allgather_init) \
    X(Allgatherv) X(Iallgatherv) X(Allgatherv_init) X(Alltoall) X(Ialltoall) X(Alltoall_init) \
    X(Alltoallv) X(Ialltoallv) X(Alltoallv_init) X(Alltoallw) X(Ialltoallw) X(Alltoallw_init) \
    X(Reduce) X(Ireduce) X(Reduce_init) X(Allreduce) X(Iallreduce) X(Allreduce_init) \
    X(Reduce_scatter) X(Ireduce_scatter) X(Reduce_scatter_init) X(Reduce_scatter_block) \
    X(Ireduce_scatter_block) X(Reduce_scatter_block_init) X(Scan) X(Iscan) X(Scan_init) X(Exscan) \
    X(Iexscan) X(Exscan_init) X(Neighbor_allgather) X(Ineighbor_allgather) \
    X(Neighbor_allgather_init) X(Neighbor_allgatherv) X(Ineighbor_allgatherv) \
    X(Neighbor_allgatherv_init) X(Neighbor_alltoall) X(Ineighbor_alltoall) \
    X(Neighbor_alltoall_init) X(Neighbor_alltoallv) X(Ineighbor_alltoallv) \
    X(Neighbor_alltoallv_init) X(Neighbor_alltoallw) X(Ineighbor_alltoallw) \
    X(Neighbor_alltoallw_init)

typedef enum rks_raw_function {
#define RKS_RAW_OTHER(symbol, name) RKS_RAW_##symbol,
#define RKS_RAW_MPI(name) RKS_RAW_MPI_##name,
    RKS_RAW_OTHER_FUNCTIONS(RKS_RAW_OTHER)
    RKS_RAW_MPI_FUNCTIONS(RKS_RAW_MPI) /* from RKS_RAW_MPI_Init on */
    RKS_RAW_FUNCTIONS
#undef RKS_RAW_OTHER
#undef RKS_RAW_MPI
} rks_raw_function;

static inline const char *rks_raw_function_name(rks_raw_function function)
{
#define RKS_RAW_OTHER(symbol, name) name,
#define RKS_RAW_MPI(name) "MPI_" #name,
    static const char *const names[] = {
        RKS_RAW_OTHER_FUNCTIONS(RKS_RAW_OTHER)
        RKS_RAW_MPI_FUNCTIONS(RKS_RAW_MPI)
    };
#undef RKS_RAW_OTHER
#undef RKS_RAW_MPI
    return names[function];
}
/* clang-format on */

#endif
