/* The table of wrapped functions: name, number of arguments, handler, and the places that the
 * handler asks for. Local queries are not here, since they neither communicate nor wait. */
#include "record/tracer/mpi.h"

/* clang-format off */
#define EACH_1(f) f(0)
#define EACH_2(f) EACH_1(f), f(1)
#define EACH_3(f) EACH_2(f), f(2)
#define EACH_4(f) EACH_3(f), f(3)
#define EACH_5(f) EACH_4(f), f(4)
#define EACH_6(f) EACH_5(f), f(5)
#define EACH_7(f) EACH_6(f), f(6)
#define EACH_8(f) EACH_7(f), f(7)
#define EACH_9(f) EACH_8(f), f(8)
#define EACH_10(f) EACH_9(f), f(9)
#define EACH_11(f) EACH_10(f), f(10)
#define EACH_12(f) EACH_11(f), f(11)
#define EACH_13(f) EACH_12(f), f(12)
#define PARAMETER(i) rks_word a##i
#define STORE(i) call.arguments[i] = a##i
/* clang-format on */

static int dispatch(rks_mpi_function *function, rks_mpi_call *call, rks_mpi_handler *handler)
{
    if (!RKS_LIKELY(function->next)) rks_mpi_find(function);
    if (!RKS_LIKELY(rks_traced_self)) rks_adopt_thread();
    call->of = function;
    call->thread = rks_mpi.active || handler == rks_mpi_init ? rks_enter(call->caller) : NULL;
    return call->thread ? handler(call) : rks_mpi_pass_on(call);
}

#define PLACES(first, second, third, ...)                                                          \
    {                                                                                              \
        first, second, third                                                                       \
    }

