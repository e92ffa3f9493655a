/* The waits that need more than a pair of records, and the ledger, on traces worked out on paper.
 */
#include "explain.h"

static void assert_ledger(json_object *json, double useful, double waiting, double transfer,
                          double unknown)
{
    assert_ticks(json, "/time_s/useful", useful);
    assert_ticks(json, "/time_s/waiting", waiting);
    assert_ticks(json, "/time_s/transfer", transfer);
    assert_ticks(json, "/time_s/unknown", unknown);
}

static void assert_first(json_object *json, const char *id, const char *region, double ticks)
{
    assert_string_equal(text_at(json, "/findings/0/id"), id);
    assert_string_equal(text_at(json, "/findings/0/region"), region);
    assert_ticks(json, "/findings/0/seconds", ticks);
}

/* Rank 0 computes until 100 and then sends; rank 1 is done at 10. */
static paper *late_message(void)
{
    paper *p = paper_open(2);
    paper_call(p, 0, "compute", 0, 100);
    paper_send(p, 0, 100, 100, 1, 0, 8);
    paper_call(p, 1, "compute", 0, 10);
    return p;
}

static json_object *poll_with(const char *between)
{
    paper *p = late_message();
    PAPER_EVENT(p, 1, 10, MPI_IRECV_REQUEST, 1);
    for (uint64_t time = 10; time < 100; time += 10) {
        paper_call(p, 1, "MPI_Test", time, time + 1);
        paper_call(p, 1, between, time + 1, time + 10);
    }
    paper_enter(p, 1, "MPI_Test", 100);
    PAPER_EVENT(p, 1, 101, MPI_IRECV, 0, PAPER_WORLD, 0, 8, 1);
    paper_leave(p, 1, "MPI_Test", 101);
    return explain(p, "");
}

static void sleeps_between_polls_are_waiting_and_work_is_not(void **state)
{
    (void)state;
    json_object *json = poll_with("usleep");
    assert_ledger(json, 110, 90, 1, 0);
    assert_ticks(json, "/inferred_waits_s/late_sender", 90);
    assert_first(json, "slow_rank", "compute", 90);
    /* Tests as slow as these may have waited inside. */
    assert_ledger(poll_with("relax"), 110 + 81, 0, 1, 9);
}

/* Four steps of 200. In each, rank 1 polls from 10 until rank 0 sends at 100, with `between` after
 * each failure. Then it runs `after` three times. */
static double waiting_in_steps(const char *between, const char *after, const char *last)
{
    paper *p = paper_open_at(2, 100000);
    for (uint64_t step = 0; step < 800; step += 200) {
        paper_call(p, 0, "compute", step, step + 100);
        paper_send(p, 0, step + 100, step + 100, 1, 0, 8);
        PAPER_EVENT(p, 1, step + 10, MPI_IRECV_REQUEST, 1);
        for (uint64_t time = step + 10; time < step + 100; time += 10) {
            paper_call(p, 1, "MPI_Test", time, time);
            paper_call(p, 1, between, time, time + 10);
        }
        paper_enter(p, 1, last, step + 100);
        PAPER_EVENT(p, 1, step + 100, MPI_IRECV, 0, PAPER_WORLD, 0, 8, 1);
        paper_leave(p, 1, last, step + 100);
        for (uint64_t time = step + 100; time < step + 130; time += 10)
            paper_call(p, 1, after, time, time + 10);
    }
    return 100000 * number_at(explain(p, ""), "/time_s/waiting");
}

/* The first step only shows what the function is. */
static void a_function_that_only_fills_polls_is_waiting(void **state)
{
    (void)state;
    assert_near(waiting_in_steps("back_off", "solve", "MPI_Test"), 3 * 90, 1e-6);
    assert_near(waiting_in_steps("solve", "solve", "MPI_Test"), 0, 1e-6);
    assert_near(waiting_in_steps("interior", "solve", "MPI_Wait"), 0, 1e-6);
    assert_near(waiting_in_steps("usleep", "solve", "MPI_Test"), 4 * 90, 1e-6);
    assert_near(waiting_in_steps("usleep", "usleep", "MPI_Test"), 90, 1e-6);
}

static void a_probe_waits_for_the_message_that_follows_it(void **state)
{
    (void)state;
    paper *p = late_message();
    paper_call(p, 1, "MPI_Probe", 10, 101);
    paper_call(p, 1, "allocate", 101, 105);
    paper_recv(p, 1, 105, 106, 0, 0, 8);
    assert_ledger(explain(p, ""), 114, 90, 2, 0);
}

