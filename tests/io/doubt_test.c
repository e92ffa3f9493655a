/* What a log lacks withholds the all-clear and the gate, and supports no finding. */
#include "scene.h"

static const scene quiet = {1, 100,
                            .acts = {{.file = "/a", .calls = 1, .size = MIB, .seconds = 0.01}}};
static const scene busy = {1, 100,
                           .acts = {{.file = "/a", .calls = 900, .size = MIB, .seconds = 50}}};

static void expect_no_verdict(const scene *what, const char *id)
{
    json_object *report = scene_report(what, "");
    assert_string_equal(text_at(report, "/findings/0/id"), id);
    assert_string_equal(text_at(report, "/verdict/negligible"), "false");
    assert_null(finding_of(report, "io_negligible"));

    const char *paths[] = {scene_log(&busy), scene_log(what)};
    rks_report *diff;
    assert_fails(rks_diff(test_context("fail-over=5"), paths, 2, &diff, &test_err), RKS_ERR_FORMAT,
                 "cannot judge");
    assert_ok(rks_diff(test_context(""), paths, 2, &diff, &test_err));
    assert_string_equal(text_at(test_json(diff), "/findings/0/id"), id);
    assert_null(finding_of(test_json(diff), "faster"));
    rks_report_close(diff);
}

static void the_all_clear_points_to_a_trace(void **state)
{
    (void)state;
    assert_contains(text_at(expect_first(&quiet, "io_negligible", 0), "/example"),
                    "record --trace");
}

static void unseen_io_withholds_the_verdict(void **state)
{
    (void)state;
    scene what = quiet;
    what.supplement = (rks_supplement){true, {.unseen_causes = RKS_UNSEEN_RING}};
    expect_no_verdict(&what, "unseen_io");
    what.supplement.job =
        (rks_supplement_job){.unseen_causes = RKS_UNSEEN_CALLS, .unseen_bytes = {1 << 30}};
    expect_no_verdict(&what, "unseen_io");
    assert_contains(text_at(expect_first(&what, "unseen_io", 0), "/summary"), "1.00 GiB");
    what.supplement.job =
        (rks_supplement_job){.unseen_causes = RKS_UNSEEN_MAPPED, .mapped_bytes = 1 << 30};
    expect_no_verdict(&what, "unseen_io");
    what.supplement.job.mapped_bytes = 1 << 20;
    expect_first(&what, "io_negligible", 0);

    what = quiet;
    what.acts[0].mappings = 1;
    expect_no_verdict(&what, "unseen_io");
}

static void so_do_excluded_paths_and_a_partial_log(void **state)
{
    (void)state;
    rks_supplement_rank rank = {.layers.excluded_s = 60};
    rks_supplement_excluded folder = {.seconds = 60, .folder = "/usr"};
    scene what = quiet;
    what.supplement = (rks_supplement){true, .ranks = {&rank, 1}, .excluded = {&folder, 1}};
    expect_no_verdict(&what, "excluded_io");
    rank.layers.excluded_s = 0.2;
    expect_first(&what, "io_negligible", 0);
    what.partial = true;
    expect_no_verdict(&what, "partial_data");
}

static void what_was_seen_can_still_trip_the_gate(void **state)
{
    (void)state;
    scene after = busy;
    after.partial = true;
    const char *paths[] = {scene_log(&quiet), scene_log(&after)};
    rks_report *diff;
    assert_ok(rks_diff(test_context("fail-over=5"), paths, 2, &diff, &test_err));
    assert_string_equal(text_at(test_json(diff), "/gate/tripped"), "true");
    rks_report_close(diff);
}

static void missing_ranks_are_not_idle(void **state)
{
    (void)state;
    scene what = {16, 100};
    for (int rank = 0; rank < 4; rank++) {
        what.acts[rank] = busy.acts[0];
        what.acts[rank].rank = rank;
        what.acts[rank].file = test_format("/part.%d", rank);
    }
    expect_first(&what, "imbalance", 37.5);
    what.partial = true;
    assert_null(finding_of(scene_report(&what, ""), "imbalance"));
}

static void a_low_rate_is_not_called_faultless(void **state)
{
    (void)state;
    scene what = busy;
    what.acts[0].calls = 20;
    expect_first(&what, "unexplained_time", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_all_clear_points_to_a_trace),
        cmocka_unit_test(unseen_io_withholds_the_verdict),
        cmocka_unit_test(so_do_excluded_paths_and_a_partial_log),
        cmocka_unit_test(what_was_seen_can_still_trip_the_gate),
        cmocka_unit_test(missing_ranks_are_not_idle),
        cmocka_unit_test(a_low_rate_is_not_called_faultless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
