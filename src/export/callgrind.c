/* Writes the profile by call path. Readers add up the blocks that one function gets. */
#include "export/callgrind.h"

#include "analysis/trace/profiler.h"
#include "export/callgrind_format.h"
#include "export/text_job.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { TIME, COSTS = 1 + RKS_MOST_COUNTERS };
_Static_assert((int)COSTS <= (int)RKS_CALLGRIND_MOST_EVENTS, "every counter must fit");

typedef struct exporter {
    rks_text_job *job;
    rks_counters counters;
    const char *cost_names[COSTS];
    rks_profiler profiler;
} exporter;

/* Of the profile's counters, the integer ones become costs, each named in one word. */
static rks_status choose_costs(exporter *all, rks_error *err)
{
    const rks_defs *defs = all->job->defs;
    rks_counters offered = {0};
    rks_counters_choose(defs, &offered);
    all->cost_names[TIME] = "ns";
    for (uint32_t i = 0; i < offered.count; i++) {
        const rks_metric_member *member = &defs->metric_members[offered.members[i]];
        char *name = rks_arena_text(&all->job->arena, member->name, strlen(member->name));
        if (!name) return rks_fail_memory(err);
        for (char *letter = name; *letter; letter++)
            if (!isascii(*letter) || !isalnum(*letter)) *letter = '_';
        bool fits = name[0] && rks_types[member->value_type].form != RKS_FORM_FLOATING;
        for (uint32_t cost = 0; cost <= all->counters.count; cost++)
            fits &= strcmp(all->cost_names[cost], name) != 0;
        if (!fits) continue;
        all->counters.members[all->counters.count++] = offered.members[i];
        all->cost_names[all->counters.count] = name;
    }
    return RKS_OK;
}

static rks_status take_batch(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    exporter *all = user;
    rks_profiler *profiler = &all->profiler;
    if (visit->position == 0) rks_profiler_start(profiler, &all->job->scope, batch->times[0]);
    if (!rks_array_reserve(&profiler->frames, batch->most_depth)) return rks_fail_memory(err);
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->kinds[i] == RKS_EVENT_ENTER)
            rks_profiler_enter(profiler, batch->args[i], batch->times[i],
                               batch->repairs && batch->repairs[i] == RKS_REPAIR_RESUMED);
        else if (batch->kinds[i] == RKS_EVENT_LEAVE)
            rks_profiler_leave(profiler, batch->times[i]);
        else if (batch->kinds[i] == RKS_EVENT_METRIC)
            rks_profiler_count(profiler, batch->times[i], RKS_FIELDS(Metric, batch, i));
    }
    return rks_error_pass(&profiler->failure, err);
}

static void own_costs(const exporter *all, size_t path, uint64_t *costs)
{
    uint64_t ticks = all->profiler.tree.paths.items[path].exclusive;
    costs[TIME] = (uint64_t)rks_nanoseconds(all->job->defs, ticks);
    for (size_t i = 0; i < all->counters.count; i++)
        costs[1 + i] = (uint64_t)RKS_MAX(
            (int64_t)all->profiler.counts.items[path * all->counters.count + i], 0);
}

static rks_callgrind_function function_of(const rks_defs *defs, const rks_call_path *path)
{
    const rks_region *region = &defs->regions[path->region];
    return (rks_callgrind_function){region->file, rks_region_group_name(region->group),
                                    region->name, region->line};
}

/* Children come after their parent, so going backwards each path's inclusive costs are complete. */
static void print_paths(const exporter *all, rks_callgrind *out, uint64_t *inclusive)
{
    const rks_call_path *paths = all->profiler.tree.paths.items;
    size_t width = out->event_count;
    for (size_t index = all->profiler.tree.paths.count - 1; index > RKS_ROOT_PATH; index--) {
        const rks_call_path *path = &paths[index];
        uint64_t own[COSTS], *sums = inclusive + index * width;
        own_costs(all, index, own);
        for (size_t cost = 0; cost < width; cost++) {
            sums[cost] += own[cost];
            inclusive[path->parent * width + cost] += sums[cost];
        }
        if (!path->calls && !sums[TIME]) continue;
        rks_callgrind_function callee = function_of(all->job->defs, path);
        rks_callgrind_self(out, &callee, own);
        if (path->parent == RKS_ROOT_PATH) continue;
        rks_callgrind_function caller = function_of(all->job->defs, &paths[path->parent]);
        rks_callgrind_self(out, &caller, (uint64_t[COSTS]){0});
        /* Readers take the costs after a count of 0 for the caller's own. */
        rks_callgrind_call(out, &caller, &callee, RKS_MAX(path->calls, 1), sums);
    }
    fputs("\ntotals:", out->stream);
    for (size_t cost = 0; cost < width; cost++)
        fprintf(out->stream, " %" PRIu64, inclusive[cost]);
    fputc('\n', out->stream);
}

static rks_status print_tree(const exporter *all, rks_error *err)
{
    rks_text_job *job = all->job;
    size_t width = 1 + (size_t)all->counters.count;
    const char *title = rks_arena_printf(&job->arena, "%s%s", rks_trace_name(job->trace),
                                         rks_context_damaged(job->ctx) ? " (incomplete)" : "");
    uint64_t *inclusive =
        rks_arena_alloc(&job->arena, all->profiler.tree.paths.count * width, sizeof *inclusive);
    if (!title || !inclusive) return rks_fail_memory(err);
    rks_callgrind out =
        rks_callgrind_begin(rks_printer_drain(&job->out), title, all->cost_names, width);
    print_paths(all, &out, inclusive);
    return RKS_OK;
}

static rks_status print_profile(rks_text_job *job, rks_error *err)
{
    exporter all = {.job = job};
    rks_pass pass = {job->trace,
                     {&all, take_batch},
                     RKS_PASS_CALLS,
                     "Exporting",
                     .threads = 1,
                     .locations = job->scope.locations,
                     .location_count = job->scope.location_count};
    rks_status status = choose_costs(&all, err);
    if (status == RKS_OK)
        status = rks_profiler_open(&all.profiler, job->ctx, job->trace, &all.counters, err);
    if (status == RKS_OK) status = rks_pass_run(job->ctx, &pass, err);
    if (status == RKS_OK) status = print_tree(&all, err);
    rks_profiler_release(&all.profiler);
    return status;
}

rks_status rks_export_callgrind(rks_context *ctx, rks_trace *trace, const char *output,
                                rks_error *err)
{
    return rks_run_text_job(ctx, trace, output, NULL, print_profile, err);
}
