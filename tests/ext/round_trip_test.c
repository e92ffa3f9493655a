/* What goes into the extensions comes out again. labels: threads */
#include "ext/mixed.h"
#include "formats/otf2/archive.h"
#include "formats/pv3d/ext/encode.h"
#include "formats/pv3d/ext/write.h"
#include "support/memory_trace.h"
#include "support/paper.h"
#include <fcntl.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

static int compare_attributes(const void *left, const void *right)
{
    const rks_attribute_value *a = left;
    const rks_attribute_value *b = right;
    if (a->event != b->event) return a->event < b->event ? -1 : 1;
    return (a->attribute > b->attribute) - (a->attribute < b->attribute);
}

/* An event's attributes are a set. */
static void assert_same_attributes(rks_events *a, rks_events *b)
{
    size_t count = a->attributes.count;
    assert_int_equal(count, b->attributes.count);
    if (count == 0) return;
    qsort(a->attributes.items, count, sizeof(rks_attribute_value), compare_attributes);
    qsort(b->attributes.items, count, sizeof(rks_attribute_value), compare_attributes);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(compare_attributes(&a->attributes.items[i], &b->attributes.items[i]), 0);
        assert_int_equal(a->attributes.items[i].type, b->attributes.items[i].type);
        assert_int_equal(a->attributes.items[i].value, b->attributes.items[i].value);
    }
}

static void assert_same_events(rks_trace *original, rks_trace *copy)
{
    uint32_t locations = rks_trace_defs(original)->location_count;
    assert_int_equal(rks_trace_defs(copy)->location_count, locations);
    for (uint32_t location = 0; location < locations; location++) {
        rks_events a = read_events(original, location, false);
        rks_events b = read_events(copy, location, false);
        assert_int_equal(a.count, b.count);
        assert_int_equal(a.fields.count, b.fields.count);
        if (a.count) {
            assert_true(memcmp(a.kinds, b.kinds, a.count) == 0);
            assert_true(memcmp(a.times, b.times, a.count * sizeof *a.times) == 0);
            assert_true(memcmp(a.args, b.args, a.count * sizeof *a.args) == 0);
        }
        if (a.fields.count)
            assert_true(memcmp(a.fields.items, b.fields.items, a.fields.count * 8) == 0);
        assert_same_attributes(&a, &b);
        assert_int_equal(rks_trace_is_damaged(original, location),
                         rks_trace_is_damaged(copy, location));
        rks_events_release(&a);
        rks_events_release(&b);
    }
}

/* Closes the trace. */
static void assert_round_trip(rks_context *ctx, rks_trace *original)
{
    rks_trace *copy;
    assert_ok(rks_ext_open_trace(ctx, saved_extensions(ctx, original, "copy"), &copy, &test_err));
    assert_same_events(original, copy);
    rks_trace *both[] = {original, copy};
    uint8_t *definitions[2];
    size_t sizes[2];
    uint64_t extents[2][2];
    for (size_t i = 0; i < 2; i++) {
        assert_ok(rks_defs_pack(rks_trace_defs(both[i]), &definitions[i], &sizes[i], &test_err));
        assert_ok(rks_trace_extent(both[i], &extents[i][0], &extents[i][1], &test_err));
        rks_trace_close(both[i]);
    }
    assert_int_equal(sizes[0], sizes[1]);
    assert_memory_equal(definitions[0], definitions[1], sizes[0]);
    assert_memory_equal(extents[0], extents[1], sizeof extents[0]);
    free(definitions[0]);
    free(definitions[1]);
}

static void columns_keep_any_values(void **state)
{
    (void)state;
    uint64_t seed = 1;
    rks_ext_table table = {0};
    rks_ext_tile tile = {0};
    for (unsigned round = 0; round < 260; round++) {
        uint64_t values[300];
        rks_ext_column streamed = {.type = round % 2, .coding = round / 2 % 4};
        for (size_t i = 0; i < RKS_COUNT(values); i++) {
            bool repeats = i && test_random(&seed) % 8 < round % 9;
            values[i] =
                repeats ? values[i - 1] * (round % 3 > 0) : test_random(&seed) >> round % 64;
            rks_ext_put(&streamed, values[i]);
        }
        rks_ext_add(&table, "streamed", &streamed);
        rks_ext_add_numbers(&table, "chosen", round % 3, values, RKS_COUNT(values), 1);
        rks_ext_column_release(&streamed);
        const uint8_t *bytes;
        size_t size;
        assert_ok(rks_ext_seal(&table, &bytes, &size, &test_err));
        int fd = open(test_write("table", bytes, size), O_RDONLY);
        assert_ok(rks_ext_tile_load(&tile, fd, "table", 0, size, &test_err));
        close(fd);
        assert_true(rks_ext_tile_is_sound(&tile));
        for (int i = 0; i < 2; i++) {
            uint64_t decoded[RKS_COUNT(values) + 1];
            rks_ext_values column = rks_ext_find(&tile, i ? "chosen" : "streamed");
            rks_ext_next_many(&column, decoded, RKS_COUNT(decoded));
            assert_memory_equal(decoded, values, sizeof values);
            assert_int_equal(decoded[RKS_COUNT(values)], 0);
        }
    }
    rks_ext_table_release(&table);
    rks_ext_tile_release(&tile);
}

