/* What matched messages tell: traffic, clock violations, and who may have waited for whom. */
#include "analysis/trace/steps.h"

void rks_add_transfer(const rks_study *study, rks_tally *tally, uint32_t from_rank,
                      uint32_t to_rank, uint64_t bytes)
{
    const rks_bins *bins = &study->matrix_bins;
    size_t row = rks_bin_of(bins, from_rank);
    size_t column = rks_bin_of(bins, to_rank);
    if (row >= bins->cells || column >= bins->cells) return;
    tally->matrix[row * bins->cells + column] += bytes;
    tally->matrix[(bins->cells + row) * bins->cells + column]++;
}

/* A message belongs to the scope that its send lies in. */
static void count_message(const rks_study *study, rks_tally *tally, const rks_message *message)
{
    const rks_scope *scope = &study->scope;
    bool sent = message->send.location != RKS_NONE;
    bool received = message->receive.location != RKS_NONE;
    const rks_message_end *end = sent ? &message->send : &message->receive;
    if (end->time < scope->begin || end->time > scope->end || !scope->ranks[end->rank]) return;

    rks_totals *totals = &tally->totals;
    totals->matched += sent && received;
    totals->unmatched_sends += !received;
    totals->unmatched_receives += !sent;
    if (!sent) return;
    int digits = message->bytes ? 64 - __builtin_clzll(message->bytes) : 0;
    totals->bytes += message->bytes;
    totals->sizes[digits]++;
    totals->size_bytes[digits] += message->bytes;
    if (message->receive.rank != RKS_NONE)
        rks_add_transfer(study, tally, message->send.rank, message->receive.rank, message->bytes);
}

static void put_candidate(rks_work *work, unsigned worker, const rks_message *message,
                          rks_wait_kind kind, uint64_t until)
{
    bool sending = kind == RKS_WAIT_LATE_RECEIVER;
    const rks_message_end *waiter = sending ? &message->send : &message->receive;
    const rks_message_end *causer = sending ? &message->receive : &message->send;
    const uint64_t words[RKS_CANDIDATE_WORDS] = {
        [RKS_CANDIDATE_BEGIN] = waiter->finish.enter,
        [RKS_CANDIDATE_KIND] = kind,
        [RKS_CANDIDATE_CAUSER] = causer->start_location,
        [RKS_CANDIDATE_LENGTH] = until - waiter->finish.enter,
        [RKS_CANDIDATE_PATH] = waiter->finish.label >> RKS_WAITS_BITS,
        [RKS_CANDIDATE_SENT] = rks_fold_difference(message->send.time, waiter->finish.enter),
    };
    rks_shuffle_put(work->candidates, worker, waiter->finish_location, words, RKS_CANDIDATE_WORDS);
}

static rks_status take_message(void *user, unsigned worker, size_t part, const rks_message *message,
                               rks_error *err)
{
    (void)part, (void)err;
    rks_work *work = user;
    rks_tally *tally = &work->tallies[worker];
    const rks_message_end *send = &message->send;
    const rks_message_end *receive = &message->receive;
    count_message(work->study, tally, message);
    if (send->location == RKS_NONE || receive->location == RKS_NONE) return RKS_OK;
    rks_check_clocks(work->study, tally, receive->location, receive->time, send->time);

    uint64_t until = RKS_MIN(send->start_enter, receive->finish.leave);
    if (receive->finish.label & RKS_WAITS_TO_RECEIVE && until > receive->finish.enter)
        put_candidate(work, worker, message, RKS_WAIT_LATE_SENDER, until);
    if (message->overtaken)
        put_candidate(work, worker, message, RKS_WAIT_NONE, receive->finish.enter);
    if (send->finish.label & RKS_WAITS_TO_SEND && receive->start_enter > send->finish.enter &&
        receive->start_enter < send->finish.leave)
        put_candidate(work, worker, message, RKS_WAIT_LATE_RECEIVER, receive->start_enter);
    return RKS_OK;
}

rks_status rks_match_messages(rks_work *work, rks_error *err)
{
    rks_status st = rks_matcher_run(work->matcher, take_message, work, &work->study->matching, err);
    rks_matcher_close(work->matcher);
    work->matcher = NULL;
    return st;
}
