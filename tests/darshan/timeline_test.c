/* DXT requests as a trace. */
#include "sample.h"

#include "formats/darshan/dxt_trace.h"

enum { OFFSET, SIZE, FILE_NAME, LAYOUT, OST };

static rks_trace *open_timeline(const char *options, const char *path)
{
    rks_trace *trace = NULL;
    assert_ok(rks_dxt_open_trace(test_context(options), path, &trace, &test_err));
    return trace;
}

static void requests_are_calls_with_attributes(void **state)
{
    (void)state;
    rks_trace *trace = open_timeline("", sample_log("a", sample_job(), 0));
    const rks_defs *defs = rks_trace_defs(trace);
    assert_int_equal(defs->wall_origin_ns, 1700000000250000000);
    assert_int_equal(defs->mpi_rank_count, 2);
    const uint32_t *rows = defs->ranks[1].locations;
    assert_string_equal(defs->locations[rows[0]].name, "MPI-IO");
    assert_string_equal(defs->locations[rows[1]].name, "POSIX");
    assert_string_equal(defs->nodes[defs->processes[1].node].name, "node7");

    rks_reader *reader = NULL;
    rks_batch batch;
    assert_ok(rks_reader_open(trace, &reader, &test_err));
    assert_ok(rks_reader_start(reader, rows[1], &test_err));
    assert_ok(rks_reader_next(reader, &batch, &test_err));
    assert_int_equal(batch.count, 6);
    assert_int_equal(batch.times[1], 562500000);
    assert_string_equal(defs->regions[batch.args[2]].name, "POSIX write");
    assert_string_equal(defs->regions[batch.args[4]].name, "POSIX read");
    assert_int_equal(defs->regions[batch.args[4]].group, RKS_GROUP_IO);
    const rks_attribute_value *second = batch.attributes + 5;
    assert_string_equal(defs->attributes[second[SIZE].attribute].name, "size");
    assert_int_equal(second[OFFSET].value, 1048576);
    assert_int_equal(second[SIZE].value, 3145728);
    assert_string_equal(rks_defs_string(defs, second[FILE_NAME].value), SAMPLE_FILE);
    assert_string_equal(rks_defs_string(defs, second[LAYOUT].value),
                        "0:1048576:7;1048576:1048576:10,11,12");
    assert_int_equal(second[OST].value, 10);
    rks_reader_close(reader);
    rks_trace_close(trace);
}

/* Rank 1 of 3 makes `count` requests. Each has its start and its duration in ns as offset and size.
 */
static const char *write_requests(size_t count, uint64_t span, uint64_t longest, bool shuffled)
{
    uint64_t seed = 7;
    rks_darshan_job job = sample_job();
    job.nprocs = 3;
    rks_darshan_writer *writer = sample_begin(test_path("a"), job, RKS_DARSHAN_DXT_POSIX, 0);
    rks_darshan_record record = {
        .rank = 1, .write_count = count / 2, .read_count = count - count / 2};
    assert_ok(rks_darshan_write(writer, &record, &test_err));
    for (size_t i = 0; i < count; i++) {
        int64_t start =
            (int64_t)(shuffled ? test_random(&seed) % span : i % (count / 2) * (span / count));
        int64_t length = (int64_t)(test_random(&seed) % longest);
        rks_darshan_segment segment = {start, length, (double)start / 1e9,
                                       (double)(start + length) / 1e9};
        assert_ok(rks_darshan_write_segments(writer, &segment, 1, &test_err));
    }
    sample_end(writer);
    return test_path("a");
}

/* The requests that have their own times, after checking that no row goes back in time. */
static size_t count_exact(rks_trace *trace)
{
    size_t exact = 0;
    rks_reader *reader = NULL;
    assert_ok(rks_reader_open(trace, &reader, &test_err));
    for (uint32_t location = 0; location < rks_trace_defs(trace)->location_count; location++) {
        uint64_t now = 0;
        assert_ok(rks_reader_start(reader, location, &test_err));
        for (rks_batch batch = {.count = 1}; batch.count > 0;) {
            assert_ok(rks_reader_next(reader, &batch, &test_err));
            for (size_t i = 0; i < batch.count; now = batch.times[i + 1], i += 2) {
                const rks_attribute_value *values = batch.attributes + i / 2 * 3;
                assert_true(batch.times[i] >= now && batch.times[i + 1] >= batch.times[i]);
                exact += batch.times[i] == values[0].value &&
                         batch.times[i + 1] == values[0].value + values[1].value;
            }
        }
    }
    rks_reader_close(reader);
    return exact;
}

static void overlapping_requests_in_any_order_keep_their_times(void **state)
{
    (void)state;
    enum { COUNT = 250000 }; /* more than the budget holds */
    for (int shuffled = 0; shuffled < 2; shuffled++) {
        rks_trace *trace =
            open_timeline("memory=64M", write_requests(COUNT, 1000000000, 8000, shuffled));
        const rks_defs *defs = rks_trace_defs(trace);
        assert_int_equal(defs->rank_count, 3);
        assert_int_equal(defs->ranks[2].location_count, 1);
        assert_in_range(defs->ranks[1].location_count, 2, 20);
        assert_int_equal(count_exact(trace), COUNT);
        assert_string_equal(test_warnings(), "");
        rks_trace_close(trace);
    }
}

static void rows_are_limited(void **state)
{
    (void)state;
    rks_trace *trace = open_timeline("", write_requests(200, 10, 1000000, true));
    assert_int_equal(rks_trace_defs(trace)->ranks[1].location_count, 64);
    assert_int_equal(count_exact(trace), 64);
    assert_contains(test_warnings(), "136 are drawn as starting later");
    rks_trace_close(trace);
}

static void a_log_without_dxt_says_how_to_get_it(void **state)
{
    (void)state;
    rks_trace *trace = NULL;
    sample_end(sample_begin(test_path("a"), sample_job(), RKS_DARSHAN_POSIX, 0));
    assert_fails(rks_dxt_open_trace(test_context(""), test_path("a"), &trace, &test_err),
                 RKS_ERR_FORMAT, "DXT_ENABLE_IO_TRACE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_are_calls_with_attributes),
        cmocka_unit_test(overlapping_requests_in_any_order_keep_their_times),
        cmocka_unit_test(rows_are_limited),
        cmocka_unit_test(a_log_without_dxt_says_how_to_get_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
