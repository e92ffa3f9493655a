#include "analysis/trace/profiler.h"
#include "base/team.h"
#include <stdlib.h>

/* While the trees are merged, and later for all that the study and its report keep by path. */
enum { BYTES_TO_MERGE = 170, BYTES_TO_KEEP = 100 };

static rks_status add_profiler(rks_profile *profile, rks_profiler *profiler, uint64_t *sums,
                               rks_error *err)
{
    const rks_call_path *paths = profiler->tree.paths.items;
    size_t count = profiler->tree.paths.count;
    size_t width = profile->counters.count;
    profiler->final_paths = calloc(count, sizeof *profiler->final_paths);
    if (!profiler->final_paths) return rks_fail_memory(err);
    profiler->final_count = count;
    RKS_TRY(rks_call_tree_add(&profile->tree, paths, count, profiler->final_paths, err));
    for (size_t own = 0; own < count; own++) {
        size_t path = profiler->final_paths[own];
        sums[2 * path] += paths[own].calls;
        sums[2 * path + 1] += paths[own].exclusive;
        for (size_t counter = 0; counter < width; counter++)
            profile->counts[path * width + counter] +=
                profiler->counts.items[own * width + counter];
    }
    rks_spreads_collect(&profile->exclusive, &profiler->exclusive);
    rks_profiler_shrink(profiler);
    return RKS_OK;
}

static void sum_inclusive(rks_call_tree *tree, const uint64_t *sums)
{
    for (size_t index = tree->paths.count; index-- > 0;) {
        rks_call_path *path = &tree->paths.items[index];
        path->calls = sums[2 * index];
        path->exclusive = sums[2 * index + 1];
        path->inclusive += path->exclusive;
        if (index) tree->paths.items[path->parent].inclusive += path->inclusive;
    }
}

/* `open` counts, per region, its calls on the path in hand. */
static void sum_regions(rks_profile *profile, uint32_t *open)
{
    const rks_call_path *paths = profile->tree.paths.items;
    for (uint32_t index = 1; index < profile->tree.paths.count; index++) {
        const rks_call_path *path = &paths[index];
        for (uint32_t left = index - 1; left != path->parent; left = paths[left].parent)
            open[paths[left].region]--;
        profile->regions[path->region].calls += path->calls;
        if (!open[path->region]++) profile->regions[path->region].inclusive += path->inclusive;
    }
}

static void inherit_traits(rks_profile *profile, const rks_defs *defs)
{
    profile->path_accounts[RKS_ROOT_PATH] = RKS_USEFUL;
    for (size_t index = 1; index < profile->tree.paths.count; index++) {
        const rks_call_path *path = &profile->tree.paths.items[index];
        uint8_t outer = profile->path_traits[path->parent];
        rks_account outer_account = profile->path_accounts[path->parent];
        rks_account account = rks_region_account(rks_region_at(defs, path->region));
        /* What MPI, an I/O call or the tracer calls is part of it. */
        if (account == RKS_USEFUL &&
            (outer & (RKS_TRAIT_MPI | RKS_TRAIT_TRACER) || outer_account == RKS_IO))
            account = outer_account;
        profile->path_traits[index] = outer | rks_region_traits(defs, path->region);
        profile->path_accounts[index] = (uint8_t)account;
    }
}

static rks_status reserve_paths(rks_context *ctx, rks_profile *profile, size_t paths, size_t bytes,
                                const char *input, rks_error *err)
{
    size_t each = bytes + profile->counters.count * sizeof *profile->counts;
    return rks_reserve(ctx, &profile->memory, (uint64_t)paths * each, input, "its call paths", err);
}

rks_status rks_profile_merge(rks_context *ctx, rks_profiler *const *profilers, size_t count,
                             rks_profile *profile, rks_error *err)
{
    const rks_defs *defs = profilers[0]->defs;
    const char *input = profilers[0]->input;
    for (size_t i = 0; i < count; i++)
        RKS_TRY(rks_profiler_close_tree(profilers[i], err));
    for (size_t i = 0; i < count; i++) {
        const rks_call_tree *own = &profilers[i]->tree;
        RKS_TRY(reserve_paths(ctx, profile, RKS_MAX(profile->tree.paths.count, own->paths.count),
                              BYTES_TO_MERGE, input, err));
        RKS_TRY(rks_call_tree_add(&profile->tree, own->paths.items, own->paths.count, NULL, err));
    }
    RKS_TRY(rks_call_tree_unify(ctx, &profile->tree, err));

    size_t paths = profile->tree.paths.count;
    RKS_TRY(reserve_paths(ctx, profile, paths, BYTES_TO_MERGE, input, err));
    size_t counts = paths * profile->counters.count;
    profile->region_count = defs->region_count + RKS_EXTRA_REGIONS;
    profile->counts = calloc(counts + 1, sizeof *profile->counts);
    profile->regions = calloc(profile->region_count, sizeof *profile->regions);
    profile->path_traits = calloc(paths, sizeof *profile->path_traits);
    profile->path_accounts = calloc(paths, sizeof *profile->path_accounts);
    uint64_t *sums = calloc(2 * paths, sizeof *sums);
    uint32_t *open = calloc(profile->region_count, sizeof *open);
    rks_status st = profile->counts && profile->regions && profile->path_traits &&
                            profile->path_accounts && sums && open
                        ? RKS_OK
                        : rks_fail_memory(err);
    for (size_t i = 0; st == RKS_OK && i < count; i++)
        st = add_profiler(profile, profilers[i], sums, err);
    if (st == RKS_OK) st = rks_team_sum(ctx, sums, 2 * paths, err);
    if (st == RKS_OK) st = rks_team_sum(ctx, profile->counts, counts, err);
    if (st == RKS_OK) st = rks_spreads_share(ctx, profile->exclusive, profile->region_count, err);
    if (st == RKS_OK) {
        sum_inclusive(&profile->tree, sums);
        sum_regions(profile, open);
        inherit_traits(profile, defs);
    }
    free(sums);
    free(open);
    rks_map_release(&profile->tree.children);
    return st == RKS_OK ? reserve_paths(ctx, profile, paths, BYTES_TO_KEEP, input, err) : st;
}

void rks_profile_release(rks_profile *profile)
{
    rks_call_tree_release(&profile->tree);
    rks_reservation_release(&profile->memory);
    free(profile->path_traits);
    free(profile->path_accounts);
    free(profile->counts);
    free(profile->regions);
    free(profile->exclusive);
    *profile = (rks_profile){0};
}
