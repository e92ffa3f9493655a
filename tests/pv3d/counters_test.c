/* Counter increments with known values, above all where the Python converter is wrong. */
#include "base/cursor.h"
#include "written.h"

enum { STEP = 1000 };

/* Up to two members that are sampled together. Their values at the six events of three calls. */
typedef struct meter {
    uint32_t metric;
    uint8_t count;
    rks_type types[2];
    uint64_t values[2][6];
} meter;

static paper *with_clock(uint32_t ranks, uint64_t ticks_per_second)
{
    paper *p = paper_open(ranks);
    rks_define_clock(paper_defs(p), ticks_per_second, 0, (uint64_t)6 * STEP, 0);
    return p;
}

static uint32_t total(paper *p, const char *name, rks_type type)
{
    return rks_define_metric_member(paper_defs(p), name, "#", OTF2_METRIC_ACCUMULATED_START, type);
}

static uint32_t class_of(paper *p, uint8_t count, uint32_t first, uint32_t second)
{
    return rks_define_metric(paper_defs(p), (const uint32_t[]){first, second}, count,
                             OTF2_METRIC_SYNCHRONOUS_STRICT);
}

static meter single(paper *p, uint32_t member, rks_type type, const uint64_t *values)
{
    meter one = {class_of(p, 1, member, 0), 1, {type}};
    memcpy(one.values[0], values, sizeof one.values[0]);
    return one;
}

#define COUNTER(p, name, ...)                                                                      \
    single(p, total(p, name, RKS_TYPE_UINT64), RKS_TYPE_UINT64, (const uint64_t[]){__VA_ARGS__})

static void sample(paper *p, uint32_t location, uint64_t time, const meter *from, size_t event)
{
    PAPER_EVENT(p, location, time, METRIC, from->metric, from->count, from->types[0],
                from->values[0][event], from->types[1], from->values[1][event]);
}

static void three_calls(paper *p, uint32_t location, const meter *meters, size_t count)
{
    for (size_t event = 0; event < 6; event++) {
        for (size_t m = 0; m < count; m++)
            sample(p, location, event * STEP, &meters[m], event);
        (event % 2 ? paper_leave : paper_enter)(p, location, "work", event * STEP);
    }
}

static void test_classes_and_unused_members(void **state)
{
    (void)state;
    paper *p = with_clock(1, 1000000000);
    total(p, "unused", RKS_TYPE_UINT64);
    meter meters[2];
    meters[0] = COUNTER(p, "a", 0, 10, 11, 31, 33, 63);
    meters[1] = COUNTER(p, "b", 5, 6, 6, 8, 8, 11);
    three_calls(p, 0, meters, 2);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_header(file, "/papi/counters", "[\"unused\",\"a\",\"b\"]");
    assert_header(file, "/levels/0/papi_columns/0/constant", "true");
    assert_column(file, "papi_1_call", "10 20 30");
    assert_column(file, "papi_1_gap", "1 2 0");
    assert_column(file, "papi_2_call", "1 2 3");
    assert_header(file, "/levels/0/papi_columns/5/constant", "true");
}

static void test_members_in_another_order(void **state)
{
    (void)state;
    paper *p = with_clock(1, 1000000000);
    uint32_t a = total(p, "a", RKS_TYPE_UINT64);
    uint32_t b = total(p, "b", RKS_TYPE_UINT64);
    meter both = {class_of(p, 2, b, a),
                  2,
                  {RKS_TYPE_UINT64, RKS_TYPE_UINT64},
                  {{0, 100, 200, 300, 400, 500}, {0, 1, 2, 3, 4, 5}}};
    three_calls(p, 0, &both, 1);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "papi_0_call", "1 1 1");
    assert_column(file, "papi_1_call", "100 100 100");
}

static void test_some_ranks_and_a_meter_location(void **state)
{
    (void)state;
    paper *p = with_clock(2, 1000000000);
    meter counter = COUNTER(p, "instructions", 0, 7, 7, 14, 14, 21);
    meter power = COUNTER(p, "power", 200, 201, 202, 203, 204, 205);
    three_calls(p, 0, NULL, 0);
    three_calls(p, 1, &counter, 1);
    sample(p, paper_thread(p, 0, OTF2_LOCATION_TYPE_METRIC), 0, &power, 0);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "papi_0_call", "0 0 0 7 7 7");
    assert_header(file, "/ranks_without_counters", "[0]");
}

