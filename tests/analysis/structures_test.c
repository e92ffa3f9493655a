/* Simulated programs whose structure, and not a late call, decides what they should be told. */
#include "analysis/trace/analysis.h"
#include "report/tree.h"
#include "simulation.h"

enum { STEPS = 10, WORK = 20 * SIM_MS };

static json_object *finish(sim *s)
{
    sim_finish(s);
    return explain(s->p, "");
}

static void assert_first(json_object *json, const char *id, const char *region)
{
    assert_string_equal(text_at(json, "/findings/0/id"), id);
    assert_string_equal(text_at(json, "/findings/0/region"), region);
}

static void assert_no_warning(json_object *json)
{
    assert_null(item_with(json, "/findings", "level", "high"));
    assert_null(item_with(json, "/findings", "level", "warn"));
}

static void a_token_that_goes_round_is_one_chain(void **state)
{
    (void)state;
    sim s;
    sim_start(&s, 4, 1, 1, 0.05);
    for (uint32_t turn = 0; turn < 4 * STEPS; turn++) {
        if (turn) sim_pass(&s, (turn - 1) % 4, turn % 4);
        sim_work(&s, turn % 4, "append", WORK);
    }
    json_object *json = finish(&s);
    assert_first(json, "serialisation", "append");
    assert_near(number_at(json, "/findings/0/seconds"), number_at(json, "/waiting_s"), 0.01);
}

static void release_all(sim *s)
{
    for (uint32_t rank = 1; rank < s->ranks; rank++)
        sim_pass(s, 0, rank);
}

/* Rank 0 waits for uneven work, and then the others wait for its own. */
static void a_master_is_not_excused_by_the_imbalance_before_it(void **state)
{
    (void)state;
    sim s;
    sim_start(&s, 4, 1, 1, 0.002);
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t rank = 0; rank < 4; rank++)
            sim_work(&s, rank, "solve", (uint64_t)WORK * (2 + rank));
        for (uint32_t rank = 4; rank-- > 1;)
            sim_pass(&s, rank, 0);
        sim_work(&s, 0, "summarise", UINT64_C(3) * WORK);
        release_all(&s);
    }
    json_object *json = finish(&s);
    assert_first(json, "serialisation", "summarise");
    assert_near(number_at(json, "/findings/0/seconds"), STEPS * 3 * 0.060, 0.05);
    assert_near(number_at(json, "/findings/1/seconds"), STEPS * 6 * 0.020, 0.05);
}

static void work_of_one_thread_in_a_team_is_serial(void **state)
{
    (void)state;
    for (uint64_t others = 0; others <= WORK; others += WORK) {
        sim s;
        sim_start(&s, 1, 3, 1, 0.002);
        for (int step = 0; step < STEPS; step++)
            sim_parallel(&s, 0, "pack", (uint64_t[]){others, UINT64_C(3) * WORK, others}, 0);
        assert_first(finish(&s), others ? "thread_imbalance" : "idle_threads", "pack");
    }
}

static void a_slow_rank_behind_a_slower_one_is_named(void **state)
{
    (void)state;
    sim s;
    sim_start(&s, 4, 1, 1, 0.002);
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t rank = 0; rank < 4; rank++) {
            sim_work(&s, rank, "assemble", (uint64_t)WORK * (rank == 1 ? 4 : 1));
            sim_work(&s, rank, "solve", (uint64_t)WORK * (rank == 3 ? 3 : 1));
        }
        sim_meetings[0].meet(&s);
    }
    json_object *json = finish(&s);
    assert_first(json, "slow_rank", "assemble");
    assert_contains(text_at(json, "/findings/0/evidence/1"), "rank 3 works 40");
    assert_contains(text_at(json, "/findings/0/evidence/1"), "`solve`");
}

