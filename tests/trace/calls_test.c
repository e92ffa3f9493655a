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
        [RKS_REPAIR_RESUMED] = "~", [RKS_REPAIR_DERIVED] = "=", [RKS_REPAIR_STRAY] = "?",
        [RKS_REPAIR_SAMPLED] = "*"};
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

static uint32_t context(paper *p, const char *name, uint32_t parent)
{
    return rks_define(paper_defs(p), RKS_DEF_CALLING_CONTEXT,
                      (uint64_t[]){paper_region(p, name), RKS_NONE, parent});
}

static void call(paper *p, uint32_t context, uint64_t enter, uint64_t leave)
{
    PAPER_EVENT(p, 0, enter, CALLING_CONTEXT_ENTER, context, 2);
    PAPER_EVENT(p, 0, leave, CALLING_CONTEXT_LEAVE, context);
}

static void sample(paper *p, uint32_t context, uint64_t time)
{
    PAPER_EVENT(p, 0, time, CALLING_CONTEXT_SAMPLE, context, 1, RKS_NONE);
}

static void calling_contexts_keep_their_callers(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    /* Another line of main is another context, but the same call. */
    call(p, context(p, "send", context(p, "f", context(p, "main", RKS_NONE))), 1, 2);
    call(p, context(p, "recv", context(p, "main", RKS_NONE)), 4, 5);
    assert_string_equal(walk(p, false), "+main@1* +f@1* +send@1 -send@2 -f@4* +recv@4 -recv@5 "
                                        "-main@5* ");
    assert_string_equal(test_warnings(), "");
}

static void a_moment_belongs_to_the_nearest_sample(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    uint32_t outer = context(p, "main", RKS_NONE);
    uint32_t send = context(p, "send", outer);
    call(p, send, 0, 1);
    sample(p, context(p, "f", outer), 4);
    sample(p, context(p, "g", outer), 14);
    call(p, send, 18, 19);
    assert_string_equal(walk(p, false), "+main@0* +send@0 -send@1 +f@1* . -f@9* +g@9* . -g@18* "
                                        "+send@18 -send@19 -main@19* ");
}

static void a_sample_leaves_recorded_calls_open(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    paper_enter(p, 0, "solve", 0);
    sample(p, context(p, "f", context(p, "solve", context(p, "main", RKS_NONE))), 2);
    sample(p, context(p, "g", RKS_NONE), 6);
    paper_leave(p, 0, "solve", 8);
    assert_string_equal(walk(p, false), "+solve@0 +f@0* . -f@4* +g@4* . -g@8* -solve@8 ");
    assert_string_equal(test_warnings(), "");
}

/* The share of `f` in the time outside the calls, when each step is f, g and a call. */
static double share_of_first(uint64_t f_ticks, uint64_t g_ticks)
{
    enum { PERIOD = 1000, SAMPLES = 6000, CALL = 30 };
    paper *p = paper_open(1);
    uint32_t outer = context(p, "main", RKS_NONE);
    uint32_t f = context(p, "f", outer);
    uint32_t g = context(p, "g", outer);
    uint32_t send = context(p, "send", outer);
    uint32_t f_region = paper_region(p, "f");
    uint64_t seed = 7;
    uint64_t outside = 0;
    for (uint64_t now = 0, tick = PERIOD; tick < (uint64_t)PERIOD * SAMPLES;) {
        uint64_t end = now + CALL + test_random(&seed) % CALL;
        call(p, send, now, end);
        now = end + f_ticks + g_ticks;
        outside += f_ticks + g_ticks;
        for (; tick < now; tick += PERIOD)
            if (tick >= end) sample(p, tick < end + f_ticks ? f : g, tick);
    }
    rks_trace *trace = paper_trace(p, test_context(""));
    rks_calls *calls;
    assert_ok(rks_calls_open(trace, &calls, &test_err));
    assert_ok(rks_calls_start(calls, 0, &test_err));
    uint64_t in_f = 0;
    rks_batch batch;
    do {
        assert_ok(rks_calls_next(calls, &batch, &test_err));
        for (size_t at = 0; at < batch.count; at++)
            if (rks_event_is_call(batch.kinds[at]) && batch.args[at] == f_region)
                in_f += batch.kinds[at] == RKS_EVENT_LEAVE ? batch.times[at] : -batch.times[at];
    } while (batch.count > 0);
    rks_calls_close(calls);
    rks_trace_close(trace);
    return (double)in_f / (double)outside;
}

static void samples_share_out_gaps_of_any_length(void **state)
{
    (void)state;
    static const uint64_t lengths[] = {40, 300, 700, 1000, 1500, 2200, 3500, 20000};
    for (size_t i = 0; i < RKS_COUNT(lengths); i++) {
        for (uint64_t tenths = 1; tenths < 10; tenths += 2) {
            uint64_t f_ticks = lengths[i] * tenths / 10;
            assert_float_equal(share_of_first(f_ticks, lengths[i] - f_ticks), tenths / 10.0, 0.03);
        }
    }
}

static void check_any_events(uint32_t contexts)
{
    enum { EVENTS = 30000 };
    paper *p = paper_open(1);
    uint32_t attribute = rks_define_attribute(paper_defs(p), "kind", RKS_TYPE_UINT8);
    uint64_t seed = 1;
    for (uint32_t i = 0; i < contexts; i++)
        context(p, (const char *[]){"a", "b", "c"}[i % 3], i < 2 ? RKS_NONE : i / 2);
    for (uint64_t time = 0; time < EVENTS; time++) {
        uint64_t choice = test_random(&seed) % (contexts ? 29 : 20);
        uint32_t region = paper_region(p, (const char *[]){"a", "b", "c"}[test_random(&seed) % 3]);
        /* The last stretch piles up more open calls than a batch can close. */
        if (choice >= 20 && time <= EVENTS - 5000)
            paper_event(p, 0, time, RKS_EVENT_CALLING_CONTEXT_ENTER + choice % 3,
                        (uint64_t[]){test_random(&seed) % contexts, 1, RKS_NONE});
        else if (choice < 10 || time > EVENTS - 5000)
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
    static uint32_t stack[4 * EVENTS];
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

static void any_events_come_out_nested(void **state)
{
    (void)state;
    check_any_events(0);
    check_any_events(12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repairs_with_one_warning),
        cmocka_unit_test(tasks_keep_their_own_stacks),
        cmocka_unit_test(calling_contexts_keep_their_callers),
        cmocka_unit_test(a_moment_belongs_to_the_nearest_sample),
        cmocka_unit_test(a_sample_leaves_recorded_calls_open),
        cmocka_unit_test(samples_share_out_gaps_of_any_length),
        cmocka_unit_test(any_events_come_out_nested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
