#include "serve/served.h"

#include "formats/pv3d/ext/read.h"
#include "formats/pv3d/ext/write.h"
#include <string.h>
#include <unistd.h>

static const char *const endings[] = {"pv3dbin", "report", "overlay"};

static rks_status fail_changed(rks_served *run, rks_error *err)
{
    run->has_changed = true;
    return rks_fail(err, RKS_ERR_IO,
                    "The input changed after it was opened: %s was replaced, written to or "
                    "removed. Start rankscope view again.",
                    run->shown.title);
}

rks_status rks_served_check_input(rks_served *run, rks_error *err)
{
    rks_identity now;
    rks_status status = rks_identity_of(run->job, &run->shown.input, &now, NULL);
    if (status == RKS_ERR_MEMORY) return rks_fail_memory(err);
    bool is_same = status == RKS_OK && strcmp(now.hex, run->identity.hex) == 0;
    return is_same ? RKS_OK : fail_changed(run, err);
}

rks_status rks_served_check_timeline(rks_served *run, rks_error *err)
{
    struct stat now;
    const struct stat *then = &run->timeline;
    bool is_same = fstat(run->files[RKS_PART_TIMELINE], &now) == 0 &&
                   now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
                   now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
    return is_same ? RKS_OK : fail_changed(run, err);
}

/* A change is the likely cause of any failure to read the input, so it is the better message. */
static rks_status after_reading(rks_served *run, rks_status status, rks_error *err)
{
    if (status == RKS_ERR_CANCELLED) return status;
    RKS_TRY(rks_served_check_input(run, err));
    return status;
}

static void set_timeline(rks_served *run, int fd)
{
    if (fstat(fd, &run->timeline) == 0) run->shown.timeline_size = (uint64_t)run->timeline.st_size;
    run->files[RKS_PART_TIMELINE] = fd;
}

static bool recall(rks_served *run, rks_context *user)
{
    int fd = rks_cache_open(run->cache, &run->identity, endings[RKS_PART_TIMELINE]);
    int notes = fd >= 0 ? rks_cache_open(run->cache, &run->identity, "notes") : -1;
    bool is_whole = notes >= 0 && rks_notes_recall(notes, &run->shown, user);
    if (notes >= 0) close(notes);
    if (is_whole)
        set_timeline(run, fd);
    else if (fd >= 0)
        close(fd);
    return is_whole;
}

/* Whether the input is a PV3D file that the viewer can read as it is. */
static bool is_ready(const rks_served *run)
{
    const rks_input *input = &run->shown.input;
    if (input->kind != &rks_pv3d_kind || rks_setting(run->job, "align-clocks")) return false;
    rks_ext_file *file;
    bool has_extensions = rks_ext_open(input->paths[0], &file, NULL) == RKS_OK && file;
    bool needs_aligning = has_extensions && rks_ext_scalar(&file->directory, "clocks_apart") &&
                          !rks_setting(run->job, "raw-clocks");
    rks_ext_close(file);
    return has_extensions && !needs_aligning;
}

static void close_trace(rks_served *run)
{
    rks_trace_close(run->trace);
    run->trace = NULL;
}

static rks_status open_ready(rks_served *run, rks_error *err)
{
    int fd;
    RKS_TRY(rks_file_open(run->shown.input.paths[0], &fd, NULL, err));
    set_timeline(run, fd);
    RKS_TRY(rks_shown_open_trace(run->job, &run->shown, &run->trace, err));
    rks_trace_keep_clocks(run->trace);
    RKS_TRY(rks_shown_find_anchors(&run->shown, run->trace, err));
    rks_context_on_warning(run->job, NULL, NULL);
    return rks_served_check_input(run, err);
}

rks_status rks_served_open(rks_served *run, rks_context *job, rks_context *user, rks_error *err)
{
    run->job = job;
    run->shown.has_sources = true;
    for (rks_part part = 0; part < RKS_PARTS; part++)
        run->files[part] = -1;
    rks_shown_set_title(&run->shown);
    RKS_TRY(rks_identity_of(job, &run->shown.input, &run->identity, err));
    bool needs_no_cache = is_ready(run);
    if (!needs_no_cache && recall(run, user)) {
        rks_cache_trim(run->cache, &run->identity);
        return RKS_OK;
    }
    RKS_TRY(rks_notes_begin(&run->notes, job, user, err));
    if (needs_no_cache) return open_ready(run, err);
    RKS_TRY(rks_cache_prepare(run->cache, err));
    RKS_TRY(rks_shown_open_trace(job, &run->shown, &run->trace, err));
    /* With no timeline, only the report can show whether the input is any good. */
    return run->trace ? RKS_OK : rks_served_analyse(run, err);
}

