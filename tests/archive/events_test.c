/* From raw events to OTF2's. */
#include "archive/scene.h"
#include "formats/otf2/archive.h"
#include "record/archive/archive.h"
#include "trace/align.h"
#include "trace/calls.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MOST_EVENTS = 1 << 17 };

typedef struct messages {
    size_t count;
    uint64_t times[MOST_EVENTS];
    uint64_t lengths[MOST_EVENTS];
} messages;

static messages sent;
static messages received;

static void collect(rks_trace *trace, uint32_t location, rks_event_kind kind, messages *out)
{
    rks_reader *reader;
    assert_ok(rks_reader_open(trace, &reader, &test_err));
    assert_ok(rks_reader_start(reader, location, &test_err));
    out->count = 0;
    for (rks_batch batch = {1}; batch.count > 0;) {
        assert_ok(rks_reader_next(reader, &batch, &test_err));
        for (size_t at = 0; at < batch.count; at++) {
            if (batch.kinds[at] != kind) continue;
            out->times[out->count] = batch.times[at];
            out->lengths[out->count++] = kind == RKS_EVENT_MPI_COLLECTIVE_END
                                             ? 0
                                             : RKS_FIELDS(MpiSend, &batch, at)->msgLength;
        }
    }
    rks_reader_close(reader);
}

/* A location as "+name@us -@us ", with only the calls that were recorded. */
static const char *calls_of(rks_trace *trace, uint32_t location)
{
    const rks_defs *defs = rks_trace_defs(trace);
    rks_calls *calls;
    assert_ok(rks_calls_open(trace, &calls, &test_err));
    assert_ok(rks_calls_start(calls, location, &test_err));
    const char *text = "";
    for (rks_batch batch = {1}; batch.count > 0;) {
        assert_ok(rks_calls_next(calls, &batch, &test_err));
        for (size_t at = 0; at < batch.count; at++) {
            if (!rks_event_is_call(batch.kinds[at]) || batch.repairs[at] == RKS_REPAIR_SAMPLED)
                continue;
            bool enters = batch.kinds[at] == RKS_EVENT_ENTER;
            text = test_format("%s%c%s@%u ", text, enters ? '+' : '-',
                               enters ? defs->regions[batch.args[at]].name : "",
                               (unsigned)((batch.times[at] - defs->origin + 500) / 1000));
        }
    }
    rks_calls_close(calls);
    return text;
}

/* Each message takes 20 us. Returns the largest error of that in the archive, in microseconds. */
static double flight_error(int64_t wall_error_ns, bool aligns)
{
    enum { STEPS = 1000, STEP = 10000, FLIGHT = 20 };
    const char *folder = scene_folder();
    actor ranks[] = {{.drift = -20e-6},
                     {.offset_ns = 86400000000000, .drift = 70e-6, .wall_error_ns = wall_error_ns}};
    for (int32_t rank = 0; rank < 2; rank++) {
        actor_start(&ranks[rank], folder, rank, 2);
        for (uint64_t step = 1; step <= STEPS; step++) {
            uint64_t now = step * STEP;
            bool sends = step % 2 != (uint64_t)rank;
            actor_message(&ranks[rank], sends ? RKS_RAW_SEND : RKS_RAW_RECV, now,
                          now + (sends ? 1 : FLIGHT), !rank, 8);
        }
        actor_end(&ranks[rank], RKS_RAW_EXITED, (uint64_t)(STEPS + 1) * STEP);
    }
    rks_context *ctx = test_context("");
    rks_trace *trace = scene_trace(folder, ctx);
    /* libotf2 must make the same of the offsets and mapping tables. */
    if (!aligns && wall_error_ns == 0) {
        rks_trace_close(trace);
        assert_ok(rks_otf2_open_plainly(ctx, folder, &trace, &test_err));
    }
    if (aligns) assert_ok(rks_trace_align_clocks(ctx, trace, &test_err));
    collect(trace, 0, RKS_EVENT_MPI_SEND, &sent);
    collect(trace, 1, RKS_EVENT_MPI_RECV, &received);
    assert_int_equal(received.count, STEPS / 2);
    double worst = 0;
    for (size_t at = 0; at < sent.count; at++) {
        double error = (double)(int64_t)(received.times[at] - sent.times[at]) / 1000 - FLIGHT;
        worst = RKS_MAX(worst, RKS_MAX(error, -error));
    }
    rks_trace_close(trace);
    return worst;
}

