/* Each wait state, on traces small enough to work out on paper. */
#include "explain.h"

static void late_sender_stays_inside_its_call(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    paper_send(p, 0, 7, 8, 1, 0, 64);
    paper_recv(p, 1, 2, 9, 0, 0, 64);
    paper_send(p, 0, 30, 31, 1, 0, 64);
    paper_recv(p, 1, 10, 20, 0, 0, 64);
    json_object *json = explain(p, "raw-clocks");
    assert_ticks(json, "/waits_s/late_sender", 5 + 10);
    assert_number(json, "/clock_violations", 1);
    assert_ticks(json, "/worst_clock_violation_s", 10);
    assert_number(json, "/messages/matched", 2);
    assert_contains(test_warnings(), "clocks disagree");
}

static void send_in(paper *p, const char *call, uint64_t enter, uint64_t leave)
{
    paper_enter(p, 0, call, enter);
    PAPER_EVENT(p, 0, enter, MPI_SEND, 1, PAPER_WORLD, 0, 64);
    paper_leave(p, 0, call, leave);
}

static void late_receiver_needs_a_send_that_is_still_there(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    send_in(p, "MPI_Ssend", 0, 10);
    paper_recv(p, 1, 6, 10, 0, 0, 64);
    send_in(p, "MPI_Send", 20, 25);
    paper_recv(p, 1, 28, 29, 0, 0, 64);
    send_in(p, "MPI_Bsend", 30, 40);
    paper_recv(p, 1, 35, 41, 0, 0, 64);
    send_in(p, "MPI_Sendrecv", 50, 60);
    paper_recv(p, 1, 55, 61, 0, 0, 64);
    assert_ticks(explain(p, ""), "/waits_s/late_receiver", 6 + 5);
}

/* Rank 0 receives from 1 and 2, and sends to 3, all completed from 10 to 50. */
static json_object *complete_in(const char *call, uint64_t first_send, uint64_t second_send)
{
    paper *p = paper_open(4);
    PAPER_EVENT(p, 0, 1, MPI_IRECV_REQUEST, 1);
    PAPER_EVENT(p, 0, 1, MPI_IRECV_REQUEST, 2);
    PAPER_EVENT(p, 0, 2, MPI_ISEND, 3, PAPER_WORLD, 0, 8, 3);
    paper_enter(p, 0, call, 10);
    PAPER_EVENT(p, 0, 50, MPI_IRECV, 1, PAPER_WORLD, 0, 8, 1);
    PAPER_EVENT(p, 0, 50, MPI_IRECV, 2, PAPER_WORLD, 0, 8, 2);
    PAPER_EVENT(p, 0, 50, MPI_ISEND_COMPLETE, 3);
    paper_leave(p, 0, call, 50);
    paper_send(p, 1, first_send, first_send + 1, 0, 0, 8);
    paper_send(p, 2, second_send, second_send + 1, 0, 0, 8);
    paper_recv(p, 3, 40, 45, 0, 0, 8);
    return explain(p, "");
}

static void waitall_waits_for_its_last_sender_and_then_for_its_last_receiver(void **state)
{
    (void)state;
    json_object *json = complete_in("MPI_Waitall", 18, 13);
    assert_ticks(json, "/waits_s/late_sender", 8);
    assert_ticks(json, "/waits_s/late_receiver", 40 - 18);
    assert_ticks(json, "/wrong_order_s", 0);
    json = complete_in("mpi_waitsome_", 3, 4);
    assert_ticks(json, "/waits_s/late_sender", 0);
    assert_ticks(json, "/waits_s/late_receiver", 30);
    assert_ticks(complete_in("MPI_Testall", 18, 13), "/inferred_waits_s/late_sender", 8);
}

static void wrong_order_is_a_part_of_late_sender(void **state)
{
    (void)state;
    paper *p = paper_open(3);
    paper_recv(p, 0, 0, 11, 1, 0, 8);
    paper_recv(p, 0, 11, 12, 2, 0, 8);
    paper_recv(p, 0, 12, 21, 2, 0, 8);
    paper_send(p, 1, 10, 11, 0, 0, 8);
    paper_send(p, 2, 3, 4, 0, 0, 8);
    paper_send(p, 2, 20, 21, 0, 0, 8);
    json_object *json = explain(p, "");
    assert_ticks(json, "/waits_s/late_sender", 10 + 8);
    assert_ticks(json, "/wrong_order_s", 10);
}

struct member {
    uint64_t begin, end, sent, received;
};

static json_object *collective(OTF2_CollectiveOp op, uint32_t root, const struct member *members)
{
    paper *p = paper_open(3);
    for (uint32_t rank = 0; rank < 3; rank++)
        paper_collective(p, rank, "MPI_Collective", op, members[rank].begin, members[rank].end,
                         root, members[rank].sent, members[rank].received);
    return explain(p, "raw-clocks");
}

