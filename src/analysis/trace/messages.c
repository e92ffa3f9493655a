/* What matched messages tell: traffic, clock violations, and who may have waited for whom. */
#include "analysis/trace/scanner.h"

/* No library copies a message into its buffers more slowly than this, in bytes a second. */
static const double SLOWEST_COPY = 1e8;

/* Smaller ones are delivered without more help from either side. */
enum { LARGEST_UNAIDED_MESSAGE = 256 };

/* In units of `brief`: a few calls in a row take less than this. */
enum { FEW_CALLS = 20 };

static bool is_chosen(const rks_scope *scope, uint32_t rank)
{
    return rank != RKS_NONE && scope->ranks[rank];
}

/* A message belongs to the scope that its send lies in. Pairs also have what the scope receives. */
static void count_message(rks_work *work, unsigned worker, const rks_message *message)
{
    const rks_scope *scope = &work->study->scope;
    bool sent = message->send.location != RKS_NONE;
    bool received = message->receive.location != RKS_NONE;
    const rks_message_end *end = sent ? &message->send : &message->receive;
    if (end->time < scope->begin || end->time > scope->end) return;
    bool chosen = scope->ranks[end->rank];
    if (sent && message->receive.rank != RKS_NONE &&
        (chosen || is_chosen(scope, message->receive.rank)))
        rks_add_transfer(work, worker, message->send.rank, message->receive.rank, message->bytes);
    if (!chosen) return;

    rks_totals *totals = &work->tallies[worker].totals;
    totals->matched += sent && received;
    totals->unmatched_sends += !received;
    totals->unmatched_receives += !sent;
    if (!sent) return;
    int digits = message->bytes ? 64 - __builtin_clzll(message->bytes) : 0;
    totals->bytes += message->bytes;
    totals->sizes[digits]++;
    totals->size_bytes[digits] += message->bytes;
}

static void add_wait(rks_work *work, unsigned worker, const rks_message *message,
                     rks_wait_kind kind, uint64_t until, unsigned flags)
{
    bool sending = kind == RKS_WAIT_LATE_RECEIVER;
    const rks_message_end *waiter = sending ? &message->send : &message->receive;
    const rks_message_end *causer = sending ? &message->receive : &message->send;
    if (waiter->finish.label & RKS_WAITS_BY_POLLS) flags |= RKS_INFERRED;
    if (waiter->finish.enter > waiter->start_enter + FEW_CALLS * work->brief)
        flags |= RKS_STAGGERED;
    if (waiter->finish.label & RKS_WAITS_FOR_ALL) flags |= RKS_ANY_ORDER;
    rks_add_wait(work, worker,
                 &(rks_found_wait){waiter->finish_location, kind, waiter->finish.enter, until,
                                   causer->start_location, flags, message->send.time});
}

/* Whether the call that ends a send took longer than copying the message can. */
static bool is_held_up(const rks_work *work, const rks_message *message)
{
    const rks_message_call *call = &message->send.finish;
    double copying = (double)message->bytes / SLOWEST_COPY * (double)work->defs->ticks_per_second;
    return call->leave - call->enter > work->brief &&
           (double)(call->leave - call->enter - work->brief) > copying;
}

static void find_late_receiver(rks_work *work, unsigned worker, const rks_message *message)
{
    const rks_message_call *call = &message->send.finish;
    uint64_t posted = message->receive.start_enter;
    if (!(call->label & RKS_WAITS_TO_SEND) || posted <= call->enter) return;
    /* In a call that waits for its receives anyway, so short an overlap is chance. */
    if (call->label & RKS_RECEIVES_TOO && posted - call->enter <= FEW_CALLS * work->brief) return;
    /* A library may take the message in during the receiver's call before, and so let the sender
     * go just before the receive is posted. */
    if (posted < call->leave)
        add_wait(work, worker, message, RKS_WAIT_LATE_RECEIVER, posted, 0);
    else if (posted - call->leave < (call->leave - call->enter) / 8 && is_held_up(work, message))
        add_wait(work, worker, message, RKS_WAIT_LATE_RECEIVER, call->leave, RKS_INFERRED);
}