static void every_event_comes_back(void **state)
{
    (void)state;
    static const uint32_t shapes[][2] = {{1, 1}, {2, 3000}, {5, 400}, {300, 20}};
    for (size_t i = 0; i < RKS_COUNT(shapes); i++) {
        rks_context *ctx = test_context("workers=3");
        assert_round_trip(ctx, mixed_trace(ctx, i + 1, shapes[i][0], shapes[i][1]));
    }
}

static void a_row_larger_than_a_band_comes_back(void **state)
{
    (void)state;
    rks_context *ctx = test_context("workers=2");
    assert_round_trip(ctx, mixed_trace(ctx, 9, 1, 14000));
}

static void several_threads_read_one_file(void **state)
{
    (void)state;
    rks_context *ctx = test_context("workers=4");
    rks_trace *original = mixed_trace(ctx, 5, 700, 4);
    rks_trace *copy;
    assert_ok(rks_ext_open_trace(ctx, saved_extensions(ctx, original, "first"), &copy, &test_err));
    rks_trace *second;
    assert_ok(rks_ext_open_trace(ctx, saved_extensions(ctx, copy, "second"), &second, &test_err));
    assert_same_events(original, second);
    rks_trace_close(original);
    rks_trace_close(copy);
    rks_trace_close(second);
}

static void traces_without_time_come_back(void **state)
{
    (void)state;
    rks_context *ctx = test_context("");
    assert_round_trip(ctx, paper_trace(paper_open(2), ctx));
    rks_defs *defs;
    rks_trace *nothing;
    assert_ok(rks_defs_open(&defs, &test_err));
    rks_define_clock(defs, 1, 0, 0, 0);
    assert_ok(rks_defs_finish(defs, &test_err));
    assert_ok(test_trace_from_memory(ctx, "nothing", defs, calloc(1, sizeof(rks_events)), &nothing,
                                     &test_err));
    assert_round_trip(ctx, nothing);
    paper *p = paper_open(1);
    for (int i = 0; i < 10000; i++)
        paper_call(p, 0, "instant", UINT64_MAX, UINT64_MAX);
    assert_round_trip(ctx, paper_trace(p, ctx));
}

static void real_traces_come_back(void **state)
{
    (void)state;
    static const char *const names[] = {"ping-pong-papi", "thread-multiple", "stencil4d-64",
                                        "hip-mi300",      "apex-phylanx",    "eztrace-lammps",
                                        "sleep-hour"};
    for (size_t i = 0; i < RKS_COUNT(names); i++) {
        rks_context *ctx = test_context("workers=2");
        rks_trace *trace;
        assert_ok(rks_otf2_open(ctx, test_shared_trace(names[i]), &trace, &test_err));
        assert_round_trip(ctx, trace);
    }
}

static void the_bytes_do_not_depend_on_workers_or_memory(void **state)
{
    (void)state;
    static const char *const limits[] = {"workers=1", "workers=5", "workers=2 memory=32M"};
    char *files[RKS_COUNT(limits)];
    size_t sizes[RKS_COUNT(limits)];
    for (size_t i = 0; i < RKS_COUNT(limits); i++) {
        rks_context *ctx = test_context(limits[i]);
        rks_trace *trace = mixed_trace(ctx, 3, 140, 140);
        assert_ok(rks_ext_save(ctx, trace, test_path("same"), &test_err));
        rks_trace_close(trace);
        files[i] = test_read(test_path("same"), &sizes[i]);
        assert_int_equal(sizes[i], sizes[0]);
        assert_true(memcmp(files[i], files[0], sizes[0]) == 0);
    }
}

static void a_span_past_the_limit_is_refused(void **state)
{
    (void)state;
    rks_context *ctx = test_context("");
    paper *p = paper_open(1);
    paper_call(p, 0, "forever", 0, UINT64_C(1) << 61);
    rks_trace *trace = paper_trace(p, ctx);
    assert_fails(rks_ext_save(ctx, trace, test_path("long"), &test_err), RKS_ERR_LIMIT, "--plain");
    assert_int_equal(access(test_path("long"), F_OK), -1);
    rks_trace_close(trace);
}

