/* Sums the stream by call path, so that memory does not grow with the spans. */
#include "formats/pmon/readers.h"
#include "formats/pmon/stream.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PATHS = 1000000 };

/* From here on binary32 no longer tells milliseconds apart. */
static const double COARSE_CLOCK_MS = 1 << 24;

typedef struct tally {
    rks_pmon_source *source;
    rks_pmon_job *job;
    rks_pmon_account *account;
    rks_map paths;      /* by parent and label */
    rks_map containers; /* by label */
} tally;

static rks_pmon_stage stage_of(const rks_pmon_span *span)
{
    switch (span->phase) {
    case RKS_PMON_INITIALISE: return RKS_STAGE_INITIALISE;
    case RKS_PMON_EVENT: return span->event ? RKS_STAGE_EVENT_LOOP : RKS_STAGE_FIRST_EVENT;
    case RKS_PMON_FINALISE: return RKS_STAGE_FINALISE;
    default: return RKS_STAGE_OTHER;
    }
}

static rks_status add_path(tally *t, rks_pmon_span *span, uint64_t key, rks_error *err)
{
    rks_pmon_job *job = t->job;
    if (job->paths.count == MOST_PATHS)
        return rks_fail(err, RKS_ERR_LIMIT, "%s: more than 1,000,000 different chains of callers",
                        rks_pmon_source_name(t->source));
    span->tag = job->paths.count;
    rks_pmon_path path = {.label = span->label,
                          .parent = span->parent ? (uint32_t)span->parent->tag : RKS_NONE,
                          .stage = stage_of(span),
                          .is_recursive = span->is_recursive};
    if (!rks_array_push(&job->paths, path) || !rks_map_put(&t->paths, key, (uint32_t)span->tag))
        return rks_fail_memory(err);
    job->has_algorithm_spans |= span->label->phase == RKS_PMON_EVENT && !span->label->is_slice;
    job->has_coarse_wall |= span->start[RKS_PMON_WALL] > COARSE_CLOCK_MS;
    return RKS_OK;
}

static rks_status enter(void *user, rks_pmon_span *span, rks_error *err)
{
    tally *t = user;
    uint64_t caller = span->parent ? span->parent->tag + RKS_STAGE_COUNT : stage_of(span);
    uint64_t key = caller << 32 | span->label->index;
    t->job->spans++;
    span->tag = rks_map_get(&t->paths, key);
    return span->tag == RKS_NONE ? add_path(t, span, key, err) : RKS_OK;
}

static void measure(const double *fields, double *measures)
{
    measures[RKS_COST_CPU] = rks_pmon_cpu(fields);
    measures[RKS_COST_WALL] = fields[RKS_PMON_WALL];
    measures[RKS_COST_VMEM] = fields[RKS_PMON_VMEM];
    measures[RKS_COST_RSS] = fields[RKS_PMON_RSS];
    measures[RKS_COST_HEAP] = NAN;
    measures[RKS_COST_MALLOC] = fields[RKS_PMON_MALLOC];
    measures[RKS_COST_ALLOCATIONS] = fields[RKS_PMON_ALLOCATIONS];
    measures[RKS_COST_FREES] = fields[RKS_PMON_FREES];
}

static rks_status add_root(tally *t, const rks_pmon_span *span, rks_error *err)
{
    rks_pmon_cost cost = rks_pmon_unknown_cost(1);
    measure(span->cost, cost.total);
    rks_pmon_cost_add(&t->account->stages[stage_of(span)], &cost);
    if (span->phase != RKS_PMON_EVENT) return RKS_OK;
    rks_pmon_sample sample = {.at = (double)span->event,
                              .cpu = cost.total[RKS_COST_CPU],
                              .wall = cost.total[RKS_COST_WALL],
                              .vmem = span->stop[RKS_PMON_VMEM],
                              .rss = span->stop[RKS_PMON_RSS],
                              .pss = NAN};
    return rks_array_push(&t->job->events, sample) ? RKS_OK : rks_fail_memory(err);
}

