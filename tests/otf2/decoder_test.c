/* The decoder against libotf2, and on bytes that only other machines or versions write. */
#include "traces.h"
#include <stdlib.h>
#include <string.h>

static uint64_t compare_with_libotf2(const char *path)
{
    rks_context *ctx = test_context("");
    rks_trace *oracle;
    assert_ok(rks_otf2_open_plainly(ctx, path, &oracle, &test_err));
    rks_trace *ours = open_trace(ctx, path);
    uint64_t events = assert_same_events(oracle, ours);
    rks_trace_close(oracle);
    rks_trace_close(ours);
    return events;
}

static void equals_libotf2_on_real_traces(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint64_t events;
    } traces[] = {
        {"grid576", 834050},
        {"ping-pong", 120},
        {"ping-pong-papi", 204},
        {"partdiff-hybrid", 200198},
        {"partdiff-mpi16", 5114},
        {"thread-multiple", 248},
        {"sub-communicator", 140},
        {"nested-openmp", 58},
        {"mpi-pthreads", 128},
        {"mpi-allreduce", 224},
        {"mpi-ssend-irecv", 33},
        {"mpi-collective4", 80},
        {"minimal", 4},
        {"sleep-hour", 4},
        {"thousand-functions", 2004},
        {"stencil4d-64", 8644},
        {"hip-mi300", 72670},
        {"apex-hpx", 279673},
        {"apex-phylanx", 16124},
        {"eztrace-lammps", 68352},
    };
    for (size_t at = 0; at < RKS_COUNT(traces); at++) {
        assert_int_equal(compare_with_libotf2(test_shared_trace(traces[at].name)),
                         traces[at].events);
        assert_string_equal(test_warnings(), "");
    }
    assert_int_equal(compare_with_libotf2(test_shared_trace("apex-missing-file")), 2622097);
    assert_contains(test_warnings(), "APEX/8.evt is missing");
}

static void assert_same_space(const rks_defs *a, const rks_defs *b, rks_type space)
{
    assert_true(rks_defs_count(a, space) > 0);
    assert_int_equal(rks_defs_count(a, space), rks_defs_count(b, space));
    for (uint32_t index = 0; index < rks_defs_count(a, space); index++) {
        const rks_def *left = rks_defs_record(a, space, index);
        const rks_def *right = rks_defs_record(b, space, index);
        assert_int_equal(left->kind, right->kind);
        if (space == RKS_TYPE_STRING)
            assert_string_equal(left->text, right->text);
        else if (space != RKS_TYPE_LOCATION)
            assert_memory_equal(left->fields, right->fields,
                                rks_layout_size(&rks_def_layouts[left->kind], left->fields) * 8);
    }
}

static void every_kind_survives_writing_and_reading(void **state)
{
    (void)state;
    enum { ROUNDS = 300 };
    const char *folder = test_path("every");
    paper_save(every_kind(ROUNDS), folder);
    size_t size;
    test_read(test_format("%s/traces/0.evt", folder), &size);
    assert_true(size > 2 * OTF2_CHUNK_SIZE_MIN);
    assert_int_equal(compare_with_libotf2(folder), 2 * ROUNDS * 79);

    rks_context *ctx = test_context("");
    rks_trace *written = paper_trace(every_kind(ROUNDS), ctx);
    rks_trace *read = open_trace(ctx, folder);
    assert_same_events(written, read);
    for (unsigned space = RKS_TYPE_STRING; space < RKS_SPACE_LIMIT; space++)
        assert_same_space(rks_trace_defs(written), rks_trace_defs(read), space);
    assert_int_equal(rks_trace_defs(written)->records.count, rks_trace_defs(read)->records.count);
    assert_string_equal(test_warnings(), "");
    rks_trace_close(written);
    rks_trace_close(read);
}

static OTF2_FlushType flush(void *user, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                            bool is_last)
{
    (void)user, (void)type, (void)location, (void)caller, (void)is_last;
    return OTF2_FLUSH;
}

static void write_table(OTF2_DefWriter *writer, const rks_defs *defs, unsigned mapping, bool dense)
{
    uint32_t count = rks_defs_count(defs, RKS_TYPE_STRING + mapping);
    OTF2_IdMap *map = OTF2_IdMap_Create(dense ? OTF2_ID_MAP_DENSE : OTF2_ID_MAP_SPARSE, count);
    for (uint32_t id = 0; id < count; id += dense ? 1 : 3)
        OTF2_IdMap_AddIdPair(map, id, (id + 1) % count);
    assert_int_equal(OTF2_DefWriter_WriteMappingTable(writer, (OTF2_MappingType)mapping, map), 0);
    OTF2_IdMap_Free(map);
}

/* Makes local definitions in an archive of their own, and moves them into `folder`. */
static void give_local_definitions(const char *folder, const rks_defs *defs)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = flush};
    const char *donor = test_path("donor");
    OTF2_Archive *archive =
        OTF2_Archive_Open(donor, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (unsigned location = 0; location < 2; location++) {
        OTF2_DefWriter *writer = OTF2_Archive_GetDefWriter(archive, location);
        for (uint32_t filler = 0; filler < 9000; filler++)
            OTF2_DefWriter_WriteString(writer, filler, "pushes the tables to a second chunk");
        for (unsigned mapping = 0; mapping < OTF2_MAPPING_MAX; mapping++)
            write_table(writer, defs, mapping, location == 0);
        OTF2_DefWriter_WriteClockOffset(writer, 1500, 5000, 0);
        OTF2_DefWriter_WriteClockOffset(writer, 2000, location ? 4700 : 5037, 0);
        OTF2_DefWriter_WriteClockOffset(writer, 3500, 4900, 0);
        OTF2_Archive_CloseDefWriter(archive, writer);
    }
    OTF2_Archive_CloseDefFiles(archive);
    OTF2_Archive_Close(archive);
    for (unsigned location = 0; location < 2; location++)
        assert_int_equal(rename(test_format("%s/traces/%u.def", donor, location),
                                test_format("%s/traces/%u.def", folder, location)),
                         0);
}

