#include "analysis/trace/call_tree.h"
#include "explain.h"

static json_object *region(json_object *json, const char *name)
{
    return item_with(json, "/regions", "name", name);
}

static paper *two_ranks(void)
{
    paper *p = paper_open(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        paper_enter(p, rank, "main", 0);
        paper_call(p, rank, "step", 10, 20);
        paper_call(p, rank, "step", 30, rank ? 90 : 40);
        paper_leave(p, rank, "main", 100);
    }
    return p;
}

static void regions_have_their_spread_and_the_tree_its_paths(void **state)
{
    (void)state;
    json_object *json = explain(two_ranks(), "");
    assert_number(json, "/events", 12);
    assert_number(region(json, "step"), "/calls", 4);
    assert_ticks(region(json, "step"), "/least_s", 20);
    assert_ticks(region(json, "step"), "/most_s", 70);
    assert_ticks(region(json, "main"), "/inclusive_s", 200);
    assert_ticks(region(json, "main"), "/exclusive_s", 110);
    assert_number(json, "/call_tree/1/depth", 1);
    assert_non_null(item_with(json, "/sections", "id", "flame"));
}

static void the_window_cuts_calls(void **state)
{
    (void)state;
    json_object *json = explain(two_ranks(), "begin=20ms end=35ms ranks=1");
    assert_number(json, "/events", 2);
    assert_number(region(json, "step"), "/calls", 1);
    assert_ticks(region(json, "step"), "/inclusive_s", 5);
    assert_ticks(region(json, "main"), "/inclusive_s", 15);
}

static void recursion_counts_once_at_any_depth(void **state)
{
    (void)state;
    const uint64_t depth = 3 * (uint64_t)RKS_DEEPEST_PATH;
    paper *p = paper_open(1);
    for (uint64_t level = 0; level < depth; level++)
        paper_enter(p, 0, "descend", level);
    paper_call(p, 0, "leaf", depth, depth + 7);
    for (uint64_t level = 0; level < depth; level++)
        paper_leave(p, 0, "descend", depth + 7);
    json_object *json = explain(p, "");
    assert_number(region(json, "descend"), "/calls", (double)depth);
    assert_ticks(region(json, "descend"), "/inclusive_s", (double)depth + 7);
    assert_ticks(region(json, "leaf"), "/exclusive_s", 7);
}

static void counters_go_to_the_region_that_ran(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    rks_defs *defs = paper_defs(p);
    const uint32_t members[] = {
        rks_define_metric_member(defs, "PAPI_TOT_CYC", "#", OTF2_METRIC_ACCUMULATED_START,
                                 RKS_TYPE_UINT64),
        rks_define_metric_member(defs, "PAPI_TOT_INS", "#", OTF2_METRIC_ACCUMULATED_START,
                                 RKS_TYPE_UINT64),
    };
    uint32_t metric = rks_define_metric(defs, members, 2, OTF2_METRIC_SYNCHRONOUS_STRICT);
    const uint64_t cycles[] = {1000, 1100, 1500, 100}; /* reset at the end */
    const uint64_t instructions[] = {0, 50, 1050, 1100};
    for (uint64_t i = 0; i < 4; i++) {
        PAPER_EVENT(p, 0, 10 * i, METRIC, metric, 2, RKS_TYPE_UINT64, cycles[i], RKS_TYPE_UINT64,
                    instructions[i]);
        (i < 2 ? paper_enter : paper_leave)(p, 0, i % 3 ? "kernel" : "main", 10 * i);
    }
    json_object *json = explain(p, "");
    assert_number(region(json, "kernel"), "/counters/PAPI_TOT_CYC", 400);
    assert_number(region(json, "kernel"), "/counters_per_s/PAPI_TOT_INS", 100000);
    assert_number(region(json, "kernel"), "/ipc", 2.5);
    assert_number(region(json, "main"), "/ipc", 0.5);
}

static uint32_t context(paper *p, const char *name, uint32_t parent)
{
    return rks_define(paper_defs(p), RKS_DEF_CALLING_CONTEXT,
                      (uint64_t[]){paper_region(p, name), RKS_NONE, parent});
}

static void samples_feed_the_profile(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    uint32_t outer = context(p, "main", RKS_NONE);
    uint32_t inner = context(p, "kernel", outer);
    const uint32_t samples[] = {outer, inner, inner, outer, outer};
    for (uint64_t i = 0; i < 5; i++)
        PAPER_EVENT(p, 0, 10 * i, CALLING_CONTEXT_SAMPLE, samples[i], 1, RKS_NONE);
    json_object *json = explain(p, "");
    assert_ticks(region(json, "kernel"), "/exclusive_s", 20);
    assert_ticks(region(json, "main"), "/inclusive_s", 40);
}

