/* Notes where the threads of a process that did not exit were, and what they waited for.
 *
 * A rank gets on when a call of MPI begins or ends, other than a poll that fails. A process without
 * MPI gets on whenever it runs. */
#include "trace/last_state.h"
#include "record/archive/converter.h"

/* A thread whose last poll is older than this has gone on to something else. */
static const uint64_t POLL_PAUSE_NS = 2000000000;

void rks_note_progress(converter *c, const thread *t, uint64_t start, uint64_t end)
{
    rks_part_thread *summary = &c->part.threads.items[t->number];
    if (summary->since && start > summary->since)
        summary->longest = RKS_MAX(summary->longest, start - summary->since);
    summary->since = RKS_MAX(summary->since, RKS_MAX(start, end));
}

static void add_wait(converter *c, const thread *t, const rks_raw_event *event)
{
    bool is_io = event->kind == RKS_RAW_IO;
    if (event->kind == RKS_RAW_CALL || event->kind > RKS_RAW_ICOLLECTIVE_DONE)
        if (!is_io || event->tag < 0) return;
    uint32_t comm = rks_object_comm(c, event->object);
    if (comm == RKS_NONE) return;
    rks_role role = rks_function_info(c, event->function)->role;
    rks_part_wait wait = {.channel = rks_channel_of(c, event),
                          .thread = t->number,
                          .comm = comm,
                          .number = (uint32_t)event->tag,
                          .function = event->function,
                          .is_send = event->kind == RKS_RAW_SEND || event->kind == RKS_RAW_ISEND ||
                                     event->kind == RKS_RAW_ISEND_DONE,
                          .is_rooted = role != RKS_ROLE_MPI_BARRIER &&
                                       role != RKS_ROLE_MPI_ALL_TO_ALL &&
                                       role != RKS_ROLE_MPI_FINALIZE};
    converter_check(c, rks_array_push(&c->part.waits, wait));
}

static void add_open_operation(converter *c, const thread *t, const rks_raw_event *event)
{
    rks_raw_event begun = *event;
    if (begun.kind == RKS_RAW_RECV) begun.kind = RKS_RAW_IRECV;
    if (begun.kind == RKS_RAW_SEND || begun.kind == RKS_RAW_IRECV ||
        begun.kind == RKS_RAW_COLLECTIVE || (begun.kind == RKS_RAW_IO && begun.tag >= 0))
        (void)rks_count_operation(c, &begun);
    add_wait(c, t, event);
}

void rks_note_open_call(converter *c, thread *t, const rks_raw_event *call, uint32_t context)
{
    rks_part_thread *summary = &c->part.threads.items[t->number];
    bool is_mpi = call->function >= RKS_RAW_MPI_Init;
    summary->context = context;
    if (is_mpi || !c->part.head.began_mpi) rks_note_progress(c, t, call->start, call->start);
    if (!is_mpi) return;
    summary->state = RKS_LAST_BLOCKED;
    summary->has_aborted = call->function == RKS_RAW_MPI_Abort;
    summary->waits_for_any = rks_function_info(c, call->function)->role == RKS_ROLE_MPI_WAITANY;
    add_open_operation(c, t, call);
    for (rks_raw_event detail; take_detail(c, t, &detail);)
        add_open_operation(c, t, &detail);
    if ((call->kind == RKS_RAW_CALL || call->kind == RKS_RAW_ONE_SIDED) && call->object &&
        rks_object_window(c, call->object) != RKS_NONE)
        rks_note_window_wait(c, t, call);
}

/* Not all that a loop polls for is recorded, so any open request may end it. */
static void note_polling(converter *c, thread *t, rks_part_thread *summary)
{
    summary->state = RKS_LAST_POLLING;
    summary->context = rks_call_context(c, t, t->last_poll.path, t->last_poll.function);
    summary->waits_for_any = true;
    if (rks_function_info(c, t->last_poll.function)->role != RKS_ROLE_MPI_TEST) {
        rks_raw_event probe = t->last_poll;
        probe.kind = RKS_RAW_PROBE;
        if (probe.function != RKS_RAW_MPI_Win_test)
            add_wait(c, t, &probe);
        else if (rks_object_window(c, probe.object) != RKS_NONE)
            rks_note_window_wait(c, t, &probe);
    }
    for (size_t at = 0; at < c->pending.count; at++)
        add_wait(c, t, &c->pending.items[at]);
}

void rks_note_thread_end(converter *c, thread *t)
{
    rks_part_thread *summary = &c->part.threads.items[t->number];
    const rks_raw_process *process = &c->raw->process;
    summary->mpi_calls = t->mpi_calls;
    if (process->fate == RKS_RAW_EXITED || process->fate == RKS_RAW_DISK_FULL ||
        c->part.head.is_damaged || (c->raw->threads[t->number].end && t->number > 0)) {
        summary->state = RKS_LAST_UNKNOWN;
    } else if (summary->state == RKS_LAST_BLOCKED) {
        return;
    } else if (t->polled_until > summary->since && t->polled_until + POLL_PAUSE_NS > process->end) {
        note_polling(c, t, summary);
    } else if (!t->is_worker || t->scopes.count > 0) {
        summary->state = RKS_LAST_WORKING;
        summary->since = RKS_MAX(summary->since, t->polled_until);
        if (summary->context == RKS_NONE) summary->context = t->context;
    }
}

/* In a rank, only the threads that use MPI count. The main one may have done no more than start
 * it. */
void rks_note_process_end(converter *c)
{
    rks_part_thread *threads = c->part.threads.items;
    if (c->raw->process.fate == RKS_RAW_EXITED) threads[0].state = RKS_LAST_ENDED;
    if (!c->part.head.began_mpi) return;
    bool others_use_mpi = false;
    for (size_t at = 1; at < c->part.threads.count; at++) {
        if (threads[at].mpi_calls == 0) threads[at].state = RKS_LAST_UNKNOWN;
        others_use_mpi |= threads[at].state != RKS_LAST_UNKNOWN;
    }
    if (others_use_mpi && threads[0].mpi_calls <= 1 && threads[0].state == RKS_LAST_WORKING)
        threads[0].state = RKS_LAST_UNKNOWN;
}
