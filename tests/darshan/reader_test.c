/* Logs that the writer never makes: old, foreign-endian, uncompressed, cut and corrupt ones. */
#include "sample.h"

#include "base/cursor.h"
#include <stdlib.h>
#include <zlib.h>

/* A log with one module, put together by hand. */
typedef struct forgery {
    const char *format;
    bool big_endian;
    bool zlib; /* each region is then one stream */
    unsigned slot;
    uint32_t version;
    const int64_t *cells;
    size_t cell_count;
} forgery;

static void put(const forgery *log, uint8_t *at, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[log->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static size_t pack(const forgery *log, uint8_t *to, const uint8_t *bytes, size_t size)
{
    uLongf packed = compressBound(size);
    if (!log->zlib) return memcpy(to, bytes, size), size;
    assert_int_equal(compress2(to, &packed, bytes, size, 1), Z_OK);
    return packed;
}

static const char *forge(forgery log)
{
    bool newest = strcmp(log.format, "3.41") == 0;
    size_t size = newest ? 1328 : 360;
    size_t map = newest ? 32 : 24;
    size_t room = 8 * log.cell_count + 4096;
    uint8_t *file = calloc(3, room);
    assert_non_null(file);
    uint8_t *plain = file + 2 * room;
    memcpy(file, log.format, 5);
    put(&log, file + 8, 6567223, 8);
    file[16] = log.zlib ? RKS_DARSHAN_ZLIB : RKS_DARSHAN_UNCOMPRESSED;
    put(&log, file + (newest ? 24 : 20), (uint64_t)1 << log.slot, newest ? 8 : 4);
    put(&log, file + (newest ? 1072 : 296) + 4 * (size_t)log.slot, log.version, 4);

    put(&log, plain + (newest ? 40 : 24), 4, 8);
    size += pack(&log, file + size, plain, 1100);
    put(&log, file + map, size, 8);
    bool counted = strcmp(log.format, "3.00") == 0;
    put(&log, plain, 1, 8);
    put(&log, plain + 8, 2, 4);
    memcpy(plain + (counted ? 12 : 8), "/a", 3);
    size_t names = pack(&log, file + size, plain, counted ? 14 : 11);
    put(&log, file + map + 8, names, 8);
    size += names;

    for (size_t i = 0; i < log.cell_count; i++)
        put(&log, plain + 8 * i, (uint64_t)log.cells[i], 8);
    size_t stored = pack(&log, file + size, plain, 8 * log.cell_count);
    put(&log, file + map + 16 + 16 * (size_t)log.slot, size, 8);
    put(&log, file + map + 24 + 16 * (size_t)log.slot, stored, 8);
    const char *path = test_write("forged.darshan", file, size + stored);
    free(file);
    return path;
}

#define CELLS(...)                                                                                 \
    .cells = (const int64_t[]){__VA_ARGS__},                                                       \
    .cell_count = sizeof((const int64_t[]){__VA_ARGS__}) / 8

static int64_t real(double value)
{
    return (int64_t)rks_bits_of_double(value);
}

static void old_versions_are_upgraded_in_either_byte_order(void **state)
{
    (void)state;
    int64_t posix[2 * 85] = {0};
    for (size_t i = 0; i < RKS_COUNT(posix); i++)
        posix[i] = i % 85 < 70 ? (int64_t)i - 1 : real((double)(i % 85 - 70));
    posix[0] = 1;
    posix[2 + 6] = 0; /* the second record has stream opens, and is left out */
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        rks_darshan *log =
            sample_open(test_context(""),
                        forge((forgery){"3.00", big_endian, true, 1, 1, posix, RKS_COUNT(posix)}));
        const rks_darshan_record *record = NULL;
        rks_darshan_reader *reader = sample_seek(log, RKS_DARSHAN_POSIX, 0, &record);
        assert_string_equal(rks_darshan_name_of(log, record->id), "/a");
        assert_true(log->regions[RKS_DARSHAN_POSIX].incomplete);
        assert_near(log->job.run_time, 1, 0);
        assert_int_equal(record->ints[RKS_POSIX_DUPS], -1);
        assert_int_equal(record->ints[RKS_POSIX_MMAPS], 6);
        assert_int_equal(record->ints[RKS_POSIX_FSYNCS], 11);
        assert_int_equal(record->ints[RKS_POSIX_RENAMED_FROM], 0);
        assert_near(record->floats[RKS_POSIX_F_OPEN_END_TIMESTAMP], -1, 0);
        assert_near(record->floats[RKS_POSIX_F_META_TIME], 8, 0);
        assert_near(record->floats[RKS_POSIX_F_SLOWEST_RANK_TIME], 12, 0);
        assert_near(record->floats[RKS_POSIX_F_VARIANCE_RANK_BYTES], 14, 0);
        assert_int_equal(sample_count(log, RKS_DARSHAN_POSIX), 1);
        rks_darshan_reader_close(reader);
        rks_darshan_close(log);
    }
}

static void old_slots_are_renumbered(void **state)
{
    (void)state;
    const char *text = sample_text(forge((forgery){"3.10", .slot = 4, 1, CELLS(1, 0, 2, 3, 0, 0)}),
                                   false, RKS_DARSHAN_PRINT_INCOMPLETE);
    assert_contains(text, "PNETCDF_FILE\t0\t1\tPNETCDF_FILE_OPENS\t5\t/a\tUNKNOWN\tUNKNOWN\n");
    text =
        sample_text(forge((forgery){"3.21", true, .slot = 7, 1, CELLS(1, 0, 9, 1, 0, 64, 2, 5, 6)}),
                    false, RKS_DARSHAN_PRINT_INCOMPLETE);
    assert_contains(text, "LUSTRE_COMP1_STRIPE_SIZE\t64\t");
    assert_contains(text, "LUSTRE_COMP1_OST_ID_1\t6\t");
}

static void heatmaps_agree_on_their_bins(void **state)
{
    (void)state;
    int64_t width = real(0.1);
    const char *text =
        sample_text(forge((forgery){"3.41", .slot = 15, 1,
                                    CELLS(1, 0, width, 2, 0, 0, 1, 2, 3, 4, 1, 1, width, 1, 0, 0, 5,
                                          6, 1, 2, width, 3, 0, 0, 7, 7, 7, 8, 9, 9)}),
                    false, RKS_DARSHAN_PRINT_INCOMPLETE);
    assert_contains(text, "\t1\t1\tHEATMAP_READ_BIN_0\t6\t");
    assert_contains(text, "\t1\t1\tHEATMAP_READ_BIN_1\t0\t");
    assert_contains(text, "\t2\t1\tHEATMAP_READ_BIN_0\t8\t");
    assert_false(test_contains(text, "BIN_2"));
}

static void a_stream_longer_than_the_buffer_is_read(void **state)
{
    (void)state;
    enum { RECORDS = 300000, SIZE = 10 };
    int64_t *cells = calloc((size_t)RECORDS * SIZE, sizeof *cells);
    assert_non_null(cells);
    cells[(size_t)(RECORDS - 1) * SIZE] = 77;
    rks_darshan *log =
        sample_open(test_context(""),
                    forge((forgery){"3.41", false, true, 3, 3, cells, (size_t)RECORDS * SIZE}));
    const rks_darshan_record *record = NULL;
    rks_darshan_reader *reader = sample_seek(log, RKS_DARSHAN_H5F, RECORDS - 1, &record);
    assert_int_equal(record->id, 77);
    assert_ok(rks_darshan_next(reader, &record, &test_err));
    assert_null(record);
    assert_string_equal(test_warnings(), "");
    rks_darshan_reader_close(reader);
    rks_darshan_close(log);
    free(cells);
}

static void assert_skipped(forgery forged, const char *warning, bool damaged)
{
    rks_context *ctx = test_context("");
    rks_darshan *log = sample_open(ctx, forge(forged));
    assert_int_equal(sample_count(log, forged.slot), 0);
    assert_contains(test_warnings(), warning);
    assert_int_equal(rks_context_damaged(ctx), damaged);
    rks_darshan_close(log);
}

static void what_cannot_be_read_is_named(void **state)
{
    (void)state;
    assert_skipped((forgery){"3.41", .slot = 1, 5, CELLS(1)}, "POSIX module: its version is 5",
                   false);
    assert_skipped((forgery){"3.41", .slot = 40, 1, CELLS(1)}, "unknown module in slot 40", false);
    assert_skipped((forgery){"3.41", .slot = 1, 4, CELLS(1)}, "ends inside a record", true);
    assert_skipped((forgery){"3.41", .slot = 15, 1, CELLS(1, 0, 0, -1, 0, 0)}, "impossible size",
                   true);
    assert_skipped((forgery){"3.41", .slot = 8, 2, CELLS(1, 0, INT64_MAX, 1)}, "impossible size",
                   true);
    assert_skipped((forgery){"3.41", .slot = 8, 2, CELLS(1, 0, 1, 0, 64, 3, 0, 0, 0, 0, 0, 0, 0)},
                   "more stripes than OSTs", true);
    assert_skipped((forgery){"3.41", .slot = 10, 1, CELLS(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -5, 0)},
                   "impossible size", true);
}

static void assert_refused(const void *bytes, size_t size, const char *why)
{
    rks_darshan *log = NULL;
    assert_fails(rks_darshan_open(test_context(""), test_write("x", bytes, size), &log, &test_err),
                 RKS_ERR_FORMAT, why);
}

static void other_files_get_a_clear_message(void **state)
{
    (void)state;
    assert_refused("", 0, "empty");
    assert_refused("# darshan log version: 3.41\n", 28, "not a Darshan log");
    assert_refused("2.06\0\0\0", 8, "Darshan 2");
    assert_refused("3.50\0\0\0", 8, "format 3.50");
    gzFile packed = gzopen(test_path("old"), "w");
    gzwrite(packed, "2.06\0\0\0", 8);
    assert_int_equal(gzclose(packed), Z_OK);
    size_t size = 0;
    const char *bytes = test_read(test_path("old"), &size);
    assert_true(rks_darshan_matches((const uint8_t *)bytes, size));
    assert_refused(bytes, size, "Darshan 2");
}

/* `changed` is the flipped byte, or `size` for a cut. */
static void check_damaged(const void *bytes, size_t size, const rks_darshan *whole, size_t changed)
{
    rks_context *ctx = test_context("");
    rks_darshan *log = NULL;
    if (rks_darshan_open(ctx, test_write("hurt", bytes, size), &log, &test_err) != RKS_OK) {
        assert_true(size < whole->name_extent.offset);
        return;
    }
    for (rks_darshan_module module = RKS_DARSHAN_POSIX; module <= RKS_DARSHAN_DAOS; module++) {
        uint64_t end = whole->offsets[module] + whole->regions[module].stored_bytes;
        size_t records = 2U + (rks_darshan_layouts[module].shape == RKS_SHAPE_AUTOPERF);
        bool hurt = changed < end && (changed == size || changed >= whole->offsets[module]);
        size_t found = sample_count(log, module);
        assert_int_equal(log->damaged[module], hurt);
        if (!hurt || changed != size) assert_int_equal(found, hurt ? 0 : records);
        if (hurt) assert_contains(test_warnings(), rks_darshan_layouts[module].name);
    }
    assert_true(rks_context_damaged(ctx));
    rks_darshan_close(log);
}

static void any_cut_or_flipped_byte_spares_the_other_modules(void **state)
{
    (void)state;
    size_t size = 0;
    const char *path = sample_log("whole.darshan", sample_job(), 0);
    char *bytes = test_read(path, &size);
    rks_darshan *whole = sample_open(test_context(""), path);
    for (size_t at = 1; at < size; at += 53) {
        check_damaged(bytes, at, whole, at);
        if (at < whole->job_extent.offset) continue;
        bytes[at] = (char)~bytes[at];
        check_damaged(bytes, size, whole, at);
        bytes[at] = (char)~bytes[at];
    }
    rks_darshan_close(whole);
}

static void mounts_match_whole_folders(void **state)
{
    (void)state;
    rks_darshan *log = sample_open(test_context(""), sample_log("m.darshan", sample_job(), 0));
    assert_string_equal(rks_darshan_mount_of(log, "/scratch/x")->type, "lustre");
    assert_string_equal(rks_darshan_mount_of(log, "/scratch")->type, "lustre");
    assert_string_equal(rks_darshan_mount_of(log, "/scratchpad/x")->type, "ext4");
    assert_null(rks_darshan_mount_of(log, "<STDOUT>"));
    rks_darshan_close(log);
}

static void public_logs_give_what_darshans_tools_lose(void **state)
{
    (void)state;
    assert_contains(sample_text(test_shared("data/darshan/logs/rel-ppc64-3.1.4.darshan"), false, 0),
                    "POSIX_F_META_TIME\t0.117264\t");
    assert_contains(sample_text(test_shared("data/darshan/logs/example-2048.darshan"), false, 0),
                    "POSIX_F_VARIANCE_RANK_TIME\t95.434243\t");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_versions_are_upgraded_in_either_byte_order),
        cmocka_unit_test(old_slots_are_renumbered),
        cmocka_unit_test(heatmaps_agree_on_their_bins),
        cmocka_unit_test(a_stream_longer_than_the_buffer_is_read),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(other_files_get_a_clear_message),
        cmocka_unit_test(any_cut_or_flipped_byte_spares_the_other_modules),
        cmocka_unit_test(mounts_match_whole_folders),
        cmocka_unit_test(public_logs_give_what_darshans_tools_lose),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