void rks_served_release(rks_served *run)
{
    for (rks_part part = 0; run->job && part < RKS_PARTS; part++)
        if (run->files[part] >= 0) close(run->files[part]);
    close_trace(run);
    rks_notes_release(&run->notes);
    rks_context_close(run->job);
}

rks_status rks_served_preview(rks_served *run, rks_error *err)
{
    if (!run->trace || run->files[RKS_PART_TIMELINE] >= 0) return RKS_OK;
    rks_shown *shown = &run->shown;
    rks_cache_path draft = rks_cache_draft(run->cache);
    rks_context *silent;
    int fd = -1;
    if (rks_trace_defs(run->trace)->location_count == 0) return RKS_OK;
    RKS_TRY(rks_shown_find_anchors(shown, run->trace, err));
    RKS_TRY(rks_context_copy(run->job, &silent, err));
    rks_status status = rks_preview_save(silent, run->trace, draft.text, &shown->preview, err);
    if (status == RKS_OK) status = rks_file_open(draft.text, &fd, &shown->preview.size, err);
    run->files[RKS_PART_PREVIEW] = fd;
    unlink(draft.text);
    rks_context_close(silent);
    return status;
}

static rks_status keep_notes(rks_served *run, rks_error *err)
{
    int fd;
    rks_cache_path draft = rks_cache_draft(run->cache);
    RKS_TRY(rks_notes_save(&run->notes, &run->shown, draft.text, err));
    RKS_TRY(rks_cache_add(run->cache, &run->identity, "notes", &draft, &fd, err));
    close(fd);
    return RKS_OK;
}

static rks_status keep(rks_served *run, rks_part part, const rks_cache_path *draft, rks_error *err)
{
    int fd;
    RKS_TRY(rks_cache_add(run->cache, &run->identity, endings[part], draft, &fd, err));
    if (run->files[part] < 0)
        run->files[part] = fd;
    else
        close(fd);
    return RKS_OK;
}

static rks_status keep_analysis(rks_served *run, rks_report *report, const rks_cache_path *overlay,
                                rks_error *err)
{
    rks_cache_path text = rks_cache_draft(run->cache);
    if (overlay) RKS_TRY(keep(run, RKS_PART_OVERLAY, overlay, err));
    RKS_TRY(rks_report_save(report, RKS_REPORT_JSON, text.text, err));
    return keep(run, RKS_PART_REPORT, &text, err);
}

/* `*report` stays NULL if the run has no overlay, or only its analysis passes a limit. */
static rks_status write_timeline(rks_served *run, const char *path, const char *overlay_path,
                                 rks_report **report, rks_error *err)
{
    RKS_TRY(rks_input_align(run->job, run->trace, err));
    if (rks_shown_has_overlay(&run->shown)) {
        rks_status status =
            rks_shown_analyse(run->job, &run->shown, run->trace, path, overlay_path, report, err);
        if (status != RKS_ERR_LIMIT) return status;
        rks_trace_keep_clocks(run->trace);
    }
    return rks_ext_save(run->job, run->trace, path, err);
}

rks_status rks_served_convert(rks_served *run, rks_error *err)
{
    if (!run->trace || run->files[RKS_PART_TIMELINE] >= 0) return RKS_OK;
    /* Before too, because a full cache may be what fills a small home. */
    rks_cache_trim(run->cache, &run->identity);
    rks_cache_path draft = rks_cache_draft(run->cache);
    rks_cache_path overlay = rks_cache_draft(run->cache);
    rks_report *report = NULL;
    int fd = -1;
    rks_status status = write_timeline(run, draft.text, overlay.text, &report, err);
    if (status == RKS_OK) status = rks_shown_find_anchors(&run->shown, run->trace, err);
    rks_context_on_warning(run->job, NULL, NULL);
    status = after_reading(run, status, err);
    if (status == RKS_OK) status = keep_notes(run, err);
    if (status == RKS_OK)
        status =
            rks_cache_add(run->cache, &run->identity, endings[RKS_PART_TIMELINE], &draft, &fd, err);
    if (status == RKS_OK) set_timeline(run, fd);
    if (status == RKS_OK && report) status = keep_analysis(run, report, &overlay, err);
    rks_report_close(report);
    unlink(overlay.text);
    unlink(draft.text);
    if (!rks_shown_has_overlay(&run->shown)) close_trace(run);
    rks_cache_trim(run->cache, &run->identity);
    return status;
}

