/* `fleet add`, in rounds. While all threads of all processes read one batch of logs, process 0 also
 * writes the batch before it and lists the one after. Logs enter the store in the order of the
 * walk, however many share the work.
 *
 * A quarter of the memory is for the digests of a batch, and the threads share the rest equally. A
 * log that needs more than a share is read again by fewer threads, and at last alone with all the
 * memory that is free. Only then does it count as too large. */
#include <rankscope/fleet.h>

#include "analysis/fleet/walk.h"
#include "analysis/fleet/writer.h"
#include "base/budget.h"
#include "base/parallel.h"
#include "base/team.h"
#include "base/text.h"
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

enum { USUAL_MOST_FILES = 1000, BATCH_LOGS = 256, BATCH_FILES = BATCH_LOGS * USUAL_MOST_FILES };
enum { LOGS_PER_PROCESS = 16 };
/* A file's row and name, in the four copies of a digest that can exist at once. */
enum { BYTES_PER_FILE = 1000 };
/* For SQLite and its cache. */
enum { FIXED_MEMORY = 6 << 20 };

typedef struct request {
    const char *path;
    rks_fleet_stamp known;
    rks_fleet_bytes digest;
    bool is_done;
} request;

typedef struct adding {
    rks_context *ctx;
    unsigned rank, size, threads;
    size_t batch_logs;
    rks_io_choices choices;
    rks_fleet_reader *readers;
    RKS_ARRAY(request) requests; /* this process's part of the batch */
    /* Process 0 alone. */
    rks_fleet_walk walk;
    rks_fleet_writer writer;
    rks_fleet_bytes listed; /* the next batch: stamps and paths */
    rks_parcels digests;    /* of the last batch; log i came from process i % size */
    rks_cursor *cursors;
    uint64_t outdated; /* logs, at the end */
} adding;

static rks_status list_batch(adding *job, rks_error *err)
{
    const char *store = sqlite3_db_filename(job->writer.store.db, "main");
    job->listed.count = 0;
    for (size_t count = 0; count < job->batch_logs;) {
        const char *path;
        RKS_TRY(rks_fleet_walk_next(&job->walk, &path, err));
        if (!path && rks_setting(job->ctx, "rejudge")) path = rks_fleet_next_outdated(&job->writer);
        if (!path) break;
        /* As in `fleet add STORE *`. Opening it again would also drop its locks. */
        if (strcmp(path, store) == 0) continue;
        rks_fleet_stamp known = rks_fleet_stamp_of(&job->writer, path);
        if (!rks_fleet_append(&job->listed, &known, sizeof known) ||
            !rks_fleet_append_text(&job->listed, path))
            return rks_fail_memory(err);
        count++;
    }
    return rks_fleet_check(&job->writer.store, err);
}

static void write_batch(adding *job)
{
    const rks_parcels *from = &job->digests;
    if (!from->starts || from->starts[job->size] == 0) return;
    for (unsigned p = 0; p < job->size; p++)
        job->cursors[p] =
            rks_cursor_over(from->bytes + from->starts[p], from->starts[p + 1] - from->starts[p]);
    for (unsigned p = 0; rks_cursor_left(&job->cursors[p]); p = (p + 1) % job->size)
        rks_fleet_write(&job->writer, &job->cursors[p]);
}

static rks_status read_log(void *user, size_t task, unsigned worker, rks_error *err)
{
    adding *job = user;
    request *log = &job->requests.items[task];
    if (log->is_done) return RKS_OK;
    log->digest.count = 0;
    RKS_TRY(rks_fleet_digest(&job->readers[worker], log->path, log->known, &log->digest, err));
    log->is_done = !job->readers[worker].lacked_memory;
    return RKS_OK;
}

static rks_status work(void *user, size_t task, unsigned worker, rks_error *err)
{
    adding *job = user;
    if (task > 0) return read_log(job, task - 1, worker, err);
    if (job->rank > 0) return RKS_OK;
    if (job->digests.starts) {
        write_batch(job);
        RKS_TRY(rks_fleet_commit(&job->writer, false, err));
    }
    return list_batch(job, err);
}