static void a_task_that_is_resumed_is_one_call(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    paper_enter(p, 0, "main", 0);
    PAPER_EVENT(p, 0, 10, THREAD_TASK_SWITCH, PAPER_WORLD, 0, 1);
    paper_enter(p, 0, "task", 10);
    PAPER_EVENT(p, 0, 20, THREAD_TASK_SWITCH, PAPER_WORLD, 0, 0);
    PAPER_EVENT(p, 0, 50, THREAD_TASK_SWITCH, PAPER_WORLD, 0, 1);
    paper_leave(p, 0, "task", 55);
    PAPER_EVENT(p, 0, 55, THREAD_TASK_SWITCH, PAPER_WORLD, 0, 0);
    paper_leave(p, 0, "main", 60);
    json_object *json = explain(p, "");
    assert_number(json, "/events", 8);
    assert_number(region(json, "task"), "/calls", 1);
    assert_ticks(region(json, "task"), "/inclusive_s", 15);
}

static void one_sided_transfers_feed_the_matrix_and_the_rest_is_listed(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    uint32_t window =
        rks_define(paper_defs(p), RKS_DEF_RMA_WIN, (uint64_t[]){RKS_NONE, PAPER_WORLD, 0});
    PAPER_EVENT(p, 0, 1, RMA_PUT, window, 1, 100, 0);
    PAPER_EVENT(p, 0, 2, RMA_GET, window, 1, 30, 1);
    PAPER_EVENT(p, 0, 3, RMA_OP_TEST, window, 1);
    json_object *json = explain(p, "");
    assert_string_equal(text_at(json, "/matrix/cells"), "[ [ 0, 1, 1, 100 ], [ 1, 0, 1, 30 ] ]");
    assert_non_null(item_with(json, "/sections", "id", "matrix"));
    assert_number(json, "/not_analysed/RmaOpTest", 1);
}

static void the_matrix_of_one_rank_has_its_partners(void **state)
{
    (void)state;
    paper *p = paper_open(5);
    PAPER_EVENT(p, 1, 1, MPI_SEND, 2, PAPER_WORLD, 0, 30);
    PAPER_EVENT(p, 2, 2, MPI_RECV, 1, PAPER_WORLD, 0, 30);
    PAPER_EVENT(p, 2, 3, MPI_SEND, 3, PAPER_WORLD, 0, 100);
    PAPER_EVENT(p, 3, 4, MPI_RECV, 2, PAPER_WORLD, 0, 100);
    PAPER_EVENT(p, 3, 5, MPI_SEND, 1, PAPER_WORLD, 0, 7);
    PAPER_EVENT(p, 1, 6, MPI_RECV, 3, PAPER_WORLD, 0, 7);
    json_object *json = explain(p, "ranks=2");
    assert_string_equal(text_at(json, "/matrix/cells"), "[ [ 1, 2, 1, 30 ], [ 2, 3, 1, 100 ] ]");
}

static void a_host_that_waits_for_its_gpu_is_pointed_to_the_kernel(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    uint32_t stream = paper_thread(p, 0, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM);
    uint32_t sync = rks_define_region(paper_defs(p), "cudaDeviceSynchronize", OTF2_PARADIGM_CUDA,
                                      OTF2_REGION_ROLE_WRAPPER, NULL, 0);
    uint32_t kernel = rks_define_region(paper_defs(p), "saxpy", OTF2_PARADIGM_CUDA,
                                        OTF2_REGION_ROLE_FUNCTION, NULL, 0);
    PAPER_EVENT(p, 0, 0, ENTER, sync);
    PAPER_EVENT(p, 0, 60, LEAVE, sync);
    PAPER_EVENT(p, stream, 10, ENTER, kernel);
    PAPER_EVENT(p, stream, 50, LEAVE, kernel);
    json_object *json = explain(p, "");
    assert_string_equal(text_at(json, "/findings/0/region"), "saxpy");
    assert_ticks(item_with(json, "/critical_path", "region", "saxpy"), "/time_s", 40);
    /* The trace cannot tell such waits, so it must not claim that there were none. */
    assert_null(item_with(json, "/headline", "title", "Waiting"));
}

static void a_trace_without_events_has_an_empty_report(void **state)
{
    (void)state;
    json_object *json = explain(paper_open(2), "");
    assert_number(json, "/events", 0);
    assert_null(test_at(json, "/efficiency/parallel"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_have_their_spread_and_the_tree_its_paths),
        cmocka_unit_test(the_window_cuts_calls),
        cmocka_unit_test(recursion_counts_once_at_any_depth),
        cmocka_unit_test(counters_go_to_the_region_that_ran),
        cmocka_unit_test(samples_feed_the_profile),
        cmocka_unit_test(a_task_that_is_resumed_is_one_call),
        cmocka_unit_test(the_matrix_of_one_rank_has_its_partners),
        cmocka_unit_test(one_sided_transfers_feed_the_matrix_and_the_rest_is_listed),
        cmocka_unit_test(a_host_that_waits_for_its_gpu_is_pointed_to_the_kernel),
        cmocka_unit_test(a_trace_without_events_has_an_empty_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