static void a_masters_idle_threads_count_with_its_work(void **state)
{
    (void)state;
    sim s;
    sim_start(&s, 3, 2, 1, 0.002);
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t rank = 0; rank < 3; rank++)
            sim_parallel(&s, rank, "solve", (uint64_t[]){WORK, WORK}, 0);
        sim_work(&s, 0, "regrid", WORK);
        sim_meetings[0].meet(&s);
    }
    json_object *json = finish(&s);
    assert_first(json, "serialisation", "regrid");
    assert_near(number_at(json, "/findings/0/seconds"), STEPS * 5 * 0.020, 0.05);
}

/* Each step starts two new threads and joins them. Those of rank 1 take three times as long. */
static void a_rank_that_joins_slow_threads_is_a_slow_rank(void **state)
{
    (void)state;
    paper *p = paper_open(3);
    for (uint32_t rank = 0; rank < 3; rank++) {
        for (uint64_t now = 0; now < UINT64_C(100) * STEPS; now += 100) {
            uint64_t end = now + (rank == 1 ? 90 : 30);
            for (int thread = 0; thread < 2; thread++)
                paper_call(p, paper_thread(p, rank, OTF2_LOCATION_TYPE_CPU_THREAD), "assemble",
                           now + 1, end);
            paper_call(p, rank, "pthread_join", now, end + 1);
            paper_collective(p, rank, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER, end + 1, now + 100,
                             RKS_NONE, 0, 0);
        }
    }
    json_object *json = explain(p, "");
    assert_first(json, "slow_rank", "assemble");
    assert_number(json, "/findings/0/moment/rank", 1);
    assert_near(number_at(json, "/findings/0/seconds"), STEPS * 2 * 0.060, 0.05);
}

static void a_function_is_one_cause_at_every_depth_of_a_recursion(void **state)
{
    (void)state;
    sim s;
    sim_start(&s, 4, 1, 1, 0.002);
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t rank = 0; rank < 4; rank++) {
            for (int depth = 0; depth <= step; depth++)
                paper_enter(s.p, rank, "descend", s.now[rank]);
            sim_work(&s, rank, "smooth", (uint64_t)WORK * (rank == 2 ? 3 : 1));
            for (int depth = 0; depth <= step; depth++)
                paper_leave(s.p, rank, "descend", s.now[rank]);
        }
        sim_meetings[0].meet(&s);
    }
    json_object *json = finish(&s);
    assert_first(json, "slow_rank", "smooth");
    assert_near(number_at(json, "/findings/0/seconds"), STEPS * 3 * 0.040, 0.05);
}

static void one_slow_worker_of_a_master_is_a_slow_rank(void **state)
{
    (void)state;
    sim s;
    sim_start(&s, 4, 1, 1, 0.002);
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t rank = 1; rank < 4; rank++) {
            sim_work(&s, rank, "solve", (uint64_t)WORK * (rank == 2 ? 3 : 1));
            sim_pass(&s, rank, 0);
        }
        release_all(&s);
    }
    json_object *json = finish(&s);
    assert_first(json, "slow_rank", "solve");
    assert_number(json, "/findings/0/moment/rank", 2);
}

/* The last stage is done before the second starts, unless the blocks are many. */
static json_object *pipeline(uint32_t blocks, uint32_t slow_stage)
{
    sim s;
    sim_start(&s, 4, 1, 2, 0.002);
    for (uint32_t block = 0; block < blocks; block++) {
        for (uint32_t stage = 0; stage < 4; stage++) {
            if (stage) sim_pass(&s, stage - 1, stage);
            sim_work(&s, stage, "filter", stage == slow_stage ? 3 * WORK : WORK);
        }
    }
    return finish(&s);
}

static void a_pipeline_is_told_its_filling_or_its_slow_stage(void **state)
{
    (void)state;
    assert_first(pipeline(5, RKS_NONE), "serialisation", "filter");
    assert_no_warning(pipeline(400, RKS_NONE));
    json_object *json = pipeline(40, 2);
    assert_first(json, "slow_rank", "filter");
    assert_number(json, "/findings/0/moment/rank", 2);
}