/* Through the descriptor, since the file may have left the cache, and under the input's name. */
static rks_status open_timeline(rks_served *run, rks_context *ctx, rks_trace **trace,
                                rks_error *err)
{
    rks_ext_file *file;
    *trace = NULL;
    RKS_TRY(rks_served_check_timeline(run, err));
    RKS_TRY(rks_ext_open_descriptor(run->files[RKS_PART_TIMELINE], run->shown.input.paths[0], &file,
                                    err));
    RKS_TRY(file ? rks_ext_open_trace(ctx, file, trace, err) : fail_changed(run, err));
    rks_trace_keep_clocks(*trace);
    return RKS_OK;
}

static rks_status explain_input(rks_served *run, rks_context *ctx, rks_report **report,
                                rks_error *err)
{
    RKS_TRY(rks_served_check_input(run, err));
    return after_reading(run, rks_shown_explain(ctx, &run->shown, NULL, report, err), err);
}

static rks_status analyse_trace(rks_served *run, const char *overlay_path, rks_report **report,
                                rks_error *err)
{
    rks_status status = RKS_OK;
    if (run->trace) {
        status =
            rks_shown_analyse(run->job, &run->shown, run->trace, NULL, overlay_path, report, err);
        close_trace(run);
        status = after_reading(run, status, err);
        if (!run->has_changed) return status;
        rks_report_close(*report);
        *report = NULL;
    }
    rks_context *ctx;
    rks_trace *trace;
    RKS_TRY(rks_context_copy(run->job, &ctx, err));
    rks_progress_share(run->job, ctx);
    status = open_timeline(run, ctx, &trace, err);
    if (status == RKS_OK)
        status = rks_shown_analyse(ctx, &run->shown, trace, NULL, overlay_path, report, err);
    if (status == RKS_OK) status = rks_served_check_timeline(run, err);
    /* Such findings come from what the input holds besides its trace. */
    if (run->shown.input.kind->add_findings) status = after_reading(run, status, err);
    rks_trace_close(trace);
    rks_context_close(ctx);
    return status;
}

static bool is_at_hand(rks_served *run, rks_part part)
{
    if (run->files[part] < 0)
        run->files[part] = rks_cache_open(run->cache, &run->identity, endings[part]);
    return run->files[part] >= 0;
}

rks_status rks_served_analyse(rks_served *run, rks_error *err)
{
    bool has_overlay = rks_shown_has_overlay(&run->shown);
    /* A run without a timeline has no notes, so its warnings come from reading it each time. */
    bool may_recall = run->shown.has_timeline || run->files[RKS_PART_REPORT] >= 0;
    if (may_recall && is_at_hand(run, RKS_PART_REPORT) &&
        (!has_overlay || is_at_hand(run, RKS_PART_OVERLAY))) {
        close_trace(run);
        return RKS_OK;
    }
    RKS_TRY(rks_cache_prepare(run->cache, err));
    rks_cache_path overlay = rks_cache_draft(run->cache);
    rks_report *report = NULL;
    rks_status status = has_overlay ? analyse_trace(run, overlay.text, &report, err)
                                    : explain_input(run, run->job, &report, err);
    if (status == RKS_OK) status = keep_analysis(run, report, has_overlay ? &overlay : NULL, err);
    unlink(overlay.text);
    rks_report_close(report);
    rks_cache_trim(run->cache, &run->identity);
    return status;
}

rks_status rks_served_select(rks_served *run, rks_context *ctx, rks_report **report, rks_error *err)
{
    *report = NULL;
    if (!rks_shown_has_overlay(&run->shown)) return explain_input(run, ctx, report, err);
    rks_trace *trace;
    RKS_TRY(open_timeline(run, ctx, &trace, err));
    rks_status status = rks_shown_explain(ctx, &run->shown, trace, report, err);
    rks_trace_close(trace);
    return status == RKS_OK ? rks_served_check_timeline(run, err) : status;
}
