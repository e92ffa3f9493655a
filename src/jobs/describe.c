/* The jobs whose result is a report: convert, info, report and diff. */
#include "analysis/trace/analysis.h"
#include "base/output.h"
#include "base/team.h"
#include "base/unpack.h"
#include "formats/pv3d/convert.h"
#include "jobs/guard.h"
#include "jobs/kind_recording.h"
#include "report/tree.h"
#include <stdlib.h>
#include <string.h>

typedef struct request {
    rks_context *ctx;
    rks_job which;
    const char *const *names;
    size_t count;
    const char *output;
    rks_input input;
    rks_report *report;
} request;

static rks_status run(request *job, rks_status (*fill)(request *, rks_error *), rks_report **out,
                      rks_error *err)
{
    const rks_guard guard = {job->ctx, &job->input, job->which == RKS_JOB_CONVERT ? "pv3d" : "csv"};
    rks_output_set_guard(job->ctx, rks_guard_check, &guard);
    rks_status status =
        rks_input_open(job->ctx, job->which, job->names, job->count, &job->input, err);
    if (status == RKS_OK) status = rks_report_open(&job->report, err);
    if (status == RKS_OK) status = fill(job, err);
    if (status == RKS_OK) rks_report_unalias(job->report, job->ctx);
    /* The step tells process 0 of damage that the others met. */
    if (status == RKS_OK) status = rks_team_barrier(job->ctx, err);
    if (status == RKS_OK)
        status = rks_report_finish(job->report, job->input.kind->name,
                                   !rks_context_damaged(job->ctx), err);
    rks_output_set_guard(job->ctx, NULL, NULL);
    if (status != RKS_OK && err) rks_unalias(job->ctx, err->message, sizeof err->message);
    rks_input_release(&job->input);
    status = rks_team_finish(job->ctx, status, err);
    if (status != RKS_OK || !out) rks_report_close(job->report);
    if (out) *out = status == RKS_OK ? job->report : NULL;
    return status;
}

static rks_status fill_convert(request *job, rks_error *err)
{
    /* Beside the input means beside the archive. */
    if (!job->output && job->count > 0 && rks_input_is_unpacked(&job->input, 0)) {
        const char *archive = job->names[0];
        size_t length =
            (size_t)(basename(archive) - archive) + rks_unpacked_length(basename(archive));
        if (!(job->output = rks_arena_text(&job->input.arena, archive, length)))
            return rks_fail_memory(err);
    }
    rks_trace *trace;
    RKS_TRY(rks_input_open_joined(job->ctx, job->input.paths, job->count, &trace, err));
    rks_status status = rks_pv3d_convert(job->ctx, trace, job->output, job->report, err);
    rks_trace_close(trace);
    return status;
}

rks_status rks_convert(rks_context *ctx, const char *input, const char *output,
                       rks_report **summary, rks_error *err)
{
    return rks_convert_run(ctx, &input, 1, output, summary, err);
}

rks_status rks_convert_run(rks_context *ctx, const char *const *inputs, size_t count,
                           const char *output, rks_report **summary, rks_error *err)
{
    return run(&(request){ctx, RKS_JOB_CONVERT, inputs, count, output}, fill_convert, summary, err);
}

static rks_status fill_info(request *job, rks_error *err)
{
    if (job->count > 1 && !job->input.kind->open_joined)
        return rks_fail(err, RKS_ERR_USAGE, "%s is %s, so give one input only", job->names[0],
                        job->input.kind->noun);
    return job->input.kind->info(job->ctx, job->input.paths, job->count, job->report, err);
}

rks_status rks_info(rks_context *ctx, const char *input, rks_report **out, rks_error *err)
{
    return rks_info_run(ctx, &input, 1, out, err);
}

rks_status rks_info_run(rks_context *ctx, const char *const *inputs, size_t count, rks_report **out,
                        rks_error *err)
{
    return run(&(request){ctx, RKS_JOB_INFO, inputs, count}, fill_info, out, err);
}

static rks_status fill_explain(request *job, rks_error *err)
{
    if (job->input.kind->explain)
        return rks_team_rank(job->ctx) == 0 ? job->input.kind->explain(job->ctx, job->input.paths,
                                                                       job->count, job->report, err)
                                            : RKS_OK;
    rks_trace *trace;
    RKS_TRY(rks_input_open_joined(job->ctx, job->input.paths, job->count, &trace, err));
    rks_status status = rks_analysis_report(job->ctx, trace, job->report, err);
    if (status == RKS_OK)
        status = rks_input_add_findings(job->ctx, &job->input, trace, job->report, err);
    rks_trace_close(trace);
    return status;
}

rks_status rks_explain(rks_context *ctx, const char *const *inputs, size_t count, rks_report **out,
                       rks_error *err)
{
    char *found = NULL;
    if (out) *out = NULL;
    if (count == 0 && !rks_setting(ctx, "job") && !rks_setting(ctx, "last"))
        RKS_TRY(rks_find_newest_recording(&found, err));
    const char *const newest[] = {found};
    request job = {ctx, RKS_JOB_REPORT, found ? newest : inputs, found ? 1 : count};
    rks_status status = run(&job, fill_explain, out, err);
    free(found);
    return status;
}

static rks_status fill_diff(request *job, rks_error *err)
{
    if (job->count < 2) return rks_fail(err, RKS_ERR_USAGE, "diff needs two runs");
    if (job->input.kind->diff)
        return job->input.kind->diff(job->ctx, job->input.paths, job->count, job->report, err);
    rks_trace **traces = calloc(job->count, sizeof(rks_trace *));
    if (!traces) return rks_fail_memory(err);
    rks_status status = RKS_OK;
    for (size_t i = 0; i < job->count && status == RKS_OK; i++)
        status = rks_input_open_trace(job->ctx, job->input.paths[i], &traces[i], err);
    if (status == RKS_OK)
        status = rks_analysis_diff(job->ctx, traces, job->count, job->report, err);
    for (size_t i = 0; i < job->count; i++)
        rks_trace_close(traces[i]);
    free(traces);
    return status;
}

rks_status rks_diff(rks_context *ctx, const char *const *inputs, size_t count, rks_report **out,
                    rks_error *err)
{
    return run(&(request){ctx, RKS_JOB_DIFF, inputs, count}, fill_diff, out, err);
}
