/* The findings on jobs that were killed. */
#include "archive/scene.h"
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum { END = 10000000, MOST_RANKS = 8 };

/* The first finding as "id [ranks]", or "" if it is not about a hang. */
static const char *verdict(const char *folder)
{
    json_object *findings = test_at(scene_report(folder), "/findings");
    if (json_object_array_length(findings) == 0) return "";
    const char *id = json_object_get_string(test_at(findings, "/0/id"));
    if (strcmp(id, "deadlock") != 0 && strcmp(id, "stalled") != 0 && strcmp(id, "crashed") != 0)
        return "";
    assert_null(strstr(json_object_to_json_string(findings), "hot_spot"));
    return test_format("%s %s", id,
                       json_object_to_json_string_ext(test_at(findings, "/0/ranks"), 0));
}

static const char *start_all(actor *actors, int32_t ranks)
{
    const char *folder = scene_folder();
    for (int32_t rank = 0; rank < ranks; rank++) {
        actors[rank] = (actor){0};
        actor_start(&actors[rank], folder, rank, ranks);
        actor_collective(&actors[rank], RKS_RAW_MPI_Init, 10, 1000);
    }
    return folder;
}

static void kill_all(actor *actors, int32_t ranks)
{
    for (int32_t rank = 0; rank < ranks; rank++)
        actor_end(&actors[rank], RKS_RAW_KILLED, END);
}

static const char *list_of(const bool *is_member, int32_t ranks)
{
    const char *text = "";
    for (int32_t rank = 0; rank < ranks; rank++)
        if (is_member[rank]) text = test_format("%s%s%d", text, *text ? "," : "", rank);
    return text;
}

/* Each rank receives from one other or is outside MPI, so following the sources tells the truth. */
static void random_waits_give_their_cycles_or_their_ends(void **state)
{
    (void)state;
    for (uint64_t round = 1, seed = 5; round <= 40; round++) {
        int32_t ranks = 2 + (int32_t)(test_random(&seed) % (MOST_RANKS - 1));
        actor actors[MOST_RANKS];
        int32_t sources[MOST_RANKS];
        const char *folder = start_all(actors, ranks);
        for (int32_t rank = 0; rank < ranks; rank++) {
            sources[rank] = (int32_t)(test_random(&seed) % (uint64_t)ranks);
            if (sources[rank] != rank)
                actor_message(&actors[rank], RKS_RAW_RECV, 2000, 0, sources[rank], 0);
        }
        kill_all(actors, ranks);
        bool in_cycle[MOST_RANKS] = {0};
        bool is_end[MOST_RANKS] = {0};
        for (int32_t rank = 0; rank < ranks; rank++) {
            int32_t at = rank;
            for (int32_t step = 0; step < ranks && sources[rank] != rank; step++) {
                at = sources[at];
                in_cycle[rank] |= at == rank;
                is_end[at] |= sources[at] == at;
            }
        }
        const char *cycle = list_of(in_cycle, ranks);
        const char *ends = list_of(is_end, ranks);
        assert_string_equal(verdict(folder), *cycle  ? test_format("deadlock [%s]", cycle)
                                             : *ends ? test_format("stalled [%s]", ends)
                                                     : "");
    }
}

static void a_message_under_way_is_no_deadlock(void **state)
{
    (void)state;
    actor actors[2];
    const char *folder = start_all(actors, 2);
    actor_message(&actors[0], RKS_RAW_SEND, END - 700000, 0, 1, 1 << 30);
    actor_message(&actors[1], RKS_RAW_RECV, END - 700000, 0, 0, 1 << 30);
    kill_all(actors, 2);
    assert_string_equal(verdict(folder), "");
}

static void two_sends_block_each_other(void **state)
{
    (void)state;
    actor actors[3];
    const char *folder = start_all(actors, 3);
    actor_message(&actors[0], RKS_RAW_SEND, 2000, 0, 1, 1 << 30);
    actor_message(&actors[1], RKS_RAW_SEND, 2000, 0, 0, 1 << 30);
    actor_collective(&actors[2], RKS_RAW_MPI_Barrier, 2000, 0);
    kill_all(actors, 3);
    assert_string_equal(verdict(folder), "deadlock [0,1]");
}

static void ranks_that_exit_inside_a_call_were_killed(void **state)
{
    (void)state;
    actor actors[2];
    const char *folder = start_all(actors, 2);
    for (int32_t rank = 0; rank < 2; rank++) {
        actor_message(&actors[rank], RKS_RAW_RECV, 2000, 0, !rank, 0);
        actor_end(&actors[rank], RKS_RAW_EXITED, END);
    }
    json_object *json = scene_report(folder);
    assert_string_equal(json_object_get_string(test_at(json, "/findings/0/id")), "deadlock");
    assert_near(json_object_get_double(test_at(json, "/time_s/waiting")), 19.996, 1e-6);
}

