/* Grows the trees of forest.h from their counts, pass by pass. */
#include "base/pages.h"
#include "base/team_scan.h"
#include "formats/pv3d/write/forest.h"
#include <stdlib.h>

enum {
    LEAST_FANOUT = 16,
    SMALL_FANOUT = 256, /* what a node may have however few its values are */
    MOST_FANOUT = 1 << 16,
    USUAL_PASSES = 3,
    MOST_BATCHES = 6,                     /* of regions; beyond that sorting is faster */
    REACHED_BYTES = 2 * sizeof(uint32_t), /* per call */
};

/* The least value with this key, and log2 of how many values have it. */
static uint64_t root_low(int64_t key, unsigned digits, unsigned *shift)
{
    uint64_t size = (uint64_t)(key < 0 ? ~key : key);
    *shift = (unsigned)RKS_MAX(size >> (digits - 1), 1) - 1;
    size = (size - ((uint64_t)*shift << (digits - 1))) << *shift;
    return key < 0 ? ~(size + (UINT64_C(1) << *shift) - 1) : size;
}

static uint32_t add_node(struct forest *forest, uint64_t low, struct new_node new_node)
{
    if (!rks_array_push(&forest->nodes, (struct node){.low = low}) ||
        !rks_array_push(&forest->new_nodes, new_node))
        return OUTSIDE;
    return (uint32_t)forest->nodes.count - 1;
}

/* Makes the buckets as fine as the fanout allows, and sets their number. */
static void divide(struct node *node, struct new_node *new_node, bool is_root, uint64_t fanout)
{
    if (!is_root) {
        while (new_node->width >> node->shift >= fanout)
            node->shift++;
        new_node->buckets = (new_node->width >> node->shift) + 1;
        return;
    }
    int64_t least = (int64_t)node->low;
    int64_t most = (int64_t)(node->low + new_node->width);
    node->shift = 64U - (unsigned)__builtin_clzll((uint64_t)RKS_MAX(most, ~least) | 1);
    for (;; node->shift--) {
        node->low = (uint64_t)root_key(least, node->shift);
        new_node->buckets = (uint64_t)root_key(most, node->shift) - node->low + 1;
        if (new_node->buckets <= fanout || node->shift == 1) return;
    }
}

/* Gives the new nodes their buckets: the more values, the more of them. */
static rks_status add_buckets(struct forest *forest, rks_error *err)
{
    double values = 0;
    for (size_t s = 0; s < forest->new_nodes.count; s++)
        values += (double)forest->new_nodes.items[s].count;
    forest->has_leftovers = forest->keeps_leftovers;
    forest->keeps_leftovers = forest->depth > 0 && values < (double)forest->capacity / 2;
    double per_value = (double)forest->capacity / USUAL_PASSES / values;
    struct node *nodes = forest->nodes.items + forest->nodes.count - forest->new_nodes.count;
    size_t total = forest->first_new_bucket = forest->children.count;
    for (size_t s = 0; s < forest->new_nodes.count; s++) {
        struct new_node *new_node = &forest->new_nodes.items[s];
        uint64_t fanout = new_node->count / 8;
        if (!forest->keeps_leftovers)
            fanout = RKS_MAX(fanout, RKS_MIN(4 * new_node->count, SMALL_FANOUT));
        fanout = RKS_MIN(fanout, (uint64_t)(per_value * (double)new_node->count));
        fanout = RKS_MAX(RKS_MIN(fanout, MOST_FANOUT), LEAST_FANOUT);
        divide(&nodes[s], new_node, forest->depth == 0, fanout);
        nodes[s].first_bucket = (uint32_t)total;
        total += new_node->buckets;
        if (forest->depth == 0) forest->trees[new_node->pool].root = nodes[s];
        forest->trees[new_node->pool].height = forest->depth + 1;
    }
    size_t added = total - forest->first_new_bucket;
    if (!rks_array_reserve(&forest->children, added)) return rks_fail_memory(err);
    memset(forest->children.items + forest->first_new_bucket, 0, added * sizeof(uint32_t));
    forest->children.count = total;
    for (unsigned part = 0; part < forest->parts; part++) {
        uint64_t *counts = realloc(forest->counts[part], total * sizeof *counts);
        if (!counts) return rks_fail_memory(err);
        memset(counts + forest->first_new_bucket, 0, added * sizeof *counts);
        counts[OUTSIDE] = 0;
        forest->counts[part] = counts;
    }
    return RKS_OK;
}

