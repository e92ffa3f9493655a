#include "formats/otf2/export.h"
#include "traces.h"
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static rks_trace *export(paper *p, const char *name, const char *options)
{
    rks_context *ctx = test_context(options);
    rks_trace *trace = paper_trace(p, ctx);
    assert_ok(rks_export_otf2(ctx, trace, test_path(name), &test_err));
    rks_trace_close(trace);
    return open_trace(test_context(""), test_path(name));
}

/* "+main@5 MpiSend@6 -main@7 " */
static void assert_events(rks_trace *trace, uint32_t location, const char *expected)
{
    rks_events events = read_location(trace, location, false);
    const char *text = "";
    for (size_t at = 0; at < events.count; at++) {
        unsigned kind = events.kinds[at];
        const char *name = rks_event_layouts[kind].name;
        if (rks_event_is_call(kind))
            name = test_format("%c%s", kind == RKS_EVENT_ENTER ? '+' : '-',
                               rks_trace_defs(trace)->regions[events.args[at]].name);
        text = test_format("%s%s@%u ", text, name, (unsigned)events.times[at]);
    }
    assert_string_equal(text, expected);
    assert_int_equal(rks_trace_defs(trace)->locations[location].declared_events, events.count);
    rks_events_release(&events);
}

static void closes_the_calls_that_the_window_cuts(void **state)
{
    (void)state;
    paper *p = paper_open(3);
    uint32_t attribute = rks_define_attribute(paper_defs(p), "id", RKS_TYPE_INT64);
    paper_enter(p, 0, "main", 0);
    paper_attach(p, 0, attribute, RKS_TYPE_INT64, (uint64_t)-5);
    paper_call(p, 0, "early", 1, 2);
    paper_call(p, 0, "a", 3, 12);
    paper_call(p, 0, "b", 15, 30);
    paper_leave(p, 0, "main", 40);
    paper_call(p, 1, "throughout", 0, 40);
    paper_call(p, 2, "unchosen", 0, 40);
    rks_trace *trace = export(p, "calls", "begin=10ms end=20ms ranks=0-1");
    assert_events(trace, 0, "+main@10 +a@10 -a@12 +b@15 -b@20 -main@20 ");
    assert_events(trace, 1, "+throughout@10 -throughout@20 ");
    assert_events(trace, 2, "");
    rks_events events = read_location(trace, 0, false);
    assert_int_equal(events.attributes.count, 1);
    assert_int_equal(events.attributes.items[0].value, -5);
    assert_string_equal(
        rks_defs_property(rks_trace_defs(trace), "OTF2::MPI_COMMUNICATION_COMPLETE"), "false");
    rks_events_release(&events);
    rks_trace_close(trace);
}

static void leaves_no_half_that_would_mislead_matching(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    paper_send(p, 0, 1, 2, 1, 0, 8);
    paper_collective(p, 0, "R", OTF2_COLLECTIVE_OP_REDUCE, 3, 4, 1, 8, 0);
    paper_send(p, 0, 14, 14, 1, 0, 8);
    paper_collective(p, 0, "R", OTF2_COLLECTIVE_OP_REDUCE, 16, 17, 1, 8, 0);
    paper_recv(p, 1, 1, 11, 0, 0, 8);
    paper_collective(p, 1, "R", OTF2_COLLECTIVE_OP_REDUCE, 12, 13, 1, 8, 16);
    paper_recv(p, 1, 14, 15, 0, 0, 8);
    paper_collective(p, 1, "R", OTF2_COLLECTIVE_OP_REDUCE, 18, 25, 1, 8, 16);
    rks_trace *trace = export(p, "halves", "begin=10ms end=20ms");
    assert_events(trace, 0,
                  "+MPI_Send@14 MpiSend@14 -MPI_Send@14 "
                  "+R@16 MpiCollectiveBegin@16 MpiCollectiveEnd@17 -R@17 ");
    assert_events(trace, 1,
                  "+MPI_Recv@10 -MPI_Recv@11 +R@12 -R@13 +MPI_Recv@14 MpiRecv@15 -MPI_Recv@15 "
                  "+R@18 -R@20 ");
    rks_trace_close(trace);
}

static void reopens_each_task_under_its_own_switch(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    paper_enter(p, 0, "main", 0);
    PAPER_EVENT(p, 0, 1, THREAD_TASK_SWITCH, 0, 0, 1);
    paper_enter(p, 0, "task", 1);
    PAPER_EVENT(p, 0, 2, THREAD_TASK_SWITCH, 0, 0, 0);
    paper_leave(p, 0, "main", 30);
    rks_trace *trace = export(p, "tasks", "begin=10ms end=20ms");
    assert_events(trace, 0,
                  "+main@10 ThreadTaskSwitch@10 +task@10 ThreadTaskSwitch@10 "
                  "ThreadTaskSwitch@20 -task@20 ThreadTaskSwitch@20 -main@20 ");
    rks_trace_close(trace);
}

static void a_wide_window_keeps_every_kind_and_attribute(void **state)
{
    (void)state;
    rks_trace *whole = paper_trace(every_kind(40), test_context(""));
    rks_trace *trace = export(every_kind(40), "wide", "begin=1ms end=1000s");
    assert_int_equal(assert_same_events(whole, trace), 2 * 40 * 79);
    rks_trace_close(whole);
    rks_trace_close(trace);
}

static void an_empty_window_is_refused(void **state)
{
    (void)state;
    rks_context *ctx = test_context("begin=1000s");
    rks_trace *trace = paper_trace(every_kind(1), ctx);
    assert_fails(rks_export_otf2(ctx, trace, test_path("none"), &test_err), RKS_ERR_USAGE,
                 "nothing happens between");
    assert_int_equal(access(test_path("none"), F_OK), -1);
    rks_trace_close(trace);
}

/* libotf2 fails in another way once a file is longer than its 4 MiB buffer. */
static void a_full_disk_in_a_long_file_is_an_error(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    for (uint64_t time = 0; time < 300000; time++)
        PAPER_EVENT(p, 0, time, PROGRAM_END, UINT64_MAX - 1);
    rks_context *ctx = test_context("");
    rks_trace *trace = paper_trace(p, ctx);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, limit.rlim_max}), 0);
    rks_status status = rks_export_otf2(ctx, trace, test_path("full"), &test_err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_fails(status, RKS_ERR_IO, "cannot write");
    assert_int_equal(access(test_path("full"), F_OK), -1);
    rks_trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closes_the_calls_that_the_window_cuts),
        cmocka_unit_test(leaves_no_half_that_would_mislead_matching),
        cmocka_unit_test(reopens_each_task_under_its_own_switch),
        cmocka_unit_test(a_wide_window_keeps_every_kind_and_attribute),
        cmocka_unit_test(a_full_disk_in_a_long_file_is_an_error),
        cmocka_unit_test(an_empty_window_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