static void a_matched_receive_without_a_record_keeps_its_place(void **state)
{
    (void)state;
    paper *p = late_message();
    paper_call(p, 1, "MPI_Mprobe", 10, 100);
    paper_call(p, 1, "MPI_Mrecv", 100, 100);
    paper_call(p, 0, "compute", 100, 200);
    paper_send(p, 0, 200, 200, 1, 0, 8);
    paper_recv(p, 1, 100, 200, 0, 0, 8);
    json_object *json = explain(p, "");
    assert_ticks(json, "/waits_s/late_sender", 90 + 100);
    assert_number(json, "/messages/matched", 2);
    assert_number(json, "/messages/unmatched", 0);
}

static void a_large_message_stands_still_while_its_sender_computes(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    PAPER_EVENT(p, 0, 0, MPI_ISEND, 1, PAPER_WORLD, 0, 1 << 20, 1);
    paper_call(p, 0, "compute", 0, 100);
    paper_enter(p, 0, "MPI_Wait", 100);
    PAPER_EVENT(p, 0, 103, MPI_ISEND_COMPLETE, 1);
    paper_leave(p, 0, "MPI_Wait", 103);
    paper_recv(p, 1, 0, 103, 0, 0, 1 << 20);
    json_object *json = explain(p, "");
    assert_ticks(json, "/waits_s/progress", 100);
    assert_ledger(json, 100, 100, 6, 0);
}

static json_object *unrecorded_calls(const char *name, const uint64_t (*times)[2], uint32_t ranks)
{
    paper *p = paper_open(ranks);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        paper_call(p, rank, "compute", 0, times[rank][0]);
        paper_call(p, rank, name, times[rank][0], times[rank][1]);
    }
    return explain(p, "");
}

static void an_inference_is_checked_against_the_times(void **state)
{
    (void)state;
    const uint64_t together[][2] = {{10, 105}, {100, 105}};
    assert_ticks(unrecorded_calls("shmem_barrier_all", together, 2), "/waits_s/barrier", 90);
    assert_ticks(unrecorded_calls("MPI_Sendrecv", together, 2), "/waits_s/late_sender", 90);
    json_object *json = unrecorded_calls("MPI_File_write_all", together, 2);
    assert_ticks(json, "/waits_s/file", 90);
    assert_ticks(json, "/time_s/io", 10);

    /* Two pairs on communicators of their own. */
    const uint64_t pairs[][2] = {{10, 41}, {40, 41}, {20, 101}, {100, 101}};
    assert_ticks(unrecorded_calls("MPI_Allreduce", pairs, 4), "/waits_s/nxn", 30 + 80);
    /* Rank 0 leaves long after rank 1 came, and before rank 2 does. */
    const uint64_t unclear[][2] = {{10, 60}, {12, 12}, {100, 100}};
    assert_ledger(unrecorded_calls("MPI_Allreduce", unclear, 3), 122, 0, 0, 50);
}

static void useful_time_names_the_slow_rank_where_waits_are_unknown(void **state)
{
    (void)state;
    const uint64_t times[][2] = {{20, 100}, {20, 100}, {100, 100}};
    json_object *json = unrecorded_calls("MPI_Recv", times, 3);
    assert_ledger(json, 140, 0, 0, 160);
    json_object *finding = item_with(json, "/findings", "id", "slow_rank");
    assert_ticks(finding, "/seconds", 160);
    assert_number(finding, "/moment/rank", 2);
    assert_contains(text_at(finding, "/evidence"), "is an estimate");
    assert_null(item_with(json, "/findings", "id", "transfer"));
}

static uint32_t define_window(paper *p)
{
    rks_defs *defs = paper_defs(p);
    return rks_define(defs, RKS_DEF_RMA_WIN,
                      (const uint64_t[]){rks_define_string(defs, "window"), PAPER_WORLD, 0});
}

static void synchronise(paper *p, uint32_t rank, const char *call, uint64_t enter, uint64_t leave,
                        uint32_t window, uint32_t group)
{
    paper_enter(p, rank, call, enter);
    PAPER_EVENT(p, rank, leave, RMA_GROUP_SYNC, 0, window, group);
    paper_leave(p, rank, call, leave);
}

