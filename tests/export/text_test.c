/* The exports to text, on a trace small enough to work out on paper. A tick is a millisecond. */
#include "base/cursor.h"
#include "export/callgrind.h"
#include "export/csv.h"
#include "export/perfetto.h"
#include "support/paper.h"
#include "support/support.h"
#include <math.h>
#include <unistd.h>

typedef rks_status export_fn(rks_context *ctx, rks_trace *trace, const char *output,
                             rks_error *err);

static const char HOSTILE[] = "=f(\"a\",\n1)";

static rks_trace *two_ranks(rks_context *ctx)
{
    paper *p = paper_open(2);
    rks_defs *defs = paper_defs(p);
    uint32_t member = rks_define_metric_member(defs, "L2 misses", "", OTF2_METRIC_ACCUMULATED_START,
                                               RKS_TYPE_UINT64);
    uint32_t metric = rks_define_metric(defs, &member, 1, OTF2_METRIC_SYNCHRONOUS_STRICT);
    uint32_t file = rks_define_attribute(defs, "file", RKS_TYPE_STRING);
    uint32_t rate = rks_define_attribute(defs, "rate", RKS_TYPE_DOUBLE);
    PAPER_EVENT(p, 0, 0, METRIC, metric, 1, RKS_TYPE_UINT64, 100);
    paper_enter(p, 0, "main", 0);
    PAPER_EVENT(p, 0, 1, METRIC, metric, 1, RKS_TYPE_UINT64, 103);
    paper_enter(p, 0, HOSTILE, 1);
    paper_attach(p, 0, file, RKS_TYPE_STRING, rks_define_string(defs, "a,b"));
    PAPER_EVENT(p, 0, 5, METRIC, metric, 1, RKS_TYPE_UINT64, 143);
    paper_leave(p, 0, HOSTILE, 5);
    paper_attach(p, 0, rate, RKS_TYPE_DOUBLE, rks_bits_of_double(0.25));
    paper_send(p, 0, 5, 6, 1, 9, 64);
    paper_leave(p, 0, "main", 10);
    paper_recv(p, 1, 2, 7, 0, 9, 64);
    paper_attach(p, 1, rate, RKS_TYPE_DOUBLE, rks_bits_of_double(NAN));
    return paper_trace(p, ctx);
}

static const char *exported(export_fn *write, const char *options)
{
    rks_context *ctx = test_context(options);
    rks_trace *trace = two_ranks(ctx);
    assert_ok(write(ctx, trace, test_path("out"), &test_err));
    rks_trace_close(trace);
    return test_read(test_path("out"), NULL);
}

#define CSV_HEAD "rank,thread,depth,region,group,begin_s,end_s,inclusive_s,exclusive_s,file,rate\n"

static void csv_has_a_line_for_each_call(void **state)
{
    (void)state;
    assert_string_equal(
        exported(rks_export_csv, ""), CSV_HEAD
        "0,0,1,\"'=f(\"\"a\"\",\n1)\",compute,0.001000000,0.005000000,0.004000000,0.004000000,"
        "\"a,b\",0.25\n"
        "0,0,1,MPI_Send,MPI point-to-point,0.005000000,0.006000000,0.001000000,0.001000000,,\n"
        "0,0,0,main,compute,0.000000000,0.010000000,0.010000000,0.005000000,,\n"
        "1,0,0,MPI_Recv,MPI point-to-point,0.002000000,0.007000000,0.005000000,0.005000000,,\n");
}

static void csv_cuts_calls_to_the_window(void **state)
{
    (void)state;
    assert_string_equal(
        exported(rks_export_csv, "begin=5ms end=8ms ranks=0"), CSV_HEAD
        "0,0,1,MPI_Send,MPI point-to-point,0.005000000,0.006000000,0.001000000,0.001000000,,\n"
        "0,0,0,main,compute,0.005000000,0.008000000,0.003000000,0.002000000,,\n");
}

