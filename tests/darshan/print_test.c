#include "sample.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    EVERYTHING = RKS_DARSHAN_PRINT_BASE | RKS_DARSHAN_PRINT_TOTAL | RKS_DARSHAN_PRINT_FILE |
                 RKS_DARSHAN_PRINT_PERF
};

static void text_has_darshans_lines(void **state)
{
    (void)state;
    const char *text = sample_text(sample_log("a", sample_job(), 0), false, EVERYTHING);
    const char *const lines[] = {
        "# run time: 12.5000\n# metadata: lib_ver = 3.5.0\n# metadata: h = a=b\n",
        "# mount entry:\t/scratch\tlustre\n# mount entry:\t/\text4\n",
        "\nPOSIX\t1\t1078948942690381235\tPOSIX_OPENS\t1001\t/scratch/run/out.dat\t/scratch\t",
        "\tSTDIO_F_META_TIME\t1.500000\t",
        "\tH5D_FILE_REC_ID\t18446744073709551615\t",
        "\tLUSTRE_COMP1_FLAGS\tinit\t",
        "\tLUSTRE_COMP2_STRIPE_PATTERN\traid0,overstriped\t",
        "\tMDHIM_SERVER_4\t13\t",
        "\tMPI_PROCESSOR_NAME\tnode7\t\t\t\n",
        "\tMPI_TOTAL_COMM_SYNC_TIME\t239.500000\t\t\t\n",
        "\tAPXC_CLUSTER_MODE_CONSISTENT\t1\t\t\t\n",
        "\t9.9\tab000000-0000-0000-0000-000000000000:00000000-0000-0000-0000-0000000000ab\tN/A\n",
        "\ntotal_POSIX_OPENS: 1002\n",
        "\ntotal_POSIX_MAX_READ_TIME_SIZE: 1028\n",
        "\ntotal_POSIX_SLOWEST_RANK: 1\n",
        "\n# read_write: 1 2062 1018\n# unique: 0 0 0\n# shared: 1 2062 1018\n",
        "\n# unique files: slowest_rank_io_time: 31.500000\n",
        "\n# agg_perf_by_slowest: 0.000062 # MiB/s\n",
    };
    for (size_t i = 0; i < RKS_COUNT(lines); i++)
        assert_contains(text, lines[i]);
}

static void dxt_has_both_layouts(void **state)
{
    (void)state;
    const char *path = sample_log("a", sample_job(), RKS_DARSHAN_KEEP_THREADS);
    const char *text = sample_text(path, true, 0);
    assert_contains(text, "\n X_POSIX       1  write        1         1048576         3145728      "
                          "1.0000      2.0000    [10] [11] [12]\n");
    assert_contains(text, "#\t[Component 2] stripe_ext: 1048576 - EOF, stripe_size: 1048576, "
                          "stripe_count: 3, OSTs: 10 11 12\n");
    assert_false(test_contains(text, "thread"));
    text = sample_text(path, true, RKS_DARSHAN_PRINT_THREADS);
    assert_contains(text, "# DXT, number of threads: 2\n");
    assert_contains(text, "      0.5000      0.5625   [7]     71\n");
}

static void dxt_columns_are_printfs(void **state)
{
    (void)state;
    enum { COUNT = 12000 };
    static rks_darshan_segment segments[COUNT];
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t bits = test_random(&seed);
        segments[i] = (rks_darshan_segment){(int64_t)(bits >> i % 64),
                                            (int64_t)pow(10, (double)(i % 19)) - (int64_t)(i & 1),
                                            ldexp((double)(bits >> 11), (int)(i % 60) - 75),
                                            (double)(bits % 200000) / (i & 1 ? 32 : 20000) - 1};
    }
    rks_darshan_record record = {.write_count = COUNT};
    rks_darshan_writer *writer =
        sample_begin(test_path("a"), sample_job(), RKS_DARSHAN_DXT_MPIIO, 0);
    assert_ok(rks_darshan_write(writer, &record, &test_err));
    assert_ok(rks_darshan_write_segments(writer, segments, COUNT, &test_err));
    sample_end(writer);

    const char *text = strstr(sample_text(test_path("a"), true, 0), " X_MPIIO");
    for (size_t i = 0; i < COUNT; i++) {
        char line[200];
        size_t length = (size_t)snprintf(
            line, sizeof line,
            " X_MPIIO       0  write%9zu%16" PRId64 "%16" PRId64 "%12.4f%12.4f\n", i,
            segments[i].offset, segments[i].length, segments[i].start, segments[i].end);
        if (strncmp(text, line, length) != 0) fail_msg("%.100s is not %s", text, line);
        text += length;
    }
}