static rks_status leave(void *user, const rks_pmon_span *span, rks_error *err)
{
    tally *t = user;
    if (!span->finished) return RKS_OK;
    rks_pmon_path *path = &t->job->paths.items[span->tag];
    path->calls++;
    for (size_t i = 0; i < RKS_PMON_FIELDS; i++) {
        path->total[i] += span->cost[i];
        path->nested[i] += span->nested[i];
    }
    double grown = span->cost[RKS_PMON_VMEM] - span->nested[RKS_PMON_VMEM];
    if (grown > 0)
        path->growth = (rks_pmon_growth){fmax(path->growth.largest, grown), path->growth.times + 1,
                                         (double)span->event};
    /* Unlike fmax(), these are inlined; a peak that is still NaN fails the comparison. */
    t->account->peak_vmem = RKS_MAX(t->account->peak_vmem, span->stop[RKS_PMON_VMEM]);
    t->account->peak_rss = RKS_MAX(t->account->peak_rss, span->stop[RKS_PMON_RSS]);
    return span->parent ? RKS_OK : add_root(t, span, err);
}

static rks_status add_io(void *user, const rks_pmon_label *label, const double *values,
                         rks_error *err)
{
    tally *t = user;
    uint32_t index = rks_map_get(&t->containers, label->index);
    if (index == RKS_NONE) {
        index = (uint32_t)t->job->containers.count;
        if (!rks_array_push(&t->job->containers, (rks_pmon_container){.name = label->name}) ||
            !rks_map_put(&t->containers, label->index, index))
            return rks_fail_memory(err);
    }
    rks_pmon_container *container = &t->job->containers.items[index];
    container->records++;
    for (size_t i = 0; i < RKS_TRANSFER_COUNT; i++) {
        const double *microseconds = values + i * RKS_PMON_IO_FIELDS / RKS_TRANSFER_COUNT;
        container->cpu[i] += rks_pmon_cpu(microseconds) / 1000;
        container->wall[i] += microseconds[RKS_PMON_WALL] / 1000;
    }
    return RKS_OK;
}

rks_status rks_pmon_tally_stream(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                                 rks_error *err)
{
    static const rks_pmon_visitor visitor = {RKS_PMON_NODE, enter, leave, add_io};
    tally t = {.source = source, .job = job, .account = &job->accounts[RKS_FROM_STREAM]};
    rks_status status = rks_pmon_visit(ctx, source, &job->labels, &visitor, &t, err);
    if (job->spans) t.account->events = (double)job->events.count;
    rks_map_release(&t.paths);
    rks_map_release(&t.containers);
    return status;
}

static rks_status charge_path(rks_pmon_job *job, const rks_pmon_path *path, const char *domain,
                              rks_error *err)
{
    double self[RKS_PMON_FIELDS];
    for (size_t i = 0; i < RKS_PMON_FIELDS; i++)
        self[i] = path->total[i] - path->nested[i];
    rks_pmon_cost cost = {.calls = path->calls};
    measure(self, cost.self);
    /* The outer call's total has this one's in it. */
    if (!path->is_recursive) measure(path->total, cost.total);
    rks_pmon_component *component = NULL;
    RKS_TRY(rks_pmon_job_charge(job, path->label->kind, path->label->name, domain, path->stage,
                                &cost, &component, err));
    if (path->stage != RKS_STAGE_EVENT_LOOP) return RKS_OK;
    rks_pmon_growth *growth = &component->growth;
    growth->largest = fmax(growth->largest, path->growth.largest);
    growth->times += path->growth.times;
    growth->last_event = fmax(growth->last_event, path->growth.last_event);
    return RKS_OK;
}

rks_status rks_pmon_charge_paths(rks_pmon_job *job, rks_error *err)
{
    const char **domains = (const char **)calloc(job->paths.count + 1, sizeof *domains);
    if (!domains) return rks_fail_memory(err);
    rks_status status = RKS_OK;
    for (size_t i = 0; i < job->paths.count && status == RKS_OK; i++) {
        const rks_pmon_path *path = &job->paths.items[i];
        domains[i] = rks_pmon_domain_of(&job->domains, path->label->kind, path->label->name);
        if (!domains[i])
            domains[i] = path->parent == RKS_NONE ? RKS_PMON_UNASSIGNED : domains[path->parent];
        if (path->calls > 0) status = charge_path(job, path, domains[i], err);
    }
    free((void *)domains);
    return status;
}
