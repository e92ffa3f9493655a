/* Logs built from mapped files that are made here, whole and damaged. */
#include "support/support.h"

#include "base/file.h"
#include "formats/darshan/log.h"
#include "record/counters.h"
#include "record/finish.h"
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_NS INT64_C(1700000000000000000)
#define SECOND UINT64_C(1000000000)
#define REF(member) ((rks_ref)(offsetof(process, member) / RKS_MAPPED_UNIT))
#define BLOCK _Alignas(RKS_MAPPED_UNIT)

typedef struct process {
    rks_mapped_header header;
    BLOCK rks_mapped_file file;
    char name[16];
    BLOCK rks_mapped_flow writes;
    BLOCK rks_mapped_tally sizes;
    BLOCK rks_mapped_trace trace;
    rks_mapped_request requests[4];
    BLOCK rks_mapped_heat heat;
} process;

/* Wrote 100 bytes twice, in its first second, and was killed while tracing a third write. */
static process writer(int32_t rank, int32_t ranks, uint64_t began)
{
    return (process){
        .header = {RKS_MAPPED_MAGIC, RKS_MAPPED_VERSION, .origin_ns = START_NS + (int64_t)began,
                   .rank = rank, .ranks = ranks, .newest_file = REF(file), .newest_heat = REF(heat),
                   .used = sizeof(process), .trace_bytes = 1},
        .file = {.name_length = 5, .opens = 1, .flows = {0, REF(writes)}, .sizes = REF(sizes)},
        .name = "/data",
        .writes = {.calls = 2,
                   .bytes = 200,
                   .span = {SECOND / 2, SECOND},
                   .timer = {SECOND / 4, SECOND},
                   .newest_trace = REF(trace)},
        .sizes = {{{100, 2}}},
        .trace = {.capacity = 4, .taken = 3},
        .requests = {{0, 100, SECOND / 2, SECOND / 2},
                     {100, 100, SECOND, SECOND},
                     {200, 100, SECOND, 0}},
        .heat = {.bytes[RKS_WAY_WRITE][5] = 200},
    };
}

static const char *session_with(const process *processes, size_t count, size_t size)
{
    static const char name[] = RKS_SESSION_PREFIX "killed";
    rks_session session = {RKS_SESSION_MAGIC, RKS_SESSION_VERSION, .rank = -1, .start_ns = START_NS,
                           .host = "elsewhere"};
    snprintf(session.target, sizeof session.target, "%s", test_path("log.darshan"));
    snprintf(session.parts, sizeof session.parts, "%s", test_path("log.parts"));
    rks_folder_remove(test_path(name));
    assert_ok(rks_folder_create(test_path(name), 0700, &test_err));
    test_write(RKS_SESSION_PREFIX "killed/" RKS_SESSION_FILE, &session, sizeof session);
    for (size_t i = 0; i < count; i++)
        test_write(test_format("%s/%zu" RKS_MAPPED_SUFFIX, name, i), &processes[i], size);
    return test_path(name);
}

static rks_darshan *recover(rks_context *ctx, const char *folder)
{
    rks_darshan *log;
    assert_ok(rks_record_recover(ctx, folder, NULL, NULL, NULL, &test_err));
    assert_ok(rks_darshan_open(ctx, test_path("log.darshan"), &log, &test_err));
    return log;
}

static const rks_darshan_record *nth(rks_darshan *log, rks_darshan_module module, int index,
                                     rks_darshan_reader **reader)
{
    const rks_darshan_record *record = NULL;
    rks_darshan_reader_close(*reader);
    assert_ok(rks_darshan_reader_open(log, module, reader, &test_err));
    for (int i = 0; i <= index; i++)
        assert_ok(rks_darshan_next(*reader, &record, &test_err));
    assert_non_null(record);
    return record;
}

