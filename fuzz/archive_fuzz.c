/* From raw events to a report. The input is a list of events for two ranks. */
#include "analysis/trace/hang.h"
#include "base/file.h"
#include "formats/otf2/archive.h"
#include "record/archive/archive.h"
#include "record/drain/writer.h"
#include "report/tree.h"
#include "support.h"
#include "trace/calls.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 2, THREADS = 3, PATHS = 6, OBJECTS = 8 };

typedef struct step {
    uint8_t who, kind, flags, function, pause, length, path, object, peer, tag, request, amount;
} step;

static const char *in_folder(const char *name)
{
    static char paths[2][4096];
    static unsigned turn;
    char *path = paths[turn++ % 2];
    snprintf(path, sizeof paths[0], "%s/%s", fuzz_folder(), name);
    return path;
}

static void define_things(rks_raw_writer *writer)
{
    static const char *const names[] = {"main", "solve", "step"};
    for (uint32_t path = 1; path < PATHS; path++) {
        uint32_t module =
            rks_raw_add_module(writer, &(rks_raw_module){RKS_RAW_PYTHON, "a.py", names[path % 3]});
        rks_raw_add_path(writer, (rks_raw_path){path / 2, module, path});
    }
    static const rks_raw_ranks runs[] = {{0, 1, RANKS}};
    for (uint32_t kind = 0; kind + 1 < OBJECTS; kind++)
        rks_raw_add_object(writer, &(rks_raw_object){kind, 0, 10 + kind, "name", 1, 0, runs});
    for (int32_t thread = 0; thread < THREADS; thread++)
        rks_raw_add_thread(writer, thread, 16 + 16 * (uint64_t)thread);
}

static void store_rank(int32_t rank, const step *steps, size_t count)
{
    rks_raw_writer *writer;
    if (rks_raw_writer_open(in_folder(rank ? "raw/1" : "raw/0"), UINT32_MAX, &writer, NULL))
        abort();
    define_things(writer);
    uint64_t now = 64;
    for (const step *s = steps; s < steps + count; s++) {
        now += (uint64_t)s->pause << 20;
        if (s->who % RANKS != rank) continue;
        rks_raw_event event = {.start = now,
                               .end =
                                   s->length == UINT8_MAX ? 0 : now + ((uint64_t)s->length << 18),
                               .bytes = (uint64_t)s->amount << 16,
                               .received = s->amount % PATHS,
                               .path = s->path % PATHS,
                               .object = s->object % OBJECTS,
                               .peer = s->peer % 6 - 3,
                               .tag = s->tag % 4 - 1,
                               .request = s->request % 4,
                               .function = s->function % RKS_RAW_FUNCTIONS,
                               .kind = s->kind % RKS_RAW_KINDS,
                               .flags = s->flags % 128};
        rks_raw_add_events(writer, s->who / RANKS % THREADS,
                           event.kind == RKS_RAW_SAMPLE ? RKS_RAW_SAMPLES : RKS_RAW_CALLS, &event,
                           1);
    }
    rks_raw_process process = {.rank = rank,
                               .ranks = RANKS,
                               .fate = count % 2 ? RKS_RAW_KILLED : RKS_RAW_EXITED,
                               .start = 16,
                               .sample_period_ns = 1 << 22};
    (void)rks_raw_commit(writer, &process, (rks_raw_anchor){now + ((uint64_t)1 << 32), 1}, NULL);
    rks_raw_writer_close(writer);
}

/* Whatever the raw events were, the archive's calls must nest. */
static void check_nesting(rks_trace *trace)
{
    rks_calls *calls;
    if (rks_calls_open(trace, &calls, NULL)) abort();
    for (uint32_t location = 0; location < rks_trace_defs(trace)->location_count; location++) {
        rks_batch batch;
        if (rks_calls_start(calls, location, NULL)) abort();
        while (rks_calls_next(calls, &batch, NULL) == RKS_OK && batch.count > 0)
            if (batch.repairs && memchr(batch.repairs, RKS_REPAIR_CLOSED, batch.count)) abort();
        if (rks_calls_dropped(calls) || rks_trace_is_damaged(trace, location)) abort();
    }
    rks_calls_close(calls);
}

static void read_archive(rks_context *ctx)
{
    rks_trace *trace;
    rks_report *report;
    if (rks_otf2_open(ctx, in_folder("out"), &trace, NULL) != RKS_OK) return;
    check_nesting(trace);
    if (rks_report_open(&report, NULL) == RKS_OK)
        (void)rks_report_hang(rks_trace_defs(trace), report, NULL);
    rks_report_close(report);
    rks_trace_close(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    rks_folder_remove(in_folder("raw"));
    rks_folder_remove(in_folder("out"));
    if (rks_folder_create(in_folder("raw"), 0700, NULL)) abort();
    for (int32_t rank = 0; rank < RANKS; rank++)
        store_rank(rank, (const step *)bytes, size / sizeof(step));
    rks_context *ctx = fuzz_context();
    if (rks_archive_snapshot(ctx, fuzz_folder(), in_folder("out"), NULL) == RKS_OK)
        read_archive(ctx);
    rks_context_close(ctx);
    return 0;
}