static void epochs_wait_for_the_post_and_for_the_last_access(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    uint32_t window = define_window(p);
    uint32_t only[2];
    for (uint32_t rank = 0; rank < 2; rank++)
        only[rank] = rks_define(paper_defs(p), RKS_DEF_GROUP,
                                (const uint64_t[]){RKS_NONE, OTF2_GROUP_TYPE_COMM_GROUP,
                                                   OTF2_PARADIGM_MPI, 0, 1, rank});
    paper_call(p, 0, "prepare", 0, 30);
    synchronise(p, 0, "MPI_Win_post", 30, 30, window, only[1]);
    synchronise(p, 0, "MPI_Win_wait", 30, 82, window, only[1]);
    synchronise(p, 1, "MPI_Win_start", 0, 31, window, only[0]);
    paper_call(p, 1, "fill", 31, 80);
    synchronise(p, 1, "MPI_Win_complete", 80, 80, window, only[0]);
    json_object *json = explain(p, "");
    assert_ticks(json, "/waits_s/late_post", 30);
    assert_ticks(json, "/waits_s/late_complete", 50);
}

static void an_access_waits_for_a_target_that_is_outside_mpi(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    uint32_t window = define_window(p);
    uint32_t only[2];
    for (uint32_t rank = 0; rank < 2; rank++)
        only[rank] = rks_define(paper_defs(p), RKS_DEF_GROUP,
                                (const uint64_t[]){RKS_NONE, OTF2_GROUP_TYPE_COMM_GROUP,
                                                   OTF2_PARADIGM_MPI, 0, 1, rank});
    synchronise(p, 0, "MPI_Win_post", 0, 0, window, only[1]);
    paper_call(p, 0, "compute", 0, 90);
    synchronise(p, 0, "MPI_Win_wait", 90, 92, window, only[1]);
    paper_call(p, 1, "compute", 0, 20);
    synchronise(p, 1, "MPI_Win_start", 20, 20, window, only[0]);
    synchronise(p, 1, "MPI_Win_complete", 20, 92, window, only[0]);
    assert_ticks(explain(p, ""), "/waits_s/progress", 70);
}

/* The library takes the lock only in the flush. */
static void a_window_lock_is_charged_to_the_work_under_it(void **state)
{
    (void)state;
    paper *p = paper_open(3);
    uint32_t window = define_window(p);
    for (uint32_t rank = 0; rank < 3; rank++) {
        paper_enter(p, rank, "MPI_Win_lock", 0);
        PAPER_EVENT(p, rank, 0, RMA_REQUEST_LOCK, window, 1, 0, OTF2_LOCK_EXCLUSIVE);
        paper_leave(p, rank, "MPI_Win_lock", 0);
        paper_call(p, rank, "MPI_Win_flush", 0, 40 * rank);
        paper_call(p, rank, "update", 40 * rank, 40 * rank + 40);
        paper_enter(p, rank, "MPI_Win_unlock", 40 * rank + 40);
        PAPER_EVENT(p, rank, 40 * rank + 40, RMA_RELEASE_LOCK, window, 1, 0);
        paper_leave(p, rank, "MPI_Win_unlock", 40 * rank + 40);
    }
    json_object *json = explain(p, "");
    assert_ticks(json, "/waits_s/window_lock", 120);
    assert_first(json, "lock_contention", "update", 120);
}

/* Rank 0 holds a lock until 40. Rank 1 asks for one at 10, and has it at 40. */
static json_object *two_locks(uint64_t held_target, OTF2_LockType held, uint64_t asked_target,
                              OTF2_LockType asked)
{
    paper *p = paper_open(2);
    uint32_t window = define_window(p);
    paper_enter(p, 0, "MPI_Win_lock", 0);
    PAPER_EVENT(p, 0, 0, RMA_REQUEST_LOCK, window, held_target, 0, held);
    paper_leave(p, 0, "MPI_Win_lock", 0);
    paper_call(p, 0, "look_up", 0, 40);
    paper_enter(p, 0, "MPI_Win_unlock", 40);
    PAPER_EVENT(p, 0, 40, RMA_RELEASE_LOCK, window, held_target, 0);
    paper_leave(p, 0, "MPI_Win_unlock", 40);
    paper_enter(p, 1, "MPI_Win_lock", 10);
    PAPER_EVENT(p, 1, 10, RMA_REQUEST_LOCK, window, asked_target, 0, asked);
    paper_leave(p, 1, "MPI_Win_lock", 40);
    return explain(p, "");
}

