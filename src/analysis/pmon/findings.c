/* What made a job slow or made it leak. */
#include "analysis/pmon/describe.h"
#include "analysis/pmon/leaks.h"
#include "base/text.h"
#include <math.h>
#include <stdlib.h>

enum { NAMED_COMPONENTS = 3, NAMED_LEAKS = 10 };

/* Shares of a phase or of the job. */
static const double NOTABLE = 0.05;
static const double LARGE = 0.2;
static const double DOMINANT = 0.5;

static const double NOTABLE_WAIT_MS = 5000;

static rks_figure milliseconds(double value)
{
    return rks_seconds(value / 1000);
}

static rks_figure kilobytes(double value)
{
    return rks_bytes(value * 1024);
}

static rks_level level_of(double share)
{
    return share >= DOMINANT ? RKS_LEVEL_HIGH : share >= LARGE ? RKS_LEVEL_WARN : RKS_LEVEL_INFO;
}

static void name_costly(const rks_pmon_job *job, const rks_pmon_ranked *ranked, double share,
                        rks_report *report)
{
    const rks_pmon_component *component = ranked->component;
    double cpu = ranked->cost.self[RKS_COST_CPU];
    double first = component->stages[RKS_STAGE_FIRST_EVENT].self[RKS_COST_CPU];
    bool is_one_off = first > cpu * DOMINANT && job->account.stages[RKS_STAGE_EVENT_LOOP].calls > 1;
    rks_finding finding = {
        .id = "costly_component",
        .level = level_of(share),
        .seconds = cpu / 1000,
        .advice = is_one_off
                      ? "Most of it is spent once: check what it does in the first event."
                      : "Profile this component, or check that the job needs it in every event."};
    rks_node *node =
        rks_report_finding(report, &finding, "%s takes %s of the events' CPU time (%s).",
                           component->name, rks_percent(share).text, milliseconds(cpu).text);
    rks_put_text(node, "component", component->name);
    rks_put_number(node, "share", share);
    double each =
        rks_pmon_per_event(job, component->stages[RKS_STAGE_EVENT_LOOP].self[RKS_COST_CPU]);
    if (each > 0)
        rks_finding_evidence(node, "%s per event after the first, %s what it calls.",
                             milliseconds(each).text, job->lacks_self ? "with" : "without");
    if (is_one_off)
        rks_finding_evidence(node, "%s in the first event alone.", milliseconds(first).text);
}

static void find_costly(const rks_pmon_job *job, const rks_pmon_ranking *in_events,
                        rks_report *report)
{
    double whole = 0;
    for (size_t i = 0; i < in_events->count; i++)
        whole += in_events->items[i].cost.self[RKS_COST_CPU];
    double measured = rks_pmon_cost_in(job->account.stages, RKS_IN_EVENTS).total[RKS_COST_CPU];
    if (measured > 0 && (job->lacks_self || measured > whole)) whole = measured;
    size_t named = 0;
    for (size_t i = 0; i < in_events->count && named < NAMED_COMPONENTS; i++) {
        const rks_pmon_ranked *ranked = &in_events->items[i];
        double share = ranked->cost.self[RKS_COST_CPU] / whole;
        if (rks_pmon_is_remainder(ranked->component)) continue;
        if (!(share > 0 && whole > 0) || (named++ && share < NOTABLE)) break;
        name_costly(job, ranked, share, report);
    }
}

static bool is_parallel(const rks_pmon_job *job)
{
    const double *loop = job->account.stages[RKS_STAGE_EVENT_LOOP].total;
    return job->has_workers || loop[RKS_COST_CPU] > (1 + LARGE) * loop[RKS_COST_WALL];
}

static void find_slow_start(const rks_pmon_job *job, const rks_pmon_ranking *in_start,
                            rks_report *report)
{
    /* One thread initialises while the other cores of a parallel job stand idle. */
    rks_pmon_measure clock = is_parallel(job) ? RKS_COST_WALL : RKS_COST_CPU;
    double spent = job->account.stages[RKS_STAGE_INITIALISE].total[clock];
    double share = spent / rks_pmon_job_total(job, clock);
    if (!(share >= LARGE)) return;
    rks_finding finding = {
        .id = "slow_initialisation",
        .level = level_of(share),
        .seconds = spent / 1000,
        .advice = "Give each job more events, or leave out the services that it does not use."};
    if (job->account.events == 0 && !job->has_workers)
        finding.advice = "No event was recorded. If worker processes ran them, name prmon's files "
                         "too. Otherwise see the job's log.";
    rks_node *node = rks_report_finding(
        report, &finding, "Initialisation takes %s of the job's %s time (%s).",
        rks_percent(share).text, clock == RKS_COST_CPU ? "CPU" : "wall", milliseconds(spent).text);
    for (size_t i = 0, named = 0; i < in_start->count && named < NAMED_COMPONENTS; i++) {
        const rks_pmon_ranked *ranked = &in_start->items[i];
        if (rks_pmon_is_remainder(ranked->component)) continue;
        rks_finding_evidence(node, "%s: %s", ranked->component->name,
                             milliseconds(ranked->cost.self[clock]).text);
        named++;
    }
}

