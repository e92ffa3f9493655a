/* What is known of an input's gaps and repairs is stored beside its events. */
#include "ext/mixed.h"
#include "support/paper.h"

typedef struct reading {
    const char *column;
    size_t index;
    uint64_t value;
} reading;

static void read_value(void *user, const rks_ext_box *box, const rks_ext_tile *tile)
{
    (void)box;
    reading *wanted = user;
    rks_ext_values values = rks_ext_find(tile, wanted->column);
    for (size_t i = 0; i <= wanted->index; i++)
        wanted->value = rks_ext_next(&values);
}

/* From the layer's last tile. */
static uint64_t value_of(const rks_ext_file *file, const char *layer, const char *column,
                         size_t index)
{
    reading wanted = {column, index, 0};
    assert_true(each_tile(file, rks_ext_root_of(file, layer), read_value, &wanted) > 0);
    return wanted.value;
}

static rks_ext_file *stored(paper *p, const rks_alignment *alignment)
{
    rks_context *ctx = test_context("");
    rks_trace *trace = paper_trace(p, ctx);
    assert_ok(rks_trace_set_alignment(trace, alignment, &test_err));
    rks_ext_file *file = saved_extensions(ctx, trace, "known");
    rks_trace_close(trace);
    return file;
}

static void a_total_is_one_only_if_its_readings_agree(void **state)
{
    (void)state;
    enum { READINGS = 8 };
    static const struct {
        uint64_t readings[READINGS];
        bool is_total;
    } counters[] = {{{1, 2, 3, 4, 5, 6, 7, 8}, true},
                    {{5, 6, 7, 8, 0, 1, 2, 3}, true},
                    {{0, 0, 100, 100, 100, 0, 0, 0}, false},
                    {{7, 7, 7, 7, 7, 7, 7, 7}, false}};
    paper *p = paper_open(RKS_COUNT(counters));
    for (uint32_t i = 0; i < RKS_COUNT(counters); i++) {
        uint32_t member = rks_define_metric_member(paper_defs(p), "c", "#",
                                                   OTF2_METRIC_ACCUMULATED_START, RKS_TYPE_UINT64);
        uint32_t metric = rks_define_metric(paper_defs(p), &member, 1, OTF2_METRIC_ASYNCHRONOUS);
        for (uint64_t time = 0; time < READINGS; time++)
            PAPER_EVENT(p, i, time, METRIC, metric, 1, OTF2_TYPE_UINT64,
                        counters[i].readings[time]);
    }
    rks_ext_file *file = stored(p, NULL);
    for (size_t i = 0; i < RKS_COUNT(counters); i++) {
        assert_int_equal(value_of(file, "counters", "accumulated", i), counters[i].is_total);
        assert_int_equal(value_of(file, "counters", "first_row", i), i);
        assert_int_equal(value_of(file, "counters", "row_count", i), 1);
    }
    rks_ext_close(file);
}

static void guessed_ends_and_corrected_clocks_are_marked(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    paper_call(p, 0, "main", 0, 9);
    paper_enter(p, 1, "main", 0);
    paper_enter(p, 1, "never left", 1);
    paper_leave(p, 1, "main", 5);
    rks_ext_file *file = stored(p, &(rks_alignment){(rks_clock[]){{0}, {3}}, .spread = 3});
    assert_int_equal(rks_ext_scalar(&file->directory, "guessed_ends"), 1);
    assert_int_equal(value_of(file, "calls", "guessed", 0), 4);
    assert_int_equal(rks_ext_scalar(&file->directory, "clock_spread"), 3);
    assert_int_equal(value_of(file, "row_names", "clock_shift", 1), 3);
    rks_ext_close(file);
}

static void a_send_without_its_receive_is_kept(void **state)
{
    (void)state;
    paper *p = paper_open(3);
    paper_send(p, 0, 0, 1, 1, 0, 8);
    paper_recv(p, 1, 0, 2, 0, 0, 8);
    paper_send(p, 1, 4, 5, 2, 7, 64);
    rks_ext_file *file = stored(p, NULL);
    assert_int_equal(rks_ext_scalar(&file->directory, "messages"), 1);
    assert_int_equal(rks_ext_scalar(&file->directory, "unmatched_sends"), 1);
    static const reading expected[] = {{"receives", 0, 0}, {"row", 0, 1}, {"peer", 0, 2},
                                       {"time", 0, 4},     {"tag", 0, 7}, {"bytes", 0, 64}};
    for (size_t i = 0; i < RKS_COUNT(expected); i++)
        assert_int_equal(value_of(file, "unmatched", expected[i].column, 0), expected[i].value);
    assert_int_equal(value_of(file, "messages", "receiver", 0), 1);
    rks_ext_close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_total_is_one_only_if_its_readings_agree),
        cmocka_unit_test(guessed_ends_and_corrected_clocks_are_marked),
        cmocka_unit_test(a_send_without_its_receive_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