static uint64_t own_count(const struct forest *forest, size_t bucket)
{
    uint64_t count = 0;
    for (unsigned part = 0; part < forest->parts; part++)
        count += forest->counts[part][bucket];
    return count;
}

/* `totals` and `before` are by new bucket, or NULL for a process that works alone. Further new
 * nodes are added behind the old. */
static rks_status settle_node(struct forest *forest, struct node node, struct new_node new_node,
                              const uint64_t *totals, const uint64_t *before, rks_error *err)
{
    uint64_t position = new_node.position;
    double last = forest->trees[new_node.pool].last;
    for (size_t k = 0; k < new_node.buckets; k++) {
        size_t bucket = node.first_bucket + k;
        size_t added = bucket - forest->first_new_bucket;
        uint64_t count = totals ? totals[added] : own_count(forest, bucket);
        if (count == 0) continue;
        uint64_t next = position + (before ? before[added] : 0);
        for (unsigned part = 0; part < forest->parts; part++) {
            uint64_t own = forest->counts[part][bucket];
            forest->counts[part][bucket] = next;
            next += own;
        }
        unsigned shift = node.shift;
        uint64_t low = forest->depth ? node.low + (k << shift)
                                     : root_low((int64_t)(node.low + k), node.shift, &shift);
        if (shift && count > 1 &&
            rks_v3_percentile(position, last) != rks_v3_percentile(position + count - 1, last)) {
            uint32_t index = add_node(forest, low,
                                      (struct new_node){count, position, (UINT64_C(1) << shift) - 1,
                                                        .pool = new_node.pool});
            if (index == OUTSIDE) return rks_fail_memory(err);
            forest->children.items[bucket] = index;
        }
        position += count;
    }
    return RKS_OK;
}

static rks_status settle(struct forest *forest, rks_error *err)
{
    size_t added = forest->children.count - forest->first_new_bucket;
    uint64_t *totals = NULL;
    uint64_t *before = NULL;
    rks_status st = RKS_OK;
    if (rks_team_size(forest->job->ctx) > 1) {
        if (!(totals = calloc(2 * added, sizeof *totals))) return rks_fail_memory(err);
        before = totals + added;
        for (size_t k = 0; k < added; k++)
            totals[k] = own_count(forest, forest->first_new_bucket + k);
        st = rks_team_scan(forest->job->ctx, totals, before, added, err);
    }
    size_t old = forest->new_nodes.count;
    size_t first_node = forest->nodes.count - old;
    for (size_t s = 0; st == RKS_OK && s < old; s++) {
        st = settle_node(forest, forest->nodes.items[first_node + s], forest->new_nodes.items[s],
                         totals, before, err);
    }
    free(totals);
    forest->new_nodes.count -= old;
    memmove(forest->new_nodes.items, forest->new_nodes.items + old,
            forest->new_nodes.count * sizeof *forest->new_nodes.items);
    return st;
}

/* About how many buckets its tree takes. */
static uint64_t buckets_for(const rks_v3_pool *pool)
{
    uint64_t width = (uint64_t)pool->range.most - (uint64_t)pool->range.least;
    uint64_t by_count = RKS_MIN(pool->count, UINT8_MAX) * LEAST_FANOUT * USUAL_PASSES;
    return pool->count ? RKS_MIN(width, by_count) + 4 : 0;
}

/* Starts the trees of as many pools from `*next` on as the memory allows. */
static rks_status start_trees(struct forest *forest, size_t *next, rks_error *err)
{
    const rks_v3_job *job = forest->job;
    size_t pools = job->defs->region_count + (size_t)1;
    forest->nodes.count = forest->children.count = 0;
    for (size_t pool = 0; pool < pools; pool++)
        forest->trees[pool] = (struct tree){.root.shift = 1};
    forest->keeps_leftovers = false;
    for (unsigned part = 0; part < forest->parts; part++)
        forest->leftovers[part].count = 0;
    if (!rks_array_push(&forest->nodes, (struct node){0}) || !rks_array_push(&forest->children, 0))
        return rks_fail_memory(err);
    for (uint64_t need = 0; *next < pools && need < forest->capacity; ++*next) {
        const rks_v3_pool *pool = &job->pools[*next];
        if (pool->count == 0) continue;
        uint64_t width = (uint64_t)pool->range.most - (uint64_t)pool->range.least;
        forest->trees[*next].last = (double)(pool->count - 1);
        struct new_node root = {.count = pool->count, .width = width, .pool = *next};
        if (add_node(forest, (uint64_t)pool->range.least, root) == OUTSIDE)
            return rks_fail_memory(err);
        need += buckets_for(pool);
    }
    return RKS_OK;
}