#define COLLECTIVE(op, root, ...)                                                                  \
    collective(OTF2_COLLECTIVE_OP_##op, root, (const struct member[]){__VA_ARGS__})

static void barriers_and_nxn_wait_for_the_last(void **state)
{
    (void)state;
    assert_ticks(COLLECTIVE(BARRIER, RKS_NONE, {1, 10}, {4, 10}, {9, 10}), "/waits_s/barrier", 13);
    assert_ticks(COLLECTIVE(ALLREDUCE, RKS_NONE, {1, 10, 8, 8}, {9, 10, 8, 8}, {5, 10, 8, 8}),
                 "/waits_s/nxn", 12);
    assert_ticks(COLLECTIVE(ALLGATHER, RKS_NONE, {1, 10}, {9, 10}, {5, 10}),
                 "/inferred_waits_s/nxn", 12);
    assert_ticks(COLLECTIVE(ALLTOALLV, RKS_NONE, {1, 10, 8, 8}, {9, 10, 8, 8}, {5, 10, 8, 8}),
                 "/inferred_waits_s/nxn", 12);
    /* Rank 0 leaves before rank 2 comes, which sends nothing; rank 1 receives nothing. */
    json_object *json =
        COLLECTIVE(ALLGATHERV, RKS_NONE, {1, 6, 8, 8}, {4, 20, 8, 0}, {9, 20, 0, 8});
    assert_ticks(json, "/waits_s/nxn", 3);
    assert_number(json, "/clock_violations", 0);
    json = COLLECTIVE(BARRIER, RKS_NONE, {1, 5}, {4, 10}, {9, 10});
    assert_ticks(json, "/waits_s/barrier", 4 + 5);
    assert_number(json, "/clock_violations", 1);
}

static void rooted_collectives_and_scans(void **state)
{
    (void)state;
    assert_ticks(COLLECTIVE(BCAST, 1, {2, 9, 0, 8}, {6, 7, 16, 8}, {8, 9, 0, 8}),
                 "/waits_s/late_broadcast", 4);
    assert_ticks(COLLECTIVE(SCATTERV, 1, {2, 9, 0, 0}, {6, 7, 8, 0}, {5, 9, 0, 8}),
                 "/waits_s/late_broadcast", 1);
    assert_ticks(COLLECTIVE(REDUCE, 0, {1, 10, 8, 24}, {3, 4, 8, 0}, {8, 9, 8, 0}),
                 "/waits_s/early_reduce", 7);
    assert_ticks(COLLECTIVE(GATHERV, 0, {1, 10, 8, 16}, {3, 4, 8, 0}, {8, 9, 0, 0}),
                 "/waits_s/early_reduce", 2);
    assert_ticks(COLLECTIVE(SCAN, RKS_NONE, {3, 4, 8, 8}, {9, 10, 8, 8}, {1, 10, 8, 8}),
                 "/waits_s/early_scan", 8);
}

/* Rank 0 needs nobody, yet this library lets it go only once rank 1 has come. */
static void a_scan_may_hold_its_lower_ranks(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    uint32_t both =
        rks_define_comm(paper_defs(p), "both", OTF2_PARADIGM_MPI, (uint32_t[]){0, 1}, 2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        PAPER_EVENT(p, rank, rank ? 900 : 100, MPI_COLLECTIVE_BEGIN, 0);
        PAPER_EVENT(p, rank, 901, MPI_COLLECTIVE_END, OTF2_COLLECTIVE_OP_SCAN, both, RKS_NONE, 8,
                    8);
    }
    assert_ticks(explain(p, ""), "/waits_s/late_receiver", 800);
}

static void collectives_follow_their_communicator(void **state)
{
    (void)state;
    paper *p = paper_open(3);
    uint32_t pair =
        rks_define_comm(paper_defs(p), "pair", OTF2_PARADIGM_MPI, (uint32_t[]){2, 0}, 2);
    uint32_t helper = paper_thread(p, 0, OTF2_LOCATION_TYPE_CPU_THREAD);
    const uint32_t callers[] = {0, 2, helper, 2};
    const uint64_t begins[] = {1, 5, 11, 17};
    for (int i = 0; i < 4; i++) {
        PAPER_EVENT(p, callers[i], begins[i], MPI_COLLECTIVE_BEGIN, 0);
        PAPER_EVENT(p, callers[i], i < 2 ? 10 : 20, MPI_COLLECTIVE_END, OTF2_COLLECTIVE_OP_SCAN,
                    pair, RKS_NONE, 8, 8);
    }
    assert_ticks(explain(p, ""), "/waits_s/early_scan", 4 + 6);
}

static void openmp_barriers_leave_out_their_tasks(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    uint32_t worker = paper_thread(p, 0, OTF2_LOCATION_TYPE_CPU_THREAD);
    rks_defs *defs = paper_defs(p);
    uint32_t team = rks_define_world(defs, OTF2_PARADIGM_OPENMP, (uint32_t[]){0, worker}, 2);
    uint64_t parallel = rks_define_region(defs, "parallel", OTF2_PARADIGM_OPENMP,
                                          OTF2_REGION_ROLE_PARALLEL, "a.c", 3);
    paper_enter(p, 0, "main", 0);
    PAPER_EVENT(p, 0, 100, THREAD_FORK, OTF2_PARADIGM_OPENMP, 2);
    for (uint32_t thread = 0; thread <= worker; thread++) {
        uint64_t done = thread ? 130 : 110;
        PAPER_EVENT(p, thread, 100, THREAD_TEAM_BEGIN, team);
        PAPER_EVENT(p, thread, 100, ENTER, parallel);
        paper_call(p, thread, "loop", 100, done);
        paper_enter(p, thread, "!$omp implicit barrier", done);
        if (!thread) paper_call(p, 0, "task", 111, 116);
        paper_leave(p, thread, "!$omp implicit barrier", 130);
        PAPER_EVENT(p, thread, 130, LEAVE, parallel);
        PAPER_EVENT(p, thread, 130, THREAD_TEAM_END, team);
    }
    paper_leave(p, 0, "main", 140);
    json_object *json = explain(p, "");
    assert_ticks(json, "/waits_s/omp_barrier", 14);
    assert_ticks(json, "/time_s/overhead", 1);
    assert_string_equal(text_at(json, "/delays/0/path"), "main > parallel > loop");
    assert_number(json, "/delays/0/thread", 1);
    assert_ticks(json, "/delays/0/cost_s", 14);
    assert_ticks(item_with(json, "/critical_path", "region", "main"), "/time_s", 110);
    assert_ticks(item_with(json, "/critical_path", "region", "loop"), "/time_s", 30);
    assert_ticks(item_with(json, "/findings", "id", "idle_threads"), "/seconds", 110);
}

static void finalize_is_waiting_and_init_is_startup(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        paper_call(p, rank, "MPI_Init", rank * 40, 100);
        paper_call(p, rank, "compute", 100, rank ? 110 : 120);
        paper_call(p, rank, "MPI_Finalize", rank ? 110 : 120, 125);
    }
    json_object *json = explain(p, "");
    assert_ticks(json, "/waits_s/finalize", 10);
    assert_ticks(json, "/waiting_s", 10);
    assert_ticks(json, "/time_s/startup", 200 + 10);
    assert_ticks(json, "/phases_s/startup", 160);
    assert_number(json, "/efficiency/parallel", 0.75);
    assert_ticks(json, "/efficiency/begin_s", 100);
    assert_ticks(item_with(json, "/findings", "id", "startup"), "/seconds", 0);
}