static const char GOLDEN[] = "tests/data/extensions-1.pv3dbin";

static void the_file_of_version_1_opens_whole(void **state)
{
    (void)state;
    rks_context *ctx = test_context("");
    rks_ext_file *file;
    assert_ok(rks_ext_open(test_source(GOLDEN), &file, &test_err));
    assert_ok(rks_ext_check(ctx, file, &test_err));
    assert_int_equal(rks_ext_scalar(&file->directory, "messages"), 3 * 12);
    rks_trace *stored;
    assert_ok(rks_ext_open_trace(ctx, file, &stored, &test_err));
    rks_trace *original = mixed_trace(ctx, 1, 3, 12);
    assert_same_events(original, stored);
    assert_string_equal(rks_trace_defs(stored)->metric_members[2].name, "power");
    assert_int_equal(rks_trace_defs(stored)->origin, MIXED_START);
    assert_false(rks_context_damaged(ctx));
    rks_trace_close(original);
    rks_trace_close(stored);
}

static void no_changed_byte_passes_the_check(void **state)
{
    (void)state;
    rks_context *ctx = test_context("workers=1");
    size_t size;
    char *bytes = test_read(test_source(GOLDEN), &size);
    const char *path = test_write("changed", bytes, size);
    int fd = open(path, O_WRONLY);
    for (size_t at = strlen(RKS_EXT_MAGIC); at < size; at += at + 100 < size ? 23 : 1) {
        assert_int_equal(pwrite(fd, &(char){(char)(bytes[at] ^ 4)}, 1, (off_t)at), 1);
        rks_ext_file *file;
        rks_status status = rks_ext_open(path, &file, &test_err);
        if (file) status = rks_ext_check(ctx, file, &test_err);
        if (at < size - strlen(RKS_EXT_MAGIC))
            assert_fails(status, RKS_ERR_FORMAT, "is damaged");
        else
            assert_null(file);
        rks_ext_close(file);
        assert_int_equal(pwrite(fd, bytes + at, 1, (off_t)at), 1);
    }
    close(fd);
}

static void a_later_version_is_named(void **state)
{
    (void)state;
    rks_ext_footer footer = {.version = 2, .magic = RKS_EXT_MAGIC};
    footer.checksum = libdeflate_crc32(0, &footer, offsetof(rks_ext_footer, checksum));
    rks_ext_file *file;
    assert_fails(rks_ext_open(test_write("later", &footer, sizeof footer), &file, &test_err),
                 RKS_ERR_FORMAT, "version 2; open it with a newer rankscope");
}

static void a_damaged_tile_ends_its_rows_early(void **state)
{
    (void)state;
    rks_context *ctx = test_context("");
    rks_trace *original = mixed_trace(ctx, 2, 2, 2000);
    rks_ext_file *file = saved_extensions(ctx, original, "torn");
    rks_ext_links links = {0};
    assert_ok(rks_ext_list(file, rks_ext_root_of(file, "calls"), &links, &test_err));
    rks_ext_link last = links.items[links.count - 1];
    free(links.items);
    int fd = open(file->path, O_WRONLY);
    assert_int_equal(pwrite(fd, "torn", 4, (off_t)(last.offset + last.size / 2)), 4);
    close(fd);

    rks_trace *copy;
    assert_ok(rks_ext_open_trace(ctx, file, &copy, &test_err));
    rks_events whole = read_events(original, 1, false);
    rks_events part = read_events(copy, 1, false);
    assert_in_range(part.count, 1, whole.count - 1);
    assert_true(whole.times[part.count] >= MIXED_START + last.box.begin);
    assert_true(rks_context_damaged(ctx) && rks_trace_is_damaged(copy, 1));
    assert_contains(test_warnings(), "fails its checksum");
    rks_events_release(&whole);
    rks_events_release(&part);
    rks_trace_close(original);
    rks_trace_close(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_keep_any_values),
        cmocka_unit_test(every_event_comes_back),
        cmocka_unit_test(a_row_larger_than_a_band_comes_back),
        cmocka_unit_test(several_threads_read_one_file),
        cmocka_unit_test(traces_without_time_come_back),
        cmocka_unit_test(real_traces_come_back),
        cmocka_unit_test(the_bytes_do_not_depend_on_workers_or_memory),
        cmocka_unit_test(a_span_past_the_limit_is_refused),
        cmocka_unit_test(the_file_of_version_1_opens_whole),
        cmocka_unit_test(no_changed_byte_passes_the_check),
        cmocka_unit_test(a_later_version_is_named),
        cmocka_unit_test(a_damaged_tile_ends_its_rows_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