static void different_collectives_block_each_other(void **state)
{
    (void)state;
    actor actors[3];
    const char *folder = start_all(actors, 3);
    for (int32_t rank = 0; rank < 3; rank++)
        actor_collective(&actors[rank], rank ? RKS_RAW_MPI_Allreduce : RKS_RAW_MPI_Finalize, 2000,
                         0);
    kill_all(actors, 3);
    json_object *json = scene_report(folder);
    assert_string_equal(json_object_get_string(test_at(json, "/findings/0/id")), "deadlock");
    assert_int_equal(json_object_array_length(test_at(json, "/findings/0/ranks")), 3);
    assert_contains(json_object_to_json_string(json), "A rank reached MPI_Finalize");
    assert_null(strstr(json_object_to_json_string(test_at(json, "/findings")), "finalisation"));
    assert_near(json_object_get_double(test_at(json, "/time_s/waiting")), 29.994, 1e-6);
}

static void a_wildcard_needs_only_one_rank_that_can_go_on(void **state)
{
    (void)state;
    actor actors[3];
    const char *folder = start_all(actors, 3);
    actor_message(&actors[0], RKS_RAW_RECV, 2000, 0, RKS_RAW_ANY, 0);
    actor_message(&actors[1], RKS_RAW_RECV, 2000, 0, 0, 0);
    kill_all(actors, 3);
    assert_string_equal(verdict(folder), "stalled [2]");
}

static void a_step_as_long_as_earlier_ones_is_no_stall(void **state)
{
    (void)state;
    actor actors[2];
    const char *folder = start_all(actors, 2);
    actor_collective(&actors[0], RKS_RAW_MPI_Barrier, 2000, END / 2 + 1);
    actor_collective(&actors[1], RKS_RAW_MPI_Barrier, END / 2, END / 2 + 1);
    actor_collective(&actors[0], RKS_RAW_MPI_Barrier, END / 2 + 2000, 0);
    kill_all(actors, 2);
    assert_string_equal(verdict(folder), "");
}

static void a_rank_that_left_early_is_named(void **state)
{
    (void)state;
    actor actors[2];
    const char *folder = start_all(actors, 2);
    actor_collective(&actors[0], RKS_RAW_MPI_Barrier, 2000, 0);
    actor_end(&actors[1], RKS_RAW_EXITED, 3000);
    kill_all(actors, 1);
    assert_string_equal(verdict(folder), "stalled [1]");
}

/* Rank 1 ends with `status` a moment before the others are ended with `others_status`. */
static const char *verdict_on_ending(int status, int others_status)
{
    actor actors[3];
    const char *folder = start_all(actors, 3);
    for (int32_t rank = 0; rank < 3; rank++) {
        actor_collective(&actors[rank], RKS_RAW_MPI_Barrier, END - 9000, END - 8000);
        if (rank != 1) actor_collective(&actors[rank], RKS_RAW_MPI_Barrier, END - 7000, 0);
        actors[rank].process.notes = RKS_RAW_HAS_STATUS;
        actors[rank].process.wait_status = rank == 1 ? status : others_status;
        actor_end(&actors[rank], RKS_RAW_KILLED, rank == 1 ? END - 1000 : END);
    }
    return verdict(folder);
}

static void the_rank_that_ended_the_job_is_named(void **state)
{
    (void)state;
    assert_string_equal(verdict_on_ending(W_EXITCODE(0, SIGSEGV), W_EXITCODE(0, SIGTERM)),
                        "crashed [1]");
    assert_string_equal(verdict_on_ending(W_EXITCODE(2, 0), W_EXITCODE(1, 0)), "crashed [1]");
    assert_string_equal(verdict_on_ending(W_EXITCODE(0, SIGKILL), W_EXITCODE(0, SIGTERM)),
                        "crashed [1]");
    assert_string_equal(verdict_on_ending(W_EXITCODE(0, SIGKILL), W_EXITCODE(0, SIGKILL)), "");
    assert_string_equal(verdict_on_ending(W_EXITCODE(0, SIGTERM), W_EXITCODE(0, SIGTERM)), "");
}

static uint32_t add_object(actor *a, rks_raw_object_kind kind, rks_raw_ranks members)
{
    return rks_raw_add_object(a->writer,
                              &(rks_raw_object){kind, a->world, 100 + kind, "", 1, 0, &members});
}

