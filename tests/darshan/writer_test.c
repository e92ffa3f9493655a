/* What the writer writes, the reader reads. labels: threads */
#include "sample.h"

#include <string.h>
#include <unistd.h>

static void assert_same_cells(const void *cells, const void *expected, size_t count)
{
    if (count) assert_memory_equal(cells, expected, count * 8);
}

static void assert_same_record(rks_darshan_module module, const rks_darshan_record *record,
                               int64_t rank)
{
    const rks_darshan_layout *layout = &rks_darshan_layouts[module];
    rks_darshan_record expected = sample_record(module, rank);
    assert_non_null(record);
    assert_int_equal(record->id, expected.id);
    assert_int_equal(record->rank, rank);
    if (module != RKS_DARSHAN_LUSTRE)
        assert_same_cells(record->ints, expected.ints, layout->int_count);
    assert_same_cells(record->floats, expected.floats, layout->float_count);
    assert_int_equal(record->file_id, expected.file_id);
    if (expected.host) assert_string_equal(record->host, expected.host);
    assert_int_equal(record->list_count, expected.list_count);
    assert_same_cells(record->list, expected.list, expected.list_count);
    assert_int_equal(record->component_count, expected.component_count);
    assert_same_cells(record->components, expected.components, 9 * expected.component_count);
    assert_int_equal(record->bin_count, expected.bin_count);
    assert_same_cells(record->write_bins, expected.write_bins, expected.bin_count);
    assert_same_cells(record->read_bins, expected.read_bins, expected.bin_count);
    assert_memory_equal(record->pool, expected.pool, sizeof expected.pool);
    assert_memory_equal(record->container, expected.container, sizeof expected.container);
    assert_int_equal(record->object_low, expected.object_low);
    assert_int_equal(record->write_count, expected.write_count);
}

static void every_module_comes_back(void **state)
{
    (void)state;
    rks_darshan_job job = sample_job();
    for (job.compression = RKS_DARSHAN_ZLIB; job.compression <= RKS_DARSHAN_BZIP2;
         job.compression++) {
        rks_darshan *log = sample_open(test_context(""), sample_log("all.darshan", job, 0));
        assert_int_equal(log->job.compression, job.compression);
        assert_near(log->job.run_time, 12.5, 0);
        assert_string_equal(log->job.exe, job.exe);
        assert_string_equal(log->job.metadata, job.metadata);
        for (rks_darshan_module module = RKS_DARSHAN_POSIX; module <= RKS_DARSHAN_DAOS; module++) {
            size_t headers = rks_darshan_layouts[module].shape == RKS_SHAPE_AUTOPERF;
            const rks_darshan_record *record = NULL;
            rks_darshan_reader *reader = sample_seek(log, module, headers + 1, &record);
            assert_same_record(module, record, 1);
            rks_darshan_reader_close(reader);
            assert_int_equal(sample_count(log, module), headers + 2);
        }
        assert_string_equal(test_warnings(), "");
        rks_darshan_close(log);
    }
}

static void thread_ids_are_written_only_on_request(void **state)
{
    (void)state;
    for (unsigned threads = 0; threads < 2; threads++) {
        rks_darshan *log =
            sample_open(test_context(""), sample_log("dxt.darshan", sample_job(),
                                                     threads * RKS_DARSHAN_KEEP_THREADS));
        assert_int_equal(log->regions[RKS_DARSHAN_DXT_POSIX].version, 1 + threads);
        assert_int_equal(log->regions[RKS_DARSHAN_DXT_MPIIO].version, 2 + threads);
        const rks_darshan_record *record = NULL;
        const rks_darshan_segment *segments = NULL;
        size_t count = 0;
        rks_darshan_reader *reader = sample_seek(log, RKS_DARSHAN_DXT_MPIIO, 1, &record);
        assert_ok(rks_darshan_next_segments(reader, &segments, &count, &test_err));
        assert_int_equal(count, 2);
        assert_same_cells(&segments[1], &sample_segments[1], 4);
        assert_int_equal(segments[1].thread, 72 * threads);
        rks_darshan_reader_close(reader);
        rks_darshan_close(log);
    }
}

