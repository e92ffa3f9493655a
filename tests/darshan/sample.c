#include "sample.h"

#include <string.h>

const rks_darshan_segment sample_segments[3] = {
    {0, 4096, 0.5, 0.5625, 71}, {1048576, 3145728, 1, 2, 72}, {-1, 7, 12345.00005, 12346, 71}};

rks_darshan_job sample_job(void)
{
    static const rks_darshan_mount mounts[] = {{"/", "ext4"}, {"/scratch", "lustre"}};
    return (rks_darshan_job){.uid = 1000,
                             .start_s = 1700000000,
                             .start_ns = 250000000,
                             .end_s = 1700000012,
                             .end_ns = 750000000,
                             .nprocs = 2,
                             .jobid = 42,
                             .exe = "./demo --steps 3",
                             .metadata = "lib_ver=3.5.0\nno equals sign\nh=a=b",
                             .mounts = mounts,
                             .mount_count = RKS_COUNT(mounts)};
}

rks_darshan_writer *sample_begin(const char *path, rks_darshan_job job, rks_darshan_module module,
                                 unsigned flags)
{
    rks_darshan_writer *writer = NULL;
    assert_ok(rks_darshan_writer_open(path, &job, &writer, &test_err));
    assert_ok(
        rks_darshan_write_name(writer, rks_darshan_id_of(SAMPLE_FILE), SAMPLE_FILE, &test_err));
    assert_ok(rks_darshan_write_module(writer, module, flags, &test_err));
    return writer;
}

void sample_end(rks_darshan_writer *writer)
{
    assert_ok(rks_darshan_writer_commit(writer, &test_err));
    rks_darshan_writer_close(writer);
}

rks_darshan_record sample_record(rks_darshan_module module, int64_t rank)
{
    static const rks_darshan_component components[] = {{1 << 20, 1, 0, 16, 0, 1 << 20, 0, "flash"},
                                                       {1 << 20, 3, 4, 0, 1 << 20, -1, 0, ""}};
    static const int64_t list[] = {7, 10, 11, 12, 13};
    static int64_t ints[400];
    static double floats[240];
    for (size_t i = 0; i < RKS_COUNT(ints); i++)
        ints[i] = 1000 * rank + (int64_t)i + 1;
    for (size_t i = 0; i < RKS_COUNT(floats); i++)
        floats[i] = (double)rank + (double)i + 0.5;

    const rks_darshan_layout *layout = &rks_darshan_layouts[module];
    rks_darshan_record record = {.id = rks_darshan_id_of(SAMPLE_FILE),
                                 .rank = rank,
                                 .ints = ints,
                                 .floats = floats,
                                 .file_id = layout->file_id_since ? UINT64_MAX : 0,
                                 .host = layout->host_bytes ? "node7" : NULL,
                                 .list = list,
                                 .list_count = layout->list_before};
    if (module == RKS_DARSHAN_MDHIM) record.list_count = (size_t)(ints[RKS_MDHIM_SERVERS] = 5);
    if (layout->identity_bytes) record.pool[0] = record.container[15] = 0xAB;
    if (module == RKS_DARSHAN_DAOS) record.object_low = record.object_high = 9;
    if (layout->shape == RKS_SHAPE_DXT) record.write_count = 2 * (record.read_count = 1);
    if (module == RKS_DARSHAN_LUSTRE) {
        record.components = components;
        record.component_count = RKS_COUNT(components);
        record.list_count = 4;
    }
    if (module == RKS_DARSHAN_HEATMAP) {
        record.bin_seconds = 0.1;
        record.bin_count = 3;
        record.write_bins = ints;
        record.read_bins = ints + 3;
    }
    return record;
}

const char *sample_log(const char *name, rks_darshan_job job, unsigned flags)
{
    const char *path = test_path(name);
    rks_darshan_writer *writer = sample_begin(path, job, RKS_DARSHAN_POSIX, flags);
    for (rks_darshan_module module = RKS_DARSHAN_POSIX; module <= RKS_DARSHAN_DAOS; module++) {
        assert_ok(rks_darshan_write_module(writer, module, flags, &test_err));
        rks_darshan_record record = sample_record(module, 0);
        record.is_header = rks_darshan_layouts[module].shape == RKS_SHAPE_AUTOPERF;
        if (record.is_header) assert_ok(rks_darshan_write(writer, &record, &test_err));
        for (int64_t rank = 0; rank < job.nprocs; rank++) {
            record = sample_record(module, rank);
            assert_ok(rks_darshan_write(writer, &record, &test_err));
            assert_ok(rks_darshan_write_segments(
                writer, sample_segments, record.write_count + record.read_count, &test_err));
        }
    }
    sample_end(writer);
    return path;
}

rks_darshan *sample_open(rks_context *ctx, const char *path)
{
    rks_darshan *log = NULL;
    assert_ok(rks_darshan_open(ctx, path, &log, &test_err));
    return log;
}

rks_darshan_reader *sample_seek(rks_darshan *log, rks_darshan_module module, size_t skip,
                                const rks_darshan_record **record)
{
    rks_darshan_reader *reader = NULL;
    assert_ok(rks_darshan_reader_open(log, module, &reader, &test_err));
    for (size_t i = 0; i <= skip; i++)
        assert_ok(rks_darshan_next(reader, record, &test_err));
    return reader;
}

size_t sample_count(rks_darshan *log, rks_darshan_module module)
{
    const rks_darshan_record *record = NULL;
    rks_darshan_reader *reader = sample_seek(log, module, 0, &record);
    size_t count = 0;
    for (; record; count++)
        assert_ok(rks_darshan_next(reader, &record, &test_err));
    rks_darshan_reader_close(reader);
    return count;
}

const char *sample_text(const char *path, bool dxt, unsigned flags)
{
    FILE *stream = fopen(test_path("printed.txt"), "w");
    assert_non_null(stream);
    assert_ok((dxt ? rks_darshan_print_dxt : rks_darshan_print)(test_context(""), path, flags,
                                                                stream, &test_err));
    assert_int_equal(fclose(stream), 0);
    return test_read(test_path("printed.txt"), NULL);
}