static void find_lack_of_progress(rks_work *work, unsigned worker, const rks_message_end *waiter,
                                  const rks_message_end *partner)
{
    const rks_message_call *call = &waiter->finish;
    uint64_t ready = RKS_MAX(call->enter, partner->start_enter);
    if (call->label & (RKS_WAITS_TO_RECEIVE | RKS_WAITS_TO_SEND) &&
        rks_lacked_progress(work, ready, partner->finish.enter, call->leave))
        rks_add_wait(work, worker,
                     &(rks_found_wait){waiter->finish_location, RKS_WAIT_PROGRESS, call->enter,
                                       partner->finish.enter, partner->finish_location,
                                       RKS_INFERRED, call->enter});
}

/* The ends of messages that cannot be paired by their order are paired by time. */
static void pass_to_signals(rks_work *work, unsigned worker, const rks_message *message)
{
    const rks_message_end *send = &message->send;
    const rks_message_end *receive = &message->receive;
    if (receive->rank == RKS_NONE) return;
    uint64_t arrivals = rks_channel(RKS_CHANNEL_ARRIVALS, receive->rank, 0);
    if (send->location != RKS_NONE)
        rks_add_signal(work, worker, arrivals, send->start_location, RKS_WAIT_LATE_SENDER,
                       send->start_enter, send->start_enter);
    if (send->location != RKS_NONE && send->finish.label & RKS_WAITS_TO_SEND &&
        send->finish.leave - send->finish.enter > work->brief)
        rks_add_blocked(work, worker, rks_channel(RKS_CHANNEL_RECEIVES, receive->rank, 0),
                        &(rks_found_wait){send->finish_location, RKS_WAIT_LATE_RECEIVER,
                                          send->finish.enter, send->finish.leave,
                                          .flags = RKS_INFERRED},
                        RKS_THEN_UNTOLD_IF_SLOW);
    if (receive->location != RKS_NONE && receive->finish.label & RKS_WAITS_TO_RECEIVE)
        rks_add_blocked(work, worker, arrivals,
                        &(rks_found_wait){receive->finish_location, RKS_WAIT_LATE_SENDER,
                                          receive->finish.enter, receive->finish.leave,
                                          .flags = RKS_INFERRED},
                        RKS_THEN_UNTOLD_IF_SLOW);
}

static rks_status take_message(void *user, unsigned worker, size_t part, const rks_message *message,
                               rks_error *err)
{
    rks_work *work = user;
    if (work->listener)
        RKS_TRY(work->listener->take_message(work->listener->user, worker, part, message, err));
    const rks_message_end *send = &message->send;
    const rks_message_end *receive = &message->receive;
    count_message(work, worker, message);
    /* A receive without a record has its place among the pairs only by the times. */
    if (send->location == RKS_NONE || receive->location == RKS_NONE ||
        work->study->locations[receive->location].bare_receives) {
        pass_to_signals(work, worker, message);
        return RKS_OK;
    }
    rks_check_clocks(work->study, &work->tallies[worker], receive->location, receive->time,
                     send->time);
    uint64_t until = RKS_MIN(send->start_enter, receive->finish.leave);
    if (receive->finish.label & RKS_WAITS_TO_RECEIVE && until > receive->finish.enter)
        add_wait(work, worker, message, RKS_WAIT_LATE_SENDER, until, 0);
    if (message->overtaken)
        add_wait(work, worker, message, RKS_WAIT_LATE_SENDER, receive->finish.enter,
                 RKS_OVERTAKEN | (receive->finish.label & RKS_FOLLOWS_SEND ? RKS_NEXT_STEP : 0));
    find_late_receiver(work, worker, message);
    if (message->bytes < LARGEST_UNAIDED_MESSAGE) return RKS_OK;
    find_lack_of_progress(work, worker, send, receive);
    find_lack_of_progress(work, worker, receive, send);
    return RKS_OK;
}

rks_status rks_match_messages(rks_work *work, rks_error *err)
{
    const rks_listener *listener = work->listener;
    if (listener) RKS_TRY(listener->expect_messages(listener->user, err));
    rks_status st = rks_matcher_run(work->matcher, take_message, work, &work->study->matching, err);
    if (st == RKS_OK && listener) listener->end(listener->user, &work->study->matching);
    rks_matcher_close(work->matcher);
    work->matcher = NULL;
    return st;
}
