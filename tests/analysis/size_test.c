/* Traces with very many call paths or regions, or with very long names. */
#include "analysis/trace/analysis.h"
#include "explain.h"
#include "report/tree.h"
#include <string.h>

enum { SIDE = 350 };

static paper *many_paths(void)
{
    paper *p = paper_open(1);
    uint64_t regions[SIDE];
    for (int i = 0; i < SIDE; i++)
        regions[i] = paper_region(p, test_format("f%d", i));
    uint64_t time = 0;
    for (int outer = 0; outer < SIDE; outer++) {
        PAPER_EVENT(p, 0, time, ENTER, regions[outer]);
        for (int inner = 0; inner < SIDE; inner++, time++) {
            PAPER_EVENT(p, 0, time, ENTER, regions[inner]);
            PAPER_EVENT(p, 0, time + 1, LEAVE, regions[inner]);
        }
        PAPER_EVENT(p, 0, time, LEAVE, regions[outer]);
    }
    return p;
}

static void call_paths_that_do_not_fit_are_refused_with_a_size_that_does(void **state)
{
    (void)state;
    rks_context *ctx = test_context("memory=32M workers=1");
    rks_trace *trace = paper_trace(many_paths(), ctx);
    rks_report *report;
    assert_ok(rks_report_open(&report, &test_err));
    assert_int_equal(rks_analysis_report(ctx, trace, report, &test_err), RKS_ERR_LIMIT);
    rks_report_close(report);
    rks_trace_close(trace);
    assert_contains(test_err.message, "call paths");
    const char *options = test_format("workers=1 memory=%s", strrchr(test_err.message, ' ') + 1);
    assert_ticks(explain(many_paths(), options), "/time_s/useful", SIDE * SIDE);
}

static void long_names_leave_the_report_small(void **state)
{
    (void)state;
    enum { REGIONS = 3000 };
    paper *p = paper_open(1);
    for (uint64_t i = 0; i < REGIONS; i++)
        paper_call(p, 0, test_format("%04000d", (int)i), i, i + 1);
    json_object *json = explain(p, "");
    assert_true(strlen(json_object_to_json_string_ext(json, JSON_C_TO_STRING_PLAIN)) < 4800000);
    assert_number(json, "/regions_omitted",
                  REGIONS - json_object_array_length(test_at(json, "/regions")));
    assert_int_equal(strlen(text_at(json, "/regions/0/name")), 4000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(call_paths_that_do_not_fit_are_refused_with_a_size_that_does),
        cmocka_unit_test(long_names_leave_the_report_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
