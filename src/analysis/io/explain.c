#include "analysis/io/commands.h"

#include "analysis/io/drishti.h"
#include "analysis/io/locate.h"
#include "analysis/io/show.h"
#include "base/budget.h"

enum { BOTH = RKS_JOB_REPORT | RKS_JOB_DIFF };

const rks_option rks_io_options[] = {
    {"job", "ID", "Darshan: find this job's logs under the log root", RKS_JOB_REPORT},
    {"last", NULL, "Darshan: find the logs of your latest job there", RKS_JOB_REPORT},
    {"log-root", "FOLDER", "Darshan: the site's logs (default: $DARSHAN_LOGPATH)", RKS_JOB_REPORT},
    {"include-names", "REGEX", "Darshan: only files whose names match; may repeat", BOTH},
    {"exclude-names", "REGEX", "Darshan: no files whose names match; may repeat", BOTH},
    {"hide-paths", NULL, "Darshan: show no paths and no arguments, for sharing", BOTH},
    {"threshold", "NAME=VALUE", "Darshan: change a threshold of the findings; may repeat", BOTH},
    {"read-trace", NULL, "Darshan: use a DXT trace of any size for heat maps and hosts",
     RKS_JOB_REPORT},
    {"drishti", NULL, "Darshan: also give the codes that Drishti would raise", RKS_JOB_REPORT},
    {"config", "FILE", "with --drishti: its JSON file of thresholds", RKS_JOB_REPORT},
    {"csv", "FILE", "with --drishti: also write its CSV", RKS_JOB_REPORT},
    {0},
};

rks_status rks_io_refuse_scope(const rks_context *ctx, rks_error *err)
{
    static const char *const scopes[] = {"begin", "end", "ranks"};
    for (size_t i = 0; i < RKS_COUNT(scopes); i++)
        if (rks_setting(ctx, scopes[i]))
            return rks_fail(err, RKS_ERR_USAGE,
                            "a Darshan log's counters cover the whole run and often all ranks, so "
                            "--%s cannot narrow its report; choose files with --include-names",
                            scopes[i]);
    return RKS_OK;
}

static rks_status show(rks_io_page *page, rks_error *err)
{
    rks_io_show_verdict(page);
    rks_io_show_findings(page);
    rks_io_show_caveats(page);
    rks_io_show_layers(page);
    RKS_TRY(rks_io_show_heat(page, err));
    if (page->job->uses.count) {
        rks_io_show_files(page);
        rks_io_show_ranks(page);
        rks_io_show_processes(page);
        rks_io_show_calls(page);
        rks_io_show_checks(page);
    }
    rks_io_show_job(page);
    return page->out_of_memory ? rks_fail_memory(err) : RKS_OK;
}

rks_status rks_io_explain(rks_context *ctx, const char *const *paths, size_t count,
                          rks_report *report, rks_error *err)
{
    rks_io_choices choices = {.memory = rks_budget_share(ctx, RKS_USE_WHOLE_JOB)};
    rks_io_found found = {0};
    rks_io_job job = {0};
    rks_io_diagnosis diagnosis;
    rks_drishti_thresholds drishti;
    rks_io_page page = {ctx, &choices, &job, &diagnosis, report};
    rks_status status = rks_io_refuse_scope(ctx, err);
    if (status == RKS_OK) status = rks_io_choices_read(ctx, &choices, err);
    if (status == RKS_OK) status = rks_drishti_configure(ctx, &drishti, err);
    if (status == RKS_OK) status = rks_io_locate(ctx, paths, count, &found, err);
    if (status == RKS_OK)
        status = rks_io_job_load(ctx, &choices, found.paths.items, found.paths.count, &job, err);
    if (status == RKS_OK) status = rks_io_diagnose(&job, &choices.thresholds, &diagnosis, err);
    if (status == RKS_OK) status = show(&page, err);
    if (status == RKS_OK && rks_setting(ctx, "drishti"))
        status = rks_drishti_report(&page, &drishti, err);
    rks_arena_release(&page.texts);
    rks_io_job_release(&job);
    rks_io_found_release(&found);
    rks_io_choices_release(&choices);
    return status;
}

rks_status rks_io_add_findings(rks_context *ctx, const char *log, uint32_t ranks,
                               rks_report *report, rks_error *err)
{
    rks_io_choices choices = {.memory = rks_budget_share(ctx, RKS_USE_HALF_JOB)};
    rks_io_job job = {0};
    rks_io_diagnosis diagnosis;
    rks_io_page page = {ctx, &choices, &job, &diagnosis, report, .traced_ranks = ranks};
    rks_status status = rks_io_choices_read(ctx, &choices, err);
    if (status == RKS_OK) status = rks_io_job_load(ctx, &choices, &log, 1, &job, err);
    if (status == RKS_OK) status = rks_io_diagnose(&job, &choices.thresholds, &diagnosis, err);
    if (status == RKS_OK) rks_io_show_findings(&page);
    if (page.out_of_memory) status = rks_fail_memory(err);
    rks_arena_release(&page.texts);
    rks_io_job_release(&job);
    rks_io_choices_release(&choices);
    return status;
}
