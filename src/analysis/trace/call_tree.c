#include "analysis/trace/call_tree.h"
#include "base/team.h"
#include <stdlib.h>

uint32_t rks_call_tree_child(rks_call_tree *tree, uint32_t parent, uint32_t region, rks_error *err)
{
    uint32_t depth = parent == RKS_NONE ? 0 : tree->paths.items[parent].depth + 1;
    if (depth > RKS_DEEPEST_PATH) {
        parent = tree->paths.items[parent].parent;
        depth--;
    }
    uint64_t key = (uint64_t)parent << 32 | region;
    uint32_t path = rks_map_get(&tree->children, key);
    if (path != RKS_NONE) return path;

    path = (uint32_t)tree->paths.count;
    if (path == RKS_MOST_PATHS) {
        rks_error_set(err, RKS_ERR_LIMIT,
                      "the trace has more than %d distinct call paths; record it again with a "
                      "filter for small functions",
                      RKS_MOST_PATHS);
        return RKS_NONE;
    }
    if (rks_array_push(&tree->paths,
                       (rks_call_path){.parent = parent, .region = region, .depth = depth}) &&
        rks_map_put(&tree->children, key, path))
        return path;
    rks_error_set(err, RKS_ERR_MEMORY, "out of memory");
    return RKS_NONE;
}

rks_status rks_call_tree_add(rks_call_tree *tree, const rks_call_path *from, size_t count,
                             uint32_t *map, rks_error *err)
{
    uint32_t *own_map = map ? NULL : calloc(count + 1, sizeof *own_map);
    if (!map) map = own_map;
    if (!map) return rks_fail_memory(err);
    rks_error failure = {0};
    for (size_t i = 0; i < count && failure.status == RKS_OK; i++)
        map[i] =
            rks_call_tree_child(tree, i ? map[from[i].parent] : RKS_NONE, from[i].region, &failure);
    free(own_map);
    return rks_error_pass(&failure, err);
}

static rks_status add_from_team(rks_context *ctx, rks_call_tree *tree, rks_error *err)
{
    rks_parcels all = {0};
    rks_status st = rks_team_gather_all(ctx, tree->paths.items,
                                        tree->paths.count * sizeof(rks_call_path), &all, err);
    for (unsigned p = 0; st == RKS_OK && p < rks_team_size(ctx); p++)
        st = rks_call_tree_add(tree, (const void *)(all.bytes + all.starts[p]),
                               (all.starts[p + 1] - all.starts[p]) / sizeof(rks_call_path), NULL,
                               err);
    rks_parcels_release(&all);
    return st;
}

static int by_parent_and_region(const void *a, const void *b, void *paths)
{
    const rks_call_path *x = (const rks_call_path *)paths + *(const uint32_t *)a;
    const rks_call_path *y = (const rks_call_path *)paths + *(const uint32_t *)b;
    if (x->parent != y->parent) return x->parent < y->parent ? -1 : 1;
    return (x->region > y->region) - (x->region < y->region);
}

/* `work` has room for three numbers per path. */
static void order_depth_first(const rks_call_tree *tree, uint32_t *work, rks_call_path *ordered)
{
    const rks_call_path *paths = tree->paths.items;
    uint32_t count = (uint32_t)tree->paths.count;
    uint32_t *siblings = work;
    uint32_t *sizes = siblings + count;
    uint32_t *places = sizes + count;
    for (uint32_t path = count; path-- > 1;) {
        siblings[path] = path;
        sizes[paths[path].parent] += ++sizes[path];
    }
    qsort_r(siblings + 1, count - 1, sizeof *siblings, by_parent_and_region, tree->paths.items);
    ordered[RKS_ROOT_PATH] = paths[RKS_ROOT_PATH];
    for (uint32_t i = 1, next = 0; i < count; i++) {
        uint32_t path = siblings[i];
        uint32_t parent = paths[path].parent;
        if (parent != paths[siblings[i - 1]].parent) next = places[parent] + 1;
        places[path] = next;
        ordered[next] = (rks_call_path){.parent = places[parent], .region = paths[path].region};
        next += sizes[path];
    }
}

rks_status rks_call_tree_unify(rks_context *ctx, rks_call_tree *tree, rks_error *err)
{
    if (rks_team_size(ctx) > 1) RKS_TRY(add_from_team(ctx, tree, err));
    size_t count = tree->paths.count;
    uint32_t *work = calloc(3 * count, sizeof *work);
    rks_call_path *ordered = calloc(count, sizeof *ordered);
    rks_status st = work && ordered ? RKS_OK : rks_fail_memory(err);
    if (st == RKS_OK) {
        order_depth_first(tree, work, ordered);
        rks_call_tree_release(tree);
        st = rks_call_tree_add(tree, ordered, count, work, err);
    }
    free(work);
    free(ordered);
    return st;
}

void rks_call_tree_release(rks_call_tree *tree)
{
    free(tree->paths.items);
    rks_map_release(&tree->children);
    *tree = (rks_call_tree){0};
}
