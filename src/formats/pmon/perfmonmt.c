/* The JSON of PerfMonMT, the monitor of multi-threaded Athena. */
#include "formats/pmon/readers.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct step {
    const char *key;
    const char *kind;
    rks_pmon_stage stage;
} STEPS[] = {
    {"Configure", RKS_PMON_COMPONENT, RKS_STAGE_CONFIGURE},
    {"Initialize", RKS_PMON_COMPONENT, RKS_STAGE_INITIALISE},
    {"FirstEvent", RKS_PMON_COMPONENT, RKS_STAGE_FIRST_EVENT},
    {"Execute", RKS_PMON_COMPONENT, RKS_STAGE_EVENT_LOOP},
    {"Finalize", RKS_PMON_COMPONENT, RKS_STAGE_FINALISE},
    {"preLoadProxy", "preLoadProxy", RKS_STAGE_OTHER},
    {"Callback", "cbk", RKS_STAGE_OTHER},
};

static double positive(double value)
{
    return value > 0 ? value : NAN;
}

static void read_snapshots(const json_object *snapshots, rks_pmon_account *account)
{
    for (const struct step *step = STEPS; step->stage != RKS_STAGE_OTHER; step++) {
        const json_object *snapshot = rks_pmon_json_object(snapshots, step->key);
        rks_pmon_cost cost = rks_pmon_unknown_cost(1);
        /* Releases without "FirstEvent" count that event in "Execute". */
        if (step->stage == RKS_STAGE_EVENT_LOOP)
            cost.calls = fmax(account->events - account->stages[RKS_STAGE_FIRST_EVENT].calls, 0);
        cost.total[RKS_COST_CPU] = rks_pmon_json_number(snapshot, "dCPU");
        cost.total[RKS_COST_WALL] = rks_pmon_json_number(snapshot, "dWall");
        cost.total[RKS_COST_VMEM] = rks_pmon_json_number(snapshot, "dVmem");
        cost.total[RKS_COST_RSS] = rks_pmon_json_number(snapshot, "dRss");
        if (cost.total[RKS_COST_WALL] > 0 || cost.total[RKS_COST_CPU] > 0)
            account->stages[step->stage] = cost;
    }
}

static rks_status read_components(json_object *components, const struct step *step,
                                  rks_pmon_job *job, rks_error *err)
{
    if (!components) return RKS_OK;
    json_object_iter member;
    json_object_object_foreachC(components, member)
    {
        rks_pmon_cost cost = rks_pmon_unknown_cost(rks_pmon_json_number(member.val, "count"));
        cost.total[RKS_COST_CPU] = rks_pmon_json_number(member.val, "cpuTime");
        cost.total[RKS_COST_WALL] = rks_pmon_json_number(member.val, "wallTime");
        cost.total[RKS_COST_VMEM] = rks_pmon_json_number(member.val, "vmem");
        cost.total[RKS_COST_HEAP] = rks_pmon_json_number(member.val, "malloc");
        if (!(cost.calls >= 0) || isnan(cost.total[RKS_COST_CPU]))
            return rks_fail(err, RKS_ERR_FORMAT, "%s: %s in %s needs numbers for count and cpuTime",
                            job->accounts[RKS_FROM_PERFMONMT].file, member.key, step->key);
        memcpy(cost.self, cost.total, sizeof cost.self);
        char *name = rks_arena_text(&job->arena, member.key, strlen(member.key));
        if (!name) return rks_fail_memory(err);
        if (strcmp(step->kind, "cbk") == 0) rks_pmon_drop_address(name);
        const char *domain = rks_pmon_domain_of(&job->domains, step->kind, name);
        rks_pmon_component *component = NULL;
        RKS_TRY(rks_pmon_job_charge(job, step->kind, name, domain ? domain : RKS_PMON_UNASSIGNED,
                                    step->stage, &cost, &component, err));
        component->growth = (rks_pmon_growth){NAN, NAN, NAN};
        job->lacks_self = true;
    }
    return RKS_OK;
}

static int earliest_first(const void *left, const void *right)
{
    const rks_pmon_sample *a = left;
    const rks_pmon_sample *b = right;
    return (a->at > b->at) - (a->at < b->at);
}

static rks_status read_events(json_object *events, rks_pmon_samples *samples, rks_error *err)
{
    if (!events) return RKS_OK;
    json_object_iter member;
    json_object_object_foreachC(events, member)
    {
        /* The times are running totals at some events only, so no single event's is known. */
        rks_pmon_sample sample = {.at = (double)strtol(member.key, NULL, 10) - 1,
                                  .cpu = NAN,
                                  .wall = NAN,
                                  .vmem = rks_pmon_json_number(member.val, "vmem"),
                                  .rss = rks_pmon_json_number(member.val, "rss"),
                                  .pss = rks_pmon_json_number(member.val, "pss")};
        if (sample.at >= 0 && !rks_array_push(samples, sample)) return rks_fail_memory(err);
    }
    if (samples->count)
        qsort(samples->items, samples->count, sizeof *samples->items, earliest_first);
    return RKS_OK;
}

rks_status rks_pmon_read_perfmonmt(const json_object *document, rks_pmon_job *job, rks_error *err)
{
    const json_object *summary = rks_pmon_json_object(document, "summary");
    rks_pmon_account *account = &job->accounts[RKS_FROM_PERFMONMT];
    account->events = rks_pmon_json_number(summary, "nEvents");
    if (isnan(account->events))
        return rks_fail(err, RKS_ERR_FORMAT, "%s: the summary needs a number for nEvents",
                        account->file);
    read_snapshots(rks_pmon_json_object(summary, "snapshotLevel"), account);

    const json_object *peaks = rks_pmon_json_object(summary, "peaks");
    account->peak_vmem = positive(rks_pmon_json_number(peaks, "vmemPeak"));
    account->peak_rss = positive(rks_pmon_json_number(peaks, "rssPeak"));
    const json_object *fit = rks_pmon_json_object(summary, "leakEstimates");
    if (rks_pmon_json_number(fit, "nPoints") > 1)
        account->vmem_per_event = rks_pmon_json_number(fit, "vmemLeak");

    const json_object *system = rks_pmon_json_object(summary, "sysInfo");
    const json_object *libraries = rks_pmon_json_object(summary, "envInfo");
    RKS_TRY(rks_pmon_job_note(job, "Processor", rks_pmon_json_text(system, "cpuModel"), err));
    RKS_TRY(rks_pmon_job_note(job, "Allocator", rks_pmon_json_text(libraries, "mallocLib"), err));
    RKS_TRY(rks_pmon_job_note(job, "Maths library", rks_pmon_json_text(libraries, "mathLib"), err));

    const json_object *components = rks_pmon_json_object(document, "componentLevel");
    for (const struct step *step = STEPS; step < STEPS + RKS_COUNT(STEPS); step++)
        RKS_TRY(read_components(rks_pmon_json_object(components, step->key), step, job, err));
    return read_events(rks_pmon_json_object(document, "eventLevel"), &job->events, err);
}