static void applies_tables_and_clock_offsets(void **state)
{
    (void)state;
    paper *p = every_kind(0);
    uint64_t seed = 3;
    for (uint32_t location = 0; location < 2; location++) {
        for (uint64_t time = 1000; time < 5000; time++) {
            uint64_t any = test_random(&seed);
            PAPER_EVENT(p, location, time, ENTER, time == 1000 ? 0 : any % 700);
            PAPER_EVENT(p, location, time, MPI_SEND, 0, any % 3, 0, 8);
            PAPER_EVENT(p, location, time, METRIC, any % 2, 1, RKS_TYPE_DOUBLE, any);
            PAPER_EVENT(p, location, time, IO_DELETE_FILE, 0, any % 2);
            paper_attach(p, location, any % 20, RKS_TYPE_STRING, any % 50);
        }
    }
    const char *folder = test_path("mapped");
    paper_save(p, folder);
    rks_trace *trace = open_trace(test_context(""), folder);
    give_local_definitions(folder, rks_trace_defs(trace));
    rks_events events = read_location(trace, 0, false);
    assert_int_equal(events.args[0], 1);
    assert_int_equal(events.times[0], 1000 + 5000 - 37);
    rks_events_release(&events);
    rks_trace_close(trace);
    assert_int_equal(compare_with_libotf2(folder), 2 * 4 * 4000);
}

static rks_trace *with_event_file(const char *name, const uint8_t *bytes, size_t size)
{
    paper *p = paper_open(1);
    for (unsigned region = 0; region < 300; region++)
        paper_call(p, 0, test_format("f%u", region), 0, 0);
    paper_save(p, test_path(name));
    test_write(test_format("%s/traces/0.evt", name), bytes, size);
    return open_trace(test_context(""), test_path(name));
}

static void reads_big_endian_files(void **state)
{
    (void)state;
    /* clang-format off */
    static const uint8_t bytes[] = {
        3, 0x23, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 2,
        5, 0, 0, 0, 0, 0, 0, 1, 2,
        RKS_EVENT_ENTER, 2, 1, 3,
        RKS_EVENT_MPI_SEND, 7, 0, 0, 0xFF, 3, 1, 0, 0,
        2, 1};
    /* clang-format on */
    rks_trace *trace = with_event_file("big", bytes, sizeof bytes);
    rks_events events = read_location(trace, 0, false);
    assert_int_equal(events.count, 2);
    assert_int_equal(events.times[1], 0x102);
    assert_int_equal(events.args[0], 0x103);
    assert_memory_equal(events.fields.items, ((uint64_t[]){0, 0, UINT32_MAX, 0x10000}), 32);
    rks_events_release(&events);
    rks_trace_close(trace);
    assert_int_equal(compare_with_libotf2(test_path("big")), 2);
}

static void skips_and_counts_what_is_newer(void **state)
{
    (void)state;
    /* clang-format off */
    static const uint8_t bytes[] = {
        3, 0x42, 1, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0,
        5, 9, 0, 0, 0, 0, 0, 0, 0,
        120, 3, 7, 7, 7,
        RKS_EVENT_PROGRAM_END, 5, 1, 42, /* newer fields: */ 9, 9, 9,
        121, 0xFF, 2, 0, 0, 0, 0, 0, 0, 0, 7, 7,
        RKS_EVENT_ENTER, 1, 5,
        2, 1};
    /* clang-format on */
    rks_trace *trace = with_event_file("newer", bytes, sizeof bytes);
    rks_events events = read_location(trace, 0, false);
    assert_int_equal(events.count, 2);
    assert_int_equal(events.fields.items[0], 42);
    assert_int_equal(events.args[1], 5);
    assert_int_equal(rks_otf2_archive_of(trace)->newer_records[0], 2);
    assert_contains(test_warnings(), "newer OTF2");
    assert_false(rks_context_damaged(rks_trace_context(trace)));
    rks_events_release(&events);
    rks_trace_close(trace);
    assert_int_equal(compare_with_libotf2(test_path("newer")), 2);
}

static void leaves_out_calls_of_undefined_regions(void **state)
{
    (void)state;
    /* clang-format off */
    static const uint8_t bytes[] = {
        3, 0x42, 1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0,
        RKS_EVENT_ENTER, 2, 0, 9, RKS_EVENT_ENTER, 1, 5, 2, 1};
    /* clang-format on */
    rks_trace *trace = with_event_file("undefined", bytes, sizeof bytes);
    rks_events events = read_location(trace, 0, false);
    assert_int_equal(events.count, 1);
    assert_contains(test_warnings(), "0.evt calls regions that the trace does not define");
    assert_true(rks_trace_is_damaged(trace, 0));
    rks_events_release(&events);
    rks_trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_survives_writing_and_reading),
        cmocka_unit_test(applies_tables_and_clock_offsets),
        cmocka_unit_test(reads_big_endian_files),
        cmocka_unit_test(skips_and_counts_what_is_newer),
        cmocka_unit_test(leaves_out_calls_of_undefined_regions),
        cmocka_unit_test(equals_libotf2_on_real_traces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
