#include "scene.h"

#include <math.h>
#include <string.h>

static void fill_calls(const act *one, rks_darshan_module module, int64_t *ints)
{
    int side = !one->reads;
    int64_t calls = (int64_t)one->calls;
    ints[0] = one->opens > 0 ? (int64_t)one->opens : 1;
    if (module == RKS_DARSHAN_POSIX) {
        ints[RKS_POSIX_READS + side] = calls;
        ints[RKS_POSIX_SEQ_READS + side] = one->backward ? 0 : calls;
        ints[RKS_POSIX_STATS] = (int64_t)one->stats;
        ints[RKS_POSIX_MMAPS] = (int64_t)one->mappings;
        ints[RKS_POSIX_FSYNCS] = (int64_t)one->syncs;
        ints[RKS_POSIX_FILE_NOT_ALIGNED] = (int64_t)one->misaligned;
        ints[RKS_POSIX_FILE_ALIGNMENT] = 1 << 20;
    } else if (module == RKS_DARSHAN_MPIIO) {
        ints[(one->collective ? RKS_MPIIO_COLL_READS : RKS_MPIIO_INDEP_READS) + side] = calls;
    } else if (module == RKS_DARSHAN_STDIO) {
        ints[RKS_STDIO_READS + side] = calls;
        ints[RKS_STDIO_FLUSHES] = (int64_t)one->syncs;
    } else if (module == RKS_DARSHAN_H5D) {
        ints[RKS_H5D_USE_MPIIO_COLLECTIVE] = one->collective;
        for (int i = 0; i < 2; i++) {
            ints[RKS_H5D_CHUNK_SIZE_D2 - i] = one->chunk[i];
            ints[RKS_H5D_ACCESS1_LENGTH_D5 - i] = one->selection[i];
        }
    }
}

static void fill_timestamps(const act *one, double *floats)
{
    int side = !one->reads;
    floats[RKS_POSIX_F_OPEN_START_TIMESTAMP] = floats[RKS_POSIX_F_READ_START_TIMESTAMP + side] =
        one->begin;
    floats[RKS_POSIX_F_CLOSE_END_TIMESTAMP] = floats[RKS_POSIX_F_READ_END_TIMESTAMP + side] =
        one->end;
    floats[RKS_POSIX_F_OPEN_END_TIMESTAMP] = one->last_open > 0 ? one->last_open : one->begin;
    floats[RKS_POSIX_F_CLOSE_START_TIMESTAMP] = one->first_close > 0 ? one->first_close : one->end;
    floats[RKS_POSIX_F_MAX_READ_TIME + side] = one->seconds / fmax(one->calls, 1);
}

static const char *dataset_name(const act *one)
{
    return test_format("%s:/grid", one->file);
}

static void write_counters(rks_darshan_writer *writer, const act *one, rks_darshan_module module)
{
    static const double limits[] = {100, 1024, 10240, 102400, MIB, 4 * MIB, 10 * MIB, 100 * MIB};
    const rks_darshan_roles *roles = rks_darshan_layouts[module].roles;
    int64_t ints[RKS_PNETCDF_VAR_INT_COUNT] = {0};
    double floats[RKS_POSIX_FLOAT_COUNT] = {0};
    int side = !one->reads;
    int bin = 0;
    while (bin < (int)RKS_COUNT(limits) && one->size > limits[bin])
        bin++;
    double bytes = one->calls * one->size;
    fill_calls(one, module, ints);
    ints[side ? roles->bytes_written : roles->bytes_read] = (int64_t)bytes;
    if (roles->max_byte_read >= 0)
        ints[roles->max_byte_read + side] = (int64_t)(one->length > 0 ? one->length : bytes) - 1;
    if (roles->size_bins >= 0) ints[roles->size_bins + 10 * side + bin] = (int64_t)one->calls;
    ints[roles->fastest_rank + 3] = (int64_t)one->slowest_bytes;
    floats[side ? roles->write_time : roles->read_time] = one->seconds;
    floats[roles->meta_time] = one->meta_seconds;
    floats[roles->fastest_time + 1] = one->slowest_seconds;
    if (module != RKS_DARSHAN_STDIO) {
        floats[RKS_POSIX_F_READ_START_TIMESTAMP + side] = 1;
        floats[RKS_POSIX_F_READ_END_TIMESTAMP + side] = 9;
    }
    if (one->end > 0) fill_timestamps(one, floats);
    ints[roles->fastest_rank] = one->fastest_rank;
    ints[roles->fastest_rank + 2] = one->slowest_rank;
    floats[roles->fastest_time] = one->fastest_seconds;
    uint64_t id = rks_darshan_id_of(one->file);
    rks_darshan_record record = {module == RKS_DARSHAN_H5D ? rks_darshan_id_of(dataset_name(one))
                                                           : id,
                                 one->rank, ints, floats, .file_id = id};
    assert_ok(rks_darshan_write(writer, &record, &test_err));
}