static bool take_requests(adding *job, rks_cursor batch)
{
    for (size_t i = 0; rks_cursor_left(&batch); i++) {
        request log = {0};
        rks_fleet_take(&batch, &log.known, sizeof log.known);
        log.path = rks_fleet_take_text(&batch);
        if (i % job->size == job->rank && !rks_array_push(&job->requests, log)) return false;
    }
    return true;
}

static void share_memory(adding *job, uint64_t held, unsigned threads)
{
    uint64_t memory = rks_budget_share(job->ctx, RKS_USE_WHOLE_JOB);
    job->choices.memory = (memory - RKS_MIN(held + FIXED_MEMORY, memory - memory / 4)) / threads;
}

static rks_status read_large_logs(adding *job, rks_error *err)
{
    for (unsigned threads = job->threads;;) {
        uint64_t held = job->digests.starts ? job->digests.starts[job->size] : 0;
        size_t left = 0;
        for (size_t i = 0; i < job->requests.count; i++) {
            held += job->requests.items[i].digest.capacity;
            left += !job->requests.items[i].is_done;
        }
        if (left == 0) return RKS_OK;
        threads = (unsigned)RKS_MIN(left, (threads + 3) / 4);
        /* What one thread has freed is otherwise of no use to another. */
        malloc_trim(0);
        share_memory(job, held, threads);
        RKS_TRY(rks_parallel(job->ctx, threads, job->requests.count, read_log, job, err));
        malloc_trim(0);
        if (threads == 1) return RKS_OK;
    }
}

static rks_status read_batch(adding *job, rks_cursor batch, rks_error *err)
{
    share_memory(job, rks_budget_share(job->ctx, RKS_USE_INPUT_SORT), job->threads);
    rks_status status =
        take_requests(job, batch)
            ? rks_parallel(job->ctx, job->threads, job->requests.count + 1, work, job, err)
            : rks_fail_memory(err);
    if (status == RKS_OK) status = read_large_logs(job, err);
    rks_fleet_bytes joined = {0};
    for (size_t i = 0; i < job->requests.count; i++) {
        rks_fleet_bytes *digest = &job->requests.items[i].digest;
        if (status == RKS_OK && !rks_fleet_append(&joined, digest->items, digest->count))
            status = rks_fail_memory(err);
        free(digest->items);
    }
    job->requests.count = 0;
    rks_parcels_release(&job->digests);
    job->digests = (rks_parcels){0};
    if (status == RKS_OK)
        status = rks_team_gather(job->ctx, joined.items, joined.count, &job->digests, err);
    free(joined.items);
    return status;
}

static rks_status run_rounds(adding *job, rks_error *err)
{
    for (bool more = true; more;) {
        rks_parcels batch = {0};
        rks_status status =
            rks_team_gather_all(job->ctx, job->listed.items, job->listed.count, &batch, err);
        more = status == RKS_OK && batch.starts[1] > 0;
        if (more) status = read_batch(job, rks_cursor_over(batch.bytes, batch.starts[1]), err);
        rks_parcels_release(&batch);
        RKS_TRY(status);
    }
    if (job->rank > 0) return RKS_OK;
    write_batch(job);
    job->outdated = (uint64_t)rks_fleet_outdated_jobs(&job->writer.store);
    return rks_fleet_commit(&job->writer, true, err);
}

static rks_status prepare_readers(adding *job, rks_error *err)
{
    int64_t most_files = USUAL_MOST_FILES;
    RKS_TRY(rks_setting_integer(job->ctx, "most-files", 0, INT32_MAX, &most_files, err));
    RKS_TRY(rks_io_choices_read(job->ctx, &job->choices, err));
    size_t affordable =
        RKS_MIN(BATCH_FILES, rks_budget_share(job->ctx, RKS_USE_INPUT_SORT) / BYTES_PER_FILE) /
        (size_t)RKS_MAX(most_files, USUAL_MOST_FILES);
    job->batch_logs = RKS_MAX(affordable, (size_t)LOGS_PER_PROCESS * job->size);
    job->readers = calloc(job->threads, sizeof *job->readers);
    if (!job->readers) return rks_fail_memory(err);
    for (unsigned i = 0; i < job->threads; i++)
        RKS_TRY(rks_fleet_reader_open(&job->readers[i], job->ctx, &job->choices, (size_t)most_files,
                                      err));
    return RKS_OK;
}

