/* One-sided communication, MPI-IO, and the calls of which only the time is kept. */
#include "record/tracer/mpi.h"
#include <sys/syscall.h>
#include <time.h>

static rks_raw_event *begin_on(rks_mpi_call *call, int object_at, int peer_at)
{
    rks_raw_event *event = rks_mpi_begin(call, RKS_RAW_CALL);
    const rks_mpi_object *object = object_at < 0 ? NULL : rks_mpi_object_in(call, object_at);
    if (object) event->object = object->number;
    if (object && peer_at >= 0) event->peer = rks_mpi_peer(call->arguments[peer_at]);
    return event;
}

/* at: the object; the peer. */
int rks_mpi_plain(rks_mpi_call *call)
{
    rks_raw_event *event = begin_on(call, call->of->at[0], call->of->at[1]);
    return rks_mpi_leave(call, rks_mpi_run(call, event));
}

/* Some launchers kill `record` at once too, so it gets a moment to store who aborted, and where. */
int rks_mpi_abort(rks_mpi_call *call)
{
    enum { PAUSES = 100, PAUSE_NS = 2000000 };
    rks_raw_event *event = begin_on(call, call->of->at[0], -1);
    rks_event_start(call->thread, event);
    RKS_PUBLISH(&rks_header->aborts, 1);
    for (int pause = 0; pause < PAUSES && RKS_LOAD(&rks_header->aborts); pause++)
        rks_syscall(SYS_nanosleep, &(struct timespec){0, PAUSE_NS}, NULL);
    return rks_mpi_leave(call, rks_mpi_run(call, event));
}

/* at: the flag; the object. */
int rks_mpi_poll_flag(rks_mpi_call *call)
{
    const int16_t *at = call->of->at;
    rks_poll poll;
    rks_poll_begin(&poll, call->thread, &call->caller, call->of->function);
    int result = rks_mpi_pass_on(call);
    bool failed = result == 0 && *(const int *)call->arguments[at[0]] == 0;
    rks_raw_event *event = failed ? rks_poll_failed(call->thread, &poll)
                                  : rks_poll_succeeded(call->thread, &poll, RKS_RAW_CALL);
    const rks_mpi_object *object = event && at[1] >= 0 ? rks_mpi_object_in(call, at[1]) : NULL;
    if (object) event->object = object->number;
    if (!failed) rks_event_commit(call->thread);
    rks_poll_leave(call->thread);
    return result;
}

int rks_mpi_fence(rks_mpi_call *call)
{
    rks_raw_event *event = rks_mpi_begin_collective(call, rks_mpi_object_in(call, 1));
    return rks_mpi_leave(call, rks_mpi_run(call, event));
}

int rks_mpi_lock_window(rks_mpi_call *call)
{
    rks_raw_event *event = begin_on(call, 3, 1);
    event->tag = (int)call->arguments[0] == rks_mpi.family.exclusive_lock;
    return rks_mpi_leave(call, rks_mpi_run(call, event));
}

/* (group, assertions, window). MPI is first to see the group, in case it is not one. */
int rks_mpi_open_epoch(rks_mpi_call *call)
{
    rks_raw_event *event = begin_on(call, 2, -1);
    int result = rks_mpi_run(call, event);
    uint32_t group = result == 0 ? rks_mpi_define_group(call->thread, call->arguments[0]) : 0;
    if (group)
        rks_event_add(call->thread, event->function, RKS_RAW_CALL, RKS_RAW_DETAIL)->object = group;
    return rks_mpi_leave(call, result);
}

static bool is_no_operation(rks_word operation)
{
    return rks_mpi_handle(operation) == rks_mpi.no_operation;
}

static uint64_t bytes_at(const rks_mpi_call *call, int count_at)
{
    return rks_mpi_bytes(rks_mpi_count(call, count_at), call->arguments[count_at + 1]);
}

/* at: the window, which only a request may follow; the target. */
int rks_mpi_one_sided(rks_mpi_call *call)
{
    int window_at = call->of->at[0];
    rks_raw_event *event = begin_on(call, window_at, call->of->at[1]);
    if (event->peer >= 0) event->kind = RKS_RAW_ONE_SIDED;
    int result = rks_mpi_run(call, event);
    if (result == 0 && window_at + 1 < call->of->argument_count)
        rks_mpi_track(call->arguments[window_at + 1], event);
    if (event->kind == RKS_RAW_CALL) return rks_mpi_leave(call, result);
    switch (event->function) {
    case RKS_RAW_MPI_Get:
    case RKS_RAW_MPI_Rget: event->received = bytes_at(call, 1); break;
    case RKS_RAW_MPI_Get_accumulate:
    case RKS_RAW_MPI_Rget_accumulate:
        event->received = bytes_at(call, 4);
        if (!is_no_operation(call->arguments[window_at - 1])) event->bytes = bytes_at(call, 1);
        break;
    case RKS_RAW_MPI_Fetch_and_op:
        event->received = rks_mpi_bytes(1, call->arguments[2]);
        if (!is_no_operation(call->arguments[window_at - 1])) event->bytes = event->received;
        break;
    case RKS_RAW_MPI_Compare_and_swap:
        event->bytes = event->received = rks_mpi_bytes(1, call->arguments[3]);
        break;
    default: event->bytes = bytes_at(call, 1);
    }
    return rks_mpi_leave(call, result);
}

/* at: the count, if data moves; 1 if it writes; 1 if the last argument is a request. */
static int use_file(rks_mpi_call *call, bool together)
{
    const int16_t *at = call->of->at;
    rks_mpi_object *file = rks_mpi_object_of(call->arguments[0]);
    rks_raw_event *event = rks_mpi_begin(call, file ? RKS_RAW_IO : RKS_RAW_CALL);
    if (file) {
        event->object = file->number;
        event->tag = together ? file->collectives++ : RKS_RAW_ANY;
        event->flags = at[1] == 1 ? RKS_RAW_WRITES : 0;
    }
    int result = rks_mpi_run(call, event);
    if (result == 0 && at[0] >= 0) event->bytes = bytes_at(call, at[0]);
    if (result == 0 && at[2] == 1)
        rks_mpi_track(call->arguments[call->of->argument_count - 1], event);
    return rks_mpi_leave(call, result);
}

int rks_mpi_file_alone(rks_mpi_call *call)
{
    return use_file(call, false);
}

int rks_mpi_file_together(rks_mpi_call *call)
{
    return use_file(call, true);
}
