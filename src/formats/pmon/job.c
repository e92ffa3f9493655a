#include "formats/pmon/job.h"

#include "base/text.h"
#include "formats/pmon/readers.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

const rks_pmon_term rks_pmon_stage_terms[RKS_STAGE_COUNT] = {
    {"configure", "Configure"},   {"initialise", "Initialise"}, {"first_event", "First event"},
    {"event_loop", "Event loop"}, {"finalise", "Finalise"},     {"other", "Outside the phases"},
};

const rks_pmon_term rks_pmon_witness_terms[RKS_WITNESS_COUNT] = {
    {"stream", "PerfMon stream"},   {"perfmonmt", "PerfMonMT summary"},
    {"pmonsd", "PMonSD report"},    {"metadata", "PerfMon metadata"},
    {"prmon", "prmon time series"}, {"prmon_summary", "prmon summary"},
};

const rks_pmon_term rks_pmon_measure_terms[RKS_COST_COUNT] = {
    {"cpu_s", "CPU"},    {"wall_s", "Wall"},         {"vmem_kb", "Vmem"},       {"rss_kb", "RSS"},
    {"heap_kb", "Heap"}, {"malloc_kb", "Requested"}, {"allocations", "Allocs"}, {"frees", "Frees"},
};

void rks_pmon_job_init(rks_pmon_job *job)
{
    *job = (rks_pmon_job){0};
    job->account =
        (rks_pmon_account){.events = NAN, .peak_vmem = NAN, .peak_rss = NAN, .vmem_per_event = NAN};
    for (size_t i = 0; i < RKS_WITNESS_COUNT; i++)
        job->accounts[i] = job->account;
    for (size_t i = 0; i < RKS_PRMON_FIGURES; i++)
        job->prmon_peaks[i] = NAN;
}

void rks_pmon_job_release(rks_pmon_job *job)
{
    free(job->components.items);
    free(job->domain_costs.items);
    free(job->containers.items);
    free(job->facts.items);
    free(job->events.items);
    free(job->prmon_samples.items);
    free(job->paths.items);
    free(job->pmonsd_rows.items);
    rks_pmon_domains_release(&job->domains);
    rks_pmon_labels_release(&job->labels);
    rks_names_release(&job->component_keys);
    rks_names_release(&job->domain_keys);
    rks_arena_release(&job->arena);
}

rks_pmon_cost rks_pmon_unknown_cost(double calls)
{
    rks_pmon_cost cost = {.calls = calls};
    for (size_t i = 0; i < RKS_COST_COUNT; i++)
        cost.self[i] = cost.total[i] = NAN;
    return cost;
}

void rks_pmon_cost_add(rks_pmon_cost *sum, const rks_pmon_cost *cost)
{
    sum->calls += cost->calls;
    for (size_t i = 0; i < RKS_COST_COUNT; i++) {
        sum->self[i] += cost->self[i];
        sum->total[i] += cost->total[i];
    }
}

rks_pmon_cost rks_pmon_cost_in(const rks_pmon_cost *stages, unsigned set)
{
    rks_pmon_cost sum = {0};
    for (unsigned stage = 0; stage < RKS_STAGE_COUNT; stage++)
        if (set >> stage & 1) rks_pmon_cost_add(&sum, &stages[stage]);
    return sum;
}