static void shared_window_locks_hold_up_only_exclusive_ones(void **state)
{
    (void)state;
    const uint64_t all = OTF2_UNDEFINED_UINT32;
    assert_first(two_locks(1, OTF2_LOCK_SHARED, 1, OTF2_LOCK_EXCLUSIVE), "lock_contention",
                 "look_up", 30);
    assert_ticks(two_locks(all, OTF2_LOCK_SHARED, 1, OTF2_LOCK_EXCLUSIVE), "/waiting_s", 30);
    assert_ticks(two_locks(1, OTF2_LOCK_EXCLUSIVE, all, OTF2_LOCK_SHARED), "/waiting_s", 30);
    assert_ticks(two_locks(1, OTF2_LOCK_SHARED, 1, OTF2_LOCK_SHARED), "/waiting_s", 0);
    assert_ticks(two_locks(0, OTF2_LOCK_SHARED, 1, OTF2_LOCK_EXCLUSIVE), "/waiting_s", 0);
}

static void a_mutex_needs_no_records(void **state)
{
    (void)state;
    for (int unlocks = 0; unlocks < 2; unlocks++) {
        paper *p = paper_open(1);
        for (uint32_t thread = 0; thread < 3; thread++) {
            if (thread) paper_thread(p, 0, OTF2_LOCATION_TYPE_CPU_THREAD);
            paper_call(p, thread, "pthread_mutex_lock", 0, 40 * thread);
            paper_call(p, thread, "update", 40 * thread, 40 * thread + 40);
            if (unlocks)
                paper_call(p, thread, "pthread_mutex_unlock", 40 * thread + 40, 40 * thread + 40);
        }
        json_object *json = explain(p, "");
        assert_ticks(json, "/inferred_waits_s/thread_lock", 120);
        assert_first(json, "lock_contention", "update", 120);
    }
}

static void a_task_wait_is_charged_to_the_long_task(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    uint32_t worker = paper_thread(p, 0, OTF2_LOCATION_TYPE_CPU_THREAD);
    paper_enter(p, 0, "!$omp taskwait", 0);
    paper_call(p, 0, "!$omp task", 0, 20);
    paper_leave(p, 0, "!$omp taskwait", 101);
    paper_call(p, worker, "!$omp task", 0, 100);
    json_object *json = explain(p, "");
    assert_ticks(json, "/waits_s/omp_task", 80);
    assert_ticks(json, "/time_s/overhead", 1);
    assert_first(json, "thread_imbalance", "!$omp task", 80);
}

static void threads_that_start_together_wait_for_the_last_to_end(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    for (uint32_t thread = 1; thread <= 3; thread++) {
        paper_thread(p, 0, OTF2_LOCATION_TYPE_CPU_THREAD);
        paper_call(p, thread, thread == 3 ? "listen" : "render", 0, thread == 1 ? 30 : 100);
    }
    paper_call(p, 0, "pthread_join", 0, 100);
    json_object *json = explain(p, "");
    assert_ticks(json, "/waits_s/thread_end", 70);
    assert_ticks(json, "/time_s/idle", 100);
    assert_first(json, "thread_imbalance", "render", 70);
}

static void io_records_count_as_io_by_file(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    rks_defs *defs = paper_defs(p);
    uint64_t name = rks_define_string(defs, "/data/mesh");
    uint64_t file = rks_define(defs, RKS_DEF_IO_REGULAR_FILE, (const uint64_t[]){name, RKS_NONE});
    uint64_t handle = rks_define(defs, RKS_DEF_IO_HANDLE,
                                 (const uint64_t[]){name, file, RKS_NONE, 0, RKS_NONE, RKS_NONE});
    paper_enter(p, 0, "load", 0);
    PAPER_EVENT(p, 0, 10, IO_OPERATION_BEGIN, handle, OTF2_IO_OPERATION_MODE_READ, 0, 4096, 1);
    PAPER_EVENT(p, 0, 70, IO_OPERATION_COMPLETE, handle, 1000, 1);
    paper_leave(p, 0, "load", 100);
    json_object *json = explain(p, "");
    assert_ticks(json, "/time_s/io", 60);
    assert_number(item_with(json, "/files", "name", "/data/mesh"), "/bytes_read", 1000);
    assert_first(json, "slow_io", "load", 60);
}

static void shares_leave_out_what_was_not_recorded_or_not_begun(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        PAPER_EVENT(p, rank, 5000 * rank, MEASUREMENT_ON_OFF, OTF2_MEASUREMENT_OFF);
        PAPER_EVENT(p, rank, 9900, MEASUREMENT_ON_OFF, OTF2_MEASUREMENT_ON);
        paper_call(p, rank, "relax", 9900, 9999);
        paper_collective(p, rank, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER, 9999, 10000, RKS_NONE,
                         0, 0);
    }
    json_object *json = explain(p, "");
    assert_ticks(json, "/total_s", 20000);
    assert_ticks(json, "/time_s/startup", 5000);
    assert_ledger(json, 198, 0, 2, 9900 + 4900);
    assert_contains(text_at(item_with(json, "/findings", "id", "hot_spot"), "/summary"),
                    "99.0%, is in `relax`");
}