static void calls_without_records_make_waits_unknown(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    paper_send(p, 0, 0, 0, 1, 0, 8);
    PAPER_EVENT(p, 1, 0, MPI_IRECV_REQUEST, 1);
    paper_call(p, 1, "MPI_Wait", 1, 7);
    paper_call(p, 1, "MPI_Scan", 7, 8);
    json_object *json = explain(p, "");
    assert_null(test_at(json, "/waits_s/late_sender"));
    assert_null(test_at(json, "/waits_s/early_scan"));
    assert_ticks(json, "/waits_s/barrier", 0);
    assert_number(json, "/messages/bytes", 8);
    assert_string_equal(text_at(json, "/findings/0/id"), "waits_unknown");
}

static paper *skewed_barriers(void)
{
    const uint64_t clocks[] = {500, 0, 9000};
    paper *p = paper_open(3);
    for (uint32_t rank = 0; rank < 3; rank++)
        for (uint64_t round = 0, time = clocks[rank]; round < 200; round++, time += 100)
            paper_collective(p, rank, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER, time + 10 * rank,
                             time + 21 + (round % 7 == rank ? 50 : 0), RKS_NONE, 0, 0);
    return p;
}

static void clocks_are_aligned_unless_kept_raw(void **state)
{
    (void)state;
    assert_number(explain(skewed_barriers(), "raw-clocks"), "/clock_violations", 400);
    json_object *json = explain(skewed_barriers(), "");
    assert_ticks(json, "/clock_spread_s", 9000);
    assert_number(json, "/clock_violations", 0);
    assert_ticks(json, "/waits_s/barrier", 200 * 30);
    assert_string_equal(test_warnings(), "");

    paper *p = paper_open(2);
    paper_call(p, 0, "compute", 0, 1);
    explain(p, "align-clocks");
    assert_contains(test_warnings(), "cannot be aligned");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_sender_stays_inside_its_call),
        cmocka_unit_test(late_receiver_needs_a_send_that_is_still_there),
        cmocka_unit_test(waitall_waits_for_its_last_sender_and_then_for_its_last_receiver),
        cmocka_unit_test(wrong_order_is_a_part_of_late_sender),
        cmocka_unit_test(barriers_and_nxn_wait_for_the_last),
        cmocka_unit_test(rooted_collectives_and_scans),
        cmocka_unit_test(a_scan_may_hold_its_lower_ranks),
        cmocka_unit_test(collectives_follow_their_communicator),
        cmocka_unit_test(openmp_barriers_leave_out_their_tasks),
        cmocka_unit_test(finalize_is_waiting_and_init_is_startup),
        cmocka_unit_test(calls_without_records_make_waits_unknown),
        cmocka_unit_test(clocks_are_aligned_unless_kept_raw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