/* The events of one phase, as the values at some JSON pointers. */
static const char *listed(const char *text, const char *phase, const char *const *pointers)
{
    json_object *root = json_tokener_parse(text);
    json_object *events = test_at(root, "/traceEvents");
    const char *list = "";
    for (size_t i = 0; i < json_object_array_length(events); i++) {
        json_object *event = json_object_array_get_idx(events, i);
        if (strcmp(json_object_get_string(test_at(event, "/ph")), phase) != 0) continue;
        for (const char *const *pointer = pointers; *pointer; pointer++) {
            json_object *value = NULL;
            json_pointer_get(event, *pointer, &value);
            list = test_format("%s%s%s", list, value ? json_object_get_string(value) : "-",
                               pointer[1] ? " " : ";");
        }
    }
    json_object_put(root);
    return list;
}

#define LISTED(text, phase, ...) listed(text, phase, (const char *const[]){__VA_ARGS__, NULL})

static void perfetto_has_calls_flows_and_counters(void **state)
{
    (void)state;
    const char *json = exported(rks_export_perfetto, "");
    assert_string_equal(
        LISTED(json, "X", "/tid", "/name", "/ts", "/dur", "/args/file", "/args/rate"),
        "1 =f(\"a\",\n1) 1000.000 4000.000 a,b 0.25;1 MPI_Send 5000.000 1000.000 - -;"
        "1 main 0.000 10000.000 - -;2 MPI_Recv 2000.000 5000.000 - -;");
    assert_string_equal(LISTED(json, "s", "/id", "/tid", "/ts", "/args/bytes", "/args/tag"),
                        "1 1 5000.000 64 9;");
    assert_string_equal(LISTED(json, "f", "/id", "/tid", "/ts"), "1 2 6999.999;");
    assert_string_equal(LISTED(json, "C", "/name", "/ts", "/args/value"),
                        "L2 misses 0.000 100;L2 misses 1000.000 103;L2 misses 5000.000 143;");
    assert_contains(LISTED(json, "M", "/pid", "/args/name"), "2 rank 1;");
}

static void perfetto_keeps_only_whole_flows(void **state)
{
    (void)state;
    assert_string_equal(LISTED(exported(rks_export_perfetto, "ranks=0"), "s", "/id"), "");
    const char *json = exported(rks_export_perfetto, "begin=1ms end=6ms");
    assert_string_equal(LISTED(json, "s", "/id"), "");
    assert_string_equal(LISTED(json, "C", "/ts"), "1000.000;5000.000;");
    assert_string_equal(LISTED(json, "X", "/dur"), "4000.000;1000.000;5000.000;4000.000;");
}

static void callgrind_has_time_and_counters(void **state)
{
    (void)state;
    const char *text = exported(rks_export_callgrind, "");
    assert_contains(text, "\nevents: ns L2_misses\n");
    assert_contains(text, "\nfn=main\n0 5000000 3\n");
    assert_contains(text, "\ncfn==f(\"a\",?1)\ncalls=1 0\n0 4000000 40\n");
    assert_contains(text, "\ntotals: 15000000 43\n");
    assert_contains(exported(rks_export_callgrind, "ranks=1 end=3ms"), "\ntotals: 1000000 0\n");
}

static void a_failed_export_leaves_nothing(void **state)
{
    (void)state;
    export_fn *const writers[] = {rks_export_csv, rks_export_perfetto, rks_export_callgrind};
    for (size_t i = 0; i < RKS_COUNT(writers); i++) {
        rks_context *ctx = test_context("");
        rks_trace *trace = two_ranks(ctx);
        assert_fails(writers[i](ctx, trace, "/dev/full", &test_err), RKS_ERR_IO, "/dev/full");
        rks_context_cancel(ctx);
        assert_int_equal(writers[i](ctx, trace, test_path("none"), &test_err), RKS_ERR_CANCELLED);
        assert_int_equal(access(test_path("none"), F_OK), -1);
        rks_trace_close(trace);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_has_a_line_for_each_call),
        cmocka_unit_test(csv_cuts_calls_to_the_window),
        cmocka_unit_test(perfetto_has_calls_flows_and_counters),
        cmocka_unit_test(perfetto_keeps_only_whole_flows),
        cmocka_unit_test(callgrind_has_time_and_counters),
        cmocka_unit_test(a_failed_export_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