/* Random lengths keep the region large enough for its streams to be inflated side by side. */
static void a_large_region_reads_the_same_on_any_number_of_threads(void **state)
{
    (void)state;
    enum { SEGMENTS = 500000 };
    uint64_t seed = 1;
    rks_darshan_record record = {.write_count = SEGMENTS};
    rks_darshan_writer *writer =
        sample_begin(test_path("big"), sample_job(), RKS_DARSHAN_DXT_POSIX, 0);
    assert_ok(rks_darshan_write(writer, &record, &test_err));
    for (int64_t i = 0; i < SEGMENTS; i++) {
        rks_darshan_segment segment = {.offset = i, .length = (int64_t)test_random(&seed)};
        assert_ok(rks_darshan_write_segments(writer, &segment, 1, &test_err));
    }
    sample_end(writer);

    for (unsigned workers = 1; workers <= 4; workers += 3) {
        rks_darshan *log =
            sample_open(test_context(test_format("workers=%u", workers)), test_path("big"));
        assert_true(log->regions[RKS_DARSHAN_DXT_POSIX].stored_bytes > 4 << 20);
        const rks_darshan_record *read = NULL;
        rks_darshan_reader *reader = sample_seek(log, RKS_DARSHAN_DXT_POSIX, 0, &read);
        int64_t right = 0;
        seed = 1;
        for (size_t count = 1; count > 0;) {
            const rks_darshan_segment *segments = NULL;
            assert_ok(rks_darshan_next_segments(reader, &segments, &count, &test_err));
            for (size_t i = 0; i < count; i++)
                right += segments[i].offset == right &&
                         segments[i].length == (int64_t)test_random(&seed);
        }
        assert_int_equal(right, SEGMENTS);
        assert_null(rks_darshan_reader_damage(reader));
        rks_darshan_reader_close(reader);
        rks_darshan_close(log);
    }
}

static void job_text_is_made_to_fit(void **state)
{
    (void)state;
    const rks_darshan_mount mount = {"/my disk", "ext4"};
    rks_darshan_job job = sample_job();
    job.exe = test_format("one\ntwo%5000s", "");
    job.mounts = &mount;
    job.mount_count = 1;
    rks_darshan *log = sample_open(test_context(""), sample_log("long.darshan", job, 0));
    assert_int_equal(strlen(log->job.exe), 3015 - strlen("\next4\t/my_disk"));
    assert_memory_equal(log->job.exe, "one two", 7);
    assert_string_equal(log->job.mounts[0].path, "/my_disk");
    rks_darshan_close(log);

    job.mount_count = 0;
    assert_contains(sample_text(sample_log("bare.darshan", job, 0), false, 0), "# exe: one two");
}

static void misuse_is_refused_and_leaves_no_file(void **state)
{
    (void)state;
    rks_darshan_writer *writer = sample_begin(test_path("no"), sample_job(), RKS_DARSHAN_POSIX, 0);
    rks_darshan_record record = sample_record(RKS_DARSHAN_POSIX, 2);
    assert_fails(rks_darshan_write(writer, &record, &test_err), RKS_ERR_FORMAT, "rank 2");
    record.rank = 0;
    assert_ok(rks_darshan_write(writer, &record, &test_err));
    assert_fails(rks_darshan_write_name(writer, 1, "late", &test_err), RKS_ERR_USAGE, "before any");

    assert_ok(rks_darshan_write_module(writer, RKS_DARSHAN_LUSTRE, 0, &test_err));
    assert_fails(rks_darshan_write_module(writer, RKS_DARSHAN_POSIX, 0, &test_err), RKS_ERR_USAGE,
                 "already");
    record = sample_record(RKS_DARSHAN_LUSTRE, 0);
    record.list_count--;
    assert_fails(rks_darshan_write(writer, &record, &test_err), RKS_ERR_USAGE, "do not fit");

    assert_ok(rks_darshan_write_module(writer, RKS_DARSHAN_HEATMAP, 0, &test_err));
    record = (rks_darshan_record){.bin_count = 5118};
    assert_fails(rks_darshan_write(writer, &record, &test_err), RKS_ERR_LIMIT, "80 KiB");

    assert_ok(rks_darshan_write_module(writer, RKS_DARSHAN_DXT_POSIX, 0, &test_err));
    record = (rks_darshan_record){.read_count = 2};
    assert_ok(rks_darshan_write(writer, &record, &test_err));
    assert_fails(rks_darshan_write_segments(writer, sample_segments, 3, &test_err), RKS_ERR_USAGE,
                 "more");
    assert_fails(rks_darshan_writer_commit(writer, &test_err), RKS_ERR_USAGE, "lacks 2");
    rks_darshan_writer_close(writer);
    assert_int_equal(access(test_path("no"), F_OK), -1);
}

static void ids_are_darshans(void **state)
{
    (void)state;
    assert_int_equal(rks_darshan_id_of(""), 10211412111675192767U);
    assert_int_equal(rks_darshan_id_of("<STDOUT>"), 15920181672442173319U);
    assert_int_equal(rks_darshan_id_of("/scratch/run/output-000042.dat"), 16999291078120962836U);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_module_comes_back),
        cmocka_unit_test(thread_ids_are_written_only_on_request),
        cmocka_unit_test(a_large_region_reads_the_same_on_any_number_of_threads),
        cmocka_unit_test(job_text_is_made_to_fit),
        cmocka_unit_test(misuse_is_refused_and_leaves_no_file),
        cmocka_unit_test(ids_are_darshans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