static void clocks_of_nodes_agree_despite_offset_and_drift(void **state)
{
    (void)state;
    assert_near(flight_error(0, false), 0, 0.1);
    assert_near(flight_error(30000000, false), 30000, 1);
    assert_near(flight_error(30000000, true), 0, 1);
}

static int64_t calls_to(json_object *rows, const char *name)
{
    int64_t calls = 0;
    for (size_t at = 0; at < json_object_array_length(rows); at++) {
        json_object *row = json_object_array_get_idx(rows, at);
        json_object *path = json_object_object_get(row, "path");
        json_object *own = path
                               ? json_object_array_get_idx(path, json_object_array_length(path) - 1)
                               : test_at(row, "/name");
        if (strcmp(json_object_get_string(own), name) == 0)
            calls += json_object_get_int64(test_at(row, "/calls"));
    }
    return calls;
}

enum { LONG_STEPS = 40000 };

/* The ranks have different limits, so they drop different parts. A message's length is its number.
 */
static const char *job_with_gaps(void)
{
    const char *folder = scene_folder();
    for (int32_t rank = 0; rank < 2; rank++) {
        actor a = {.limit = rank ? 60000 : 100000};
        uint64_t seed = 1;
        actor_start(&a, folder, rank, 2);
        for (uint64_t step = 1; step <= LONG_STEPS; step++) {
            uint64_t now = 1000 * step + test_random(&seed) % 400;
            actor_message(&a, rank ? RKS_RAW_RECV : RKS_RAW_SEND, now, now + 10, !rank, step);
            actor_collective(&a, RKS_RAW_MPI_Barrier, now + 20,
                             now + 30 + test_random(&seed) % 400);
            if (step % 500 == 0) actor_commit(&a, now + 500);
        }
        assert_true(rks_raw_has_dropped(a.writer));
        actor_end(&a, RKS_RAW_EXITED, 1000 * (uint64_t)(LONG_STEPS + 2));
    }
    return folder;
}

static void partners_still_pair_up_after_a_gap(void **state)
{
    (void)state;
    rks_trace *trace = scene_trace(job_with_gaps(), test_context(""));
    collect(trace, 0, RKS_EVENT_MPI_SEND, &sent);
    collect(trace, 1, RKS_EVENT_MPI_RECV, &received);
    assert_in_range(sent.count, 1000, LONG_STEPS - 1000);
    assert_int_equal(sent.count, received.count);
    assert_memory_equal(sent.lengths, received.lengths, sent.count * sizeof *sent.lengths);
    assert_int_equal(sent.lengths[0], 1);
    assert_int_equal(sent.lengths[sent.count - 1], LONG_STEPS);
    collect(trace, 0, RKS_EVENT_MPI_COLLECTIVE_END, &sent);
    collect(trace, 1, RKS_EVENT_MPI_COLLECTIVE_END, &received);
    assert_int_equal(sent.count, received.count);
    assert_memory_equal(sent.times, received.times, sent.count * sizeof *sent.times);
    assert_contains(rks_defs_property(rks_trace_defs(trace), "RANKSCOPE::MISSING"), "not kept");
    rks_trace_close(trace);
}

static void what_is_kept_and_what_is_dropped_add_up(void **state)
{
    (void)state;
    json_object *json = scene_report(job_with_gaps());
    assert_int_equal(calls_to(test_at(json, "/regions"), "MPI_Barrier") +
                         calls_to(test_at(json, "/dropped"), "MPI_Barrier"),
                     2 * LONG_STEPS);
}