/* Negative where several threads were at work. */
static double off_cpu(const double *measures)
{
    return measures[RKS_COST_WALL] - measures[RKS_COST_CPU];
}

static void name_waiters(const rks_pmon_job *job, double idle, rks_node *finding)
{
    /* Totals would name a sequence beside its member, and sum the threads. */
    for (size_t i = 0; i < job->components.count && !job->lacks_self; i++) {
        const rks_pmon_component *component = &job->components.items[i];
        double waited = 0;
        for (size_t stage = 0; stage < RKS_STAGE_COUNT; stage++)
            waited += fmax(off_cpu(component->stages[stage].self), 0);
        if (waited >= idle * LARGE && !rks_pmon_is_remainder(component))
            rks_finding_evidence(finding, "Of all that, in %s: %s", component->name,
                                 milliseconds(waited).text);
    }
}

static void find_waiting(const rks_pmon_job *job, rks_report *report)
{
    double wall = rks_pmon_job_total(job, RKS_COST_WALL);
    double idle = 0;
    for (size_t stage = 0; stage < RKS_STAGE_COUNT; stage++)
        idle += fmax(off_cpu(job->account.stages[stage].total), 0);
    /* A parent that sleeps while its workers compute is not waiting for anything outside. */
    if (job->has_workers) idle = wall - rks_pmon_job_total(job, RKS_COST_CPU);
    if (!(idle >= NOTABLE_WAIT_MS && idle / wall >= LARGE)) return;
    rks_finding finding = {.id = "waiting",
                           .level = level_of(idle / wall),
                           .seconds = idle / 1000,
                           .advice = "Look for slow input, conditions databases or software "
                                     "mounts, and for other jobs on the same cores."};
    rks_node *node =
        rks_report_finding(report, &finding, "The job is off the CPU for %s of its wall time (%s).",
                           rks_percent(idle / wall).text, milliseconds(idle).text);
    if (job->has_workers) return;
    for (size_t stage = 0; stage < RKS_STAGE_OTHER; stage++) {
        double waited = off_cpu(job->account.stages[stage].total);
        if (waited >= idle * LARGE)
            rks_finding_evidence(node, "%s: %s", rks_pmon_stage_terms[stage].title,
                                 milliseconds(waited).text);
    }
    name_waiters(job, idle, node);
}

static void find_swapping(const rks_pmon_job *job, rks_report *report)
{
    double swapped = job->prmon_peaks[RKS_PRMON_SWAP];
    if (!(swapped > job->prmon_peaks[RKS_PRMON_RSS] * NOTABLE)) return;
    rks_finding finding = {.id = "swapping",
                           .level = RKS_LEVEL_WARN,
                           .advice = "Ask for more memory, or run fewer processes on the node."};
    rks_report_finding(report, &finding, "Up to %s of the job was swapped out.",
                       kilobytes(swapped).text);
}

static void name_leak(const rks_pmon_job *job, const rks_pmon_component *component, double rate,
                      rks_report *report)
{
    /* Without single calls to look at, it could still be the heap growing for others. */
    bool is_sure = !isnan(component->growth.times);
    rks_finding finding = {
        .id = "memory_leak",
        .level = rate >= RKS_PMON_SERIOUS_LEAK_KB ? RKS_LEVEL_HIGH : RKS_LEVEL_WARN,
        .advice = "Look for what it allocates in each event and neither frees nor gives to the "
                  "event store; a heap profiler on a few events will show the line.",
        .leads = true};
    rks_node *node = rks_report_finding(report, &finding, "%s %s %s per event.", component->name,
                                        is_sure ? "leaks" : "probably leaks", kilobytes(rate).text);
    rks_put_text(node, "component", component->name);
    rks_put_number(node, "kb_per_event", rate);
    rks_finding_evidence(
        node, "Its own vmem grew by %s in the %s events after the first.",
        kilobytes(component->stages[RKS_STAGE_EVENT_LOOP].self[RKS_COST_VMEM]).text,
        rks_count(job->account.stages[RKS_STAGE_EVENT_LOOP].calls).text);
    if (is_sure)
        rks_finding_evidence(node, "It grew in %s calls, last in event %s.",
                             rks_count(component->growth.times).text,
                             rks_count(component->growth.last_event).text);
}

