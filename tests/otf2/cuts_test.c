/* Wherever a file is cut, the events before the cut are read, no others, and the cut is noticed. */
#include "traces.h"
#include <string.h>
#include <unistd.h>

/* The number of events that are left. */
static size_t read_damaged(const char *folder, const rks_events *whole, const char *warning)
{
    rks_context *ctx = test_context("");
    rks_trace *trace = open_trace(ctx, folder);
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        rks_events events = read_location(trace, 1, pass);
        if (pass == 1) assert_int_equal(events.count, count);
        count = events.count;
        assert_same_start(whole, &events, count);
        rks_events_release(&events);
    }
    assert_true(rks_context_damaged(ctx));
    assert_contains(test_warnings(), warning);
    assert_ptr_equal(strchr(test_warnings(), '\n'), strrchr(test_warnings(), '\n'));
    rks_trace_close(trace);
    return count;
}

static rks_events save_and_read(const char *folder, unsigned rounds)
{
    paper_save(every_kind(rounds), folder);
    rks_trace *trace = open_trace(test_context(""), folder);
    rks_events whole = read_location(trace, 1, false);
    rks_trace_close(trace);
    return whole;
}

static void keeps_what_lies_before_any_cut(void **state)
{
    (void)state;
    const char *folder = test_path("cut");
    rks_events whole = save_and_read(folder, 150);
    const char *path = test_format("%s/traces/1.evt", folder);
    size_t size;
    test_read(path, &size);
    const size_t chunk = OTF2_CHUNK_SIZE_MIN;
    assert_true(size > chunk + 1000);

    const size_t ends[] = {size, chunk + 24, 40};
    size_t before = whole.count;
    for (size_t at = 0; at < RKS_COUNT(ends); at++) {
        for (size_t back = 1; back <= 39; back++) {
            assert_int_equal(truncate(path, (off_t)(ends[at] - back)), 0);
            size_t left = read_damaged(folder, &whole, "1.evt is cut short");
            assert_true(left <= before && (back == 1 || before - left <= 1));
            if (at == 0 && back <= 2) assert_int_equal(left, whole.count);
            before = left;
        }
    }
    assert_int_equal(truncate(path, 0), 0);
    assert_int_equal(read_damaged(folder, &whole, "1.evt is empty"), 0);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(read_damaged(folder, &whole, "1.evt is missing"), 0);
    rks_events_release(&whole);
}

static void notices_a_lost_chunk_and_a_zeroed_tail(void **state)
{
    (void)state;
    const char *folder = test_path("holes");
    rks_events whole = save_and_read(folder, 300);
    size_t size;
    char *bytes = test_read(test_format("%s/traces/1.evt", folder), &size);
    const size_t chunk = OTF2_CHUNK_SIZE_MIN;
    memmove(bytes, bytes + chunk, size - chunk);
    test_write("holes/traces/1.evt", bytes, size - chunk);
    rks_trace *trace = open_trace(test_context(""), folder);
    rks_events events = read_location(trace, 1, false);
    assert_contains(test_warnings(), "1.evt lacks events");
    rks_events_release(&events);
    rks_trace_close(trace);

    bytes = test_read(test_format("%s/traces/0.evt", folder), &size);
    memset(bytes + chunk, 0, size - chunk);
    test_write("holes/traces/1.evt", bytes, size);
    trace = open_trace(test_context(""), folder);
    rks_events first = read_location(trace, 0, false);
    rks_trace_close(trace);
    assert_true(read_damaged(folder, &first, "1.evt is corrupt") > first.count / 5);
    rks_events_release(&first);
    rks_events_release(&whole);
}

static void a_corrupt_time_does_not_stretch_the_trace(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    for (uint64_t call = 0; call < 100; call++)
        paper_call(p, 1, "f", 10 * call, 10 * call + 5);
    const char *folder = test_path("leap");
    paper_save(p, folder);
    rks_trace *trace = open_trace(test_context(""), folder);
    rks_events whole = read_location(trace, 1, false);
    rks_trace_close(trace);
    size_t size;
    char *bytes = test_read(test_format("%s/traces/1.evt", folder), &size);
    char *time = memmem(bytes, size, "\x05\xF4\x01\0\0\0\0\0\0", 9);
    assert_non_null(time);
    time[7] = 0x40;
    test_write("leap/traces/1.evt", bytes, size);
    assert_int_equal(read_damaged(folder, &whole, "time runs backwards"), 100);
    rks_events_release(&whole);
}

static void refuses_any_cut_of_the_anchor_or_definitions(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    paper_call(p, 0, "f", 1, 2);
    paper_save(p, test_path("global"));
    static const char *const names[] = {"global/traces.def", "global/traces.otf2"};
    rks_context *ctx = test_context("");
    for (size_t at = 0; at < RKS_COUNT(names); at++) {
        size_t size;
        test_read(test_path(names[at]), &size);
        /* Nothing reads the anchor's last bytes. */
        for (size_t left = size - (at ? 2 : 0); left-- > 0;) {
            assert_int_equal(truncate(test_path(names[at]), (off_t)left), 0);
            rks_trace *trace;
            assert_fails(rks_otf2_open(ctx, test_path("global"), &trace, &test_err), RKS_ERR_FORMAT,
                         test_format("%s is %s", names[at], left ? "cut short" : "empty"));
        }
    }
}

static void a_glance_counts_as_a_full_read_does(void **state)
{
    (void)state;
    const char *folder = test_path("glance");
    rks_events whole = save_and_read(folder, 150);
    assert_int_equal(truncate(test_format("%s/traces/1.evt", folder), 300000), 0);
    size_t left = read_damaged(folder, &whole, "cut short");
    rks_trace *trace = open_trace(test_context(""), folder);
    uint64_t events;
    assert_ok(rks_otf2_glance(trace, &events, &test_err));
    assert_int_equal(events, whole.count + left);
    assert_contains(test_warnings(), "1.evt is cut short");
    rks_trace_close(trace);
    rks_events_release(&whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_what_lies_before_any_cut),
        cmocka_unit_test(notices_a_lost_chunk_and_a_zeroed_tail),
        cmocka_unit_test(a_corrupt_time_does_not_stretch_the_trace),
        cmocka_unit_test(a_glance_counts_as_a_full_read_does),
        cmocka_unit_test(refuses_any_cut_of_the_anchor_or_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