static json_object *farm(uint64_t merging)
{
    sim s;
    sim_start(&s, 5, 1, 3, 0.002);
    for (uint32_t item = 0; item < 4 * STEPS; item++) {
        uint32_t worker = 1 + item % 4;
        sim_work(&s, worker, "evaluate", WORK);
        sim_pass(&s, worker, 0);
        sim_work(&s, 0, "merge", merging);
        sim_pass(&s, 0, worker);
    }
    return finish(&s);
}

static void a_master_is_a_fault_only_if_others_wait_for_it(void **state)
{
    (void)state;
    json_object *json = farm(10);
    assert_no_warning(json);
    assert_first(json, "idle_coordinator", "evaluate");
    assert_first(farm(WORK), "serialisation", "merge");
}

/* Rank 0 takes the results in the order of the ranks, of which the first is slow. */
static json_object *collect(uint64_t work_on_each)
{
    sim s;
    sim_start(&s, 4, 1, 6, 0);
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t rank = 1; rank < 4; rank++) {
            sim_work(&s, rank, "render", rank == 1 ? 3 * WORK : WORK);
            sim_pass(&s, rank, 0);
            sim_work(&s, 0, "blend", work_on_each);
        }
        sim_meetings[0].meet(&s);
    }
    return finish(&s);
}

static void wrong_order_is_told_only_where_another_order_helps(void **state)
{
    (void)state;
    assert_non_null(item_with(collect(WORK), "/findings", "id", "wrong_order"));
    assert_null(item_with(collect(1), "/findings", "id", "wrong_order"));
    for (const sim_meeting *meeting = sim_meetings; meeting->name; meeting++) {
        sim s;
        sim_start(&s, 6, 1, 7, 0.01);
        for (int step = 0; step < STEPS; step++) {
            for (uint32_t rank = 0; rank < s.ranks; rank++)
                sim_work(&s, rank, "solve", rank == 2 ? 3 * WORK : WORK);
            meeting->meet(&s);
        }
        if (item_with(finish(&s), "/findings", "id", "wrong_order"))
            fail_msg("in %s", meeting->name);
    }
}

static void a_rank_that_is_slow_in_everything_is_one_finding(void **state)
{
    (void)state;
    sim s;
    sim_start(&s, 4, 1, 4, 0.01);
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t rank = 0; rank < 4; rank++) {
            sim_work(&s, rank, "forces", rank == 3 ? 4 * WORK : 2 * WORK);
            sim_work(&s, rank, "lists", rank == 3 ? 2 * WORK : WORK);
        }
        sim_meetings[0].meet(&s);
    }
    json_object *json = finish(&s);
    assert_first(json, "slow_rank", "forces");
    assert_near(number_at(json, "/findings/0/seconds"), number_at(json, "/waiting_s"), 0.01);
    assert_contains(text_at(json, "/findings/0/evidence"), "arises in `lists`");
}

static void slow_ranks_that_share_a_node_name_it(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    rks_defs *defs = paper_defs(p);
    uint32_t node = rks_define_node(defs, "hot", "node", RKS_NONE);
    for (uint32_t rank = 2; rank < 4; rank++)
        paper_thread(p, rks_define_process(defs, "process", node), OTF2_LOCATION_TYPE_CPU_THREAD);
    uint32_t all = rks_define_world(defs, OTF2_PARADIGM_SHMEM, (uint32_t[]){0, 1, 2, 3}, 4);
    for (uint64_t time = 0; time < 1000; time += 100) {
        for (uint32_t rank = 0; rank < 4; rank++) {
            uint64_t done = time + (rank < 2 ? 50 : 100);
            paper_call(p, rank, "compute", time, done);
            PAPER_EVENT(p, rank, done, MPI_COLLECTIVE_BEGIN, 0);
            PAPER_EVENT(p, rank, time + 100, MPI_COLLECTIVE_END, OTF2_COLLECTIVE_OP_BARRIER, all,
                        RKS_NONE, 0, 0);
        }
    }
    json_object *json = explain(p, "");
    assert_first(json, "load_imbalance", "compute");
    assert_contains(text_at(json, "/findings/0/evidence"), "those on node hot");
    assert_string_equal(text_at(json, "/by_node/0/node"), "hot");
    assert_ticks(json, "/by_node/0/cost_s", 1000);
}

