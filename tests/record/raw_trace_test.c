/* Raw traces: what is written is read, also when it is cut, damaged or past its size limit. */
#include "base/file.h"
#include "record/drain/blocks.h"
#include "record/drain/reader.h"
#include "record/drain/writer.h"
#include "record/totals.h"
#include "support/support.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATHS = 5, THREADS = 2, UNIT = 1 << RKS_TIME_UNIT_BITS };

typedef RKS_ARRAY(rks_raw_event) events;

typedef struct scene {
    const char *stem;
    rks_raw_writer *writer;
    uint64_t seed;
    uint64_t now;
    events written[THREADS];
} scene;

static const rks_raw_process process = {.pid = 7, .rank = 3, .ranks = 4, .host = "node"};

static scene start_scene(const char *name, uint64_t limit)
{
    static const rks_raw_ranks runs[] = {{3, -1, 4}, {RKS_RAW_NOBODY, 0, 2}};
    scene s = {test_path(name), .seed = limit, .now = UNIT};
    assert_ok(rks_raw_writer_open(s.stem, limit, &s.writer, &test_err));
    uint32_t module = rks_raw_add_module(s.writer, &(rks_raw_module){RKS_RAW_ELF, "/a b", "0f"});
    for (uint32_t i = 0; i < 2 * PATHS; i++)
        assert_int_equal(rks_raw_add_path(s.writer, (rks_raw_path){i % PATHS, module, 99}),
                         i % PATHS + 1);
    rks_raw_add_object(s.writer,
                       &(rks_raw_object){RKS_RAW_COMMUNICATOR, 0, UINT64_MAX, "", 1, 1, runs});
    for (int i = 0; i < 2; i++)
        assert_int_equal(rks_raw_add_object(s.writer, &(rks_raw_object){RKS_RAW_FILE, .name = "é"}),
                         2);
    for (int i = 0; i < THREADS; i++)
        rks_raw_add_thread(s.writer, 7 + i, UNIT);
    return s;
}

static void end_scene(scene *s)
{
    rks_raw_writer_close(s->writer);
    for (int i = 0; i < THREADS; i++)
        free(s->written[i].items);
}

static uint64_t any_size(scene *s, unsigned most_bits)
{
    return test_random(&s->seed) >> (63 - test_random(&s->seed) % most_bits);
}

static rks_status add_and_commit(scene *s, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t thread = (uint32_t)(test_random(&s->seed) % THREADS);
        rks_raw_event event = {.start = s->now += UNIT * any_size(s, 30),
                               .bytes = any_size(s, 40),
                               .received = any_size(s, 64),
                               .path = (uint32_t)(1 + any_size(s, 8) % PATHS),
                               .object = 1,
                               .peer = (int32_t)any_size(s, 2) - 2,
                               .request = (uint32_t)any_size(s, 32),
                               .function = RKS_RAW_MPI_Isend,
                               .kind = RKS_RAW_ISEND};
        event.end = s->now += UNIT * any_size(s, 12);
        assert_true(rks_array_push(&s->written[thread], event));
        rks_raw_add_events(s->writer, thread, RKS_RAW_CALLS, &event, 1);
    }
    return rks_raw_commit(s->writer, &process, (rks_raw_anchor){s->now, 1}, &test_err);
}

static rks_status read_calls(const rks_raw *raw, size_t thread, events *all)
{
    rks_raw_cursor *cursor;
    const rks_raw_event *batch;
    size_t count;
    rks_status st;
    all->count = 0;
    assert_ok(rks_raw_cursor_open(raw, thread, RKS_RAW_CALLS, &cursor, &test_err));
    while ((st = rks_raw_next(cursor, &batch, &count, &test_err)) == RKS_OK && count)
        for (size_t i = 0; i < count; i++)
            assert_true(rks_array_push(all, batch[i]));
    rks_raw_cursor_close(cursor);
    return st;
}

static rks_raw *open_scene(const scene *s)
{
    rks_raw *raw;
    assert_ok(rks_raw_open(test_format("%s.defs", s->stem), &raw, &test_err));
    assert_non_null(raw);
    return raw;
}

