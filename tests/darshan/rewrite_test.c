/* convert, merge and diff. */
#include "sample.h"

#include <string.h>

static const char *converted(const char *input, rks_darshan_conversion conversion)
{
    remove(test_path("converted"));
    assert_ok(rks_darshan_convert(test_context(""), input, test_path("converted"), &conversion,
                                  &test_err));
    return test_path("converted");
}

static const char *merged(const char *first, const char *second, unsigned flags)
{
    const char *inputs[] = {first, second};
    remove(test_path("merged"));
    assert_ok(
        rks_darshan_merge(test_context(""), inputs, 2, test_path("merged"), flags, 0, &test_err));
    return test_path("merged");
}

static void convert_keeps_every_value(void **state)
{
    (void)state;
    const char *path = sample_log("a", sample_job(), RKS_DARSHAN_KEEP_THREADS);
    const char *copy = converted(path, (rks_darshan_conversion){RKS_DARSHAN_CONVERT_BZIP2});
    for (int dxt = 0; dxt < 2; dxt++)
        assert_string_equal(sample_text(copy, dxt, RKS_DARSHAN_PRINT_JSON),
                            sample_text(path, dxt, RKS_DARSHAN_PRINT_JSON));
    assert_contains(sample_text(copy, false, 0), "# compression method: BZIP2\n");
    assert_fails(
        rks_darshan_convert(test_context(""), path, path, &(rks_darshan_conversion){0}, &test_err),
        RKS_ERR_USAGE, path);
}

static void convert_hides_annotates_and_selects(void **state)
{
    (void)state;
    const char *path = sample_log("a", sample_job(), 0);
    unsigned hide = RKS_DARSHAN_HIDE_EXE | RKS_DARSHAN_HIDE_NAMES | RKS_DARSHAN_HIDE_UID |
                    RKS_DARSHAN_HIDE_JOBID;
    const char *copy = converted(
        path, (rks_darshan_conversion){hide, .annotation = test_format("x=1\t%2000s\ty=2", "z")});
    assert_contains(test_warnings(), "1023 bytes");
    const char *text = sample_text(copy, false, 0);
    assert_contains(text, "# metadata: h = a=b\n# metadata: x = 1\n# metadata: y = 2\n");
    const char *const secrets[] = {"demo", "out.dat", "uid: 1000\n", "jobid: 42\n"};
    for (size_t i = 0; i < RKS_COUNT(secrets); i++)
        assert_false(test_contains(text, secrets[i]));

    uint64_t id = 5;
    rks_darshan_conversion one = {RKS_DARSHAN_SELECT_IDS | RKS_DARSHAN_RESET_METADATA, .ids = &id,
                                  .id_count = 1};
    text = sample_text(converted(path, one), false, 0);
    assert_contains(text, "no module data");
    assert_false(test_contains(text, "metadata"));
    id = rks_darshan_id_of(SAMPLE_FILE);
    assert_contains(sample_text(converted(path, one), false, 0), "POSIX_OPENS\t1001\t" SAMPLE_FILE);
}

static void convert_salvages_a_cut_trace(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    uint64_t seed = 3;
    rks_darshan_record record = {.write_count = 10, .read_count = COUNT - 10};
    rks_darshan_writer *writer =
        sample_begin(test_path("a"), sample_job(), RKS_DARSHAN_DXT_POSIX, 0);
    assert_ok(rks_darshan_write(writer, &record, &test_err));
    for (size_t i = 0; i < COUNT; i++)
        assert_ok(rks_darshan_write_segments(
            writer, &(rks_darshan_segment){(int64_t)test_random(&seed)}, 1, &test_err));
    sample_end(writer);
    size_t size = 0;
    const char *bytes = test_read(test_path("a"), &size);
    const char *copy = converted(test_write("cut", bytes, size / 2), (rks_darshan_conversion){0});
    assert_contains(test_warnings(), "DXT_POSIX module is damaged");

    rks_darshan *log = sample_open(test_context(""), copy);
    const rks_darshan_record *kept = NULL;
    rks_darshan_reader *reader = sample_seek(log, RKS_DARSHAN_DXT_POSIX, 0, &kept);
    assert_true(log->regions[RKS_DARSHAN_DXT_POSIX].incomplete);
    assert_int_equal(kept->write_count, 10);
    assert_in_range(kept->read_count, COUNT / 3, COUNT / 2);
    assert_int_equal(sample_count(log, RKS_DARSHAN_DXT_POSIX), 1);
    assert_string_equal(test_warnings(), "");
    rks_darshan_reader_close(reader);
    rks_darshan_close(log);
}

