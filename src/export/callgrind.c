#include "export/callgrind.h"

#include "export/callgrind_format.h"
#include "export/text_job.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { TIME, COSTS = RKS_CALLGRIND_MOST_EVENTS };

typedef struct costs {
    uint64_t of[COSTS];
} costs;

/* The calls from one region to another, over all locations. */
typedef struct edge {
    uint32_t caller; /* RKS_NONE for an outermost call */
    uint32_t callee;
    uint64_t calls;
    costs inclusive;
    costs exclusive;
} edge;

/* What the counters have gained during an open call so far. */
typedef struct gains {
    costs own;
    costs below;
} gains;

typedef struct profile {
    rks_text_job *job;
    size_t cost_count;
    const char *cost_names[COSTS];
    uint8_t *cost_of_member; /* TIME if it is not exported */
    costs readings;
    bool has_reading[COSTS];
    RKS_ARRAY(gains) stack; /* only with counters */
    RKS_ARRAY(edge) edges;
    rks_map edge_by_regions;
    bool failed;
} profile;

static bool is_taken(const profile *all, const char *name)
{
    for (size_t i = 0; i < all->cost_count; i++)
        if (strcmp(all->cost_names[i], name) == 0) return true;
    return false;
}

/* Running totals that are read at each Enter and Leave become costs, each named in one word. */
static rks_status choose_costs(profile *all, rks_error *err)
{
    const rks_defs *defs = all->job->defs;
    all->cost_names[all->cost_count++] = "ns";
    all->cost_of_member = rks_arena_alloc(&all->job->arena, defs->metric_member_count + 1UL, 1);
    if (!all->cost_of_member) return rks_fail_memory(err);
    for (const rks_metric *metric = defs->metrics; metric < defs->metrics + defs->metric_count;
         metric++) {
        if (metric->occurrence != OTF2_METRIC_SYNCHRONOUS_STRICT) continue;
        for (size_t i = 0; i < metric->member_count && all->cost_count < COSTS; i++) {
            const rks_metric_member *member = &defs->metric_members[metric->members[i]];
            if (member->mode != OTF2_METRIC_ACCUMULATED_START || !member->name[0] ||
                member->value_type == RKS_TYPE_DOUBLE)
                continue;
            char *name = rks_arena_text(&all->job->arena, member->name, strlen(member->name));
            if (!name) return rks_fail_memory(err);
            for (char *letter = name; *letter; letter++)
                if (!isascii(*letter) || !isalnum(*letter)) *letter = '_';
            if (is_taken(all, name)) continue;
            all->cost_of_member[metric->members[i]] = (uint8_t)all->cost_count;
            all->cost_names[all->cost_count++] = name;
        }
    }
    return RKS_OK;
}

static rks_status begin_batch(void *user, uint32_t location, const rks_batch *batch, rks_error *err)
{
    (void)location;
    profile *all = user;
    if (batch->count == 0) memset(all->has_reading, 0, sizeof all->has_reading);
    while (all->cost_count > 1 && all->stack.count < batch->most_depth && !all->failed)
        all->failed = !rks_array_push(&all->stack, (gains){0});
    return all->failed ? rks_fail_memory(err) : RKS_OK;
}

/* A reading comes just before its Enter or Leave, so its gain is the innermost open call's. */
static void take_reading(void *user, const rks_batch *batch, size_t index, uint32_t depth)
{
    profile *all = user;
    if (batch->kinds[index] != RKS_EVENT_METRIC || all->cost_count == 1) return;
    const struct rks_Metric *sample = RKS_FIELDS(Metric, batch, index);
    if (sample->metric == RKS_NONE) return;
    const rks_metric *metric = &all->job->defs->metrics[sample->metric];
    uint64_t time = batch->times[index];
    bool counts = depth > 0 && time > all->job->scope.begin && time <= all->job->scope.end;
    const uint64_t *pair = batch->fields + batch->args[index] + 2;
    for (size_t i = 0; i < RKS_MIN(sample->numberOfMetrics, metric->member_count); i++, pair += 2) {
        size_t cost = all->cost_of_member[metric->members[i]];
        if (cost == TIME || pair[0] == RKS_TYPE_DOUBLE) continue;
        if (counts && all->has_reading[cost] && pair[1] >= all->readings.of[cost])
            all->stack.items[depth - 1].own.of[cost] += pair[1] - all->readings.of[cost];
        all->readings.of[cost] = pair[1];
        all->has_reading[cost] = true;
    }
}