/* The first thread's events must be the start of those written. Returns how many there are. */
static size_t check_start(const scene *s, const rks_raw *raw)
{
    events got = {0};
    assert_ok(read_calls(raw, 0, &got));
    assert_in_range(got.count, 1, s->written[0].count);
    assert_memory_equal(got.items, s->written[0].items, got.count * sizeof *got.items);
    free(got.items);
    return got.count;
}

static void all_comes_back(void **state)
{
    (void)state;
    scene s = start_scene("all", UINT64_MAX);
    assert_ok(add_and_commit(&s, 3 * RKS_BLOCK_EVENTS));
    rks_raw_end_thread(s.writer, 1, s.now);
    assert_ok(add_and_commit(&s, 0));
    rks_raw *raw = open_scene(&s);
    assert_int_equal(check_start(&s, raw), s.written[0].count);
    assert_int_equal(raw->process.rank, 3);
    assert_int_equal(raw->process.end, s.now);
    assert_int_equal(raw->threads[1].end, s.now);
    assert_int_equal(raw->path_count, PATHS + 1);
    assert_int_equal(raw->paths[PATHS].parent, PATHS - 1);
    assert_string_equal(raw->modules[1].file, "/a b");
    assert_int_equal(raw->objects[1].key, UINT64_MAX);
    assert_int_equal(raw->objects[1].runs[0].step, -1);
    assert_string_equal(raw->objects[2].name, "é");
    rks_raw_close(raw);
    end_scene(&s);
}

static void an_open_call_holds_for_one_commit(void **state)
{
    (void)state;
    scene s = start_scene("open", UINT64_MAX);
    events got = {0};
    for (size_t round = 1; round <= 3; round++) {
        assert_ok(add_and_commit(&s, 10));
        const rks_raw_event open[] = {{{s.now}, .kind = RKS_RAW_CALL},
                                      {.kind = RKS_RAW_IRECV_DONE, .flags = RKS_RAW_DETAIL}};
        if (round < 3) rks_raw_add_open(s.writer, 0, open, 2);
        assert_ok(add_and_commit(&s, 0));
        rks_raw *raw = open_scene(&s);
        assert_ok(read_calls(raw, 0, &got));
        assert_int_equal(got.count, s.written[0].count + (round < 3 ? 2 : 0));
        if (round < 3) assert_memory_equal(got.items + got.count - 2, open, sizeof open);
        rks_raw_close(raw);
    }
    free(got.items);
    end_scene(&s);
}

static void sum_by_path(const events *all, int sign, int64_t sums[PATHS + 1][3])
{
    for (const rks_raw_event *event = all->items; event < all->items + all->count; event++) {
        bool is_total = event->flags & RKS_RAW_TOTAL;
        if (event->kind == RKS_RAW_GAP) continue;
        sums[event->path][0] += sign * (int64_t)(is_total ? event->total_count : 1);
        sums[event->path][1] += sign * (int64_t)(event->end - (is_total ? 0 : event->start));
        sums[event->path][2] += sign * (int64_t)event->bytes;
    }
}

static void the_limit_keeps_both_ends_and_exact_totals(void **state)
{
    (void)state;
    enum { LIMIT = 64 << 10 };
    scene s = start_scene("limit", LIMIT);
    events got = {0};
    for (int round = 0; round < 200; round++) {
        assert_ok(add_and_commit(&s, 100));
        if (round % 13 != 4) continue;
        rks_raw *raw = open_scene(&s);
        assert_ok(read_calls(raw, 1, &got));
        int64_t differences[PATHS + 1][3] = {{0}};
        sum_by_path(&got, 1, differences);
        sum_by_path(&s.written[1], -1, differences);
        assert_memory_equal(differences, (int64_t[PATHS + 1][3]){{0}}, sizeof differences);
        assert_memory_equal(got.items, s.written[1].items, 10 * sizeof *got.items);
        assert_int_equal(got.items[got.count - 1].end,
                         s.written[1].items[s.written[1].count - 1].end);
        rks_raw_close(raw);
    }
    assert_true(rks_raw_has_dropped(s.writer));
    assert_true(got.count < s.written[1].count / 4);
    off_t on_disk = 0;
    struct stat status;
    for (int segment = 0; segment < 200; segment++)
        if (stat(test_format("%s.%d", s.stem, segment), &status) == 0) on_disk += status.st_size;
    assert_in_range(on_disk, LIMIT * 3 / 4, LIMIT * 5 / 4);
    free(got.items);
    end_scene(&s);
}

