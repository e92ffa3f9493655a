/* Tables, filters, several logs and diff. */
#include "scene.h"

static const scene parts = {
    2, 50,
    .acts = {{.file = "/scratch2/run7/out.001.h5", .calls = 100, .size = 8 * MIB, .seconds = 10},
             {.file = "/scratch2/run7/out.002.h5", .calls = 100, .size = 8 * MIB, .seconds = 5},
             {.file = "/scratch2/run7/out.003.h5",
              .rank = 1,
              .calls = 100,
              .size = 8 * MIB,
              .seconds = 12},
             {.file = "/home/ann/input",
              .rank = 1,
              .reads = true,
              .calls = 4,
              .size = 100,
              .seconds = 1}}};

static json_object *run(const char *options, bool diff, const scene *first, const scene *second)
{
    const char *paths[] = {scene_log(first), scene_log(second)};
    rks_report *report;
    assert_ok((diff ? rks_diff : rks_explain)(test_context(options), paths, 2, &report, &test_err));
    json_object *json = test_json(report);
    rks_report_close(report);
    return json;
}

static void folds_numbered_files(void **state)
{
    (void)state;
    json_object *report = scene_report(&parts, "");
    assert_string_equal(text_at(report, "/patterns/0/name"), "/scratch2/run7/out.#.h5");
    assert_near(number_at(report, "/patterns/0/seconds"), 15, 1e-9);
    assert_string_equal(text_at(report, "/patterns/1/name"), "/home/ann/input");
    assert_string_equal(text_at(report, "/files/0/name"), "/scratch2/run7/out.003.h5");
    assert_string_equal(text_at(report, "/file_systems/0/type"), "lustre");
    assert_near(number_at(report, "/modules/POSIX/mib_per_s"), (2400 + 400 / MIB) / 15, 1e-9);
    assert_near(number_at(report, "/modules/POSIX/cost_write_s"), 13.5, 1e-9);
}

static void the_heat_map_holds_every_byte(void **state)
{
    (void)state;
    json_object *values = test_at(scene_report(&parts, ""), "/sections/1/blocks/0/values");
    double bytes = 0;
    for (size_t i = 0; i < json_object_array_length(values); i++)
        bytes += json_object_get_double(json_object_array_get_idx(values, i));
    assert_near(bytes / MIB, 2400, 2);
}

static void filters_by_name(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        int files;
    } cases[] = {{"include-names=\\.h5$", 3},
                 {"include-names=\\d{2}1 include-names=^/home", 2},
                 {"include-names=out.[\\d]*3", 1},
                 {"exclude-names=out", 1}};
    for (size_t i = 0; i < RKS_COUNT(cases); i++)
        assert_int_equal(number_at(scene_report(&parts, cases[i].options), "/modules/POSIX/files"),
                         cases[i].files);
    assert_contains(text_at(scene_report(&parts, "include-names=input"), "/verdict/summary"),
                    "I/O on the chosen files is not");
    json_object *none = scene_report(&parts, "include-names=typo");
    assert_contains(text_at(none, "/verdict/summary"), "leaves no file");
    assert_string_equal(text_at(none, "/verdict/negligible"), "false");
}

static void hides_paths(void **state)
{
    (void)state;
    static const char *const secrets[] = {"scratch2", "run7", "/ann", "secret", ".darshan\""};
    json_object *shown = scene_report(&parts, "");
    json_object *hidden = scene_report(&parts, "hide-paths");
    for (size_t i = 0; i < RKS_COUNT(secrets); i++) {
        assert_contains(json_object_to_json_string(shown), secrets[i]);
        assert_false(test_contains(json_object_to_json_string(hidden), secrets[i]));
    }
    assert_int_equal(number_at(hidden, "/patterns/0/files"), 3);
}

static void joins_the_logs_of_one_job(void **state)
{
    (void)state;
    scene early = {
        1, 30,
        .acts = {{.file = "/data", .reads = true, .calls = 10, .size = 8 * MIB, .seconds = 6}}};
    scene late = early;
    late.delay = 20;
    late.acts[0].seconds = 8;
    json_object *report = run("", false, &late, &early);
    assert_int_equal(number_at(report, "/ranks"), 2);
    assert_near(number_at(report, "/duration_s"), 50, 1e-9);
    assert_near(number_at(report, "/verdict/io_s"), 8, 1e-9);
    assert_int_equal(number_at(report, "/modules/POSIX/files"), 1);
    assert_near(number_at(finding_of(report, "repeated_reads"), "/moment/end_s"), 29, 1e-9);
}

