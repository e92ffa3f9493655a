/* I/O time is the time for which the job was held up. */
#include "analysis/io/spans.h"
#include "scene.h"

static act writes(const char *file, int rank, double seconds, double begin, double end)
{
    return (act){.file = file,
                 .rank = rank,
                 .calls = 100,
                 .size = 8 * MIB,
                 .seconds = seconds,
                 .begin = begin,
                 .end = end};
}

static json_object *expect_time(const scene *what, double least, double seconds, double most)
{
    json_object *report = scene_report(what, "");
    assert_near(number_at(report, "/verdict/io_least_s"), least, 1e-6);
    assert_near(number_at(report, "/verdict/io_s"), seconds, 1e-6);
    assert_near(number_at(report, "/verdict/io_most_s"), most, 1e-6);
    return report;
}

static void threads_side_by_side_count_once(void **state)
{
    (void)state;
    scene what = {1, 100};
    for (int i = 0; i < 4; i++)
        what.acts[i] = writes(test_format("/t%d", i), 0, 25, 10, 35);
    json_object *report = expect_time(&what, 25, 25, 25);
    assert_null(finding_of(report, "impossible_time"));
    assert_near(number_at(report, "/sections/0/blocks/0/rows/0/3"), 25, 1e-6);

    for (int i = 0; i < 4; i++)
        what.acts[i].seconds = 10;
    assert_contains(text_at(expect_time(&what, 10, 25, 25), "/verdict/summary"),
                    "between 10.0 s and 25.0 s");
}

static void one_thread_keeps_its_time_in_nested_windows(void **state)
{
    (void)state;
    scene what = {1, 100,
                  .acts = {writes("/log", 0, 10, 1, 99), writes("/checkpoint", 0, 50, 20, 70)}};
    expect_time(&what, 60, 60, 60);
}

static void pauses_in_the_heat_map_or_trace_show_threads(void **state)
{
    (void)state;
    scene what = {1, 100, .bursts = {{0, 5, 15}, {0, 80, 90}}};
    for (int i = 0; i < 4; i++)
        what.acts[i] = writes(test_format("/t%d", i), 0, 20, 5, 90);
    what.acts[0].size *= 100;
    expect_time(&what, 20, 20, 20);
    what.traced = true;
    expect_time(&what, 20, 20, 20);
    /* The pause may be one long sync. */
    what.acts[0].syncs = 1;
    expect_time(&what, 80, 80, 80);
}

static void takes_the_recorders_wall_time(void **state)
{
    (void)state;
    rks_supplement_rank rank = {0, {24, 25, 26}, {.system_s = 100}};
    rks_supplement_process workers[] = {{.pid = 7, .wall.likely_s = 20, .program = "/bin/a"},
                                        {.pid = 8, .wall.likely_s = 23, .program = "b"}};
    scene what = {1, 100, .acts = {writes("/t", 0, 100, 1, 99)},
                  .supplement = {true, .ranks = {&rank, 1}, .processes = {workers, 2}}};
    json_object *report = expect_time(&what, 24, 25, 26);
    assert_int_equal(number_at(report, "/processes/0/pid"), 8);
    assert_string_equal(text_at(report, "/processes/1/program"), "a");
}

static void ranks_in_turn_add_up(void **state)
{
    (void)state;
    scene what = {8, 100};
    for (int rank = 0; rank < 8; rank++)
        what.acts[rank] =
            writes(test_format("/out.%d", rank), rank, 10, 1 + 11 * rank, 12 + 11 * rank);
    expect_time(&what, 80, 80, 80);
    assert_contains(text_at(expect_first(&what, "taking_turns", 70), "/summary"),
                    "8 ranks take turns");

    /* Two groups, each with a file of its own. */
    for (int rank = 0; rank < 8; rank++)
        what.acts[rank] =
            writes(rank < 4 ? "/out.0" : "/out.1", rank, 10, 1 + rank % 4 * 10, 11 + rank % 4 * 10);
    for (int rank = 0; rank < 8; rank++)
        what.acts[rank].length = 1e12;
    expect_first(&what, "taking_turns", 30);
}

static void ranks_at_once_or_now_and_then_do_not(void **state)
{
    (void)state;
    scene what = {8, 100};
    for (int rank = 0; rank < 8; rank++)
        what.acts[rank] = writes(test_format("/out.%d", rank), rank, 10, 1, 11);
    expect_time(&what, 10, 10, 10);
    for (int rank = 0; rank < 8; rank++)
        what.acts[rank] =
            writes(test_format("/out.%d", rank), rank, 2, 1 + 12 * rank, 3 + 12 * rank);
    assert_non_null(finding_of(expect_time(&what, 2, 2, 2), "io_negligible"));
}

/* As in a farm of tasks, where no rank waits for another. */
static void ranks_at_random_times_do_not(void **state)
{
    (void)state;
    uint64_t seed = 11;
    for (int round = 0; round < 100; round++) {
        scene what = {16 + round % 24, 190, .traced = round % 2};
        double seconds = 0.5 + round % 9;
        for (int rank = 0; rank < what.processes; rank++) {
            double begin = 1 + (double)(test_random(&seed) % 1800) / 10;
            what.acts[rank] =
                writes(test_format("/out.%d", rank), rank, seconds, begin, begin + seconds);
            what.bursts[rank] = (burst){rank, begin, begin + seconds};
        }
        assert_null(finding_of(scene_report(&what, ""), "taking_turns"));
    }
}

