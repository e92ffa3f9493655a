/* The records of MPI and I/O calls, placed as Score-P places them: what a call sends stands at its
 * start, and what it receives or completes at its end. */
#include "record/archive/converter.h"

static bool is_kept(converter *c, const rks_raw_event *event)
{
    return !c->counts || rks_count_operation(c, event);
}

static uint64_t root_of(const rks_raw_event *event)
{
    if (event->peer == RKS_RAW_THIS_ROOT) return OTF2_COLLECTIVE_ROOT_SELF;
    return event->peer < 0 ? OTF2_COLLECTIVE_ROOT_NONE : (uint32_t)event->peer;
}

static void put_collective(converter *c, thread *t, const rks_raw_event *event, uint32_t comm,
                           uint64_t end)
{
    uint8_t operation = rks_function_info(c, event->function)->operation;
    if (!is_kept(c, event) || operation == NO_OPERATION) return;
    uint32_t window = rks_object_window(c, event->object);
    if (window == RKS_NONE) {
        EMIT(t, MPI_COLLECTIVE_BEGIN, t->now, 0);
        EMIT(t, MPI_COLLECTIVE_END, end, operation, comm, root_of(event), event->bytes,
             event->received);
    } else {
        EMIT(t, RMA_COLLECTIVE_BEGIN, t->now, 0);
        EMIT(t, RMA_COLLECTIVE_END, end, operation,
             OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY, window,
             OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    }
}

static void begin_request(converter *c, thread *t, const rks_raw_event *event, uint32_t comm)
{
    if (!is_kept(c, event)) return;
    if (event->kind == RKS_RAW_ISEND)
        EMIT(t, MPI_ISEND, t->now, (uint32_t)event->peer, comm, (uint32_t)event->tag, event->bytes,
             event->request);
    else if (event->kind == RKS_RAW_IRECV)
        EMIT(t, MPI_IRECV_REQUEST, t->now, event->request);
    else if (rks_function_info(c, event->function)->operation != NO_OPERATION)
        EMIT(t, NON_BLOCKING_COLLECTIVE_REQUEST, t->now, event->request);
    if (c->counts) rks_add_pending(c, event);
}

static void end_request(converter *c, thread *t, const rks_raw_event *event, uint32_t comm,
                        uint64_t end)
{
    bool was_begun = !c->counts || rks_take_pending(c, event->request);
    bool is_receive = event->kind == RKS_RAW_IRECV_DONE;
    bool is_lost = event->flags & (RKS_RAW_CANCELLED | (is_receive ? RKS_RAW_FREED : 0));
    if (is_lost) {
        if (was_begun) EMIT(t, MPI_REQUEST_CANCELLED, end, event->request);
    } else if (is_receive && !is_kept(c, event)) {
        if (was_begun) rks_withdraw_receive(c, t, event->request, end);
    } else if (is_receive && was_begun) {
        EMIT(t, MPI_IRECV, end, (uint32_t)event->peer, comm, (uint32_t)event->tag, event->bytes,
             event->request);
    } else if (is_receive) {
        EMIT(t, MPI_RECV, end, (uint32_t)event->peer, comm, (uint32_t)event->tag, event->bytes);
    } else if (was_begun && event->kind == RKS_RAW_ISEND_DONE) {
        EMIT(t, MPI_ISEND_COMPLETE, end, event->request);
    } else if (was_begun) {
        uint8_t operation = rks_function_info(c, event->function)->operation;
        if (operation != NO_OPERATION)
            EMIT(t, NON_BLOCKING_COLLECTIVE_COMPLETE, end, operation, comm, root_of(event),
                 event->bytes, event->received, event->request);
    }
}

static void put_message(converter *c, thread *t, const rks_raw_event *event, uint64_t end)
{
    uint32_t comm = rks_object_comm(c, event->object);
    if (comm == RKS_NONE || event->flags & RKS_RAW_AWAITED) return;
    switch (event->kind) {
    case RKS_RAW_SEND:
        if (is_kept(c, event))
            EMIT(t, MPI_SEND, t->now, (uint32_t)event->peer, comm, (uint32_t)event->tag,
                 event->bytes);
        break;
    case RKS_RAW_RECV:
        if (is_kept(c, event))
            EMIT(t, MPI_RECV, end, (uint32_t)event->peer, comm, (uint32_t)event->tag, event->bytes);
        break;
    case RKS_RAW_COLLECTIVE: put_collective(c, t, event, comm, end); break;
    case RKS_RAW_ISEND:
    case RKS_RAW_IRECV:
    case RKS_RAW_ICOLLECTIVE: begin_request(c, t, event, comm); break;
    case RKS_RAW_ISEND_DONE:
    case RKS_RAW_IRECV_DONE:
    case RKS_RAW_ICOLLECTIVE_DONE: end_request(c, t, event, comm, end); break;
    default: break;
    }
}

static void put_access(thread *t, const rks_raw_event *call, uint32_t window)
{
    uint64_t target = (uint32_t)call->peer;
    uint64_t id = t->mpi_calls;
    switch (call->function) {
    case RKS_RAW_MPI_Put:
    case RKS_RAW_MPI_Rput: EMIT(t, RMA_PUT, t->now, window, target, call->bytes, id); break;
    case RKS_RAW_MPI_Get:
    case RKS_RAW_MPI_Rget: EMIT(t, RMA_GET, t->now, window, target, call->received, id); break;
    default: {
        OTF2_RmaAtomicType type = call->received ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE
                                                 : OTF2_RMA_ATOMIC_TYPE_ACCUMULATE;
        if (call->function == RKS_RAW_MPI_Compare_and_swap)
            type = OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
        EMIT(t, RMA_ATOMIC, t->now, window, target, type, call->bytes, call->received, id);
    }
    }
    EMIT(t, RMA_OP_COMPLETE_BLOCKING, call->end, window, id);
}

/* MPI_Win_complete and MPI_Win_wait end the epochs of the groups that began them. */
static void put_group_sync(converter *c, thread *t, const rks_raw_event *call, uint32_t window)
{
    bool begins = call->function == RKS_RAW_MPI_Win_post || call->function == RKS_RAW_MPI_Win_start;
    bool exposes =
        call->function != RKS_RAW_MPI_Win_start && call->function != RKS_RAW_MPI_Win_complete;
    uint32_t *group = &c->objects[call->object].epoch_groups[exposes];
    rks_raw_event detail;
    if (begins) {
        bool has_group = take_detail(c, t, &detail);
        *group = has_group ? rks_object_group(c, detail.object) + 1 : 0;
        c->objects[call->object].epoch_objects[exposes] = *group ? detail.object : 0;
    }
    OTF2_RmaSyncLevel level = begins ? OTF2_RMA_SYNC_LEVEL_NONE
                                     : OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;
    if (*group) EMIT(t, RMA_GROUP_SYNC, call->end, level, window, *group - 1);
}

static void put_window_call(converter *c, thread *t, const rks_raw_event *call, uint32_t window)
{
    uint64_t target = call->peer < 0 ? OTF2_UNDEFINED_UINT32 : (uint32_t)call->peer;
    switch (call->function) {
    case RKS_RAW_MPI_Win_lock:
    case RKS_RAW_MPI_Win_lock_all:
        EMIT(t, RMA_REQUEST_LOCK, t->now, window, target, 0,
             call->tag == 1 ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
        break;
    case RKS_RAW_MPI_Win_unlock:
    case RKS_RAW_MPI_Win_unlock_all: EMIT(t, RMA_RELEASE_LOCK, call->end, window, target, 0); break;
    case RKS_RAW_MPI_Win_post:
    case RKS_RAW_MPI_Win_start:
    case RKS_RAW_MPI_Win_complete:
    case RKS_RAW_MPI_Win_wait:
    case RKS_RAW_MPI_Win_test: put_group_sync(c, t, call, window); break;
    default: break;
    }
    if (c->counts) rks_count_window_call(c, call);
}

static void put_io(converter *c, thread *t, const rks_raw_event *call)
{
    uint32_t handle = rks_object_handle(c, call->object, call->function);
    bool flushes = call->function == RKS_RAW_IO_FSYNC || call->function == RKS_RAW_IO_FFLUSH ||
                   call->function == RKS_RAW_MPI_File_sync;
    bool is_collective = call->function >= RKS_RAW_MPI_Init && call->tag >= 0;
    if (is_collective) (void)is_kept(c, call);
    if (handle == RKS_NONE || (call->bytes == 0 && !flushes && !is_collective)) return;
    OTF2_IoOperationMode mode = OTF2_IO_OPERATION_MODE_READ;
    if (call->flags & RKS_RAW_WRITES) mode = OTF2_IO_OPERATION_MODE_WRITE;
    if (flushes) mode = OTF2_IO_OPERATION_MODE_FLUSH;
    EMIT(t, IO_OPERATION_BEGIN, t->now, handle, mode,
         is_collective ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : OTF2_IO_OPERATION_FLAG_NONE,
         call->bytes, t->number);
    EMIT(t, IO_OPERATION_COMPLETE, call->end, handle, call->bytes, t->number);
}

static void put_records(converter *c, thread *t, const rks_raw_event *call)
{
    if (call->kind == RKS_RAW_IO) {
        put_io(c, t, call);
    } else if (call->kind == RKS_RAW_CALL || call->kind == RKS_RAW_ONE_SIDED) {
        uint32_t window = call->object ? rks_object_window(c, call->object) : RKS_NONE;
        if (window != RKS_NONE && call->kind == RKS_RAW_CALL) put_window_call(c, t, call, window);
        if (window != RKS_NONE && call->kind != RKS_RAW_CALL) put_access(t, call, window);
    } else {
        put_message(c, t, call, call->end);
    }
    for (rks_raw_event detail; take_detail(c, t, &detail);)
        put_message(c, t, &detail, call->end);
}

/* A call that never returned lasts to the end of the recording, and has no records. */
void rks_convert_call(converter *c, thread *t, const rks_raw_event *call)
{
    uint32_t context = rks_call_context(c, t, call->path, call->function);
    bool is_mpi = call->function >= RKS_RAW_MPI_Init;
    c->part.head.began_mpi |= is_mpi;
    t->mpi_calls += is_mpi;
    t->last_path = call->path;
    rks_emit_enter(c, t, context, call->start);
    if (call->end == 0) {
        rks_note_open_call(c, t, call, context);
        rks_emit_leave(c, t, context, c->raw->process.end);
        return;
    }
    c->part.head.ended_mpi |= call->function == RKS_RAW_MPI_Finalize;
    put_records(c, t, call);
    rks_emit_leave(c, t, context, call->end);
    if (call->function == RKS_RAW_MPI_Init || call->function == RKS_RAW_MPI_Init_thread)
        t->unseen_ns = 0;
    if (c->counts && (is_mpi || !c->part.head.began_mpi))
        rks_note_progress(c, t, call->start, call->end);
}
