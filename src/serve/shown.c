#include "serve/shown.h"

#include "analysis/trace/analysis.h"
#include "base/budget.h"
#include "formats/pv3d/ext/write.h"
#include "report/sources.h"
#include "trace/calls.h"
#include "trace/title.h"
#include <limits.h>
#include <stdlib.h>

enum { BATCHES_BEFORE_MPI_INIT = 64 };

/* The real path also gives "." a name. */
void rks_shown_set_title(rks_shown *shown)
{
    char path[PATH_MAX];
    const char *name = shown->input.paths[0];
    size_t length;
    const char *title = rks_path_title(realpath(name, path) ? path : name, &length);
    int used =
        snprintf(shown->title, sizeof shown->title, "%.*s", (int)RKS_MIN(length, 200), title);
    if (shown->input.count > 1)
        snprintf(shown->title + used, sizeof shown->title - (size_t)used, " and %zu more",
                 shown->input.count - 1);
}

rks_status rks_shown_open_trace(rks_context *ctx, rks_shown *shown, rks_trace **trace,
                                rks_error *err)
{
    const rks_input *input = &shown->input;
    rks_error why;
    shown->has_timeline =
        rks_input_open_unaligned(ctx, input->paths, input->count, trace, &why) == RKS_OK;
    if (shown->has_timeline) {
        shown->lossy = rks_trace_is_lossy(*trace) && !input->kind->explain;
        return RKS_OK;
    }
    if (why.status != RKS_ERR_FORMAT || !input->kind->explain) return rks_error_pass(&why, err);
    snprintf(shown->why_no_timeline, sizeof shown->why_no_timeline, "%s", why.message);
    rks_unalias(ctx, shown->why_no_timeline, sizeof shown->why_no_timeline);
    return RKS_OK;
}

static double find_mpi_ready(const rks_defs *defs, const rks_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->kinds[i] == RKS_EVENT_LEAVE &&
            defs->regions[batch->args[i]].role == RKS_ROLE_MPI_INIT)
            return rks_defs_seconds(defs, (double)(int64_t)(batch->times[i] - defs->origin));
    return -1;
}

rks_status rks_shown_find_anchors(rks_shown *shown, rks_trace *trace, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    rks_anchors *anchors = &shown->anchors;
    *anchors = (rks_anchors){defs->wall_origin_ns, -1};
    if (defs->location_count == 0) return RKS_OK;
    rks_calls *reader;
    RKS_TRY(rks_calls_open(trace, &reader, err));
    rks_status status = rks_calls_start(reader, defs->ranks[0].locations[0], err);
    for (int i = 0; i < BATCHES_BEFORE_MPI_INIT && status == RKS_OK; i++) {
        rks_batch batch;
        status = rks_calls_next(reader, &batch, err);
        if (status != RKS_OK || batch.count == 0) break;
        anchors->mpi_ready_s = find_mpi_ready(defs, &batch);
        if (anchors->mpi_ready_s >= 0) break;
    }
    rks_calls_close(reader);
    return status;
}

bool rks_shown_has_overlay(const rks_shown *shown)
{
    return shown->has_timeline && !shown->lossy && !shown->input.kind->explain;
}

static rks_status settle(const rks_shown *shown, rks_status status, rks_report **report)
{
    if (status != RKS_OK) {
        rks_report_close(*report);
        *report = NULL;
    } else if (shown->has_sources) {
        rks_report_add_sources(*report, shown->input.paths[0]);
    }
    return status;
}

static rks_status finish(rks_context *ctx, const rks_shown *shown, const rks_trace *trace,
                         rks_report *report, rks_error *err)
{
    RKS_TRY(rks_input_add_findings(ctx, &shown->input, trace, report, err));
    rks_report_unalias(report, ctx);
    return rks_report_finish(report, shown->input.kind->name, !rks_context_damaged(ctx), err);
}

rks_status rks_shown_analyse(rks_context *ctx, const rks_shown *shown, rks_trace *trace,
                             const char *timeline_path, const char *overlay_path,
                             rks_report **report, rks_error *err)
{
    rks_trace *overlay = NULL;
    RKS_TRY(rks_report_open(report, err));
    rks_ext_writer *timeline = NULL;
    rks_listener listener;
    rks_budget_keep_pages(ctx);
    rks_status status =
        timeline_path ? rks_ext_writer_open(ctx, trace, timeline_path, &timeline, &listener, err)
                      : RKS_OK;
    if (status == RKS_OK)
        status =
            rks_analysis_overlay(ctx, trace, timeline ? &listener : NULL, *report, &overlay, err);
    if (status == RKS_OK && timeline) status = rks_ext_writer_finish(timeline, err);
    rks_ext_writer_close(timeline);
    if (status == RKS_OK) status = finish(ctx, shown, trace, *report, err);
    if (status == RKS_OK) status = rks_ext_save(ctx, overlay, overlay_path, err);
    rks_trace_close(overlay);
    rks_budget_drop_pages(ctx);
    return settle(shown, status, report);
}

rks_status rks_shown_explain(rks_context *ctx, const rks_shown *shown, rks_trace *trace,
                             rks_report **report, rks_error *err)
{
    const rks_input *input = &shown->input;
    if (!trace)
        return settle(shown, rks_explain(ctx, input->paths, input->count, report, err), report);
    RKS_TRY(rks_report_open(report, err));
    rks_status status = rks_analysis_report(ctx, trace, *report, err);
    if (status == RKS_OK) status = finish(ctx, shown, trace, *report, err);
    return settle(shown, status, report);
}