/* Only the sender's recording has a gap, so the receiver's must leave out what was sent in it. */
static void receives_whose_messages_were_dropped_are_not_cancelled(void **state)
{
    (void)state;
    const char *folder = scene_folder();
    actor sender = {.limit = 30000};
    actor receiver = {0};
    uint64_t seed = 1;
    actor_start(&sender, folder, 0, 2);
    actor_start(&receiver, folder, 1, 2);
    for (uint32_t step = 1; step <= LONG_STEPS; step++) {
        uint64_t now = UINT64_C(1000) * step + test_random(&seed) % 400;
        rks_raw_event posted = {.start = now,
                                .end = now + 20,
                                .path = actor_path(&receiver, "main"),
                                .object = receiver.world,
                                .request = step,
                                .function = RKS_RAW_MPI_Irecv,
                                .kind = RKS_RAW_IRECV};
        rks_raw_event done = {.object = receiver.world,
                              .request = step,
                              .function = RKS_RAW_MPI_Irecv,
                              .kind = RKS_RAW_IRECV_DONE,
                              .flags =
                                  RKS_RAW_DETAIL | (step == LONG_STEPS ? RKS_RAW_CANCELLED : 0)};
        if (step < LONG_STEPS) actor_message(&sender, RKS_RAW_SEND, now, now + 10, 1, 8);
        actor_add(&receiver, 0, posted);
        actor_add(&receiver, 0,
                  (rks_raw_event){.start = now + 30,
                                  .end = now + 40,
                                  .path = posted.path,
                                  .function = RKS_RAW_MPI_Wait});
        actor_add(&receiver, 0, done);
        if (step % 500 == 0) actor_commit(&sender, now + 500);
    }
    assert_true(rks_raw_has_dropped(sender.writer));
    actor_end(&sender, RKS_RAW_EXITED, 1000 * (uint64_t)(LONG_STEPS + 2));
    actor_end(&receiver, RKS_RAW_EXITED, 1000 * (uint64_t)(LONG_STEPS + 2));
    json_object *counts = test_at(scene_report(folder), "/messages");
    assert_in_range(json_object_get_int(test_at(counts, "/matched")), 1000, LONG_STEPS - 1000);
    assert_int_equal(json_object_get_int(test_at(counts, "/cancelled")), 1);
    assert_int_equal(json_object_get_int(test_at(counts, "/never_completed")), 0);
}

static void add_polls(actor *a, uint64_t start, uint64_t end, uint64_t count, uint64_t inside)
{
    actor_add(a, 0,
              (rks_raw_event){.start = start,
                              .end = end,
                              .ns = 1000 * inside,
                              .count = count,
                              .path = actor_path(a, "main>await"),
                              .function = RKS_RAW_MPI_Test,
                              .kind = RKS_RAW_POLLS});
}

static void add_moment(actor *a, uint32_t thread, uint64_t time, const char *path,
                       rks_raw_event event)
{
    event.start = time;
    if (!event.end) event.end = time;
    event.path = actor_path(a, path);
    actor_add(a, thread, event);
}

static void only_polls_without_work_between_are_one_call(void **state)
{
    (void)state;
    const char *folder = scene_folder();
    actor a = {0};
    actor_start(&a, folder, 0, 1);
    const rks_raw_event sleep = {.function = RKS_RAW_NANOSLEEP, .kind = RKS_RAW_SLEEP};
    for (uint64_t now = 1000; now < 4000; now += 1000) {
        add_polls(&a, now, now + 2, 1, 2);
        rks_raw_event pause = sleep;
        pause.end = now + 998;
        add_moment(&a, 0, now + 4, now < 3000 ? "main>await" : "main>await>step", pause);
    }
    add_polls(&a, 100000, 200000, 1000, 200);
    for (uint64_t now = 102000; now < 200000; now += 4000)
        add_moment(&a, 0, now, "main>await>step",
                   (rks_raw_event){.ns = 4000000, .kind = RKS_RAW_SAMPLE});
    actor_end(&a, RKS_RAW_EXITED, 300000);
    rks_trace *trace = scene_trace(folder, test_context(""));
    assert_string_equal(calls_of(trace, 0), "+MPI_Test@1000 -@3002 +nanosleep@3004 -@3998 "
                                            "+MPI_Test@100000 -@100100 +MPI_Test@199900 -@200000 ");
    rks_trace_close(trace);
}