static edge *edge_of(profile *all, const rks_walk_call *call)
{
    uint64_t key = (uint64_t)call->caller << 32 | call->region;
    uint32_t index = rks_map_get(&all->edge_by_regions, key);
    if (index != RKS_NONE) return &all->edges.items[index];
    index = (uint32_t)all->edges.count;
    all->failed |= !rks_array_push(&all->edges, (edge){call->caller, call->region}) ||
                   !rks_map_put(&all->edge_by_regions, key, index);
    return all->failed ? NULL : &all->edges.items[index];
}

static void take_call(void *user, const rks_walk_call *call)
{
    profile *all = user;
    edge *sum = call->is_chosen ? edge_of(all, call) : NULL;
    if (sum) {
        sum->calls += !call->is_resumed;
        sum->inclusive.of[TIME] += call->end - call->begin;
        sum->exclusive.of[TIME] += call->exclusive;
    }
    for (size_t cost = TIME + 1; cost < all->cost_count; cost++) {
        gains *frame = &all->stack.items[call->depth];
        uint64_t inclusive = frame->own.of[cost] + frame->below.of[cost];
        if (sum) sum->inclusive.of[cost] += inclusive;
        if (sum) sum->exclusive.of[cost] += frame->own.of[cost];
        if (call->depth) frame[-1].below.of[cost] += inclusive;
        frame->own.of[cost] = frame->below.of[cost] = 0;
    }
}

static rks_callgrind_function function_of(const rks_defs *defs, uint32_t index)
{
    const rks_region *region = &defs->regions[index];
    return (rks_callgrind_function){region->file, rks_region_group_name(region->group),
                                    region->name, region->line};
}

static rks_status print_edges(profile *all, rks_error *err)
{
    const rks_defs *defs = all->job->defs;
    const char *title = rks_arena_printf(&all->job->arena, "%s%s", rks_trace_name(all->job->trace),
                                         rks_context_damaged(all->job->ctx) ? " (incomplete)" : "");
    if (!title || all->failed) return rks_fail_memory(err);
    rks_callgrind out = rks_callgrind_begin(rks_printer_drain(&all->job->out), title,
                                            all->cost_names, all->cost_count);
    costs totals = {0};
    for (size_t i = 0; i < all->edges.count; i++) {
        edge *sum = &all->edges.items[i];
        sum->inclusive.of[TIME] = (uint64_t)rks_nanoseconds(defs, sum->inclusive.of[TIME]);
        sum->exclusive.of[TIME] = (uint64_t)rks_nanoseconds(defs, sum->exclusive.of[TIME]);
        for (size_t cost = 0; cost < all->cost_count; cost++)
            totals.of[cost] += sum->exclusive.of[cost];
        rks_callgrind_function callee = function_of(defs, sum->callee);
        rks_callgrind_self(&out, &callee, sum->exclusive.of);
        if (sum->caller == RKS_NONE) continue;
        rks_callgrind_function caller = function_of(defs, sum->caller);
        rks_callgrind_self(&out, &caller, (costs){0}.of);
        /* Readers take the costs after a count of 0 for the caller's own. */
        rks_callgrind_call(&out, &caller, &callee, RKS_MAX(sum->calls, 1), sum->inclusive.of);
    }
    fputs("\ntotals:", out.stream);
    for (size_t cost = 0; cost < all->cost_count; cost++)
        fprintf(out.stream, " %" PRIu64, totals.of[cost]);
    fputc('\n', out.stream);
    return RKS_OK;
}

static rks_status print_profile(rks_text_job *job, rks_error *err)
{
    static const rks_walk_visitor visitor = {begin_batch, take_reading, take_call};
    profile all = {.job = job};
    rks_status status = choose_costs(&all, err);
    if (status == RKS_OK)
        status = rks_walk_all(job->ctx, job->trace, &job->scope, NULL, &visitor, &all, err);
    if (status == RKS_OK) status = print_edges(&all, err);
    free(all.stack.items);
    free(all.edges.items);
    rks_map_release(&all.edge_by_regions);
    return status;
}

rks_status rks_export_callgrind(rks_context *ctx, rks_trace *trace, const char *output,
                                rks_error *err)
{
    return rks_run_text_job(ctx, trace, output, NULL, print_profile, err);
}