static void a_shared_record_needs_more_evidence_of_turns(void **state)
{
    (void)state;
    scene what = {20, 100, .acts = {writes("/out", -1, 80, 10, 90)}};
    what.acts[0].slowest_seconds = 4;
    what.acts[0].opens = 20;
    json_object *report = expect_time(&what, 4, 4, 80);
    assert_string_equal(text_at(report, "/findings/0/id"), "possible_turns");
    assert_string_equal(text_at(report, "/verdict/negligible"), "false");

    for (int traced = 0; traced < 2; traced++) {
        what.traced = traced;
        for (int rank = 0; rank < 20; rank++)
            what.bursts[rank] = (burst){rank, 10.5 + 4 * rank, 14.5 + 4 * rank};
        expect_first(&what, "taking_turns", 76);
        for (int i = 0; i < 40 - 1; i++)
            what.bursts[i] = (burst){i % 20, i < 20 ? 10 : 88, i < 20 ? 12 : 90};
        assert_non_null(finding_of(expect_time(&what, 4, 4, 4), "io_negligible"));
        what.bursts[20].end = 0;
    }

    what.bursts[0].end = 0;
    what.acts[0].first_close = 14;
    what.acts[0].last_open = 86;
    expect_first(&what, "taking_turns", 76);
}

/* Each of 16 ranks writes one file, and looks at all. */
static void shared_files_with_different_slowest_ranks_overlap(void **state)
{
    (void)state;
    scene what = {16, 20};
    for (int rank = 0; rank < 16; rank++) {
        act *one = &what.acts[rank];
        *one = writes(test_format("/part.%d", rank), -1, 1, 2, 3);
        one->stats = 16;
        one->meta_seconds = 16 * 0.5;
        one->slowest_rank = rank;
        one->slowest_seconds = 1.5;
        one->slowest_bytes = 800 * MIB;
    }
    assert_null(finding_of(expect_time(&what, 9, 9, 9), "imbalance"));
    assert_contains(text_at(expect_first(&what, "metadata", 8), "/advice"), "stat()");

    /* One after another, each holds the job up for as long as its slowest rank needs. */
    what.run_time = 100;
    for (int rank = 0; rank < 16; rank++) {
        what.acts[rank].begin = 1 + 6 * rank;
        what.acts[rank].end = 2 + 6 * rank;
    }
    expect_time(&what, 24, 24, 24);
}

static void waiting_on_a_pipe_is_no_io(void **state)
{
    (void)state;
    scene what = {
        1, 100,
        .acts = {{.file = "/tmp/fifo.1", .reads = true, .calls = 30, .size = 100, .seconds = 90}}};
    assert_non_null(finding_of(expect_time(&what, 0, 0, 0), "pipe_waits"));
    what.acts[0].file = "/tmp/pipeline.dat";
    expect_time(&what, 90, 90, 90);
}

/* Whole seconds let a brute-force schedule find the most that fits. */
static void fitting_agrees_with_a_schedule_by_the_second(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 500; round++) {
        rks_io_span spans[12];
        double left[RKS_COUNT(spans)];
        size_t count = 1 + test_random(&seed) % RKS_COUNT(spans);
        for (size_t i = 0; i < count; i++) {
            double begin = (double)(test_random(&seed) % 40);
            left[i] = (double)(test_random(&seed) % 8);
            spans[i] = (rks_io_span){begin, begin + (double)(test_random(&seed) % 12), left[i]};
        }
        double done = 0;
        for (int now = 0; now < 52; now++) {
            size_t best = count;
            for (size_t i = 0; i < count; i++)
                if (left[i] > 0 && spans[i].begin <= now && now < spans[i].end &&
                    (best == count || spans[i].end < spans[best].end))
                    best = i;
            if (best == count) continue;
            left[best]--;
            done++;
        }
        rks_io_sort_spans(spans, count);
        assert_true(rks_io_overlapped_seconds(spans, count) <= done + 1e-9);
        assert_true(done <= rks_io_covered_seconds(spans, count));
        assert_true(rks_io_fit_spans(spans, count));
        assert_near(rks_io_span_seconds(spans, count), done, 1e-9);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_side_by_side_count_once),
        cmocka_unit_test(one_thread_keeps_its_time_in_nested_windows),
        cmocka_unit_test(pauses_in_the_heat_map_or_trace_show_threads),
        cmocka_unit_test(takes_the_recorders_wall_time),
        cmocka_unit_test(ranks_in_turn_add_up),
        cmocka_unit_test(ranks_at_once_or_now_and_then_do_not),
        cmocka_unit_test(ranks_at_random_times_do_not),
        cmocka_unit_test(a_shared_record_needs_more_evidence_of_turns),
        cmocka_unit_test(shared_files_with_different_slowest_ranks_overlap),
        cmocka_unit_test(waiting_on_a_pipe_is_no_io),
        cmocka_unit_test(fitting_agrees_with_a_schedule_by_the_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