static void a_worker_waits_in_the_barrier_until_the_join(void **state)
{
    (void)state;
    const char *folder = scene_folder();
    actor a = {0};
    actor_start(&a, folder, 0, 0);
    rks_raw_add_thread(a.writer, 7, a.process.start + 12000);
    add_moment(&a, 0, 10, "main", (rks_raw_event){.object = 1, .kind = RKS_RAW_FORK});
    for (uint32_t thread = 0; thread < 2; thread++) {
        uint64_t late = 3 * (uint64_t)thread;
        add_moment(&a, thread, 11 + late, "main",
                   (rks_raw_event){
                       .object = 1, .peer = (int32_t)thread, .tag = 2, .kind = RKS_RAW_TEAM_BEGIN});
        rks_raw_event lock = {.end = thread ? 21 : 31,
                              .address = 64,
                              .function = RKS_RAW_OMP_CRITICAL,
                              .kind = RKS_RAW_LOCK};
        add_moment(&a, thread, 20, "main", lock);
        lock.kind = RKS_RAW_UNLOCK;
        lock.end = 0;
        add_moment(&a, thread, thread ? 30 : 40, "", lock);
        add_moment(&a, thread, thread ? 32 : 50, "",
                   (rks_raw_event){.object = 1, .kind = RKS_RAW_BODY_END});
    }
    add_moment(&a, 0, 51, "", (rks_raw_event){.object = 1, .kind = RKS_RAW_JOIN});
    actor_end(&a, RKS_RAW_EXITED, 90);
    rks_trace *trace = scene_trace(folder, test_context(""));
    assert_string_equal(calls_of(trace, 1),
                        "+!$omp parallel @app.py:7@14 +!$omp critical @app.py:7@20 "
                        "+!$omp critical sblock @app.py:7@21 -@30 -@30 "
                        "+!$omp implicit barrier @app.py:7@32 -@51 -@51 ");
    const rks_defs *defs = rks_trace_defs(trace);
    assert_int_equal(defs->comm_count, 1);
    assert_int_equal(defs->comms[0].members.count, 2);
    assert_int_equal(defs->comms[0].members.locations[1], 1);
    assert_string_equal(test_warnings(), "");
    rks_trace_close(trace);
}

static void a_scripts_function_does_not_pass_for_a_call_of_libc(void **state)
{
    (void)state;
    const char *folder = scene_folder();
    actor a = {0};
    actor_start(&a, folder, 0, 0);
    add_moment(&a, 0, 10, "main",
               (rks_raw_event){.end = 20, .function = RKS_RAW_IO_READ, .kind = RKS_RAW_IO});
    add_moment(&a, 0, 30, "main>read",
               (rks_raw_event){.end = 990, .function = RKS_RAW_NANOSLEEP, .kind = RKS_RAW_SLEEP});
    actor_end(&a, RKS_RAW_EXITED, 1000);
    assert_string_equal(json_object_get_string(test_at(scene_report(folder), "/findings/0/region")),
                        "app.read");
}

static void a_helper_thread_that_is_blocked_is_idle(void **state)
{
    (void)state;
    const char *folder = scene_folder();
    actor a = {0};
    actor_start(&a, folder, 0, 0);
    rks_raw_add_thread(a.writer, 7, a.process.start);
    for (uint64_t now = 4000; now <= 1000000; now += 4000) {
        rks_raw_event sample = {.ns = 4000000, .kind = RKS_RAW_SAMPLE};
        add_moment(&a, 0, now, "main>solve", sample);
        sample.flags = RKS_RAW_OFF_CPU;
        add_moment(&a, 1, now, "serve", sample);
    }
    actor_end(&a, RKS_RAW_EXITED, 1000000);
    json_object *json = scene_report(folder);
    assert_near(json_object_get_double(test_at(json, "/time_s/useful")), 1, 0.01);
    assert_near(json_object_get_double(test_at(json, "/time_s/idle")), 1, 0.01);
}

static void a_thread_with_only_samples_begins_when_it_was_started(void **state)
{
    (void)state;
    const char *folder = scene_folder();
    actor a = {0};
    actor_start(&a, folder, 0, 0);
    rks_raw_add_thread(a.writer, 7, a.process.start + 500000000);
    for (uint64_t now = 520000; now <= 1000000; now += 4000)
        add_moment(&a, 1, now, "solve", (rks_raw_event){.ns = 4000000, .kind = RKS_RAW_SAMPLE});
    actor_end(&a, RKS_RAW_EXITED, 1000000);
    json_object *json = scene_report(folder);
    assert_near(json_object_get_double(test_at(json, "/duration_s")), 1, 0.01);
    assert_near(json_object_get_double(test_at(json, "/total_s")), 1.5, 0.01);
}

