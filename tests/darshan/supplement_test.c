/* The recorder's supplement: its stored form, damage, later versions, and merging. */
#include "support/support.h"

#include "formats/darshan/supplement.h"
#include "formats/darshan/tools.h"
#include "formats/darshan/writer.h"
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static rks_darshan_writer *begin_log(const char *path, int64_t start_s)
{
    rks_darshan_writer *writer;
    rks_darshan_job job = {.start_s = start_s, .end_s = start_s + 10, .nprocs = 2};
    assert_int_equal(rks_darshan_writer_open(path, &job, &writer, NULL), RKS_OK);
    return writer;
}

static void end_log(rks_darshan_writer *writer)
{
    assert_int_equal(rks_darshan_writer_commit(writer, NULL), RKS_OK);
    rks_darshan_writer_close(writer);
}

/* One of two ranks. */
static const char *write_rank(const char *name, int64_t rank, double seconds)
{
    rks_supplement_wall wall = {seconds, seconds, seconds};
    rks_supplement all = {
        true,
        {wall, RKS_GAP_RANKS, RKS_UNSEEN_RING, {5, 0}, 1},
        .ranks = {&(rks_supplement_rank){rank, wall}, 1},
        .processes = {&(rks_supplement_process){rank, .start_s = 1, .program = "app"}, 1},
        .files = {&(rks_supplement_file){7, 1U << rank, .calls[RKS_CALL_MSYNC] = {3, 0.5}}, 1},
        .excluded = {&(rks_supplement_excluded){.calls = 2, .folder = "/usr"}, 1}};
    rks_darshan_writer *writer = begin_log(test_path(name), 100 + rank);
    assert_int_equal(rks_supplement_write(writer, &all, NULL), RKS_OK);
    end_log(writer);
    return test_path(name);
}

/* Returns whether damage was reported. */
static bool read_back(const char *path, rks_supplement *out)
{
    rks_context *ctx;
    rks_darshan *log;
    assert_int_equal(rks_context_open(&ctx, NULL), RKS_OK);
    assert_int_equal(rks_darshan_open(ctx, path, &log, NULL), RKS_OK);
    assert_int_equal(rks_supplement_read(log, out, NULL), RKS_OK);
    bool damaged = rks_context_damaged(ctx);
    rks_darshan_close(log);
    rks_context_close(ctx);
    return damaged;
}

/* Version 1 is stored in users' logs, so these may only grow, and then only with a reader that
 * accepts the shorter rows. */
static void rows_keep_their_sizes(void **state)
{
    (void)state;
    assert_int_equal(sizeof(rks_supplement_job), 72);
    assert_int_equal(sizeof(rks_supplement_rank), 80);
    assert_int_equal(sizeof(rks_supplement_process), 320);
    assert_int_equal(sizeof(rks_supplement_file), 184);
    assert_int_equal(sizeof(rks_supplement_excluded), 160);
}

static void longer_rows_and_unknown_tables_are_skipped(void **state)
{
    (void)state;
    const uint64_t cells[] = {99 | UINT64_C(8) << 32,
                              1,
                              42, /* an unknown table */
                              2 | UINT64_C(88) << 32,
                              1,
                              1,
                              0,
                              0,
                              0,
                              0,
                              0,
                              0,
                              0,
                              30,
                              40,
                              42, /* a rank */
                              0,
                              0};
    rks_darshan_writer *writer = begin_log(test_path("later"), 100);
    assert_int_equal(rks_darshan_write_trailer(writer, 1, cells, sizeof cells, NULL), RKS_OK);
    end_log(writer);
    rks_supplement all;
    assert_false(read_back(test_path("later"), &all));
    assert_true(all.present && all.ranks.count == 1 && all.ranks.items[0].bytes[1] == 40);
    rks_supplement_release(&all);
}

static void damage_is_reported(void **state)
{
    (void)state;
    rks_supplement all;
    struct stat status;
    assert_true(read_back(write_rank("rank", 2, 1), &all) && !all.present);
    assert_true(read_back(write_rank("time", 0, NAN), &all) && !all.present);
    const char *cut = write_rank("cut", 0, 1);
    assert_true(stat(cut, &status) == 0 && truncate(cut, status.st_size - 30) == 0);
    assert_true(read_back(cut, &all) && !all.present);
}

static void merging_adds_up(void **state)
{
    (void)state;
    rks_context *ctx;
    rks_supplement all;
    const char *inputs[] = {write_rank("one", 1, 4), write_rank("zero", 0, 2),
                            write_rank("again", 0, 2)};
    const char *output = test_path("merged");
    assert_int_equal(rks_context_open(&ctx, NULL), RKS_OK);
    assert_int_equal(
        rks_darshan_write_merged(ctx, inputs, 2, output, RKS_DARSHAN_ALIGN_TIMES, 0, NULL), RKS_OK);
    assert_false(read_back(output, &all));
    assert_true(all.job.wall.least_s == 4 && all.job.wall.most_s == 6 && all.job.gaps == 0 &&
                all.job.unseen_bytes[0] == 10);
    assert_true(all.ranks.count == 2 && all.ranks.items[0].rank == 0);
    assert_true(all.processes.count == 2 && all.processes.items[1].start_s == 2);
    assert_true(all.files.count == 1 && all.files.items[0].flags == 3 &&
                all.files.items[0].calls[RKS_CALL_MSYNC].count == 6);
    assert_true(all.excluded.count == 1 && all.excluded.items[0].calls == 4);
    rks_supplement_release(&all);

    assert_int_equal(rks_darshan_write_merged(ctx, inputs, 3, output, 0, 0, NULL), RKS_OK);
    assert_true(!read_back(output, &all) && !all.present);
    rks_context_close(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_keep_their_sizes),
                                       cmocka_unit_test(longer_rows_and_unknown_tables_are_skipped),
                                       cmocka_unit_test(damage_is_reported),
                                       cmocka_unit_test(merging_adds_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