static void test_doubles(void **state)
{
    (void)state;
    static const double joules[] = {1, 1.25, 2, 4.75, 5, 15};
    uint64_t bits[6];
    memcpy(bits, joules, sizeof bits);
    paper *p = with_clock(1, 1000000000);
    meter energy = single(p, total(p, "energy", RKS_TYPE_DOUBLE), RKS_TYPE_DOUBLE, bits);
    three_calls(p, 0, &energy, 1);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "papi_0_call", "0 3 10");
    assert_header(file, "/levels/0/papi_columns/2/encoding", "\"double\"");
    assert_near(rks_double_of_bits(written_column(file, "papi_0_call_f64").values[0]), 0.25, 0);
    assert_near(rks_double_of_bits(written_column(file, "papi_0_gap_f64").values[0]), 0.75, 0);
}

static void test_values_above_2_to_the_63(void **state)
{
    (void)state;
    const uint64_t huge = (UINT64_C(1) << 63) - 3;
    paper *p = with_clock(1, 1000000000);
    meter counter = COUNTER(p, "a", huge, huge + 1, huge + 2, huge + 4, huge + 5, huge + 8);
    three_calls(p, 0, &counter, 1);
    assert_column(written(p, "loss-level=0"), "papi_0_call", "1 2 3");
}

static void test_a_falling_gauge_spoils_nothing(void **state)
{
    (void)state;
    paper *p = with_clock(1, 1000000000);
    uint32_t counter = total(p, "a", RKS_TYPE_UINT64);
    uint32_t gauge = rks_define_metric_member(paper_defs(p), "gauge", "",
                                              OTF2_METRIC_ABSOLUTE_POINT, RKS_TYPE_INT64);
    meter both = {class_of(p, 2, counter, gauge),
                  2,
                  {RKS_TYPE_UINT64, RKS_TYPE_INT64},
                  {{0, 9, 9, 18, 18, 27}, {0, (uint64_t)-5, 0, 3, 3, 2}}};
    three_calls(p, 0, &both, 1);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "papi_0_call", "9 9 9");
    assert_column(file, "papi_1_call", "251 3 255");
    assert_header(file, "/levels/0/papi_columns/2/encoding", "\"signed\"");
}

static void test_resets_and_jumps_zero_their_own_step(void **state)
{
    (void)state;
    paper *p = with_clock(1, 1000000000);
    meter meters[2];
    meters[0] = COUNTER(p, "reset", 0, 10, 20, 5, 6, 16);
    meters[1] = COUNTER(p, "jump", 0, 1, 1, 3, 3, 3000000);
    three_calls(p, 0, meters, 2);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "papi_0_call", "10 0 10");
    assert_column(file, "papi_1_call", "1 2 0");
    assert_header(file, "/broken_counter_steps", "2");
}

static void test_cycles_under_a_slow_clock(void **state)
{
    (void)state;
    paper *p = with_clock(1, 1000000);
    meter cycles = COUNTER(p, "cycles", 0, 3000000, 6000000, 9000000, 12000000, 15000000);
    three_calls(p, 0, &cycles, 1);
    assert_column(written(p, "loss-level=1 papi-loss=yes"), "papi_0_call", "11718 11718 11718");
}

static void test_amounts_since_the_last_sample_add_up(void **state)
{
    (void)state;
    paper *p = with_clock(1, 1000000000);
    uint32_t member = rks_define_metric_member(paper_defs(p), "bytes", "B",
                                               OTF2_METRIC_ACCUMULATED_LAST, RKS_TYPE_UINT64);
    meter bytes = single(p, member, RKS_TYPE_UINT64, (const uint64_t[]){9, 5, 1, 3, 2, 8});
    three_calls(p, 0, &bytes, 1);
    assert_column(written(p, "loss-level=0"), "papi_0_call", "5 3 8");
}

static void test_samples_off_the_events(void **state)
{
    (void)state;
    paper *p = with_clock(1, 1000000000);
    meter counter = COUNTER(p, "a", 100, 130, 170, 0, 0, 0);
    paper_enter(p, 0, "work", 0);
    sample(p, 0, 5, &counter, 0);
    paper_leave(p, 0, "work", 10);
    paper_enter(p, 0, "work", 20);
    sample(p, 0, 25, &counter, 1);
    paper_leave(p, 0, "work", 30);
    sample(p, 0, 30, &counter, 2);
    assert_column(written(p, "loss-level=0"), "papi_0_call", "0 70");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_classes_and_unused_members),
        cmocka_unit_test(test_members_in_another_order),
        cmocka_unit_test(test_some_ranks_and_a_meter_location),
        cmocka_unit_test(test_doubles),
        cmocka_unit_test(test_values_above_2_to_the_63),
        cmocka_unit_test(test_a_falling_gauge_spoils_nothing),
        cmocka_unit_test(test_resets_and_jumps_zero_their_own_step),
        cmocka_unit_test(test_cycles_under_a_slow_clock),
        cmocka_unit_test(test_amounts_since_the_last_sample_add_up),
        cmocka_unit_test(test_samples_off_the_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