static void the_path_before_a_late_rank_is_startup(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    paper_call(p, 0, "compute", 0, 10);
    paper_call(p, 1, "compute", 3000, 3010);
    json_object *json = explain(p, "");
    assert_ticks(item_with(json, "/critical_path", "region", "(start-up)"), "/time_s", 3000);
    assert_null(item_with(json, "/critical_path", "region", "(outside any region)"));
}

static void a_loss_that_is_nothing_beside_the_run_raises_nothing(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        paper_call(p, rank, "MPI_Init", 0, 100000);
        paper_call(p, rank, "compute", 100000, 100001 + 20 * rank);
        paper_call(p, rank, "MPI_Finalize", 100001 + 20 * rank, 100021);
    }
    json_object *json = explain(p, "");
    assert_ticks(json, "/waiting_s", 20);
    assert_null(item_with(json, "/findings", "id", "slow_rank"));
    assert_null(item_with(json, "/findings", "id", "delay"));
}

static void the_hot_spot_is_by_function_wherever_it_is_called(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    paper_call(p, 0, "read_input", 0, 40);
    for (uint64_t stage = 0; stage < 6; stage++) {
        const char *name = test_format("stage_%d", (int)stage);
        paper_enter(p, 0, name, 40 + 10 * stage);
        paper_call(p, 0, "dgemm", 40 + 10 * stage, 50 + 10 * stage);
        paper_leave(p, 0, name, 50 + 10 * stage);
    }
    assert_contains(text_at(explain(p, ""), "/findings/0/summary"), "60.0%, is in `dgemm`");
}

static const char *advice_on_transfer(uint64_t bytes, uint64_t ticks)
{
    paper *p = paper_open_at(2, 1000000);
    for (uint64_t time = 0; time < 20 * ticks; time += ticks)
        for (uint32_t rank = 0; rank < 2; rank++)
            paper_collective(p, rank, "MPI_Alltoall", OTF2_COLLECTIVE_OP_ALLTOALL, time,
                             time + ticks, RKS_NONE, bytes, bytes);
    return text_at(item_with(explain(p, ""), "/findings", "id", "transfer"), "/advice");
}

static void the_advice_on_a_transfer_fits_its_size_and_time(void **state)
{
    (void)state;
    assert_contains(advice_on_transfer(1 << 24, 10000), "Move less data");
    assert_contains(advice_on_transfer(64, 20), "latency");
    assert_contains(advice_on_transfer(1 << 14, 10000), "share cores");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleeps_between_polls_are_waiting_and_work_is_not),
        cmocka_unit_test(a_function_that_only_fills_polls_is_waiting),
        cmocka_unit_test(a_probe_waits_for_the_message_that_follows_it),
        cmocka_unit_test(a_matched_receive_without_a_record_keeps_its_place),
        cmocka_unit_test(a_large_message_stands_still_while_its_sender_computes),
        cmocka_unit_test(an_inference_is_checked_against_the_times),
        cmocka_unit_test(useful_time_names_the_slow_rank_where_waits_are_unknown),
        cmocka_unit_test(epochs_wait_for_the_post_and_for_the_last_access),
        cmocka_unit_test(an_access_waits_for_a_target_that_is_outside_mpi),
        cmocka_unit_test(a_window_lock_is_charged_to_the_work_under_it),
        cmocka_unit_test(shared_window_locks_hold_up_only_exclusive_ones),
        cmocka_unit_test(a_mutex_needs_no_records),
        cmocka_unit_test(a_task_wait_is_charged_to_the_long_task),
        cmocka_unit_test(threads_that_start_together_wait_for_the_last_to_end),
        cmocka_unit_test(the_advice_on_a_transfer_fits_its_size_and_time),
        cmocka_unit_test(io_records_count_as_io_by_file),
        cmocka_unit_test(shares_leave_out_what_was_not_recorded_or_not_begun),
        cmocka_unit_test(the_path_before_a_late_rank_is_startup),
        cmocka_unit_test(a_loss_that_is_nothing_beside_the_run_raises_nothing),
        cmocka_unit_test(the_hot_spot_is_by_function_wherever_it_is_called),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