static void merge_renumbers_and_reduces(void **state)
{
    (void)state;
    rks_darshan_job job = sample_job();
    const char *pair = sample_log("pair", job, 0);
    job.nprocs = 1;
    job.end_s += 5;
    const char *single = sample_log("single", job, 0);
    merged(single, single, 0);
    assert_contains(test_warnings(), "--renumber");

    const char *text = sample_text(merged(pair, single, RKS_DARSHAN_RENUMBER), false, 0);
    assert_contains(text, "# nprocs: 3\n# run time: 17.5000\n");
    assert_contains(text, "POSIX\t2\t1078948942690381235\tPOSIX_OPENS\t1\t");
    assert_null(strstr(strstr(text, "APXC_GROUPS") + 1, "APXC_GROUPS"));

    const char *path = merged(pair, single, RKS_DARSHAN_RENUMBER | RKS_DARSHAN_REDUCE_SHARED);
    rks_darshan *log = sample_open(test_context(""), path);
    assert_int_equal(sample_count(log, RKS_DARSHAN_POSIX), 1);
    assert_int_equal(sample_count(log, RKS_DARSHAN_LUSTRE), 1);
    assert_int_equal(sample_count(log, RKS_DARSHAN_DXT_POSIX), 3);
    const rks_darshan_record *shared = NULL;
    rks_darshan_reader *reader = sample_seek(log, RKS_DARSHAN_POSIX, 0, &shared);
    assert_int_equal(shared->rank, -1);
    assert_int_equal(shared->ints[RKS_POSIX_OPENS], 1003);
    assert_int_equal(shared->ints[RKS_POSIX_SLOWEST_RANK], 1);
    assert_int_equal(shared->ints[RKS_POSIX_ACCESS1_ACCESS], 1000 + RKS_POSIX_ACCESS4_ACCESS + 1);
    assert_near(shared->floats[RKS_POSIX_F_VARIANCE_RANK_TIME], 2, 1e-12); /* of 28.5, 31.5, 28.5 */
    rks_darshan_reader_close(reader);
    rks_darshan_close(log);
}

static void merge_can_put_all_on_one_clock(void **state)
{
    (void)state;
    rks_darshan_job job = sample_job();
    job.nprocs = 1;
    const char *early = sample_log("early", job, 0);
    job.start_ns += 250000000;
    const char *path =
        merged(early, sample_log("late", job, 0), RKS_DARSHAN_RENUMBER | RKS_DARSHAN_ALIGN_TIMES);
    const char *text = sample_text(path, false, 0);
    assert_contains(text, "\t1\t1078948942690381235\tPOSIX_F_OPEN_START_TIMESTAMP\t0.750000\t");
    assert_contains(text, "\t1\t1078948942690381235\tPOSIX_F_READ_TIME\t8.500000\t");
    assert_contains(sample_text(path, true, 0), "      0.7500      0.8125");

    rks_darshan *log = sample_open(test_context(""), path);
    const rks_darshan_record *heatmap = NULL;
    rks_darshan_reader *reader = sample_seek(log, RKS_DARSHAN_HEATMAP, 1, &heatmap);
    assert_int_equal(heatmap->bin_count, 6);
    assert_int_equal(heatmap->read_bins[1], 0);
    assert_int_equal(heatmap->read_bins[2], 2);
    assert_int_equal(heatmap->read_bins[3] + heatmap->read_bins[4], 10);
    assert_int_equal(heatmap->read_bins[5], 3);
    rks_darshan_reader_close(reader);
    rks_darshan_close(log);
}

static void merge_refuses_one_id_with_two_names(void **state)
{
    (void)state;
    const char *path = sample_log("a", sample_job(), 0);
    const char *inputs[] = {path,
                            converted(path, (rks_darshan_conversion){RKS_DARSHAN_HIDE_NAMES})};
    assert_fails(rks_darshan_merge(test_context(""), inputs, 2, test_path("no"), 0, 0, &test_err),
                 RKS_ERR_FORMAT, "one key");
}

static const char *difference(const char *first, const char *second)
{
    FILE *stream = fopen(test_path("diff.txt"), "w");
    assert_ok(rks_darshan_print_diff(test_context(""), first, second, stream, &test_err));
    assert_int_equal(fclose(stream), 0);
    return test_read(test_path("diff.txt"), NULL);
}

static void diff_shows_changed_and_unpaired_counters(void **state)
{
    (void)state;
    rks_darshan_job job = sample_job();
    const char *path = sample_log("a", job, 0);
    assert_string_equal(difference(path, path), "\n");

    job.uid++;
    rks_darshan_writer *writer = sample_begin(test_path("b"), job, RKS_DARSHAN_POSIX, 0);
    rks_darshan_record record = sample_record(RKS_DARSHAN_POSIX, 1);
    record.rank = 0;
    assert_ok(rks_darshan_write(writer, &record, &test_err));
    sample_end(writer);
    const char *text = difference(path, test_path("b"));
    assert_contains(text,
                    "- # uid: 1000\n+ # uid: 1001\n\n"
                    "- POSIX\t0\t1078948942690381235\tPOSIX_OPENS\t1\t" SAMPLE_FILE "\t\t\n"
                    "+ POSIX\t0\t1078948942690381235\tPOSIX_OPENS\t1001\t" SAMPLE_FILE "\t\t\n");
    assert_contains(text, "\n- HEATMAP\t1\t");
    assert_false(test_contains(text, "+ POSIX\t1\t"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convert_keeps_every_value),
        cmocka_unit_test(convert_hides_annotates_and_selects),
        cmocka_unit_test(convert_salvages_a_cut_trace),
        cmocka_unit_test(merge_renumbers_and_reduces),
        cmocka_unit_test(merge_can_put_all_on_one_clock),
        cmocka_unit_test(merge_refuses_one_id_with_two_names),
        cmocka_unit_test(diff_shows_changed_and_unpaired_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