static void json_holds_records_totals_and_segments(void **state)
{
    (void)state;
    const char *path = sample_log("a", sample_job(), RKS_DARSHAN_MARK_INCOMPLETE);
    json_object *json =
        json_tokener_parse(sample_text(path, false, EVERYTHING | RKS_DARSHAN_PRINT_JSON));
#define AT(pointer) json_object_get_string(test_at(json, pointer))
    assert_string_equal(AT("/metadata/h"), "a=b");
    assert_string_equal(AT("/modules/POSIX/records/1/id"), "1078948942690381235");
    assert_string_equal(AT("/modules/POSIX/records/1/counters/POSIX_F_READ_TIME"), "9.5");
    assert_string_equal(AT("/modules/POSIX/total/POSIX_OPENS"), "1002");
    assert_string_equal(AT("/modules/POSIX/files/shared/bytes"), "2062");
    assert_string_equal(AT("/modules/POSIX/perf/slowest_rank"), "1");
    assert_string_equal(AT("/modules/DAOS/incomplete"), "true");
    assert_string_equal(AT("/complete"), "true");
    json_object_put(json);
    json = json_tokener_parse(sample_text(path, true, RKS_DARSHAN_PRINT_JSON));
    assert_string_equal(AT("/modules/DXT_POSIX/records/0/writes/1/length"), "3145728");
    assert_string_equal(AT("/modules/DXT_POSIX/records/0/reads/0/start"), "12345.00005");
    json_object_put(json);
}

static void csv_has_a_row_for_each_value(void **state)
{
    (void)state;
    const char *path = sample_log("a", sample_job(), 0);
    const char *text = sample_text(path, false, EVERYTHING | RKS_DARSHAN_PRINT_CSV);
    assert_contains(text, "\nPOSIX,1,1078948942690381235,POSIX_OPENS,1001," SAMPLE_FILE
                          ",/scratch,lustre\n");
    assert_contains(text, "_STRIPE_PATTERN,\"raid0,overstriped\",");
    assert_contains(text, "\nPOSIX,,,files_shared_bytes,2062,,,\n");
    assert_contains(sample_text(path, true, RKS_DARSHAN_PRINT_CSV),
                    ",write,1,1048576,3145728,1,2,,node7," SAMPLE_FILE ",/scratch,lustre\n");
}

static void names_stay_text(void **state)
{
    (void)state;
    rks_darshan_job job = sample_job();
    rks_darshan_writer *writer = NULL;
    rks_darshan_record record = sample_record(RKS_DARSHAN_H5F, 0);
    assert_ok(rks_darshan_writer_open(test_path("a"), &job, &writer, &test_err));
    assert_ok(rks_darshan_write_name(writer, record.id, "=é,\"b\"\t\n\033[2J", &test_err));
    assert_ok(rks_darshan_write_module(writer, RKS_DARSHAN_H5F, 0, &test_err));
    assert_ok(rks_darshan_write(writer, &record, &test_err));
    sample_end(writer);
    assert_contains(sample_text(test_path("a"), false, 0), "\t=é,\"b\"???[2J\tUNKNOWN\t");
    assert_contains(sample_text(test_path("a"), false, RKS_DARSHAN_PRINT_CSV), ",\"'=é,\"\"b\"\"");
    json_object *json =
        json_tokener_parse(sample_text(test_path("a"), false, RKS_DARSHAN_PRINT_JSON));
    assert_string_equal(AT("/modules/H5F/records/0/name"), "=é,\"b\"\t\n\033[2J");
    json_object_put(json);
}

static void failures_are_reported(void **state)
{
    (void)state;
    FILE *full = fopen("/dev/full", "w");
    const char *path = sample_log("a", sample_job(), RKS_DARSHAN_MARK_INCOMPLETE);
    assert_fails(rks_darshan_print(test_context(""), path, 0, full, &test_err), RKS_ERR_FORMAT,
                 "--show-incomplete");
    assert_fails(
        rks_darshan_print(test_context(""), path, RKS_DARSHAN_PRINT_INCOMPLETE, full, &test_err),
        RKS_ERR_IO, "No space");
    fclose(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_has_darshans_lines),
        cmocka_unit_test(dxt_has_both_layouts),
        cmocka_unit_test(dxt_columns_are_printfs),
        cmocka_unit_test(json_holds_records_totals_and_segments),
        cmocka_unit_test(csv_has_a_row_for_each_value),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(failures_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