static rks_status prepare_writer(adding *job, const char *store, const char *const *paths,
                                 size_t count, rks_error *err)
{
    const char *list = rks_setting(job->ctx, "paths-from");
    if (count == 0 && !list && !rks_setting(job->ctx, "rejudge"))
        return rks_fail(err, RKS_ERR_USAGE, "fleet add needs a store, then logs or their folders");
    const char *dot = strrchr(store, '.');
    if (dot && strcasecmp(dot, ".darshan") == 0)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: name the store first, as in 'fleet add jobs.db %s'", store, store);
    if (count == 0 && !list && access(store, F_OK) != 0)
        return rks_fail_errno(err, "%s: cannot open", store);
    if (!(job->cursors = calloc(job->size, sizeof *job->cursors))) return rks_fail_memory(err);
    RKS_TRY(rks_fleet_walk_begin(&job->walk, job->ctx, paths, count, list, err));
    RKS_TRY(rks_fleet_writer_open(&job->writer, job->ctx, store, err));
    return list_batch(job, err);
}

static void summarise(const adding *job, const char *store, rks_report *report)
{
    const uint64_t *counts = job->writer.counts;
    const struct {
        const char *key, *label;
        uint64_t count;
    } rows[] = {
        {"added", "Logs added", counts[RKS_FLEET_SOUND] + counts[RKS_FLEET_DAMAGED]},
        {"damaged", "Of those, damaged", counts[RKS_FLEET_DAMAGED]},
        {"known", "Known already", counts[RKS_FLEET_KNOWN]},
        {"rejudged", "Judged anew", counts[RKS_FLEET_REJUDGED]},
        {"outdated", "Still judged by an earlier release", job->outdated},
        {"copies", "Copies of known logs", counts[RKS_FLEET_COPY]},
        {"bad", "Bad logs", counts[RKS_FLEET_BAD]},
        {"forbidden_logs", NULL, counts[RKS_FLEET_FORBIDDEN]},
        {"forbidden_folders", NULL, job->walk.closed_folders},
        {"other_files", "Files not named *.darshan", job->walk.other_files},
    };
    rks_report_title(report, "Fleet store %s", store);
    for (size_t i = 0; i < RKS_COUNT(rows); i++) {
        rks_put_integer(rks_report_data(report), rows[i].key, (int64_t)rows[i].count);
        if (rows[i].label && (i == 0 || rows[i].count))
            rks_fact(rks_report_headline(report), rows[i].label, RKS_UNIT_COUNT,
                     (double)rows[i].count);
    }
    uint64_t logs = counts[RKS_FLEET_FORBIDDEN], folders = job->walk.closed_folders;
    if (logs || folders)
        rks_fact_text(rks_report_headline(report), "You may not read", "%s log%s and %s folder%s",
                      rks_count((double)logs).text, logs == 1 ? "" : "s",
                      rks_count((double)folders).text, folders == 1 ? "" : "s");
}

static void release(adding *job)
{
    for (unsigned i = 0; job->readers && i < job->threads; i++)
        rks_context_close(job->readers[i].ctx);
    free(job->readers);
    free(job->requests.items);
    free(job->listed.items);
    free(job->cursors);
    rks_parcels_release(&job->digests);
    rks_io_choices_release(&job->choices);
    rks_fleet_walk_release(&job->walk);
    rks_fleet_close(&job->writer.store);
}

rks_status rks_fleet_add(rks_context *ctx, const char *store, const char *const *paths,
                         size_t count, rks_report **summary, rks_error *err)
{
    adding job = {ctx, rks_team_rank(ctx), rks_team_size(ctx), rks_workers(ctx)};
    rks_report *report = NULL;
    rks_status status = rks_report_open(&report, err);
    if (status == RKS_OK) status = prepare_readers(&job, err);
    if (status == RKS_OK && job.rank == 0) status = prepare_writer(&job, store, paths, count, err);
    if (status == RKS_OK) status = run_rounds(&job, err);
    if (status == RKS_OK) {
        summarise(&job, store, report);
        status = rks_report_finish(report, "fleet-add", !rks_context_damaged(ctx), err);
    }
    release(&job);
    status = rks_team_finish(ctx, status, err);
    if (status != RKS_OK || !summary) rks_report_close(report);
    if (summary) *summary = status == RKS_OK ? report : NULL;
    return status;
}
