#include "record/archive/archive.h"

#include "base/file.h"
#include "base/parallel.h"
#include "base/text.h"
#include "record/archive/convert.h"
#include "record/archive/merge.h"
#include <stdlib.h>
#include <string.h>

/* Beside the raw files, so that they go together. */
#define PARTS RKS_RAW_FOLDER "/parts"
#define STAGING RKS_RAW_FOLDER "/archive"

typedef struct finisher {
    rks_context *ctx;
    const char *folder;
    const char *parts_folder;
    rks_listing raw;
    rks_process_part *parts; /* one for each of `raw`; its folder is NULL if it stored nothing */
    const rks_omissions *omissions;
    rks_arena texts;
} finisher;

static const char *part_path(rks_arena *texts, const char *parts_folder, const char *defs_path)
{
    return rks_arena_printf(texts, "%s/%s.part", parts_folder, basename(defs_path));
}

/* A rank that exits without MPI_Finalize did not finish: MPI ends ranks that way when the job is
 * aborted, and so do some signal handlers. Only the events show it. */
static rks_status convert_opened(rks_context *ctx, rks_raw *raw, const rks_omissions *omissions,
                                 const char *part, rks_error *err)
{
    rks_part_head head;
    RKS_TRY(rks_convert_process(ctx, raw, omissions, part, err));
    RKS_TRY(rks_part_load_head(part, &head, err));
    bool is_whole = !head.is_damaged && (omissions || !head.has_gaps);
    if (raw->process.fate != RKS_RAW_EXITED || !is_whole || !head.began_mpi || head.ended_mpi)
        return RKS_OK;
    raw->process.fate = RKS_RAW_KILLED;
    rks_folder_remove(part);
    RKS_TRY(rks_folder_create(part, 0777, err));
    return rks_convert_process(ctx, raw, omissions, part, err);
}

/* The summary is written last, so a part that has one is whole. */
static rks_status convert(rks_context *ctx, const char *defs_path, const rks_omissions *omissions,
                          const char *part, bool *has_events, rks_error *err)
{
    rks_raw *raw;
    RKS_TRY(rks_raw_open(defs_path, &raw, err));
    *has_events = raw && raw->thread_count > 0;
    rks_folder_remove(part);
    rks_status status = *has_events ? rks_folder_create(part, 0777, err) : RKS_OK;
    if (status == RKS_OK && *has_events) status = convert_opened(ctx, raw, omissions, part, err);
    if (status != RKS_OK) rks_folder_remove(part);
    rks_raw_close(raw);
    return status;
}

rks_status rks_archive_add_process(rks_context *ctx, const char *folder, const char *defs_path,
                                   rks_error *err)
{
    rks_arena texts = {0};
    const char *parts = rks_arena_printf(&texts, "%s/" PARTS, folder);
    const char *part = parts ? part_path(&texts, parts, defs_path) : NULL;
    bool has_events;
    rks_status status =
        part ? convert(ctx, defs_path, NULL, part, &has_events, err) : rks_fail_memory(err);
    rks_arena_release(&texts);
    return status;
}

static rks_status make_part(void *job, size_t task, unsigned worker, rks_error *err)
{
    (void)worker;
    finisher *f = job;
    rks_process_part *part = &f->parts[task];
    if (!part->folder) return RKS_OK;
    bool has_events = true;
    if (f->omissions || rks_part_load_head(part->folder, &part->head, NULL) != RKS_OK) {
        rks_error failure;
        rks_status status = convert(f->ctx, f->raw.paths.items[task], f->omissions, part->folder,
                                    &has_events, &failure);
        if (status == RKS_ERR_FORMAT && f->raw.paths.count > 1)
            rks_warn_damage(f->ctx, "%s", failure.message);
        else if (status != RKS_OK)
            return rks_error_pass(&failure, err);
        has_events &= status == RKS_OK;
        if (has_events) RKS_TRY(rks_part_load_head(part->folder, &part->head, err));
    }
    if (!has_events) *part = (rks_process_part){0};
    rks_progress_add(f->ctx, 1);
    return RKS_OK;
}

static rks_status make_parts(finisher *f, rks_error *err)
{
    rks_progress_begin(f->ctx, "Reading the recording", f->raw.paths.count);
    return rks_parallel(f->ctx, rks_workers(f->ctx), f->raw.paths.count, make_part, f, err);
}