static scene step_of(double delay, double seconds)
{
    scene step = {2, 100, delay};
    for (int rank = 0; rank < 2; rank++)
        step.acts[rank] = (act){.file = test_format("/out.%g.%d", delay, rank),
                                .rank = rank,
                                .calls = seconds,
                                .size = 8 * MIB,
                                .seconds = seconds};
    return step;
}

static void steps_that_follow_each_other_add_up(void **state)
{
    (void)state;
    scene first = step_of(0, 40);
    scene second = step_of(150, 4);
    json_object *report = run("", false, &second, &first);
    assert_near(number_at(report, "/duration_s"), 250, 1e-9);
    assert_near(number_at(report, "/verdict/io_s"), 44, 1e-9);
    assert_near(number_at(report, "/layers_s/POSIX"), 44, 1e-9);
    assert_near(number_at(report, "/patterns/0/seconds"), 44, 1e-9);
    assert_null(finding_of(report, "imbalance"));
    assert_null(finding_of(report, "stragglers"));
}

static void the_days_between_separate_runs_are_no_run_time(void **state)
{
    (void)state;
    scene first = step_of(0, 40);
    scene second = step_of(1e6, 30);
    second.other_id = 1;
    json_object *report = run("", false, &second, &first);
    assert_near(number_at(report, "/duration_s"), 200, 1e-9);
    assert_near(number_at(report, "/verdict/io_share"), 0.35, 1e-9);
    assert_near(number_at(report, "/job/start"), 1700000000, 1e-9);
    assert_string_equal(text_at(report, "/findings/0/id"), "several_job_ids");
    assert_string_equal(text_at(report, "/findings/0/level"), "warn");
}

static void diff_tells_what_came_and_went(void **state)
{
    (void)state;
    scene before = {1, 100,
                    .acts = {{.file = "/a/out.1", .calls = 9000, .size = 80, .seconds = 40}}};
    scene after = {
        1, 70,
        .acts = {
            {.file = "/b/out.2", .calls = 1, .size = 720000, .seconds = 1, .meta_seconds = 9}}};
    json_object *report = run("fail-over=5", true, &before, &after);
    assert_string_equal(text_at(report, "/findings/0/id"), "faster");
    assert_string_equal(text_at(finding_of(report, "small_requests"), "/change"), "gone");
    assert_string_equal(text_at(finding_of(report, "metadata"), "/change"), "new");
    assert_string_equal(text_at(report, "/files/0/name"), "out.#");
    assert_near(number_at(report, "/files/0/change"), -30, 1e-9);
    assert_string_equal(text_at(report, "/gate/tripped"), "false");
    assert_string_equal(text_at(run("fail-over=5", true, &after, &before), "/gate/tripped"),
                        "true");
}

static void diff_says_early_that_the_work_differs(void **state)
{
    (void)state;
    scene before = {1, 100, .acts = {{.file = "/a", .calls = 80, .size = 8 * MIB, .seconds = 40}}};
    scene after = {1, 100, .acts = {{.file = "/a", .calls = 2048, .size = 1024, .seconds = 20}}};
    assert_contains(text_at(run("", true, &before, &after), "/findings/0/summary"),
                    "640 MiB at 16.0 MiB/s before, 2.00 MiB at 102 KiB/s after");
}

static void refuses_what_it_cannot_honour(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"begin=1s", "--begin cannot"},
                                           {"ranks=0", "--ranks cannot"},
                                           {"include-names=a exclude-names=b", "not both"},
                                           {"include-names=(", "regular expression"},
                                           {"threshold=nothing=1", "slow_factor"},
                                           {"threshold=high_share=2", "from 0 to 1"},
                                           {"threshold=small_bytes=1M", "plain number"},
                                           {"csv=out.csv", "needs --drishti"},
                                           {"job=7", "only one"}};
    const char *path = scene_log(&parts);
    rks_report *report;
    for (size_t i = 0; i < RKS_COUNT(cases); i++)
        assert_fails(rks_explain(test_context(cases[i][0]), &path, 1, &report, &test_err),
                     RKS_ERR_USAGE, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_numbered_files),
        cmocka_unit_test(the_heat_map_holds_every_byte),
        cmocka_unit_test(filters_by_name),
        cmocka_unit_test(hides_paths),
        cmocka_unit_test(joins_the_logs_of_one_job),
        cmocka_unit_test(steps_that_follow_each_other_add_up),
        cmocka_unit_test(the_days_between_separate_runs_are_no_run_time),
        cmocka_unit_test(diff_tells_what_came_and_went),
        cmocka_unit_test(diff_says_early_that_the_work_differs),
        cmocka_unit_test(refuses_what_it_cannot_honour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
