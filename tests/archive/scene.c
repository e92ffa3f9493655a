#include "archive/scene.h"

#include "base/file.h"
#include "formats/otf2/archive.h"
#include "record/archive/archive.h"
#include <rankscope/report.h>
#include <string.h>

static const uint64_t BOOT_NS = 1000000000000;
static const int64_t WALL_NS = 1700000000000000000;

const char *scene_folder(void)
{
    static unsigned count;
    const char *name = test_format("run%u", count++);
    assert_ok(rks_folder_create(test_format("%s/raw", test_path(name)), 0777, &test_err));
    static const char marker[] = "rankscope trace 1\n";
    test_write(test_format("%s/" RKS_RAW_MARKER, name), marker, strlen(marker));
    return test_path(name);
}

static uint64_t own_time(const actor *a, uint64_t us)
{
    return BOOT_NS + (uint64_t)(a->offset_ns + (int64_t)((double)us * 1000 * (1 + a->drift)));
}

void actor_start(actor *a, const char *folder, int32_t rank, int32_t ranks)
{
    assert_ok(rks_raw_writer_open(test_format("%s/raw/%d-node-1-0", folder, rank),
                                  a->limit ? a->limit : UINT32_MAX, &a->writer, &test_err));
    a->process = (rks_raw_process){.pid = 100 + rank,
                                   .launch_rank = -1,
                                   .rank = ranks ? rank : -1,
                                   .ranks = ranks,
                                   .start = own_time(a, 0),
                                   .sample_period_ns = 4000000,
                                   .program = "app"};
    snprintf(a->process.clock, sizeof a->process.clock, "boot %lld", (long long)a->offset_ns);
    snprintf(a->process.host, sizeof a->process.host, "node%lld", (long long)a->offset_ns);
    rks_raw_add_thread(a->writer, a->process.pid, a->process.start);
    const rks_raw_ranks all = {0, 1, ranks};
    if (ranks)
        a->world =
            rks_raw_add_object(a->writer, &(rks_raw_object){RKS_RAW_WORLD, 0, 77, "", 1, 0, &all});
    actor_commit(a, 0);
}

uint32_t actor_path(actor *a, const char *functions)
{
    uint32_t path = 0;
    for (const char *at = functions; *at;) {
        char name[64];
        size_t length = strcspn(at, ">");
        snprintf(name, sizeof name, "%.*s", (int)length, at);
        uint32_t module =
            rks_raw_add_module(a->writer, &(rks_raw_module){RKS_RAW_PYTHON, "app.py", name});
        path = rks_raw_add_path(a->writer, (rks_raw_path){path, module, 7});
        at += length + (at[length] != '\0');
    }
    return path;
}

void actor_add(actor *a, uint32_t thread, rks_raw_event event)
{
    bool is_open = event.end == 0 && !(event.flags & RKS_RAW_DETAIL);
    if (event.start) event.start = own_time(a, event.start);
    if (event.end) event.end = own_time(a, event.end);
    if (is_open || event.flags & RKS_RAW_AWAITED)
        rks_raw_add_open(a->writer, thread, &event, 1);
    else
        rks_raw_add_events(a->writer, thread,
                           event.kind == RKS_RAW_SAMPLE ? RKS_RAW_SAMPLES : RKS_RAW_CALLS, &event,
                           1);
}

void actor_message(actor *a, rks_raw_kind kind, uint64_t start, uint64_t end, int32_t peer,
                   uint64_t bytes)
{
    actor_add(
        a, 0,
        (rks_raw_event){.start = start,
                        .end = end,
                        .bytes = bytes,
                        .path = actor_path(a, "main>exchange"),
                        .object = a->world,
                        .peer = peer,
                        .function = kind == RKS_RAW_SEND ? RKS_RAW_MPI_Send : RKS_RAW_MPI_Recv,
                        .kind = kind});
}

void actor_collective(actor *a, rks_raw_function function, uint64_t start, uint64_t end)
{
    actor_add(a, 0,
              (rks_raw_event){.start = start,
                              .end = end,
                              .path = actor_path(a, "main"),
                              .object = a->world,
                              .peer = RKS_RAW_NOBODY,
                              .tag = a->collectives++,
                              .function = function,
                              .kind = RKS_RAW_COLLECTIVE});
}

void actor_commit(actor *a, uint64_t time)
{
    rks_raw_anchor anchor = {own_time(a, time), WALL_NS + a->wall_error_ns + (int64_t)time * 1000};
    assert_ok(rks_raw_commit(a->writer, &a->process, anchor, &test_err));
}

void actor_end(actor *a, rks_raw_fate fate, uint64_t time)
{
    a->process.fate = fate;
    actor_commit(a, time);
    rks_raw_writer_close(a->writer);
}

rks_trace *scene_trace(const char *folder, rks_context *ctx)
{
    rks_trace *trace;
    assert_ok(rks_archive_finish(ctx, folder, &test_err));
    assert_ok(rks_otf2_open(ctx, folder, &trace, &test_err));
    return trace;
}

json_object *scene_report(const char *folder)
{
    rks_context *ctx = test_context("");
    rks_report *report;
    assert_ok(rks_archive_finish(ctx, folder, &test_err));
    assert_ok(rks_explain(ctx, &folder, 1, &report, &test_err));
    json_object *json = test_json(report);
    rks_report_close(report);
    return json;
}
