/* The keys of a job's report that programs read. */
#include "analysis/pmon/describe.h"
#include "analysis/pmon/leaks.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void put_count(rks_node *object, const char *key, double count)
{
    if (fabs(count) < 1e18)
        rks_put_integer(object, key, (int64_t)count);
    else
        rks_put_number(object, key, count);
}

static void put_measures(rks_node *object, const double *measures)
{
    for (size_t i = 0; i < RKS_COST_COUNT; i++) {
        const char *key = rks_pmon_measure_terms[i].key;
        if (i >= RKS_COST_ALLOCATIONS)
            put_count(object, key, measures[i]);
        else
            rks_put_number(object, key, rks_pmon_keyed(measures, i));
    }
}

/* The standard error of an event's mean CPU, worked out as PerfMon does. */
static double event_cpu_error(const rks_pmon_job *job, double mean)
{
    double squares = 0;
    double count = 0;
    for (size_t i = 0; i < job->events.count; i++) {
        const rks_pmon_sample *event = &job->events.items[i];
        if (event->at == 0) continue;
        squares += (event->cpu - mean) * (event->cpu - mean);
        count++;
    }
    return count > 0 ? sqrt(squares) / count : NAN;
}

void rks_pmon_put_overview(const rks_pmon_job *job, rks_report *report)
{
    const rks_pmon_account *account = &job->account;
    rks_node *data = rks_report_data(report);
    put_count(data, "events", account->events);
    rks_put_number(data, "cpu_s", rks_pmon_job_total(job, RKS_COST_CPU) / 1000);
    rks_put_number(data, "wall_s", rks_pmon_job_total(job, RKS_COST_WALL) / 1000);
    double mean =
        rks_pmon_per_event(job, account->stages[RKS_STAGE_EVENT_LOOP].total[RKS_COST_CPU]);
    rks_put_number(data, "cpu_per_event_s", mean / 1000);
    rks_put_number(data, "cpu_per_event_error_s", event_cpu_error(job, mean) / 1000);
    rks_put_number(data, "peak_vmem_kb", account->peak_vmem);
    rks_put_number(data, "peak_rss_kb", account->peak_rss);
    rks_put_number(data, "vmem_kb_per_event", rks_pmon_job_growth(job));
    put_count(data, "spans", (double)job->spans);

    rks_node *sources = rks_put_object(data, "sources");
    for (size_t i = 0; i < RKS_WITNESS_COUNT; i++)
        if (job->accounts[i].file)
            rks_put_text(sources, rks_pmon_witness_terms[i].key, job->accounts[i].file);

    rks_node *phases = rks_put_object(data, "phases");
    for (size_t stage = 0; stage < RKS_STAGE_COUNT; stage++) {
        if (account->stages[stage].calls == 0) continue;
        rks_node *phase = rks_put_object(phases, rks_pmon_stage_terms[stage].key);
        put_count(phase, "calls", account->stages[stage].calls);
        put_measures(phase, account->stages[stage].total);
    }
}

static void put_component(rks_node *object, const rks_pmon_ranked *ranked)
{
    const rks_pmon_component *component = ranked->component;
    rks_put_text(object, "name", component->name);
    rks_put_text(object, "kind", component->kind);
    rks_put_text(object, "domain", component->domain ? component->domain : component->kind);
    put_count(object, "calls", ranked->cost.calls);
    put_measures(object, ranked->cost.self);
    put_measures(rks_put_object(object, "total"), ranked->cost.total);
    rks_node *phases = rks_put_object(object, "phases");
    for (size_t stage = 0; stage < RKS_STAGE_COUNT; stage++) {
        const rks_pmon_cost *cost = &component->stages[stage];
        if (cost->calls == 0) continue;
        rks_node *phase = rks_put_object(phases, rks_pmon_stage_terms[stage].key);
        put_count(phase, "calls", cost->calls);
        rks_put_number(phase, "cpu_s", cost->self[RKS_COST_CPU] / 1000);
        rks_put_number(phase, "total_cpu_s", cost->total[RKS_COST_CPU] / 1000);
        rks_put_number(phase, "vmem_kb", cost->self[RKS_COST_VMEM]);
    }
}

static void put_domains(const rks_pmon_job *job, rks_node *list)
{
    for (size_t i = 0; i < job->domain_costs.count; i++) {
        const rks_pmon_domain_cost *domain = &job->domain_costs.items[i];
        rks_node *object = rks_put_object(list, NULL);
        rks_put_text(object, "name", domain->name);
        rks_put_number(object, "cpu_s", rks_pmon_domain_cpu(domain, RKS_IN_EVENTS) / 1000);
        rks_put_number(object, "cpu_per_event_s",
                       rks_pmon_per_event(job, domain->cpu[RKS_STAGE_EVENT_LOOP]) / 1000);
        rks_put_number(object, "job_cpu_s", rks_pmon_domain_cpu(domain, RKS_IN_JOB) / 1000);
        rks_put_number(object, "vmem_kb_per_event", rks_pmon_per_event(job, domain->loop_vmem));
    }
}

static void put_containers(const rks_pmon_job *job, rks_node *list)
{
    static const char *const keys[RKS_TRANSFER_COUNT][2] = {{"read_cpu_s", "read_wall_s"},
                                                            {"root_read_cpu_s", "root_read_wall_s"},
                                                            {"write_cpu_s", "write_wall_s"}};
    for (size_t i = 0; i < job->containers.count; i++) {
        const rks_pmon_container *container = &job->containers.items[i];
        rks_node *object = rks_put_object(list, NULL);
        rks_put_text(object, "name", container->name);
        put_count(object, "records", container->records);
        for (size_t transfer = 0; transfer < RKS_TRANSFER_COUNT; transfer++) {
            rks_put_number(object, keys[transfer][0], container->cpu[transfer] / 1000);
            rks_put_number(object, keys[transfer][1], container->wall[transfer] / 1000);
        }
    }
}

rks_status rks_pmon_put_details(const rks_pmon_job *job, rks_report *report, rks_error *err)
{
    rks_node *data = rks_report_data(report);
    rks_put_bool(data, "self_costs", !job->lacks_self);
    rks_node *components = rks_put_list(data, "components");
    rks_node *libraries = rks_put_list(data, "libraries");
    rks_pmon_ranking ranking = {0};
    rks_status status = rks_pmon_rank(job, NULL, RKS_IN_JOB, &ranking, err);
    for (size_t i = 0; i < ranking.count; i++) {
        bool is_library = strcmp(ranking.items[i].component->kind, "dso") == 0;
        put_component(rks_put_object(is_library ? libraries : components, NULL), &ranking.items[i]);
    }
    free(ranking.items);
    put_domains(job, rks_put_list(data, "domains"));
    put_containers(job, rks_put_list(data, "containers"));
    return status;
}
