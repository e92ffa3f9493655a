#include "record/tracing.h"

#include "base/file.h"
#include "record/archive/archive.h"
#include "record/drain/folder.h"
#include "record/drain/reader.h"
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A running process commits every second. Nodes' clocks may differ, but not by an hour. */
enum { QUIET_S = 3, LONG_AGO_S = 3600 };

static bool is_asked(const rks_context *ctx)
{
    return rks_setting(ctx, "trace") || rks_setting(ctx, "trace-size") ||
           rks_setting(ctx, "trace-memory");
}

rks_status rks_tracing_prepare(rks_tracing *tracing, char *const *command, const char **output,
                               rks_arena *arena, rks_error *err)
{
    if (!is_asked(tracing->ctx)) return RKS_OK;
    RKS_TRY(rks_setting_size(tracing->ctx, "trace-size", &tracing->size_limit, err));
    if (*output && (!**output || strcmp(*output, "-") == 0))
        return rks_fail(err, RKS_ERR_USAGE, "with --trace, -o needs the name of a folder");
    rks_session launch;
    const char *folder;
    if (!rks_session_describe(&launch, command, "/", RKS_TARGET_FOLDER))
        return rks_fail_errno(err, "cannot describe the job");
    RKS_TRY(rks_trace_folder_claim(*output, &launch, command[0], arena, &folder, err));
    tracing->folder = folder;
    tracing->rank = launch.rank;
    *output = rks_arena_printf(arena, "%s/" RKS_TRACE_LOG, folder);
    return *output ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_tracing_start(rks_tracing *tracing, const rks_session *session, rks_error *err)
{
    if (!tracing->folder) return RKS_OK;
    return rks_drain_start(tracing->ctx, session, tracing->folder, tracing->size_limit,
                           &tracing->drain, err);
}

void rks_tracing_give_up(rks_tracing *tracing)
{
    if (!tracing->folder || tracing->is_finished) return;
    rks_listing stored = {0};
    rks_drain_stop(tracing->drain, -1, &stored);
    rks_listing_release(&stored);
    rks_trace_folder_give_up(tracing->folder, tracing->rank);
    *tracing = (rks_tracing){tracing->ctx};
}

/* A process that fails to convert here is tried again at the end, which then tells why. */
static void convert_own_processes(rks_tracing *tracing, int wait_status)
{
    rks_listing stored = {0};
    rks_drain_stop(tracing->drain, wait_status, &stored);
    rks_status st = RKS_OK;
    for (size_t i = 0; st == RKS_OK && i < stored.paths.count; i++)
        st = rks_archive_add_process(tracing->ctx, tracing->folder, stored.paths.items[i], NULL);
    rks_listing_release(&stored);
}

static void note_log(void *user, const char *path)
{
    (void)path;
    ((rks_tracing *)user)->wrote_log = true;
}

rks_status rks_tracing_finish_session(rks_tracing *tracing, const rks_session *session,
                                      const rks_finishing *how, int wait_status, rks_error *err)
{
    if (!tracing->folder) return rks_finish_session(how, session->folder, err);
    tracing->is_finished = true;
    convert_own_processes(tracing, wait_status);
    rks_error failure;
    rks_finishing quietly = *how;
    quietly.on_log = note_log;
    quietly.user = tracing;
    quietly.is_traced = true;
    if (rks_finish_session(&quietly, session->folder, &failure) != RKS_OK)
        rks_warn(tracing->ctx, "%s", failure.message);

    /* Where the launcher does not tell the job's size, no rank knows that it is the last. The
     * commands that read the folder then make the archive for themselves. */
    bool has_last = session->rank < 0 || session->ranks > 0;
    if (has_last ? !tracing->wrote_log && session->rank >= 0 : session->rank != 0) return RKS_OK;
    if (has_last && rks_archive_finish(tracing->ctx, tracing->folder, &failure) != RKS_OK)
        rks_warn(tracing->ctx, "%s; the raw trace is kept for: rankscope record --recover '%s'",
                 failure.message, tracing->folder);
    else if (how->on_log)
        how->on_log(how->user, tracing->folder);
    return RKS_OK;
}

bool rks_tracing_is_unfinished(const char *folder)
{
    char path[RKS_SESSION_PATH + 16];
    (void)snprintf(path, sizeof path, "%s/" RKS_RAW_MARKER, folder);
    if (access(path, F_OK) != 0) return false;
    (void)snprintf(path, sizeof path, "%s/" RKS_RAW_FOLDER, folder);
    return rks_is_folder(path);
}

static bool may_run(const rks_raw *raw)
{
    int64_t seen_s = raw->anchors[raw->anchor_count - 1].unix_ns / 1000000000;
    return raw->process.fate == RKS_RAW_RUNNING && time(NULL) - seen_s < LONG_AGO_S;
}

/* The moments that the processes which may still run have reached, added up. */
static rks_status sum_progress(const char *folder, uint64_t *sum, rks_error *err)
{
    rks_listing files = {0};
    rks_status st = rks_raw_list(folder, &files, err);
    *sum = 0;
    for (size_t i = 0; st == RKS_OK && i < files.paths.count; i++) {
        rks_raw *raw;
        st = rks_raw_open(files.paths.items[i], &raw, err);
        if (st == RKS_ERR_FORMAT) st = RKS_OK; /* the archive tells of that */
        if (raw && may_run(raw)) *sum += raw->process.end;
        rks_raw_close(raw);
    }
    rks_listing_release(&files);
    return st;
}

rks_status rks_tracing_recover(const rks_finishing *how, const char *folder, rks_error *err)
{
    uint64_t before;
    RKS_TRY(sum_progress(folder, &before, err));
    uint64_t after = before;
    for (int waited = 0; before && before == after && waited < QUIET_S; waited++) {
        sleep(1);
        RKS_TRY(sum_progress(folder, &after, err));
    }
    if (before != after)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: its job is still running; 'rankscope report' reads it as it is",
                        folder);
    RKS_TRY(rks_archive_finish(how->ctx, folder, err));
    if (how->on_log) how->on_log(how->user, folder);
    return RKS_OK;
}
