/* Point-to-point calls. Most begin (buffer, count, type, peer, tag, communicator). */
#include "record/tracer/mpi.h"

enum { COUNT = 1, TYPE, PEER, TAG, COMMUNICATOR, LAST };

/* The event stays a plain call unless there is somebody to talk to. */
static void address(rks_raw_event *event, rks_raw_kind kind, const rks_mpi_object *object,
                    const rks_word *peer_and_tag)
{
    event->peer = rks_mpi_peer(peer_and_tag[0]);
    event->tag = (int32_t)peer_and_tag[1];
    event->object = object ? object->number : 0;
    if (object && event->peer != RKS_RAW_NOBODY) event->kind = kind;
}

static rks_raw_event *begin_addressed(rks_mpi_call *call, rks_raw_kind kind)
{
    rks_raw_event *event = rks_mpi_begin(call, RKS_RAW_CALL);
    address(event, kind, rks_mpi_object_in(call, COMMUNICATOR), call->arguments + PEER);
    return event;
}

static void measure(const rks_mpi_call *call, rks_raw_event *event, int count_at)
{
    if (event->kind != RKS_RAW_CALL)
        event->bytes = rks_mpi_bytes(rks_mpi_count(call, count_at), call->arguments[count_at + 1]);
}

/* The last argument, which a wildcard needs even if the program does not. */
static const void *supply_status(rks_mpi_call *call, rks_word spare[RKS_MPI_STATUS_WORDS])
{
    rks_word *status = &call->arguments[call->of->argument_count - 1];
    if (*status == rks_mpi.family.ignored_status) *status = (rks_word)spare;
    return (const void *)*status;
}

static void read_received(const void *status, rks_raw_event *event)
{
    if (event->kind == RKS_RAW_CALL) return;
    rks_mpi_read_status(status, event);
    event->flags &= (uint8_t)~RKS_RAW_CANCELLED; /* a blocking call may leave that unset */
}

int rks_mpi_send(rks_mpi_call *call)
{
    rks_raw_event *event = begin_addressed(call, RKS_RAW_SEND);
    int result = rks_mpi_run(call, event);
    measure(call, event, COUNT);
    return rks_mpi_leave(call, result);
}

int rks_mpi_receive(rks_mpi_call *call)
{
    rks_word spare[RKS_MPI_STATUS_WORDS];
    const void *status = supply_status(call, spare);
    rks_raw_event *event = begin_addressed(call, RKS_RAW_RECV);
    int result = rks_mpi_run(call, event);
    read_received(status, event);
    return rks_mpi_leave(call, result);
}

/* The source, its tag, the communicator and a status or request end the arguments. at[0]: 1 if it
 * does not block. That kind has one request and no telling status, so its receive is tracked and
 * its send is recorded as done at once. */
int rks_mpi_send_receive(rks_mpi_call *call)
{
    int last = call->of->argument_count - 1;
    bool blocks = call->of->at[0] != 1;
    rks_word spare[RKS_MPI_STATUS_WORDS];
    const void *status = blocks ? supply_status(call, spare) : NULL;
    const rks_mpi_object *object = rks_mpi_object_in(call, last - 1);
    rks_raw_event *send = rks_mpi_begin(call, RKS_RAW_CALL);
    rks_raw_event *receive =
        rks_event_add(call->thread, send->function, RKS_RAW_CALL, RKS_RAW_DETAIL);
    address(send, RKS_RAW_SEND, object, call->arguments + PEER);
    address(receive, blocks ? RKS_RAW_RECV : RKS_RAW_IRECV, object, call->arguments + last - 3);
    int result = rks_mpi_run(call, send);
    measure(call, send, COUNT);
    if (result == 0 && blocks) read_received(status, receive);
    if (result == 0 && !blocks) {
        measure(call, receive, last > 8 ? 6 : COUNT);
        rks_mpi_track(call->arguments[last], receive);
    }
    if (result != 0 || receive->kind == RKS_RAW_CALL) rks_event_retract(call->thread, 1);
    return rks_mpi_leave(call, result);
}

/* at: the kind. */
int rks_mpi_begin_message(rks_mpi_call *call)
{
    rks_raw_event *event = begin_addressed(call, (rks_raw_kind)call->of->at[0]);
    int result = rks_mpi_run(call, event);
    measure(call, event, COUNT);
    if (result == 0) rks_mpi_track(call->arguments[LAST], event);
    return rks_mpi_leave(call, result);
}

/* at: the kind; 1 if it is partitioned, with one more argument before the count. */
int rks_mpi_prepare_message(rks_mpi_call *call)
{
    int shift = call->of->at[1] == 1;
    int result = rks_mpi_run(call, rks_mpi_begin(call, RKS_RAW_CALL));
    if (result != 0) return rks_mpi_leave(call, result);
    rks_raw_event start = {.function = call->of->function};
    address(&start, (rks_raw_kind)call->of->at[0], rks_mpi_object_in(call, COMMUNICATOR + shift),
            call->arguments + PEER + shift);
    if (shift)
        start.bytes = rks_mpi_bytes((int)call->arguments[1] * (int64_t)call->arguments[2],
                                    call->arguments[TYPE + 1]);
    else
        measure(call, &start, COUNT);
    rks_mpi_track_persistent(call->arguments[call->of->argument_count - 1], &start, NULL);
    return rks_mpi_leave(call, result);
}

/* (source, tag, communicator, ...). at: the flag of one that does not block; the message. */
int rks_mpi_probe(rks_mpi_call *call)
{
    const int16_t *at = call->of->at;
    rks_word spare[RKS_MPI_STATUS_WORDS];
    const void *status = supply_status(call, spare);
    rks_raw_event *event;
    int result;
    if (at[0] < 0) {
        event = rks_mpi_begin(call, RKS_RAW_CALL);
        address(event, RKS_RAW_PROBE, rks_mpi_object_in(call, 2), call->arguments);
        result = rks_mpi_run(call, event);
    } else {
        rks_poll poll;
        rks_poll_begin(&poll, call->thread, &call->caller, call->of->function);
        result = rks_mpi_pass_on(call);
        if (result == 0 && *(const int *)call->arguments[at[0]] == 0) {
            event = rks_poll_failed(call->thread, &poll);
            if (event) address(event, RKS_RAW_POLLS, rks_mpi_object_in(call, 2), call->arguments);
            rks_poll_leave(call->thread);
            return result;
        }
        event = rks_poll_succeeded(call->thread, &poll, RKS_RAW_CALL);
        if (result == 0) address(event, RKS_RAW_PROBE, rks_mpi_object_in(call, 2), call->arguments);
    }
    read_received(status, event);
    if (event->kind == RKS_RAW_PROBE && at[1] >= 0)
        rks_mpi_keep_message(call->arguments[at[1]], event);
    return rks_mpi_leave(call, result);
}

/* (buffer, count, type, message, status or request). at: the kind. */
int rks_mpi_receive_matched(rks_mpi_call *call)
{
    rks_raw_kind kind = (rks_raw_kind)call->of->at[0];
    rks_raw_event *event = rks_mpi_begin(call, RKS_RAW_CALL);
    if (rks_mpi_take_message(call->arguments[3], event)) event->kind = kind;
    int result = rks_mpi_run(call, event);
    if (result == 0 && kind == RKS_RAW_IRECV) rks_mpi_track(call->arguments[4], event);
    return rks_mpi_leave(call, result);
}
