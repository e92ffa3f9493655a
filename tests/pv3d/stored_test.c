/* Files that users have stored must open in every later release, and damaged ones must not pass.
 * Those in tests/data/pv3d were written from stored_trace(). Never replace one; add another. */
#include "jobs/kinds.h"
#include "written.h"
#include <string.h>

static const uint64_t SECOND = 1000000000;

static paper *stored_trace(void)
{
    paper *p = paper_open(2);
    rks_defs *defs = paper_defs(p);
    rks_define_clock(defs, SECOND, 0, 30 * SECOND, 0);
    uint32_t member = rks_define_metric_member(defs, "cycles", "#", OTF2_METRIC_ACCUMULATED_START,
                                               RKS_TYPE_UINT64);
    uint32_t metric = rks_define_metric(defs, &member, 1, OTF2_METRIC_ASYNCHRONOUS);
    for (uint32_t rank = 0; rank < 2; rank++) {
        PAPER_EVENT(p, rank, 0, PROGRAM_BEGIN, rks_define_string(defs, "stencil"), 0);
        paper_enter(p, rank, "main", 0);
        PAPER_EVENT(p, rank, 1, METRIC, metric, 1, RKS_TYPE_UINT64, 100);
        paper_call(p, rank, "compute", 1000, (5 + rank) * SECOND);
        (rank ? paper_recv : paper_send)(p, rank, 7 * SECOND, 7 * SECOND + 500, 1 - rank, 3, 64);
        PAPER_EVENT(p, rank, 30 * SECOND, METRIC, metric, 1, RKS_TYPE_UINT64, 900 + rank);
        paper_leave(p, rank, "main", 30 * SECOND);
    }
    return p;
}

static const char *stored(const char *name)
{
    return test_source(test_format("tests/data/pv3d/%s.pv3dbin", name));
}

/* Every event's time and kind, with the names of regions. */
static const char *events_of(rks_trace *trace, bool only_calls)
{
    const rks_defs *defs = rks_trace_defs(trace);
    const char *text = "";
    rks_reader *reader = NULL;
    assert_ok(rks_reader_open(trace, &reader, &test_err));
    for (uint32_t location = 0; location < defs->location_count; location++) {
        rks_batch batch;
        assert_ok(rks_reader_start(reader, location, &test_err));
        assert_ok(rks_reader_next(reader, &batch, &test_err));
        for (size_t i = 0; i < batch.count; i++) {
            bool is_call = rks_event_is_call(batch.kinds[i]);
            if (is_call || !only_calls)
                text = test_format("%s %u:%llu:%s:%s", text, defs->locations[location].rank,
                                   (unsigned long long)batch.times[i],
                                   rks_event_layouts[batch.kinds[i]].name,
                                   is_call ? defs->regions[batch.args[i]].name : "");
        }
    }
    rks_reader_close(reader);
    rks_trace_close(trace);
    return text;
}

static rks_status check(const char *path)
{
    rks_report *report = NULL;
    rks_status status = rks_info(test_context("check"), path, &report, &test_err);
    rks_report_close(report);
    return status;
}

static void check_stored(const char *name, bool is_lossy)
{
    rks_context *ctx = test_context("");
    rks_trace *trace = NULL;
    assert_ok(check(stored(name)));
    assert_ok(rks_input_open_trace(ctx, stored(name), &trace, &test_err));
    assert_int_equal(rks_trace_is_lossy(trace), is_lossy);
    assert_string_equal(events_of(trace, is_lossy),
                        events_of(paper_trace(stored_trace(), ctx), is_lossy));
    assert_false(rks_context_damaged(ctx));
}

static void test_stored_files_open_whole(void **state)
{
    (void)state;
    check_stored("version-3", true);
    check_stored("version-3-extensions-1", false);
    rks_pv3d_file *file = NULL;
    assert_ok(rks_pv3d_open(stored("version-3"), 0, &file, &test_err));
    assert_column(file, "block", "0 0 1 1 1 1 0 0");
    assert_column(file, "papi_0_call", "0 0 0 0 0 0 800 801");
    assert_column(file, "MpiRecv.msgLength", "64");
    rks_pv3d_close(file);
}

static void test_the_writer_still_writes_the_stored_bytes(void **state)
{
    (void)state;
    size_t size = 0;
    size_t stored_size = 0;
    const char *bytes = test_read(written(stored_trace(), "loss-level=0+2")->body.name, &size);
    const char *expected = test_read(stored("version-3"), &stored_size);
    assert_int_equal(size, stored_size);
    assert_memory_equal(bytes, expected, size);
}

static void test_every_cut_is_noticed(void **state)
{
    (void)state;
    size_t size = 0;
    const char *bytes = test_read(stored("version-3"), &size);
    for (size_t kept = 0; kept < size; kept += kept < 32 || size - kept < 32 ? 1 : 13) {
        rks_pv3d_file *file = NULL;
        assert_fails(rks_pv3d_open(test_write("cut", bytes, kept), 0, &file, &test_err),
                     RKS_ERR_FORMAT, "cut short");
    }
}

static void check_edit(const char *from, const char *to, const char *message)
{
    size_t size = 0;
    char *bytes = test_read(stored("version-3"), &size);
    char *at = memmem(bytes, size, from, strlen(from));
    assert_non_null(at);
    memcpy(at, to, strlen(from));
    assert_fails(check(test_write("edited", bytes, size)), RKS_ERR_FORMAT, message);
}

static void check_byte(uint64_t offset, char value, const char *message)
{
    size_t size = 0;
    char *bytes = test_read(stored("version-3"), &size);
    bytes[offset] = value;
    assert_fails(check(test_write("edited", bytes, size)), RKS_ERR_FORMAT, message);
}

static void test_damage_is_named(void **state)
{
    (void)state;
    check_edit("BIN1\3", "BIN1\4", "version 4");
    check_edit("BIN1", "TXT1", "text form");
    check_edit("{\"format\"", "[\"format\"", "not JSON");
    check_edit("\"n_ranks\":2", "\"n_ranks\":3", "no valid \"n_ranks\"");
    check_edit("\"dtype\":\"u8\"", "\"dtype\":\"i8\"", "no valid \"dtype\"");
    check_edit("\"n_rows\":6", "\"n_rows\":7", "does not hold what the header says");

    rks_pv3d_file *file = NULL;
    assert_ok(rks_pv3d_open(stored("version-3"), 0, &file, &test_err));
    const rks_pv3d_level *level = file->levels;
    uint64_t block = file->body.at + level->blocks_at;
    uint64_t regions =
        block + rks_pv3d_columns_end(12, level->sections[0].columns, RKS_PV3D_REGIONS, 2);
    check_byte(file->body.at + offsetof(rks_pv3d_entry, length), 4, "length of its rows");
    check_byte(file->body.at + offsetof(rks_pv3d_entry, core_bytes), 1, "row in the directory");
    check_byte(file->body.at + level->long_at, 9, "not in order of rank");
    check_byte(block + 4, 9, "wrong rank offsets");
    check_byte(regions, 9, "region that the header lacks");
    check_byte(regions + 4, RKS_PV3D_CLIPPED_LEFT, "wrong flags");
    check_byte(regions + 4, 0, "does not continue");
    rks_pv3d_close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stored_files_open_whole),
        cmocka_unit_test(test_the_writer_still_writes_the_stored_bytes),
        cmocka_unit_test(test_every_cut_is_noticed),
        cmocka_unit_test(test_damage_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
