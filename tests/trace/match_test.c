#include "support/paper.h"
#include "support/support.h"
#include "trace/match.h"

/* The tests tell messages apart by their size. */
struct result {
    rks_message by_bytes[16];
    rks_match_totals totals;
};

static rks_status keep(void *user, unsigned worker, size_t part, const rks_message *message,
                       rks_error *err)
{
    (void)worker, (void)part, (void)err;
    ((struct result *)user)->by_bytes[message->bytes] = *message;
    return RKS_OK;
}

static rks_match_totals run_matcher(paper *p, bool omits_calls, rks_message_fn *take, void *user)
{
    rks_context *ctx = test_context("workers=1");
    rks_trace *trace = paper_trace(p, ctx);
    rks_match_totals totals;
    rks_matcher *matcher;
    rks_reader *reader;
    assert_ok(rks_matcher_open(ctx, rks_trace_defs(trace), 1 << 20, &matcher, &test_err));
    if (omits_calls) rks_matcher_omit_calls(matcher);
    assert_ok(rks_reader_open(trace, &reader, &test_err));
    for (uint32_t location = rks_trace_defs(trace)->location_count; location-- > 0;) {
        rks_batch batch;
        assert_ok(rks_reader_start(reader, location, &test_err));
        rks_matcher_begin(matcher, 0, location);
        do {
            assert_ok(rks_reader_next(reader, &batch, &test_err));
            rks_matcher_feed(matcher, 0, &batch);
        } while (batch.count);
        rks_matcher_end(matcher, 0);
    }
    assert_ok(rks_matcher_run(matcher, take, user, &totals, &test_err));
    rks_reader_close(reader);
    rks_matcher_close(matcher);
    rks_trace_close(trace);
    return totals;
}

static struct result match(paper *p)
{
    struct result result = {0};
    result.totals = run_matcher(p, false, keep, &result);
    return result;
}

static void pairs_by_starting_and_posting_not_by_completion(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    PAPER_EVENT(p, 0, 50, MPI_ISEND, 1, PAPER_WORLD, 0, 1, 7);
    PAPER_EVENT(p, 0, 50, MPI_SEND, 1, PAPER_WORLD, 0, 2);
    PAPER_EVENT(p, 0, 51, MPI_SEND, 1, PAPER_WORLD, 9, 3);
    PAPER_EVENT(p, 0, 60, MPI_ISEND_COMPLETE, 7);
    PAPER_EVENT(p, 1, 1, MPI_RECV, 0, PAPER_WORLD, 9, 3);
    PAPER_EVENT(p, 1, 2, MPI_IRECV_REQUEST, 7);
    PAPER_EVENT(p, 1, 2, MPI_IRECV_REQUEST, 6);
    PAPER_EVENT(p, 1, 3, MPI_IRECV, 0, PAPER_WORLD, 0, 2, 6);
    PAPER_EVENT(p, 1, 4, MPI_IRECV, 0, PAPER_WORLD, 0, 1, 7);
    struct result r = match(p);
    assert_int_equal(r.totals.matched, 3);
    assert_int_equal(r.by_bytes[1].receive.time, 4);
    assert_int_equal(r.by_bytes[1].send.finish.leave, 60);
    assert_int_equal(r.by_bytes[2].receive.time, 3);
    assert_int_equal(r.by_bytes[3].receive.time, 1);
}

/* Message 4 is pending during the MPI_Mrecv too, but a recorded receive takes it. */
static void a_receive_without_a_record_keeps_its_place(void **state)
{
    (void)state;
    for (int omits_calls = 0; omits_calls < 2; omits_calls++) {
        paper *p = paper_open(2);
        paper_send(p, 0, 0, 0, 1, 9, 4);
        for (uint64_t bytes = 1; bytes <= 3; bytes++)
            paper_send(p, 0, bytes, bytes, 1, 0, bytes);
        paper_recv(p, 1, 10, 11, 0, 0, 1);
        paper_call(p, 1, "MPI_Mrecv", 20, 21);
        paper_recv(p, 1, 30, 31, 0, 0, 3);
        paper_recv(p, 1, 40, 41, 0, 9, 4);
        struct result r = {0};
        assert_int_equal(run_matcher(p, omits_calls, keep, &r).matched, 3);
        assert_int_equal(r.by_bytes[1].receive.time, 11);
        assert_int_equal(r.by_bytes[2].receive.location, RKS_NONE);
        assert_int_equal(r.by_bytes[3].receive.time, 31);
        assert_int_equal(r.by_bytes[3].send.time, 3);
        assert_int_equal(r.by_bytes[4].receive.time, 41);
    }
}