/* Each main thread sleeps while a second thread works, on rank 1 for twice as long. */
static json_object *delegated_work(uint8_t flags)
{
    enum { PERIOD = 4000, WORK = 40000, STEP = 2 * WORK + 100, END = 1000 + 10 * STEP };
    const char *folder = scene_folder();
    for (int32_t rank = 0; rank < 3; rank++) {
        actor a = {0};
        actor_start(&a, folder, rank, 3);
        rks_raw_add_thread(a.writer, 7, a.process.start);
        actor_collective(&a, RKS_RAW_MPI_Init, 10, 1000);
        uint64_t length = rank == 1 ? 2 * WORK : WORK;
        for (uint64_t now = 1000; now < END; now += STEP) {
            for (uint64_t time = PERIOD / 2; time < STEP; time += PERIOD) {
                rks_raw_event sample = {.ns = UINT64_C(1000) * PERIOD, .kind = RKS_RAW_SAMPLE};
                sample.flags = time < length ? 0 : RKS_RAW_OFF_CPU;
                add_moment(&a, 1, now + time, time < length ? "serve>solve" : "serve", sample);
                sample.flags = RKS_RAW_OFF_CPU | flags;
                if (time < length) add_moment(&a, 0, now + time, "main>collect", sample);
            }
            actor_collective(&a, RKS_RAW_MPI_Barrier, now + length, now + STEP);
        }
        actor_collective(&a, RKS_RAW_MPI_Finalize, END, END + 10);
        actor_end(&a, RKS_RAW_EXITED, END + 20);
    }
    json_object *first = test_at(scene_report(folder), "/findings/0");
    assert_string_equal(json_object_get_string(test_at(first, "/id")), "slow_rank");
    assert_int_equal(json_object_get_int(test_at(first, "/moment/rank")), 1);
    assert_near(json_object_get_double(test_at(first, "/seconds")), 0.8, 0.02);
    return test_at(first, "/region");
}

static void a_rank_that_awaits_its_threads_is_slow_in_their_work(void **state)
{
    (void)state;
    assert_string_equal(json_object_get_string(delegated_work(RKS_RAW_AWAITS_THREAD)), "solve");
    assert_string_equal(json_object_get_string(delegated_work(0)), "collect");
}

static void damage_ends_one_rank_early(void **state)
{
    (void)state;
    const char *folder = scene_folder();
    for (int32_t rank = 0; rank < 2; rank++) {
        actor a = {0};
        actor_start(&a, folder, rank, 3);
        for (uint64_t step = 1; step <= 100; step++) {
            actor_message(&a, RKS_RAW_SEND, 10 * step, 10 * step + 1, 2, step * step);
            if (step == 50) actor_commit(&a, 505);
        }
        actor_end(&a, RKS_RAW_EXITED, 2000);
    }
    int fd = open(test_format("%s/raw/1-node-1-0.0", folder), O_WRONLY);
    assert_int_equal(pwrite(fd, "damage", 6, lseek(fd, 0, SEEK_END) - 50), 6);
    close(fd);
    rks_context *ctx = test_context("");
    rks_trace *trace = scene_trace(folder, ctx);
    assert_true(rks_context_damaged(ctx));
    assert_int_equal(rks_trace_defs(trace)->mpi_rank_count, 3);
    collect(trace, 0, RKS_EVENT_MPI_SEND, &sent);
    assert_int_equal(sent.count, 100);
    collect(trace, 1, RKS_EVENT_MPI_SEND, &sent);
    assert_int_equal(sent.count, 50);
    rks_trace_close(trace);
}

static void an_empty_recording_is_explained(void **state)
{
    (void)state;
    assert_fails(rks_archive_finish(test_context(""), scene_folder(), &test_err), RKS_ERR_FORMAT,
                 "no process has recorded anything");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clocks_of_nodes_agree_despite_offset_and_drift),
        cmocka_unit_test(receives_whose_messages_were_dropped_are_not_cancelled),
        cmocka_unit_test(partners_still_pair_up_after_a_gap),
        cmocka_unit_test(what_is_kept_and_what_is_dropped_add_up),
        cmocka_unit_test(only_polls_without_work_between_are_one_call),
        cmocka_unit_test(a_worker_waits_in_the_barrier_until_the_join),
        cmocka_unit_test(a_scripts_function_does_not_pass_for_a_call_of_libc),
        cmocka_unit_test(a_helper_thread_that_is_blocked_is_idle),
        cmocka_unit_test(a_thread_with_only_samples_begins_when_it_was_started),
        cmocka_unit_test(a_rank_that_awaits_its_threads_is_slow_in_their_work),
        cmocka_unit_test(damage_ends_one_rank_early),
        cmocka_unit_test(an_empty_recording_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