static rks_status find_component(rks_pmon_job *job, const char *kind, const char *name,
                                 rks_pmon_component **out, rks_error *err)
{
    if (!rks_array_reserve(&job->components, 1)) return rks_fail_memory(err);
    char *key = rks_format("%s/%s", kind, name);
    uint32_t index = key ? rks_names_add(&job->component_keys, key, strlen(key)) : RKS_NONE;
    free(key);
    if (index == RKS_NONE) return rks_fail_memory(err);
    *out = &job->components.items[index];
    if (index < job->components.count) return RKS_OK;
    if (index >= RKS_PMON_MOST_NAMES)
        return rks_fail(err, RKS_ERR_LIMIT, "the job has more than 200,000 components");
    job->components.count++;
    **out = (rks_pmon_component){
        .kind = rks_arena_text(&job->arena, kind, strlen(kind)),
        .name = job->component_keys.texts.items[index] + strlen(kind) + 1,
    };
    return (*out)->kind ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_pmon_job_charge(rks_pmon_job *job, const char *kind, const char *name,
                               const char *domain, rks_pmon_stage stage, const rks_pmon_cost *cost,
                               rks_pmon_component **out, rks_error *err)
{
    RKS_TRY(find_component(job, kind, name, out, err));
    rks_pmon_cost_add(&(*out)->stages[stage], cost);
    if (!domain) return RKS_OK;

    if (!rks_array_reserve(&job->domain_costs, 1)) return rks_fail_memory(err);
    uint32_t index = rks_names_add(&job->domain_keys, domain, strlen(domain));
    if (index == RKS_NONE) return rks_fail_memory(err);
    if (index == job->domain_costs.count)
        job->domain_costs.items[job->domain_costs.count++] =
            (rks_pmon_domain_cost){.name = job->domain_keys.texts.items[index]};
    rks_pmon_domain_cost *sum = &job->domain_costs.items[index];
    sum->cpu[stage] += cost->self[RKS_COST_CPU];
    if (stage == RKS_STAGE_EVENT_LOOP) sum->loop_vmem += cost->self[RKS_COST_VMEM];
    if (!(*out)->domain || stage == RKS_STAGE_EVENT_LOOP) (*out)->domain = sum->name;
    return RKS_OK;
}

rks_status rks_pmon_job_note(rks_pmon_job *job, const char *label, const char *text, rks_error *err)
{
    if (!text) return RKS_OK;
    for (size_t i = 0; i < job->facts.count; i++)
        if (strcmp(job->facts.items[i].label, label) == 0) return RKS_OK;
    text += strspn(text, " ");
    const char *copy = rks_arena_text(&job->arena, text, strlen(text));
    return copy && rks_array_push(&job->facts, (rks_pmon_fact){label, copy}) ? RKS_OK
                                                                             : rks_fail_memory(err);
}

static double prmon_total(const rks_pmon_job *job, rks_pmon_measure measure)
{
    double most = NAN;
    for (size_t witness = RKS_FROM_PRMON; witness <= RKS_FROM_PRMON_SUMMARY; witness++)
        if (job->accounts[witness].stages[RKS_STAGE_OTHER].calls > 0)
            most = fmax(most, job->accounts[witness].stages[RKS_STAGE_OTHER].total[measure]);
    return most;
}

void rks_pmon_find_workers(rks_pmon_job *job)
{
    /* The script that starts Athena also takes some time, which does not make it a worker. */
    static const double MORE_CPU = 1.5;
    double cpu = prmon_total(job, RKS_COST_CPU);
    double processes = job->prmon_peaks[RKS_PRMON_PROCESSES];
    bool has_several = isnan(processes) ? cpu > prmon_total(job, RKS_COST_WALL) : processes > 1;
    job->has_workers = has_several && cpu > MORE_CPU * rks_pmon_job_total(job, RKS_COST_CPU);
}

double rks_pmon_job_total(const rks_pmon_job *job, rks_pmon_measure measure)
{
    if (job->has_workers && measure <= RKS_COST_WALL) return prmon_total(job, measure);
    rks_pmon_cost sum = rks_pmon_cost_in(job->account.stages, RKS_IN_JOB);
    return sum.calls > 0 ? sum.total[measure] : NAN;
}

double rks_pmon_per_event(const rks_pmon_job *job, double loop_sum)
{
    double events = job->account.stages[RKS_STAGE_EVENT_LOOP].calls;
    return events > 0 ? loop_sum / events : NAN;
}

bool rks_pmon_is_remainder(const rks_pmon_component *component)
{
    return strcmp(component->name, RKS_PMON_SLICE) == 0;
}

int rks_pmon_larger_first(double a, double b)
{
    a = fmax(a, -INFINITY);
    b = fmax(b, -INFINITY);
    return (a < b) - (a > b);
}

static int costliest_first(const void *left, const void *right)
{
    const rks_pmon_ranked *a = left;
    const rks_pmon_ranked *b = right;
    int order = rks_pmon_larger_first(a->cost.self[RKS_COST_CPU], b->cost.self[RKS_COST_CPU]);
    return order ? order : (a->component > b->component) - (a->component < b->component);
}

rks_status rks_pmon_rank(const rks_pmon_job *job, const char *kind, unsigned set,
                         rks_pmon_ranking *ranking, rks_error *err)
{
    ranking->count = 0;
    for (size_t i = 0; i < job->components.count; i++) {
        const rks_pmon_component *component = &job->components.items[i];
        if (kind && strcmp(component->kind, kind) != 0) continue;
        rks_pmon_ranked entry = {component, rks_pmon_cost_in(component->stages, set)};
        if (entry.cost.calls > 0 && !rks_array_push(ranking, entry)) return rks_fail_memory(err);
    }
    if (ranking->count)
        qsort(ranking->items, ranking->count, sizeof *ranking->items, costliest_first);
    return RKS_OK;
}

rks_status rks_pmon_refuse_window(const rks_context *ctx, const char *what, rks_error *err)
{
    if (!rks_setting(ctx, "begin") && !rks_setting(ctx, "end") && !rks_setting(ctx, "ranks"))
        return RKS_OK;
    return rks_fail(err, RKS_ERR_USAGE,
                    "the %s of a PerfMon file covers the whole job; leave out --begin, --end and "
                    "--ranks",
                    what);
}
