#include "serve/shown.h"

#include "analysis/trace/analysis.h"
#include "formats/pv3d/ext/read.h"
#include "formats/pv3d/ext/write.h"
#include "report/tree.h"
#include <string.h>

enum { BATCHES_BEFORE_MPI_INIT = 64 };

bool rks_shown_is_ready(const rks_context *ctx, const rks_shown *shown)
{
    if (shown->kind != &rks_pv3d_kind || rks_setting(ctx, "align-clocks")) return false;
    rks_ext_file *file;
    bool is_ready = rks_ext_open(shown->input, &file, NULL) == RKS_OK && file;
    rks_ext_close(file);
    return is_ready;
}

static double find_mpi_ready(const rks_defs *defs, const rks_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->kinds[i] != RKS_EVENT_LEAVE || batch->args[i] >= defs->region_count) continue;
        if (defs->regions[batch->args[i]].role == RKS_ROLE_MPI_INIT)
            return (double)(int64_t)(batch->times[i] - defs->origin) /
                   (double)defs->ticks_per_second;
    }
    return -1;
}

static rks_status take_bearings(rks_trace *trace, rks_bearings *bearings, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    *bearings = (rks_bearings){defs->wall_origin_ns, -1};
    if (defs->location_count == 0) return RKS_OK;
    rks_reader *reader;
    RKS_TRY(rks_reader_open(trace, &reader, err));
    rks_status status = rks_reader_start(reader, 0, err);
    for (int i = 0; i < BATCHES_BEFORE_MPI_INIT && status == RKS_OK; i++) {
        rks_batch batch;
        status = rks_reader_next(reader, &batch, err);
        if (status != RKS_OK || batch.count == 0) break;
        bearings->mpi_ready_s = find_mpi_ready(defs, &batch);
        if (bearings->mpi_ready_s >= 0) break;
    }
    rks_reader_close(reader);
    return status;
}

static rks_status save_report(rks_context *ctx, const rks_shown *shown, const char *path,
                              rks_error *err)
{
    rks_report *report;
    RKS_TRY(rks_explain(ctx, &shown->input, 1, &report, err));
    rks_status status = rks_report_save(report, RKS_REPORT_JSON, path, err);
    rks_report_close(report);
    return status;
}

/* An input whose report can still be made is shown without a timeline. */
static rks_status do_without_timeline(rks_context *ctx, rks_shown *shown, const rks_error *why,
                                      const char *report_path, rks_error *err)
{
    if (why->status != RKS_ERR_FORMAT || !shown->kind->explain)
        return rks_fail(err, why->status, "%s", why->message);
    snprintf(shown->why_no_timeline, sizeof shown->why_no_timeline, "%s", why->message);
    return save_report(ctx, shown, report_path, err);
}

rks_status rks_shown_convert(rks_context *ctx, rks_shown *shown, const char *path,
                             const char *report_path, rks_error *err)
{
    rks_trace *trace;
    rks_error why;
    shown->has_timeline = rks_input_open_trace(ctx, shown->input, &trace, &why) == RKS_OK;
    if (!shown->has_timeline) return do_without_timeline(ctx, shown, &why, report_path, err);
    shown->lossy = rks_trace_is_lossy(trace) && !shown->kind->explain;
    rks_status status = take_bearings(trace, &shown->bearings, err);
    if (status == RKS_OK && path) status = rks_ext_save(ctx, trace, path, err);
    rks_trace_close(trace);
    return status;
}

bool rks_shown_has_overlay(const rks_shown *shown)
{
    return shown->has_timeline && !shown->lossy && !shown->kind->explain;
}

static rks_status analyse(rks_context *ctx, const rks_shown *shown, rks_report *report,
                          const char *overlay_path, rks_error *err)
{
    rks_trace *trace;
    rks_trace *overlay = NULL;
    RKS_TRY(rks_input_open_trace(ctx, shown->input, &trace, err));
    rks_status status = rks_analysis_overlay(ctx, trace, report, &overlay, err);
    rks_trace_close(trace);
    if (status == RKS_OK)
        status = rks_report_finish(report, shown->kind->name, !rks_context_damaged(ctx), err);
    if (status == RKS_OK) status = rks_ext_save(ctx, overlay, overlay_path, err);
    rks_trace_close(overlay);
    return status;
}

rks_status rks_shown_save_analysis(rks_context *ctx, const rks_shown *shown,
                                   const char *report_path, const char *overlay_path,
                                   rks_error *err)
{
    if (!rks_shown_has_overlay(shown)) return save_report(ctx, shown, report_path, err);
    rks_report *report;
    RKS_TRY(rks_report_open(&report, err));
    rks_status status = analyse(ctx, shown, report, overlay_path, err);
    if (status == RKS_OK) status = rks_report_save(report, RKS_REPORT_JSON, report_path, err);
    rks_report_close(report);
    return status;
}