static void judge_growth_over_time(const rks_pmon_job *job, rks_report *report)
{
    rks_pmon_trend trend = rks_pmon_memory_trend(job);
    if (trend.kind == RKS_PMON_TOO_FEW_SAMPLES) {
        rks_finding finding = {.id = "too_few_samples",
                               .level = RKS_LEVEL_INFO,
                               .advice = "Give prmon a shorter --interval, or run for longer."};
        rks_report_finding(report, &finding,
                           "There are too few samples (%zu) to tell whether memory keeps growing.",
                           job->prmon_samples.count);
    }
    if (trend.kind != RKS_PMON_GROWING) return;
    rks_finding finding = {.id = "memory_growth",
                           .level = RKS_LEVEL_WARN,
                           .advice = "prmon cannot tell which part of the program it is. Use a "
                                     "heap profiler or, for Athena, PerfMon on a single thread.",
                           .leads = true};
    rks_node *node = rks_report_finding(
        report, &finding,
        "Memory grows steadily through the later half of the run, by %s a minute.",
        kilobytes(trend.kb_per_second * 60).text);
    rks_put_number(node, "kb_per_minute", trend.kb_per_second * 60);
}

static const char *how_to_find_growth(const rks_pmon_job *job)
{
    if (job->account.events < RKS_PMON_SETTLING_EVENTS)
        return "Run a few hundred events to tell a leak from caches that fill.";
    if (job->has_algorithm_spans)
        return "It is spread over many components or lies outside them; use a heap profiler.";
    return job->spans ? "Run PerfMon in full mode, which records each call, to find it."
                      : "Run single-threaded with monitoring of each component to find it.";
}

static void judge_job_growth(const rks_pmon_job *job, rks_report *report)
{
    double rate = rks_pmon_job_growth(job);
    if (isnan(rate) || job->has_workers) {
        judge_growth_over_time(job, report);
        return;
    }
    if (rate <= 0) {
        rks_finding flat = {.id = "no_leak", .level = RKS_LEVEL_OK, .advice = "Nothing to do."};
        rks_report_finding(report, &flat, "Vmem does not grow in the later events.");
        return;
    }
    rks_finding finding = {.id = "memory_growth",
                           .level = rks_pmon_grows_seriously(job) ? RKS_LEVEL_WARN : RKS_LEVEL_INFO,
                           .advice = how_to_find_growth(job)};
    rks_node *node = rks_report_finding(
        report, &finding, "Vmem grows by %s per later event%s.", kilobytes(rate).text,
        job->has_algorithm_spans || job->pmonsd_rows.count ? ", but in no one component steadily"
                                                           : "");
    rks_put_number(node, "kb_per_event", rate);
}

static void find_leaks(const rks_pmon_job *job, rks_report *report)
{
    struct leak {
        const rks_pmon_component *component;
        double rate;
    } worst[NAMED_LEAKS + 1] = {{0}};
    for (size_t i = 0; i < job->components.count; i++) {
        struct leak leak = {&job->components.items[i], 0};
        leak.rate = rks_pmon_leak_rate(job, leak.component);
        size_t at = NAMED_LEAKS;
        for (; at && worst[at - 1].rate < leak.rate; at--)
            worst[at] = worst[at - 1];
        worst[at] = leak;
    }
    for (size_t i = 0; i < NAMED_LEAKS && worst[i].component; i++)
        name_leak(job, worst[i].component, worst[i].rate, report);
    if (!worst[0].component) judge_job_growth(job, report);
}

rks_status rks_pmon_add_findings(const rks_pmon_job *job, rks_report *report, rks_error *err)
{
    rks_report_order_by_level(report);
    find_leaks(job, report);
    find_waiting(job, report);
    find_swapping(job, report);
    rks_pmon_ranking ranking = {0};
    rks_status status = rks_pmon_rank(job, NULL, RKS_IN_EVENTS, &ranking, err);
    if (status == RKS_OK) {
        find_costly(job, &ranking, report);
        status = rks_pmon_rank(job, NULL, 1 << RKS_STAGE_INITIALISE, &ranking, err);
    }
    if (status == RKS_OK) find_slow_start(job, &ranking, report);
    free(ranking.items);
    return status;
}
