/* GPUs as Score-P and rocprofv3 record them. */
#include "explain.h"

static uint32_t stream(paper *p, const char *name)
{
    return paper_named_thread(p, 0, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, name);
}

static void overlapping_kernels_keep_their_lengths(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    uint32_t queue = stream(p, "Queue 0");
    paper_call(p, 0, "hipDeviceSynchronize", 1, 201);
    paper_enter(p, queue, "first", 1);
    paper_enter(p, queue, "second", 2);
    paper_leave(p, queue, "first", 3);
    paper_leave(p, queue, "second", 200);
    json_object *report = explain(p, "");
    assert_ticks(item_with(report, "/kernels", "name", "first"), "/time_s", 2);
    assert_ticks(item_with(report, "/kernels", "name", "second"), "/time_s", 198);
    assert_ticks(item_with(report, "/regions", "name", "second"), "/inclusive_s", 198);
    assert_ticks(report, "/gpus/0/compute_s", 199);
    assert_string_equal(test_warnings(), "");
}

static void a_context_is_start_up(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    paper_call(p, 0, "cuDevicePrimaryCtxRetain", 0, 900);
    paper_call(p, stream(p, "CUDA[0:7]"), "axpy", 901, 902);
    json_object *report = explain(p, "");
    assert_ticks(report, "/time_s/startup", 900);
    assert_string_equal(text_at(report, "/findings/0/id"), "startup");
}

static void each_idle_moment_has_one_reason(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    uint32_t gpu = stream(p, "CUDA[3:7]");
    paper_call(p, 0, "cuStreamSynchronize", 70, 100);
    paper_call(p, 0, "prepare", 100, 150);
    paper_call(p, 0, "MPI_Barrier", 150, 170);
    paper_call(p, gpu, "kernel", 0, 100);
    PAPER_EVENT(p, gpu, 170, RMA_GET, RKS_NONE, 0, 4096, 42);
    PAPER_EVENT(p, gpu, 180, RMA_OP_COMPLETE_BLOCKING, RKS_NONE, 42);
    json_object *report = explain(p, "");
    assert_number(report, "/gpus/0/device", 3);
    assert_number(report, "/gpus/0/operations", 2);
    assert_ticks(report, "/gpus/0/idle_s", 70);
    assert_ticks(report, "/gpus/0/exposed_copies_s", 10);
    assert_ticks(report, "/gpu_idle_s/host_sync", 30);
    assert_ticks(report, "/gpu_idle_s/launch_bound", 20);
    assert_ticks(report, "/gpu_idle_s/other_ranks", 20);
}

static json_object *two_gpus(uint64_t second_begins)
{
    paper *p = paper_open(1);
    paper_call(p, 0, "hipEventSynchronize", 0, second_begins + 80);
    paper_call(p, stream(p, "HIP[0:0]"), "heavy", 0, 100);
    paper_call(p, stream(p, "HIP[1:0]"), "light", second_begins, second_begins + 80);
    return item_with(explain(p, ""), "/findings", "id", "serialisation");
}

static void gpus_that_work_in_turn_are_found(void **state)
{
    (void)state;
    assert_ticks(two_gpus(100), "/seconds", 2 * 80);
    assert_null(two_gpus(20));
}

static void power_gives_energy_though_it_is_declared_a_total(void **state)
{
    (void)state;
    static const uint64_t microwatts[] = {100000000, 300000000, 200000000, 100000000};
    paper *p = paper_open(1);
    uint32_t meter = paper_thread(p, 0, OTF2_LOCATION_TYPE_METRIC);
    uint32_t member = rks_define_metric_member(paper_defs(p), "rocm_smi:::current_socket_power",
                                               "#", OTF2_METRIC_ACCUMULATED_START, RKS_TYPE_UINT64);
    uint32_t metric = rks_define_metric(paper_defs(p), &member, 1, OTF2_METRIC_ASYNCHRONOUS);
    paper_call(p, 0, "main", 0, 3000);
    for (size_t second = 0; second < RKS_COUNT(microwatts); second++)
        PAPER_EVENT(p, meter, 1000 * second, METRIC, metric, 1, RKS_TYPE_UINT64,
                    microwatts[second]);
    json_object *report = explain(p, "");
    assert_number(report, "/energy_j", 600);
    assert_number(report, "/gauges/0/mean", 200);
    assert_number(report, "/gauges/0/most", 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_kernels_keep_their_lengths),
        cmocka_unit_test(a_context_is_start_up),
        cmocka_unit_test(each_idle_moment_has_one_reason),
        cmocka_unit_test(gpus_that_work_in_turn_are_found),
        cmocka_unit_test(power_gives_energy_though_it_is_declared_a_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