/* Each thread works `ticks` a step, and thread 0 `more` on top. */
static paper *hybrid(uint32_t ranks, uint32_t threads, uint64_t ticks, uint64_t more)
{
    sim s;
    sim_start(&s, ranks, threads, 5, 0);
    for (int step = 0; step < STEPS; step++) {
        for (uint32_t rank = 0; rank < ranks; rank++)
            sim_parallel(&s, rank, "solve", (const uint64_t[]){ticks + more, ticks, ticks, ticks},
                         0);
        sim_meetings[0].meet(&s);
    }
    sim_finish(&s);
    return s.p;
}

static void the_factors_of_mpi_and_openmp_multiply(void **state)
{
    (void)state;
    json_object *json = explain(hybrid(2, 4, WORK, WORK), "");
    assert_near(number_at(json, "/efficiency/parallel"), 5.0 / 8, 0.01);
    assert_near(number_at(json, "/efficiency/mpi/parallel"), 1, 0.01);
    assert_near(number_at(json, "/efficiency/openmp/load_balance"), 5.0 / 8, 0.01);
}

static double global_efficiency(paper *first, paper *second, const char *options)
{
    rks_context *ctx = test_context(options);
    rks_trace *traces[] = {paper_trace(first, ctx), paper_trace(second, ctx)};
    rks_report *report;
    assert_ok(rks_report_open(&report, &test_err));
    assert_ok(rks_analysis_diff(ctx, traces, 2, report, &test_err));
    json_object *json = test_json(report);
    rks_report_close(report);
    rks_trace_close(traces[0]);
    rks_trace_close(traces[1]);
    return number_at(json, "/scaling/1/global");
}

static void runs_compare_by_their_threads(void **state)
{
    (void)state;
    assert_near(global_efficiency(hybrid(2, 4, WORK, 0), hybrid(4, 2, WORK, 0), ""), 1, 0.01);
    assert_near(global_efficiency(hybrid(2, 2, WORK, 0), hybrid(2, 4, WORK, 0), ""), 0.5, 0.01);
    assert_near(global_efficiency(hybrid(2, 2, WORK, 0), hybrid(2, 4, WORK, 0), "weak"), 1, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_master_is_not_excused_by_the_imbalance_before_it),
        cmocka_unit_test(work_of_one_thread_in_a_team_is_serial),
        cmocka_unit_test(a_slow_rank_behind_a_slower_one_is_named),
        cmocka_unit_test(a_masters_idle_threads_count_with_its_work),
        cmocka_unit_test(a_rank_that_joins_slow_threads_is_a_slow_rank),
        cmocka_unit_test(a_function_is_one_cause_at_every_depth_of_a_recursion),
        cmocka_unit_test(one_slow_worker_of_a_master_is_a_slow_rank),
        cmocka_unit_test(a_token_that_goes_round_is_one_chain),
        cmocka_unit_test(a_pipeline_is_told_its_filling_or_its_slow_stage),
        cmocka_unit_test(a_master_is_a_fault_only_if_others_wait_for_it),
        cmocka_unit_test(wrong_order_is_told_only_where_another_order_helps),
        cmocka_unit_test(a_rank_that_is_slow_in_everything_is_one_finding),
        cmocka_unit_test(slow_ranks_that_share_a_node_name_it),
        cmocka_unit_test(the_factors_of_mpi_and_openmp_multiply),
        cmocka_unit_test(runs_compare_by_their_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