static void a_cut_file_gives_its_whole_commits(void **state)
{
    (void)state;
    scene s = start_scene("cut", UINT64_MAX);
    const char *segment = test_format("%s.0", s.stem);
    size_t sizes[3];
    size_t counts[3];
    for (int i = 0; i < 3; i++) {
        assert_ok(add_and_commit(&s, 8));
        test_read(segment, &sizes[i]);
        counts[i] = s.written[0].count;
    }
    for (size_t size = sizes[2]; size >= sizes[0]; size--) {
        assert_int_equal(truncate(segment, (off_t)size), 0);
        rks_raw *raw = open_scene(&s);
        assert_false(raw->damaged);
        assert_int_equal(check_start(&s, raw), counts[(size >= sizes[1]) + (size >= sizes[2])]);
        rks_raw_close(raw);
    }
    end_scene(&s);
}

static void a_changed_byte_never_changes_an_event(void **state)
{
    (void)state;
    scene s = start_scene("damaged", UINT64_MAX);
    events got = {0};
    assert_ok(add_and_commit(&s, 20));
    size_t size;
    char *bytes = test_read(test_format("%s.0", s.stem), &size);
    for (size_t at = 0; at < size; at++) {
        rks_raw *raw = NULL;
        bytes[at] ^= 0x11;
        test_write("damaged.0", bytes, size);
        bytes[at] ^= 0x11;
        if (rks_raw_open(test_format("%s.defs", s.stem), &raw, &test_err) != RKS_OK ||
            read_calls(raw, 0, &got) != RKS_OK)
            assert_contains(test_err.message, "is damaged");
        else
            assert_int_equal(check_start(&s, raw), s.written[0].count);
        rks_raw_close(raw);
    }
    free(got.items);
    end_scene(&s);
}

static void a_full_disk_keeps_what_was_stored(void **state)
{
    (void)state;
    scene s = start_scene("full", UINT64_MAX);
    struct rlimit before;
    assert_ok(add_and_commit(&s, 50));
    size_t stored = s.written[0].count;
    getrlimit(RLIMIT_FSIZE, &before);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, before.rlim_max});
    rks_status st = add_and_commit(&s, 5000);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(st, RKS_ERR_IO);
    assert_fails(add_and_commit(&s, 1), RKS_ERR_IO, "full.0");
    rks_raw *raw = open_scene(&s);
    assert_int_equal(raw->process.fate, RKS_RAW_DISK_FULL);
    assert_int_equal(check_start(&s, raw), stored);
    rks_raw_close(raw);
    end_scene(&s);
}

static void totals_give_up_tags_before_paths(void **state)
{
    (void)state;
    rks_raw_event places[64] = {0};
    rks_totals totals = {places, 64};
    for (int32_t tag = 0; tag < 1000; tag++)
        rks_totals_add(
            &totals,
            &(rks_raw_event){
                {1}, {3}, {5}, .path = 1 + (uint32_t)tag % 2, .tag = tag, .kind = RKS_RAW_SEND},
            0);
    int64_t sums[PATHS + 1][3] = {{0}};
    sum_by_path(&(events){places, 64}, 1, sums);
    assert_memory_equal(sums[2], ((int64_t[]){500, 1000, 2500}), sizeof sums[2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_comes_back),
        cmocka_unit_test(an_open_call_holds_for_one_commit),
        cmocka_unit_test(the_limit_keeps_both_ends_and_exact_totals),
        cmocka_unit_test(a_cut_file_gives_its_whole_commits),
        cmocka_unit_test(a_changed_byte_never_changes_an_event),
        cmocka_unit_test(a_full_disk_keeps_what_was_stored),
        cmocka_unit_test(totals_give_up_tags_before_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