static void cancelled_and_open_requests_take_no_slot(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    PAPER_EVENT(p, 0, 1, MPI_ISEND, 1, PAPER_WORLD, 0, 1, 7);
    PAPER_EVENT(p, 0, 2, MPI_REQUEST_CANCELLED, 7);
    PAPER_EVENT(p, 0, 3, MPI_ISEND, 1, PAPER_WORLD, 0, 2, 7);
    PAPER_EVENT(p, 0, 4, MPI_SEND, 1, PAPER_WORLD, 0, 3);
    PAPER_EVENT(p, 0, 5, MPI_SEND, 99, PAPER_WORLD, 0, 4);
    PAPER_EVENT(p, 1, 1, MPI_IRECV_REQUEST, 1);
    PAPER_EVENT(p, 1, 5, MPI_RECV, 0, PAPER_WORLD, 0, 2);
    PAPER_EVENT(p, 1, 6, MPI_RECV, 0, PAPER_WORLD, 1, 5);
    struct result r = match(p);
    assert_int_equal(r.totals.matched, 1);
    assert_int_equal(r.totals.cancelled, 1);
    assert_int_equal(r.totals.never_completed, 1);
    assert_int_equal(r.totals.unmatched_sends, 2);
    assert_int_equal(r.totals.unmatched_receives, 1);
    assert_int_equal(r.by_bytes[2].receive.time, 5);
    assert_int_equal(r.by_bytes[2].send.finish_location, RKS_NONE);
    assert_int_equal(r.by_bytes[3].receive.location, RKS_NONE);
    assert_int_equal(r.by_bytes[3].receive.rank, 1);
    assert_int_equal(r.by_bytes[4].receive.rank, RKS_NONE);
    assert_int_equal(r.by_bytes[5].send.location, RKS_NONE);
}

static void peers_are_ranks_of_their_communicator(void **state)
{
    (void)state;
    paper *p = paper_open(3);
    uint32_t pair =
        rks_define_comm(paper_defs(p), "pair", OTF2_PARADIGM_MPI, (uint32_t[]){2, 1}, 2);
    PAPER_EVENT(p, 1, 1, MPI_SEND, 2, PAPER_WORLD, 0, 1);
    PAPER_EVENT(p, 1, 2, MPI_SEND, 0, pair, 0, 2);
    PAPER_EVENT(p, 2, 3, MPI_RECV, 1, pair, 0, 2);
    PAPER_EVENT(p, 2, 4, MPI_RECV, 1, PAPER_WORLD, 0, 1);
    struct result r = match(p);
    assert_int_equal(r.by_bytes[2].receive.location, 2);
    assert_int_equal(r.by_bytes[2].receive.time, 3);
    assert_int_equal(r.by_bytes[1].receive.time, 4);
}

static void threads_share_their_requests(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    uint32_t helper = paper_thread(p, 1, OTF2_LOCATION_TYPE_CPU_THREAD);
    PAPER_EVENT(p, 0, 1, MPI_SEND, 1, PAPER_WORLD, 0, 1);
    PAPER_EVENT(p, 0, 2, MPI_SEND, 1, PAPER_WORLD, 0, 2);
    PAPER_EVENT(p, 1, 1, MPI_IRECV_REQUEST, 5);
    PAPER_EVENT(p, helper, 2, MPI_IRECV, 0, PAPER_WORLD, 0, 1, 5);
    PAPER_EVENT(p, helper, 3, MPI_IRECV_REQUEST, 5);
    PAPER_EVENT(p, 1, 4, MPI_IRECV, 0, PAPER_WORLD, 0, 2, 5);
    struct result r = match(p);
    assert_int_equal(r.by_bytes[1].receive.location, helper);
    assert_int_equal(r.by_bytes[1].receive.start_location, 1);
    assert_int_equal(r.by_bytes[2].receive.start_enter, 3);
    assert_int_equal(r.totals.ordered_by_time, 1);
}

static void nothing_is_paired_where_completions_are_not_recorded(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    for (uint64_t bytes = 1; bytes <= 3; bytes++)
        PAPER_EVENT(p, 0, bytes, MPI_SEND, 1, PAPER_WORLD, 0, bytes);
    PAPER_EVENT(p, 1, 1, MPI_IRECV_REQUEST, 5);
    PAPER_EVENT(p, 1, 2, MPI_IRECV_REQUEST, 5);
    PAPER_EVENT(p, 1, 3, MPI_RECV, 0, PAPER_WORLD, 0, 3);
    struct result r = match(p);
    assert_int_equal(r.totals.blind_ranks, 1);
    assert_int_equal(r.totals.matched, 0);
    assert_int_equal(r.totals.unmatched_sends, 3);
    assert_int_equal(r.totals.unmatched_receives, 1);
}

enum { PLANNED = 3000 };

/* Message n has n bytes, and is the n-th that rank 0 starts and that rank 1 posts. */
struct planned {
    uint32_t tag;
    uint64_t started[2];
    uint64_t finished[2];
    unsigned seen;
};