static rks_status survey(finisher *f, size_t index, rks_omissions *omissions, rks_error *err)
{
    rks_raw *raw;
    RKS_TRY(rks_raw_open(f->raw.paths.items[index], &raw, err));
    rks_status status = raw ? rks_survey_gaps(f->ctx, raw, omissions, err) : RKS_OK;
    rks_raw_close(raw);
    return status;
}

/* What one rank dropped, its partners must leave out, so all are converted again. */
static rks_status mend_gaps(finisher *f, rks_error *err)
{
    rks_omissions omissions = {0};
    rks_status status = RKS_OK;
    for (size_t at = 0; at < f->raw.paths.count && status == RKS_OK; at++) {
        if (!f->parts[at].head.has_gaps) continue;
        f->omissions = &omissions;
        status = survey(f, at, &omissions, err);
    }
    rks_omissions_settle(&omissions);
    if (status == RKS_OK && f->omissions) status = make_parts(f, err);
    f->omissions = NULL;
    rks_omissions_release(&omissions);
    return status;
}

static rks_status join_parts(finisher *f, const char *output, rks_error *err)
{
    size_t count = 0;
    for (size_t at = 0; at < f->raw.paths.count; at++)
        if (f->parts[at].folder) f->parts[count++] = f->parts[at];
    if (count == 0)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: no process has recorded anything; the job has not started yet, or its "
                        "program is linked statically",
                        f->folder);
    rks_placement placement = {0};
    rks_status status = rks_place(f->parts, count, f->folder, &placement, err);
    if (status == RKS_OK) status = rks_merge_parts(f->ctx, &placement, f->folder, output, err);
    free(placement.seats.items);
    return status;
}

static rks_status write_archive(finisher *f, const char *output, rks_error *err)
{
    if (!f->parts_folder || !output) return rks_fail_memory(err);
    RKS_TRY(rks_raw_list(f->folder, &f->raw, err));
    if (!(f->parts = calloc(f->raw.paths.count + 1, sizeof *f->parts))) return rks_fail_memory(err);
    for (size_t at = 0; at < f->raw.paths.count; at++)
        if (!(f->parts[at].folder = part_path(&f->texts, f->parts_folder, f->raw.paths.items[at])))
            return rks_fail_memory(err);
    RKS_TRY(make_parts(f, err));
    RKS_TRY(mend_gaps(f, err));
    return join_parts(f, output, err);
}

static void release(finisher *f)
{
    if (f->parts_folder) rks_folder_remove(f->parts_folder);
    free(f->parts);
    rks_listing_release(&f->raw);
    rks_arena_release(&f->texts);
}

/* The anchor comes last, since readers take it as the sign that the archive is whole. */
static rks_status publish(finisher *f, const char *staging, rks_error *err)
{
    static const char *const names[] = {RKS_ARCHIVE_NAME, RKS_ARCHIVE_NAME ".def",
                                        RKS_ARCHIVE_ANCHOR};
    const char *raw = rks_arena_printf(&f->texts, "%s/" RKS_RAW_FOLDER, f->folder);
    for (size_t at = 0; at < RKS_COUNT(names); at++) {
        const char *from = rks_arena_printf(&f->texts, "%s/%s", staging, names[at]);
        const char *to = rks_arena_printf(&f->texts, "%s/%s", f->folder, names[at]);
        if (!from || !to || !raw) return rks_fail_memory(err);
        if (at == 0) rks_folder_remove(to);
        if (rename(from, to) != 0) return rks_fail_errno(err, "cannot write %s", to);
    }
    rks_folder_remove(raw);
    return RKS_OK;
}

rks_status rks_archive_finish(rks_context *ctx, const char *folder, rks_error *err)
{
    finisher f = {ctx, folder};
    f.parts_folder = rks_arena_printf(&f.texts, "%s/" PARTS, folder);
    const char *staging = rks_arena_printf(&f.texts, "%s/" STAGING, folder);
    if (staging) rks_folder_remove(staging);
    rks_status status = write_archive(&f, staging, err);
    if (status == RKS_OK) status = publish(&f, staging, err);
    if (staging) rks_folder_remove(staging);
    release(&f);
    return status;
}

rks_status rks_archive_snapshot(rks_context *ctx, const char *folder, const char *output,
                                rks_error *err)
{
    finisher f = {ctx, folder};
    f.parts_folder = rks_arena_printf(&f.texts, "%s/parts", output);
    rks_status status = write_archive(&f, output, err);
    release(&f);
    return status;
}
