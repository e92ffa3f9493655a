/* How a trace is cut in time. */
#include "formats/pv3d/ext/plan.h"
#include "support/paper.h"
#include "support/support.h"

/* Of two ranks that make 16,000 calls each. */
static uint32_t slices_of_calls(bool with_a_message)
{
    paper *p = paper_open(2);
    if (with_a_message) paper_send(p, 0, 0, 1, 1, 0, 8);
    for (uint64_t call = 1; call <= 16000; call++)
        for (uint32_t rank = 0; rank < 2; rank++)
            paper_call(p, rank, "compute", 2 * call, 2 * call + 1);
    rks_context *ctx = test_context("");
    rks_trace *trace = paper_trace(p, ctx);
    rks_ext_census *census;
    rks_ext_plan plan;
    assert_ok(rks_ext_census_open(trace, &census, &test_err));
    assert_ok(rks_ext_census_read(ctx, census, &test_err));
    assert_ok(rks_ext_plan_make(ctx, trace, census, &plan, &test_err));
    uint32_t slices = plan.slices;
    rks_ext_plan_release(&plan);
    rks_ext_census_close(census);
    rks_trace_close(trace);
    return slices;
}

static void a_trace_of_calls_alone_has_thinner_slices(void **state)
{
    (void)state;
    assert_int_equal(slices_of_calls(true), 8);
    assert_int_equal(slices_of_calls(false), 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_of_calls_alone_has_thinner_slices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
