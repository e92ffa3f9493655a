/* The jobs whose result is a report: convert, info, report and diff. */
#include "analysis/trace/analysis.h"
#include "base/team.h"
#include "formats/pv3d/convert.h"
#include "jobs/options.h"
#include "report/tree.h"
#include <stdlib.h>
#include <string.h>

typedef struct request {
    rks_context *ctx;
    const char *const *inputs;
    size_t count;
    const char *output;
    const rks_kind *kind;
    rks_report *report;
} request;

static rks_status find_common_kind(request *job, rks_error *err)
{
    job->kind = &rks_darshan_kind;
    for (size_t i = 0; i < job->count; i++) {
        const rks_kind *kind;
        RKS_TRY(rks_kind_of(job->inputs[i], &kind, err));
        if (i == 0) job->kind = kind;
        if (strcmp(kind->name, job->kind->name) != 0)
            return rks_fail(err, RKS_ERR_USAGE, "%s is %s, but %s is %s; give inputs of one kind",
                            job->inputs[0], job->kind->noun, job->inputs[i], kind->noun);
    }
    return rks_options_check(job->ctx, &job->kind, 1, err);
}

static rks_status run(request *job, rks_status (*fill)(request *, rks_error *), rks_report **out,
                      rks_error *err)
{
    rks_status status = find_common_kind(job, err);
    if (status == RKS_OK) status = rks_report_open(&job->report, err);
    if (status == RKS_OK) status = fill(job, err);
    /* The step tells process 0 of damage that the others met. */
    if (status == RKS_OK) status = rks_team_barrier(job->ctx, err);
    if (status == RKS_OK)
        status =
            rks_report_finish(job->report, job->kind->name, !rks_context_damaged(job->ctx), err);
    status = rks_team_finish(job->ctx, status, err);
    if (status != RKS_OK || !out) rks_report_close(job->report);
    if (out) *out = status == RKS_OK ? job->report : NULL;
    return status;
}

static rks_status fill_convert(request *job, rks_error *err)
{
    rks_trace *trace;
    RKS_TRY(rks_input_open_trace(job->ctx, job->inputs[0], &trace, err));
    rks_status status = rks_pv3d_convert(job->ctx, trace, job->output, job->report, err);
    rks_trace_close(trace);
    return status;
}

rks_status rks_convert(rks_context *ctx, const char *input, const char *output,
                       rks_report **summary, rks_error *err)
{
    return run(&(request){ctx, &input, 1, output}, fill_convert, summary, err);
}

static rks_status fill_info(request *job, rks_error *err)
{
    return job->kind->info(job->ctx, job->inputs, 1, job->report, err);
}

rks_status rks_info(rks_context *ctx, const char *input, rks_report **out, rks_error *err)
{
    return run(&(request){ctx, &input, 1}, fill_info, out, err);
}

static rks_status fill_explain(request *job, rks_error *err)
{
    if (job->kind->explain)
        return rks_team_rank(job->ctx) == 0
                   ? job->kind->explain(job->ctx, job->inputs, job->count, job->report, err)
                   : RKS_OK;
    if (job->count != 1)
        return rks_fail(err, RKS_ERR_USAGE, "report takes one trace; 'diff' compares several");
    rks_trace *trace;
    RKS_TRY(rks_input_open_trace(job->ctx, job->inputs[0], &trace, err));
    rks_status status = rks_analysis_report(job->ctx, trace, job->report, err);
    rks_trace_close(trace);
    return status;
}

rks_status rks_explain(rks_context *ctx, const char *const *inputs, size_t count, rks_report **out,
                       rks_error *err)
{
    return run(&(request){ctx, inputs, count}, fill_explain, out, err);
}

static rks_status fill_diff(request *job, rks_error *err)
{
    if (job->count < 2) return rks_fail(err, RKS_ERR_USAGE, "diff needs two runs");
    if (job->kind->diff)
        return job->kind->diff(job->ctx, job->inputs, job->count, job->report, err);
    rks_trace **traces = calloc(job->count, sizeof(rks_trace *));
    if (!traces) return rks_fail_memory(err);
    rks_status status = RKS_OK;
    for (size_t i = 0; i < job->count && status == RKS_OK; i++)
        status = rks_input_open_trace(job->ctx, job->inputs[i], &traces[i], err);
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
    return run(&(request){ctx, inputs, count}, fill_diff, out, err);
}