static void ranks_that_began_apart_share_one_clock(void **state)
{
    (void)state;
    const process all[] = {writer(1, 2, 30 * SECOND), writer(0, 2, 0), writer(0, 2, 0)};
    const char *folder = session_with(all, 3, sizeof(process));
    rks_darshan *log = recover(test_context(""), folder);
    rks_darshan_reader *reader = NULL;
    assert_false(rks_is_folder(folder));
    assert_near(rks_darshan_job_of(log)->run_time, 31, 1e-6);

    const rks_darshan_record *record = nth(log, RKS_DARSHAN_POSIX, 0, &reader);
    assert_int_equal(record->rank, -1);
    assert_int_equal(record->ints[RKS_POSIX_ACCESS1_COUNT], 6);
    assert_int_equal(record->ints[RKS_POSIX_SLOWEST_RANK_BYTES], 400);
    assert_near(record->floats[RKS_POSIX_F_WRITE_START_TIMESTAMP], 0.5, 1e-9);
    assert_near(record->floats[RKS_POSIX_F_WRITE_END_TIMESTAMP], 31, 1e-9);
    assert_near(record->floats[RKS_POSIX_F_VARIANCE_RANK_BYTES], 100 * 100, 1e-6);
    assert_int_equal(nth(log, RKS_DARSHAN_DXT_POSIX, 0, &reader)->write_count, 4);

    record = nth(log, RKS_DARSHAN_HEATMAP, 1, &reader);
    assert_near(record->bin_seconds, 0.2, 1e-12);
    assert_int_equal(record->bin_count, 156);
    assert_int_equal(record->write_bins[152], 200);
    rks_darshan_reader_close(reader);
    rks_darshan_close(log);
}

static void expect_damage(process broken, size_t size)
{
    rks_context *ctx = test_context("");
    const char *folder = session_with(&broken, 1, size);
    rks_darshan *log = recover(ctx, folder);
    assert_contains(test_warnings(), "0.counters: is damaged");
    assert_true(rks_context_damaged(ctx) && rks_is_folder(folder));
    assert_true(rks_darshan_region_of(log, RKS_DARSHAN_POSIX)->incomplete);
    rks_darshan_close(log);
}

static void damage_is_named_and_marks_the_log(void **state)
{
    (void)state;
    const process sound = writer(-1, 0, 0);
    expect_damage(sound, 20);
    expect_damage(sound, offsetof(process, heat));
    process broken = sound;
    broken.file.older = REF(file);
    expect_damage(broken, sizeof broken);
    broken = sound;
    broken.sizes.next = REF(sizes);
    expect_damage(broken, sizeof broken);
    broken = sound;
    broken.trace.capacity = UINT32_MAX;
    expect_damage(broken, sizeof broken);
    broken = sound;
    broken.header.version++;
    assert_fails(rks_record_recover(test_context(""), session_with(&broken, 1, sizeof broken), NULL,
                                    NULL, NULL, &test_err),
                 RKS_ERR_FORMAT, "use the rankscope that recorded them");
}

static void any_bytes_after_the_version_give_a_log(void **state)
{
    (void)state;
    const size_t first = offsetof(rks_mapped_header, mpiio);
    uint64_t seed = 8;
    for (int round = 0; round < 150; round++) {
        process all[] = {writer(0, 2, 0), writer(1, 2, 0)};
        for (int change = 0; change < 8; change++)
            ((uint8_t *)&all[change % 2])[first + test_random(&seed) %
                                                      (offsetof(process, heat.bytes) - first)] =
                (uint8_t)test_random(&seed);
        rks_darshan *log = recover(test_context(""), session_with(all, 2, sizeof(process)));
        assert_false(rks_darshan_is_damaged(log));
        rks_darshan_close(log);
    }
}

static void a_process_that_is_about_to_end_is_waited_for(void **state)
{
    (void)state;
    const process one = writer(-1, 0, 0);
    const char *folder = session_with(&one, 1, sizeof one);
    int fd = open(test_format("%s/0" RKS_MAPPED_SUFFIX, folder), O_RDONLY);
    assert_int_equal(flock(fd, LOCK_SH), 0);
    pid_t child = fork();
    if (child == 0) _exit(usleep(50000));
    close(fd);
    rks_counters_await(folder, UINT_MAX);
    rks_darshan_close(recover(test_context(""), folder));
    assert_string_equal(test_warnings(), "");
    assert_int_equal(waitpid(child, NULL, 0), child);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_that_began_apart_share_one_clock),
        cmocka_unit_test(damage_is_named_and_marks_the_log),
        cmocka_unit_test(any_bytes_after_the_version_give_a_log),
        cmocka_unit_test(a_process_that_is_about_to_end_is_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
