/* The info and the report of a job. */
#include "analysis/pmon/commands.h"
#include "analysis/pmon/describe.h"
#include <math.h>

static void add_known(rks_node *facts, const char *label, rks_unit unit, double value)
{
    if (!isnan(value)) rks_fact(facts, label, unit, value);
}

static void show_headline(const rks_pmon_job *job, rks_report *report)
{
    const rks_pmon_account *account = &job->account;
    double loop_cpu = account->stages[RKS_STAGE_EVENT_LOOP].total[RKS_COST_CPU];
    rks_node *facts = rks_report_headline(report);
    if (job->has_workers)
        rks_fact_text(facts, "Processes", "the totals are of all; PerfMon's phases are of one");
    if (!job->has_workers || account->events > 0)
        add_known(facts, "Events", RKS_UNIT_COUNT, account->events);
    add_known(facts, "CPU time", RKS_UNIT_SECONDS, rks_pmon_job_total(job, RKS_COST_CPU) / 1000);
    add_known(facts, "Wall time", RKS_UNIT_SECONDS, rks_pmon_job_total(job, RKS_COST_WALL) / 1000);
    add_known(facts, "CPU per event", RKS_UNIT_SECONDS, rks_pmon_per_event(job, loop_cpu) / 1000);
    add_known(facts, "Peak vmem", RKS_UNIT_BYTES, account->peak_vmem * 1024);
    add_known(facts, "Peak RSS", RKS_UNIT_BYTES, account->peak_rss * 1024);
}

static void show_sources(const rks_pmon_job *job, rks_report *report)
{
    rks_node *facts = rks_section_facts(rks_report_section(report, "job", "Job"));
    for (size_t i = 0; i < job->facts.count; i++)
        rks_fact_text(facts, job->facts.items[i].label, "%s", job->facts.items[i].text);
    for (size_t i = 0; i < RKS_WITNESS_COUNT; i++)
        if (job->accounts[i].file)
            rks_fact_text(facts, rks_pmon_witness_terms[i].title, "%s", job->accounts[i].file);
    if (job->spans) {
        if (job->events.count)
            rks_fact_text(facts, "Mode", "%s",
                          job->has_algorithm_spans ? "full: a span per algorithm and event"
                                                   : "fast: a span per event");
        rks_fact(facts, "Spans", RKS_UNIT_COUNT, (double)job->spans);
    }
    if (job->components.count)
        rks_fact(facts, "Components and libraries", RKS_UNIT_COUNT, (double)job->components.count);
}

static rks_status show_details(const rks_pmon_job *job, rks_report *report, rks_error *err)
{
    RKS_TRY(rks_pmon_put_details(job, report, err));
    RKS_TRY(rks_pmon_add_findings(job, report, err));
    rks_pmon_show_events(job, report);
    rks_pmon_show_domains(job, report);
    RKS_TRY(rks_pmon_show_components(job, report, err));
    rks_pmon_show_containers(job, report);
    return rks_pmon_show_call_graph(job, report, err);
}

static bool is_from_athena(const rks_pmon_job *job)
{
    for (size_t witness = 0; witness < RKS_WITNESS_COUNT; witness++)
        if (job->accounts[witness].file && witness != RKS_FROM_PRMON &&
            witness != RKS_FROM_PRMON_SUMMARY)
            return true;
    return false;
}

static rks_status describe(rks_context *ctx, const char *const *paths, size_t count, bool in_detail,
                           rks_report *report, rks_error *err)
{
    rks_pmon_job job;
    rks_status status = rks_pmon_job_load(ctx, paths, count, &job, err);
    if (status == RKS_OK) {
        rks_report_title(report, "%s %s",
                         is_from_athena(&job) ? "Athena job" : "Job watched by prmon:", paths[0]);
        show_headline(&job, report);
        rks_pmon_put_overview(&job, report);
        rks_pmon_show_phases(&job, report);
        if (in_detail) status = show_details(&job, report, err);
        rks_pmon_show_prmon(&job, report);
        show_sources(&job, report);
    }
    rks_pmon_job_release(&job);
    return status;
}

rks_status rks_pmon_info(rks_context *ctx, const char *const *paths, size_t count,
                         rks_report *report, rks_error *err)
{
    return describe(ctx, paths, count, false, report, err);
}

rks_status rks_pmon_explain(rks_context *ctx, const char *const *paths, size_t count,
                            rks_report *report, rks_error *err)
{
    RKS_TRY(rks_pmon_refuse_window(ctx, "report", err));
    return describe(ctx, paths, count, true, report, err);
}