#define ONE_NAME(symbol, name, large, count, handler, ...)                                         \
    __attribute__((visibility("default"))) int symbol(EACH_##count(PARAMETER));                    \
    int symbol(EACH_##count(PARAMETER))                                                            \
    {                                                                                              \
        static rks_mpi_function function = {#symbol, NULL,  RKS_RAW_MPI_##name,                    \
                                            count,   large, PLACES(__VA_ARGS__, -1, -1, -1)};      \
        rks_mpi_call call;                                                                         \
        call.caller = RKS_CALLER;                                                                  \
        EACH_##count(STORE);                                                                       \
        return dispatch(&function, &call, rks_mpi_##handler);                                      \
    }

#define WRAP(name, ...)                                                                            \
    ONE_NAME(MPI_##name, name, false, __VA_ARGS__)                                                 \
    ONE_NAME(PMPI_##name, name, false, __VA_ARGS__)

/* For a function that MPI 4 also has with large counts. */
#define WRAP_C(name, ...)                                                                          \
    WRAP(name, __VA_ARGS__)                                                                        \
    ONE_NAME(MPI_##name##_c, name, true, __VA_ARGS__)                                              \
    ONE_NAME(PMPI_##name##_c, name, true, __VA_ARGS__)

WRAP(Init, 2, init, -1)
WRAP(Init_thread, 4, init, -1)
WRAP(Finalize, 1, finalize, -1)
WRAP(Abort, 2, abort, 0)

#define SENDS(name, immediate)                                                                     \
    WRAP_C(name, 6, send, -1)                                                                      \
    WRAP_C(immediate, 7, begin_message, RKS_RAW_ISEND)                                             \
    WRAP_C(name##_init, 7, prepare_message, RKS_RAW_ISEND)

SENDS(Send, Isend)
SENDS(Bsend, Ibsend)
SENDS(Ssend, Issend)
SENDS(Rsend, Irsend)
WRAP_C(Recv, 7, receive, -1)
WRAP_C(Irecv, 7, begin_message, RKS_RAW_IRECV)
WRAP_C(Recv_init, 7, prepare_message, RKS_RAW_IRECV)
WRAP(Psend_init, 9, prepare_message, RKS_RAW_ISEND, 1)
WRAP(Precv_init, 9, prepare_message, RKS_RAW_IRECV, 1)
WRAP_C(Sendrecv, 12, send_receive, -1)
WRAP_C(Sendrecv_replace, 9, send_receive, -1)
WRAP_C(Isendrecv, 12, send_receive, 1)
WRAP_C(Isendrecv_replace, 9, send_receive, 1)
WRAP(Probe, 4, probe, -1)
WRAP(Iprobe, 5, probe, 3)
WRAP(Mprobe, 5, probe, -1, 3)
WRAP(Improbe, 6, probe, 3, 4)
WRAP_C(Mrecv, 5, receive_matched, RKS_RAW_RECV)
WRAP_C(Imrecv, 5, receive_matched, RKS_RAW_IRECV)
WRAP_C(Buffer_detach, 2, plain, -1)

WRAP(Start, 1, start, -1)
WRAP(Startall, 2, start, -1)
WRAP(Wait, 2, wait, -1)
WRAP(Waitall, 3, complete_all, -1)
WRAP(Waitany, 4, complete_any, -1)
WRAP(Waitsome, 5, complete_some, -1)
WRAP(Test, 3, test, -1)
WRAP(Testall, 4, complete_all, 2)
WRAP(Testany, 5, complete_any, 3)
WRAP(Testsome, 5, complete_some, 2)
WRAP(Request_get_status, 3, poll_flag, 1)
WRAP(Parrived, 3, poll_flag, 2)
WRAP(Request_free, 1, free_request, -1)
WRAP(Cancel, 1, cancel, -1)

/* A request follows the communicator of a non-blocking one, and hints and a request that of a
 * persistent one. */
#define COLLECTIVE(name, immediate, count, count_1, count_2)                                       \
    WRAP_C(name, count, collective, count - 1)                                                     \
    WRAP_C(immediate, count_1, collective, count - 1)                                              \
    WRAP_C(name##_init, count_2, collective, count - 1)

WRAP(Barrier, 1, collective, 0)
WRAP(Ibarrier, 2, collective, 0)
WRAP(Barrier_init, 3, collective, 0)
COLLECTIVE(Bcast, Ibcast, 5, 6, 7)
COLLECTIVE(Gather, Igather, 8, 9, 10)
COLLECTIVE(Gatherv, Igatherv, 9, 10, 11)
COLLECTIVE(Scatter, Iscatter, 8, 9, 10)
COLLECTIVE(Scatterv, Iscatterv, 9, 10, 11)
COLLECTIVE(Allgather, Iallgather, 7, 8, 9)
COLLECTIVE(Allgatherv, Iallgatherv, 8, 9, 10)
COLLECTIVE(Alltoall, Ialltoall, 7, 8, 9)
COLLECTIVE(Alltoallv, Ialltoallv, 9, 10, 11)
COLLECTIVE(Alltoallw, Ialltoallw, 9, 10, 11)
COLLECTIVE(Reduce, Ireduce, 7, 8, 9)
COLLECTIVE(Allreduce, Iallreduce, 6, 7, 8)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, 6, 7, 8)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8)
COLLECTIVE(Scan, Iscan, 6, 7, 8)
COLLECTIVE(Exscan, Iexscan, 6, 7, 8)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, 7, 8, 9)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9, 10)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, 7, 8, 9)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10, 11)
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10, 11)

WRAP(Comm_dup, 2, copy, 1)
WRAP(Comm_dup_with_info, 3, copy, 2)
WRAP(Comm_idup, 3, copy, 1, 2)
WRAP(Comm_idup_with_info, 4, copy, 2, 3)
WRAP(Comm_create, 3, derive, 0, 2)
WRAP(Comm_split, 4, derive, 0, 3)
WRAP(Comm_split_type, 5, derive, 0, 4)
WRAP(Intercomm_merge, 3, derive, 0, 2)
WRAP(Cart_create, 6, derive, 0, 5)
WRAP(Cart_sub, 3, derive, 0, 2)
WRAP(Graph_create, 6, derive, 0, 5)
WRAP(Dist_graph_create, 9, derive, 0, 8)
WRAP(Dist_graph_create_adjacent, 10, derive, 0, 9)
WRAP(Comm_create_group, 4, gather_members, -1, 3)
WRAP(Comm_create_from_group, 5, gather_members, -1, 4)
WRAP(Intercomm_create, 6, gather_members, 0, 5)
WRAP(Comm_accept, 5, gather_members, 3, 4)
WRAP(Comm_connect, 5, gather_members, 3, 4)
WRAP(Comm_join, 2, gather_members, -1, 1)
WRAP(Comm_spawn, 8, gather_members, 5, 6)
WRAP(Comm_spawn_multiple, 9, gather_members, 6, 7)
WRAP(Comm_free, 1, free, -1)
WRAP(Comm_disconnect, 1, free, -1)

WRAP_C(Win_create, 6, make_window, 4)
WRAP_C(Win_allocate, 6, make_window, 3)
WRAP_C(Win_allocate_shared, 6, make_window, 3)
WRAP(Win_create_dynamic, 3, make_window, 1)
WRAP(Win_free, 1, free, -1)
WRAP(Win_fence, 2, fence, -1)
WRAP(Win_post, 3, open_epoch, -1)
WRAP(Win_start, 3, open_epoch, -1)
WRAP(Win_complete, 1, plain, 0)
WRAP(Win_wait, 1, plain, 0)
WRAP(Win_test, 2, poll_flag, 1, 0)
WRAP(Win_lock, 4, lock_window, -1)
WRAP(Win_unlock, 2, plain, 1, 0)
WRAP(Win_lock_all, 2, plain, 1)
WRAP(Win_unlock_all, 1, plain, 0)
WRAP(Win_flush, 2, plain, 1, 0)
WRAP(Win_flush_all, 1, plain, 0)
WRAP(Win_flush_local, 2, plain, 1, 0)
WRAP(Win_flush_local_all, 1, plain, 0)
WRAP(Win_sync, 1, plain, 0)
WRAP_C(Put, 8, one_sided, 7, 3)
WRAP_C(Get, 8, one_sided, 7, 3)
WRAP_C(Accumulate, 9, one_sided, 8, 3)
WRAP_C(Get_accumulate, 12, one_sided, 11, 6)
WRAP_C(Rput, 9, one_sided, 7, 3)
WRAP_C(Rget, 9, one_sided, 7, 3)
WRAP_C(Raccumulate, 10, one_sided, 8, 3)
WRAP_C(Rget_accumulate, 13, one_sided, 11, 6)
WRAP(Fetch_and_op, 7, one_sided, 6, 3)
WRAP(Compare_and_swap, 7, one_sided, 6, 4)

#define FILE_TRANSFERS(verb, writes)                                                               \
    WRAP_C(File_##verb, 5, file_alone, 2, writes)                                                  \
    WRAP_C(File_##verb##_shared, 5, file_alone, 2, writes)                                         \
    WRAP_C(File_##verb##_at, 6, file_alone, 3, writes)                                             \
    WRAP_C(File_##verb##_all, 5, file_together, 2, writes)                                         \
    WRAP_C(File_##verb##_ordered, 5, file_together, 2, writes)                                     \
    WRAP_C(File_##verb##_at_all, 6, file_together, 3, writes)                                      \
    WRAP_C(File_##verb##_all_begin, 4, file_together, 2, writes)                                   \
    WRAP_C(File_##verb##_ordered_begin, 4, file_together, 2, writes)                               \
    WRAP_C(File_##verb##_at_all_begin, 5, file_together, 3, writes)                                \
    WRAP(File_##verb##_all_end, 3, file_alone, -1, writes)                                         \
    WRAP(File_##verb##_ordered_end, 3, file_alone, -1, writes)                                     \
    WRAP(File_##verb##_at_all_end, 3, file_alone, -1, writes)                                      \
    WRAP_C(File_i##verb, 5, file_alone, 2, writes, 1)                                              \
    WRAP_C(File_i##verb##_all, 5, file_alone, 2, writes, 1)                                        \
    WRAP_C(File_i##verb##_shared, 5, file_alone, 2, writes, 1)                                     \
    WRAP_C(File_i##verb##_at, 6, file_alone, 3, writes, 1)                                         \
    WRAP_C(File_i##verb##_at_all, 6, file_alone, 3, writes, 1)

WRAP(File_open, 5, open_file, -1)
WRAP(File_close, 1, free, -1)
WRAP(File_delete, 2, plain, -1)
WRAP(File_sync, 1, file_together, -1)
WRAP(File_set_view, 6, file_together, -1)
WRAP(File_set_size, 2, file_together, -1)
WRAP(File_preallocate, 2, file_together, -1)
WRAP(File_seek_shared, 3, file_together, -1)
FILE_TRANSFERS(read, 0)
FILE_TRANSFERS(write, 1)
