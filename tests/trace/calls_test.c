#include "support/paper.h"
#include "support/support.h"
#include "trace/calls.h"
#include <stdlib.h>

static uint64_t dropped;

/* Location 0 as "+main@0 -main@9! ", with a mark for each repair. Other events are dots. */
static const char *walk(paper *p, bool keeps_input)
{
    static const char *const marks[] = {
        [RKS_REPAIR_NONE] = "",     [RKS_REPAIR_CLOSED] = "!",  [RKS_REPAIR_SUSPENDED] = "~",
        [RKS_REPAIR_RESUMED] = "~", [RKS_REPAIR_DERIVED] = "=", [RKS_REPAIR_STRAY] = "?"};
    rks_trace *trace = paper_trace(p, test_context(""));
    rks_calls *calls;
    assert_ok(rks_calls_open(trace, &calls, &test_err));
    if (keeps_input) rks_calls_keep_input(calls);
    assert_ok(rks_calls_start(calls, 0, &test_err));
    const char *text = "";
    rks_batch batch;
    do {
        assert_ok(rks_calls_next(calls, &batch, &test_err));
        for (size_t at = 0; at < batch.count; at++)
            text = !rks_event_is_call(batch.kinds[at])
                       ? test_format("%s. ", text)
                       : test_format("%s%c%s@%u%s ", text, "+-"[batch.kinds[at] & 1],
                                     rks_trace_defs(trace) -> regions[batch.args[at]].name,
                                     (unsigned)batch.times[at],
                                     marks[batch.repairs ? batch.repairs[at] : 0]);
    } while (batch.count > 0);
    dropped = rks_calls_dropped(calls);
    rks_calls_close(calls);
    rks_trace_close(trace);
    return text;
}

static paper *badly_nested(void)
{
    paper *p = paper_open(1);
    paper_enter(p, 0, "main", 0);
    paper_enter(p, 0, "a", 1);
    paper_enter(p, 0, "b", 2);
    paper_leave(p, 0, "a", 3);
    paper_leave(p, 0, "b", 4);
    PAPER_EVENT(p, 0, 9, PROGRAM_END, 0);
    return p;
}

static void repairs_with_one_warning(void **state)
{
    (void)state;
    assert_string_equal(walk(badly_nested(), false), "+main@0 +a@1 +b@2 -b@3! -a@3 . -main@9! ");
    assert_int_equal(dropped, 1);
    assert_string_equal(test_warnings(),
                        "paper: some calls are never left or are badly nested; each ends with the "
                        "call around it, or with its location's last event\n");
    assert_string_equal(walk(badly_nested(), true),
                        "+main@0 +a@1 +b@2 -b@3! -a@3 -b@4? . -main@9! ");
}

static void tasks_keep_their_own_stacks(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    paper_enter(p, 0, "barrier", 0);
    PAPER_EVENT(p, 0, 1, THREAD_TASK_SWITCH, 0, 0, 1);
    paper_enter(p, 0, "a", 1);
    paper_enter(p, 0, "wait", 2);
    PAPER_EVENT(p, 0, 3, THREAD_TASK_SWITCH, 0, 0, 2);
    paper_call(p, 0, "b", 3, 4);
    PAPER_EVENT(p, 0, 5, THREAD_TASK_SWITCH, 0, 0, 1);
    paper_leave(p, 0, "wait", 6);
    paper_leave(p, 0, "a", 7);
    PAPER_EVENT(p, 0, 7, THREAD_TASK_SWITCH, 0, 0, 0);
    paper_leave(p, 0, "barrier", 8);
    assert_string_equal(walk(p, false), "+barrier@0 . +a@1 +wait@2 -wait@3~ -a@3~ . +b@3 -b@4 . "
                                        "+a@5~ +wait@5~ -wait@6 -a@7 . -barrier@8 ");
    assert_string_equal(test_warnings(), "");
}

static void calling_contexts_become_calls(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    rks_define(paper_defs(p), RKS_DEF_CALLING_CONTEXT,
               (uint64_t[]){paper_region(p, "f"), RKS_NONE, RKS_NONE});
    PAPER_EVENT(p, 0, 1, CALLING_CONTEXT_ENTER, 0, 2);
    PAPER_EVENT(p, 0, 2, CALLING_CONTEXT_LEAVE, 0);
    assert_string_equal(walk(p, false), "+f@1 -f@2 ");
}

static void any_events_come_out_nested(void **state)
{
    (void)state;
    enum { EVENTS = 30000 };
    paper *p = paper_open(1);
    uint32_t attribute = rks_define_attribute(paper_defs(p), "kind", RKS_TYPE_UINT8);
    uint64_t seed = 1;
    for (uint64_t time = 0; time < EVENTS; time++) {
        uint64_t choice = test_random(&seed) % 20;
        uint32_t region = paper_region(p, (const char *[]){"a", "b", "c"}[test_random(&seed) % 3]);
        /* The last stretch piles up more open calls than a batch can close. */
        if (choice < 10 || time > EVENTS - 5000)
            PAPER_EVENT(p, 0, time, ENTER, region);
        else if (choice < 18)
            PAPER_EVENT(p, 0, time, LEAVE, region);
        else
            PAPER_EVENT(p, 0, time, OMP_TASK_SWITCH, test_random(&seed) % 4);
        paper_attach(p, 0, attribute, RKS_TYPE_UINT64, time);
    }
    rks_trace *trace = paper_trace(p, test_context(""));
    rks_calls *calls;
    assert_ok(rks_calls_open(trace, &calls, &test_err));
    assert_ok(rks_calls_start(calls, 0, &test_err));
    static uint32_t stack[EVENTS];
    size_t depth = 0;
    size_t kept = 0;
    rks_batch batch;
    do {
        assert_ok(rks_calls_next(calls, &batch, &test_err));
        assert_true(batch.count <= RKS_BATCH_EVENTS);
        for (size_t at = 0; at < batch.count; at++) {
            if (batch.kinds[at] == RKS_EVENT_ENTER) stack[depth++] = batch.args[at];
            assert_true(depth <= batch.most_depth);
            if (batch.kinds[at] == RKS_EVENT_LEAVE)
                assert_true(depth > 0 && stack[--depth] == batch.args[at]);
        }
        for (size_t at = 0; at < batch.attribute_count; at++, kept++)
            assert_int_equal(batch.attributes[at].value, batch.times[batch.attributes[at].event]);
    } while (batch.count > 0);
    assert_int_equal(depth, 0);
    assert_int_equal(kept + rks_calls_dropped(calls), EVENTS);
    rks_calls_close(calls);
    rks_trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repairs_with_one_warning),
        cmocka_unit_test(tasks_keep_their_own_stacks),
        cmocka_unit_test(calling_contexts_become_calls),
        cmocka_unit_test(any_events_come_out_nested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