static rks_status allocate_reached(struct forest *forest, rks_error *err)
{
    forest->reached = calloc(forest->parts, sizeof *forest->reached);
    if (!forest->reached) return rks_fail_memory(err);
    forest->reached[0] = rks_pages_alloc(forest->reached_size);
    return forest->reached[0] ? RKS_OK : rks_fail_memory(err);
}

static rks_status rank_pools(struct forest *forest, rks_error *err)
{
    rks_v3_job *job = forest->job;
    uint64_t calls = 0;
    for (uint32_t r = 0; r < job->rank_count; r++)
        calls += job->ranks[r].calls;
    uint64_t work = job->budget.work;
    forest->reached_size = rks_align(calls * REACHED_BYTES, 2 << 20); /* whole huge pages */
    if (calls && forest->reached_size <= RKS_MIN(work / 2, UINT32_MAX)) {
        RKS_TRY(allocate_reached(forest, err));
        work -= forest->reached_size;
    }
    uint64_t done = 0;
    for (size_t c = 0, part = 1; part <= forest->parts; part++) {
        if (forest->reached) forest->reached[part - 1] = forest->reached[0] + 2 * done;
        for (; c < job->chunk_count && done < rks_team_share(calls, (unsigned)part, forest->parts);
             c++)
            done += job->chunks[c].kind == RKS_V3_CALLS ? job->chunks[c].count : 0;
        forest->part_starts[part] = c;
    }
    /* All processes must grow the same trees. */
    uint64_t inverted = ~(work / (40 + 12 * (uint64_t)forest->parts) + 1);
    RKS_TRY(rks_team_max(job->ctx, &inverted, 1, err));
    forest->capacity = RKS_MIN(~inverted, UINT64_C(1) << 24);

    uint64_t need = 0;
    for (size_t region = 0; region < forest->gap_pool; region++)
        need += buckets_for(&job->pools[region]);
    bool sorts = need > MOST_BATCHES * forest->capacity;
    if (sorts) RKS_TRY(rks_v3_sort_regions(job, forest->scratches, err));
    for (size_t next = sorts ? forest->gap_pool : 0; next <= forest->gap_pool;) {
        RKS_TRY(start_trees(forest, &next, err));
        if (forest->new_nodes.count == 0) break;
        forest->is_last_pass = false;
        for (forest->depth = 0; forest->new_nodes.count; forest->depth++) {
            RKS_TRY(add_buckets(forest, err));
            RKS_TRY(rks_v3_visit_forest(forest, calls, err));
            RKS_TRY(settle(forest, err));
        }
        forest->depth--;
        forest->is_last_pass = true;
        RKS_TRY(rks_v3_visit_forest(forest, calls, err));
    }
    return RKS_OK;
}

rks_status rks_v3_rank_pools(rks_v3_job *job, rks_error *err)
{
    size_t pools = job->defs->region_count + (size_t)1;
    unsigned parts = job->budget.threads;
    struct forest forest = {.job = job,
                            .scratches = rks_v3_scratches(job),
                            .descents = malloc(parts * sizeof *forest.descents),
                            .parts = parts,
                            .part_starts = calloc(parts + (size_t)1, sizeof *forest.part_starts),
                            .gap_pool = pools - 1,
                            .trees = calloc(pools, sizeof *forest.trees),
                            .leftovers = calloc(parts, sizeof *forest.leftovers),
                            .counts = calloc(parts, sizeof *forest.counts)};
    bool has_room = forest.scratches && forest.descents && forest.part_starts && forest.trees &&
                    forest.leftovers && forest.counts;
    rks_status st = has_room ? rank_pools(&forest, err) : rks_fail_memory(err);
    for (unsigned part = 0; forest.counts && part < parts; part++)
        free(forest.counts[part]);
    free(forest.counts);
    if (forest.reached) rks_pages_release(forest.reached[0], forest.reached_size);
    free(forest.reached);
    free(forest.scratches);
    free(forest.descents);
    free(forest.part_starts);
    free(forest.trees);
    for (unsigned part = 0; forest.leftovers && part < parts; part++)
        free(forest.leftovers[part].items);
    free(forest.leftovers);
    free(forest.nodes.items);
    free(forest.new_nodes.items);
    free(forest.children.items);
    return st;
}