/* With `end` 0 the call stays open. */
static void window_call(actor *a, uint32_t window, rks_raw_function function, bool is_exclusive,
                        uint64_t start, uint64_t end)
{
    bool has_target = function == RKS_RAW_MPI_Win_lock || function == RKS_RAW_MPI_Win_unlock;
    actor_add(a, 0,
              (rks_raw_event){.start = start,
                              .end = end,
                              .path = actor_path(a, "main"),
                              .object = window,
                              .peer = has_target ? 0 : RKS_RAW_NOBODY,
                              .tag = is_exclusive,
                              .function = function});
}

/* Rank 1 takes a lock and goes into a barrier. Rank 2 is stuck in releasing one, as where locks are
 * lazy. */
static const char *verdict_on_locks(rks_raw_function first, bool is_exclusive, bool releases)
{
    actor actors[3];
    const char *folder = start_all(actors, 3);
    uint32_t holders = add_object(&actors[1], RKS_RAW_WINDOW, (rks_raw_ranks){0, 1, 3});
    uint32_t waiters = add_object(&actors[2], RKS_RAW_WINDOW, (rks_raw_ranks){0, 1, 3});
    window_call(&actors[1], holders, first, false, 2000, 2001);
    if (releases) window_call(&actors[1], holders, RKS_RAW_MPI_Win_unlock, false, 2002, 2003);
    window_call(&actors[2], waiters, RKS_RAW_MPI_Win_lock, is_exclusive, 3000, 3001);
    window_call(&actors[2], waiters, RKS_RAW_MPI_Win_unlock, false, 3002, 0);
    for (int rank = 0; rank < 2; rank++)
        actor_collective(&actors[rank], RKS_RAW_MPI_Barrier, 4000, 0);
    kill_all(actors, 3);
    return verdict(folder);
}

static void a_window_lock_waits_for_those_that_exclude_it(void **state)
{
    (void)state;
    assert_string_equal(verdict_on_locks(RKS_RAW_MPI_Win_lock, true, false), "deadlock [1,2]");
    assert_string_equal(verdict_on_locks(RKS_RAW_MPI_Win_lock_all, true, false), "deadlock [1,2]");
    assert_string_equal(verdict_on_locks(RKS_RAW_MPI_Win_lock, false, false), "stalled [2]");
    assert_string_equal(verdict_on_locks(RKS_RAW_MPI_Win_lock, true, true), "stalled [2]");
}

static void begin_epoch(actor *a, uint32_t window, rks_raw_function function,
                        rks_raw_ranks partners)
{
    window_call(a, window, function, false, 2000, 2001);
    actor_add(a, 0,
              (rks_raw_event){.object = add_object(a, RKS_RAW_GROUP, partners),
                              .function = function,
                              .flags = RKS_RAW_DETAIL});
}

static void an_exposed_window_waits_for_the_origins_that_have_not_completed(void **state)
{
    (void)state;
    actor actors[3];
    const char *folder = start_all(actors, 3);
    uint32_t targets = add_object(&actors[0], RKS_RAW_WINDOW, (rks_raw_ranks){0, 1, 3});
    uint32_t origins = add_object(&actors[1], RKS_RAW_WINDOW, (rks_raw_ranks){0, 1, 3});
    begin_epoch(&actors[0], targets, RKS_RAW_MPI_Win_post, (rks_raw_ranks){1, 1, 2});
    window_call(&actors[0], targets, RKS_RAW_MPI_Win_wait, false, 3000, 0);
    begin_epoch(&actors[1], origins, RKS_RAW_MPI_Win_start, (rks_raw_ranks){0, 1, 1});
    window_call(&actors[1], origins, RKS_RAW_MPI_Win_complete, false, 3000, 3001);
    for (int rank = 1; rank < 3; rank++)
        actor_collective(&actors[rank], RKS_RAW_MPI_Barrier, 4000, 0);
    kill_all(actors, 3);
    assert_string_equal(verdict(folder), "deadlock [0,2]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_waits_give_their_cycles_or_their_ends),
        cmocka_unit_test(a_message_under_way_is_no_deadlock),
        cmocka_unit_test(two_sends_block_each_other),
        cmocka_unit_test(ranks_that_exit_inside_a_call_were_killed),
        cmocka_unit_test(different_collectives_block_each_other),
        cmocka_unit_test(a_wildcard_needs_only_one_rank_that_can_go_on),
        cmocka_unit_test(a_step_as_long_as_earlier_ones_is_no_stall),
        cmocka_unit_test(a_rank_that_left_early_is_named),
        cmocka_unit_test(the_rank_that_ended_the_job_is_named),
        cmocka_unit_test(a_window_lock_waits_for_those_that_exclude_it),
        cmocka_unit_test(an_exposed_window_waits_for_the_origins_that_have_not_completed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