/* Most requests complete soon, in any order; one in `lingering` stays open for long. */
static void play(paper *p, uint32_t rank, struct planned *plan, uint64_t lingering, uint64_t *seed)
{
    uint64_t due[PLANNED];
    uint64_t time = 1;
    for (uint64_t step = 0; step < 2 * (uint64_t)PLANNED; step++) {
        if (step < PLANNED) {
            uint64_t longest = test_random(seed) % lingering ? 6 : PLANNED;
            due[step] = step + test_random(seed) % longest;
            plan[step].started[rank] = ++time;
            if (rank == 0)
                PAPER_EVENT(p, 0, time, MPI_ISEND, 1, PAPER_WORLD, plan[step].tag, step, step);
            else
                PAPER_EVENT(p, 1, time, MPI_IRECV_REQUEST, step);
        }
        for (uint64_t n = RKS_MIN(step + 1, (uint64_t)PLANNED); n-- > 0;) {
            if (due[n] != step) continue;
            plan[n].finished[rank] = ++time;
            if (rank == 0)
                PAPER_EVENT(p, 0, time, MPI_ISEND_COMPLETE, n);
            else
                PAPER_EVENT(p, 1, time, MPI_IRECV, 0, PAPER_WORLD, plan[n].tag, n, n);
        }
    }
}

static rks_status check_times(void *user, unsigned worker, size_t part, const rks_message *message,
                              rks_error *err)
{
    (void)worker, (void)part, (void)err;
    struct planned *planned = (struct planned *)user + message->bytes;
    assert_int_equal(message->tag, planned->tag);
    assert_int_equal(message->send.time, planned->started[0]);
    assert_int_equal(message->receive.time, planned->finished[1]);
    assert_int_equal(planned->seen++, 0);
    return RKS_OK;
}

static rks_status check_calls(void *user, unsigned worker, size_t part, const rks_message *message,
                              rks_error *err)
{
    const struct planned *planned = (struct planned *)user + message->bytes;
    assert_int_equal(message->send.finish.leave, planned->finished[0]);
    assert_int_equal(message->receive.start_enter, planned->started[1]);
    return check_times(user, worker, part, message, err);
}

static void any_order_of_completion_gives_the_same_pairs(void **state)
{
    (void)state;
    static const uint64_t tag_counts[] = {1, 4, 1000};
    static const uint64_t lingerings[] = {1, 50, UINT64_MAX};
    static struct planned plan[PLANNED];
    uint64_t seed = 7;
    for (size_t round = 0; round < 18; round++) {
        paper *p = paper_open(2);
        for (size_t n = 0; n < PLANNED; n++)
            plan[n] = (struct planned){(uint32_t)(test_random(&seed) % tag_counts[round % 3])};
        for (uint32_t rank = 0; rank < 2; rank++)
            play(p, rank, plan, lingerings[round / 3 % 3], &seed);
        bool omits_calls = round >= 9;
        rks_match_totals totals =
            run_matcher(p, omits_calls, omits_calls ? check_times : check_calls, plan);
        assert_int_equal(totals.matched, PLANNED);
    }
}

enum { CROWD = 20000 };

static rks_status check_crowded(void *user, unsigned worker, size_t part,
                                const rks_message *message, rks_error *err)
{
    (void)user, (void)worker, (void)part, (void)err;
    uint64_t n = message->bytes;
    assert_int_equal(message->send.time, n);
    assert_int_equal(message->send.finish_location, n % 3 ? 0 : RKS_NONE);
    assert_int_equal(message->receive.start_enter, 2 * n);
    assert_int_equal(message->receive.time, 4 * (uint64_t)CROWD - n);
    return RKS_OK;
}

/* All are open at once. Every third send is freed, every other receive is cancelled or stays open,
 * and the rest complete last to first. */
static void more_requests_than_are_held_are_paired_alike(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    for (uint64_t n = 0; n < CROWD; n++) {
        PAPER_EVENT(p, 0, n, MPI_ISEND, 1, PAPER_WORLD, 0, n, n);
        PAPER_EVENT(p, 1, 2 * n, MPI_IRECV_REQUEST, n);
        PAPER_EVENT(p, 1, 2 * n + 1, MPI_IRECV_REQUEST, CROWD + n);
    }
    for (uint64_t n = CROWD; n-- > 0;) {
        uint64_t time = 4 * (uint64_t)CROWD - n;
        if (n % 3) PAPER_EVENT(p, 0, time, MPI_ISEND_COMPLETE, n);
        if (n % 2) PAPER_EVENT(p, 1, time, MPI_REQUEST_CANCELLED, CROWD + n);
        PAPER_EVENT(p, 1, time, MPI_IRECV, 0, PAPER_WORLD, 0, n, n);
    }
    rks_match_totals totals = run_matcher(p, false, check_crowded, NULL);
    assert_int_equal(totals.matched, CROWD);
    assert_int_equal(totals.cancelled, CROWD / 2);
    assert_int_equal(totals.never_completed, CROWD / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_by_starting_and_posting_not_by_completion),
        cmocka_unit_test(a_receive_without_a_record_keeps_its_place),
        cmocka_unit_test(cancelled_and_open_requests_take_no_slot),
        cmocka_unit_test(peers_are_ranks_of_their_communicator),
        cmocka_unit_test(threads_share_their_requests),
        cmocka_unit_test(nothing_is_paired_where_completions_are_not_recorded),
        cmocka_unit_test(any_order_of_completion_gives_the_same_pairs),
        cmocka_unit_test(more_requests_than_are_held_are_paired_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