static void write_act(rks_darshan_writer *writer, const act *one, rks_darshan_module module)
{
    rks_darshan_record record = {rks_darshan_id_of(one->file), one->rank};
    rks_darshan_component component = {1 << 20, one->stripes, .extent_end = -1};
    int64_t osts[8];
    if (module == (one->module ? one->module : RKS_DARSHAN_POSIX)) {
        write_counters(writer, one, module);
    } else if (module == RKS_DARSHAN_LUSTRE && one->stripes) {
        for (int i = 0; i < one->stripes; i++)
            osts[i] = (one->first_ost + i) % 8;
        record.components = &component;
        record.component_count = 1;
        record.list = osts;
        record.list_count = (size_t)one->stripes;
        assert_ok(rks_darshan_write(writer, &record, &test_err));
    } else if (module == RKS_DARSHAN_DXT_POSIX && one->host) {
        record.host = one->host;
        record.write_count = 1;
        rks_darshan_segment segment = {0, (int64_t)one->size, 1, 2};
        assert_ok(rks_darshan_write(writer, &record, &test_err));
        assert_ok(rks_darshan_write_segments(writer, &segment, 1, &test_err));
    }
}

/* Each rank's bursts hold all the bytes of the first act. */
static void write_bursts(rks_darshan_writer *writer, const scene *what, int rank)
{
    enum { BINS = 200 };
    int64_t bytes = (int64_t)(what->acts->calls * what->acts->size);
    int64_t writes[BINS] = {0};
    const int64_t reads[BINS] = {0};
    rks_darshan_segment calls[RKS_COUNT(what->bursts)];
    size_t count = 0;
    for (const burst *one = what->bursts; one->end > 0; one++) {
        if (one->rank != rank) continue;
        calls[count++] = (rks_darshan_segment){0, bytes, one->begin, one->end};
        for (int bin = (int)one->begin; bin < one->end; bin++)
            writes[bin] += bytes;
    }
    rks_darshan_record heat = {rks_darshan_id_of("heatmap:POSIX"),
                               rank,
                               .bin_seconds = 1,
                               .bin_count = BINS,
                               .write_bins = writes,
                               .read_bins = reads};
    rks_darshan_record trace = {rks_darshan_id_of(what->acts->file), rank, .host = "",
                                .write_count = count};
    if (count) assert_ok(rks_darshan_write(writer, what->traced ? &trace : &heat, &test_err));
    if (count && what->traced)
        assert_ok(rks_darshan_write_segments(writer, calls, count, &test_err));
}

const char *scene_log(const scene *what)
{
    static const rks_darshan_mount mounts[] = {{"/scratch2", "lustre"}, {"/", "ext4"}};
    static int serial;
    const char *path = test_path(test_format("scene%d.darshan", serial++));
    int64_t start = 1700000000 + (int64_t)what->delay;
    rks_darshan_job job = {.uid = 1000,
                           .start_s = start,
                           .end_s = what->run_time > 0 ? start + (int64_t)what->run_time : 0,
                           .nprocs = what->processes,
                           .jobid = 7 + what->other_id,
                           .exe = "/home/ann/solver --secret",
                           .metadata = what->metadata ? what->metadata : "lib_ver=3.5.0",
                           .mounts = mounts,
                           .mount_count = RKS_COUNT(mounts)};
    rks_darshan_writer *writer;
    assert_ok(rks_darshan_writer_open(path, &job, &writer, &test_err));
    for (const act *one = what->acts; one->file; one++) {
        const char *names[] = {one->file, dataset_name(one)};
        for (int i = 0; i <= (one->module == RKS_DARSHAN_H5D); i++)
            assert_ok(
                rks_darshan_write_name(writer, rks_darshan_id_of(names[i]), names[i], &test_err));
    }
    for (rks_darshan_module module = 1; module <= RKS_DARSHAN_DAOS; module++) {
        bool partial = what->partial && module == RKS_DARSHAN_POSIX;
        assert_ok(rks_darshan_write_module(writer, module, partial, &test_err));
        for (const act *one = what->acts; one->file; one++)
            write_act(writer, one, module);
        if (module == (what->traced ? RKS_DARSHAN_DXT_POSIX : RKS_DARSHAN_HEATMAP))
            for (int rank = 0; rank < what->processes; rank++)
                write_bursts(writer, what, rank);
    }
    assert_ok(rks_supplement_write(writer, &what->supplement, &test_err));
    assert_ok(rks_darshan_writer_commit(writer, &test_err));
    rks_darshan_writer_close(writer);
    return path;
}

json_object *scene_report(const scene *what, const char *options)
{
    const char *path = scene_log(what);
    rks_report *report;
    assert_ok(rks_explain(test_context(options), &path, 1, &report, &test_err));
    json_object *json = test_json(report);
    rks_report_close(report);
    return json;
}

const char *text_at(json_object *json, const char *pointer)
{
    return json_object_get_string(test_at(json, pointer));
}

double number_at(json_object *json, const char *pointer)
{
    return json_object_get_double(test_at(json, pointer));
}

json_object *finding_of(json_object *report, const char *id)
{
    json_object *findings = test_at(report, "/findings");
    for (size_t i = 0; i < json_object_array_length(findings); i++)
        if (strcmp(text_at(json_object_array_get_idx(findings, i), "/id"), id) == 0)
            return json_object_array_get_idx(findings, i);
    return NULL;
}

json_object *expect_first(const scene *what, const char *id, double seconds)
{
    json_object *report = scene_report(what, "");
    assert_string_equal(text_at(report, "/findings/0/id"), id);
    assert_near(number_at(report, "/findings/0/seconds"), seconds, 1e-6);
    return test_at(report, "/findings/0");
}
