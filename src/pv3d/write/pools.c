/* Ranks durations within their region and gaps among all gaps, without sorting.
 *
 * Each pool gets a tree of histograms. A pass counts the values in the newest buckets; a bucket in
 * which the percentile changes is split for the next pass, unless all its values are equal. Then
 * every bucket knows its first position, and a last pass hands out positions in order of rank, as
 * a counting sort does. Each thread takes a fixed part of the chunks and has its own counts. */
#include "base/parallel.h"
#include "base/team_scan.h"
#include "pv3d/write/ranking.h"
#include "pv3d/write/scratch.h"
#include <stdlib.h>

enum {
    LEAST_FANOUT = 16,
    SMALL_FANOUT = 256, /* what a node may have however few its values are */
    MOST_FANOUT = 1 << 16,
    USUAL_PASSES = 3,
    OUTSIDE = 0, /* the node and bucket of what a pass does not count */
};

/* In a root, `low` is a key and `shift` the digits of its keys. */
struct node {
    uint64_t low;
    uint32_t first_bucket;
    uint32_t shift;
};

/* One pool's. */
struct tree {
    struct node root;
    double last;     /* position */
    unsigned height; /* 0 outside the batch of pools that is being ranked */
};

static inline uint32_t bucket_in(const struct node *node, uint64_t value)
{
    return node->first_bucket + (uint32_t)((value - node->low) >> node->shift);
}

/* What a node needs only until its buckets are counted. */
struct sprout {
    uint64_t count, position, width; /* its values are `low` to `low + width` */
    uint64_t buckets;
    size_t pool;
};

struct leftover {
    uint64_t value;
    uint32_t bucket;
};

typedef RKS_ARRAY(struct leftover) leftovers;

struct forest {
    rks_v3_job *job;
    rks_v3_scratch *scratches;
    struct descent *descents;
    unsigned parts;
    size_t *part_starts;
    uint64_t capacity; /* in buckets; deep trees may pass it */
    size_t gap_pool;
    struct tree *trees;
    /* Per part, once they are few: the values in the newest nodes. Counting then needs no chunks.
     */
    leftovers *leftovers;
    bool keeps_leftovers, has_leftovers;
    RKS_ARRAY(struct node) nodes;
    RKS_ARRAY(struct sprout) sprouts; /* of the last nodes */
    RKS_ARRAY(uint32_t) children;     /* per bucket, its node or 0 */
    uint64_t **counts;                /* per part and bucket: values, and later the next position */
    size_t first_new_bucket;
    unsigned depth; /* of the newest nodes */
    bool is_last_pass;
};

/* A root's buckets grow with the distance from 0, as floating-point numbers with `digits` binary
 * digits do: a few very long calls must not crowd all others into one bucket. */
static inline int64_t root_key(int64_t value, unsigned digits)
{
    int64_t sign = value >> 63;
    uint64_t size = (uint64_t)(value ^ sign);
    unsigned shift = 63U - (unsigned)__builtin_clzll(size >> (digits - 1) | 1);
    return (int64_t)(((uint64_t)shift << (digits - 1)) + (size >> shift)) ^ sign;
}

/* The least value with this key, and log2 of how many values have it. */
static uint64_t root_low(int64_t key, unsigned digits, unsigned *shift)
{
    uint64_t size = (uint64_t)(key < 0 ? ~key : key);
    *shift = (unsigned)RKS_MAX(size >> (digits - 1), 1) - 1;
    size = (size - ((uint64_t)*shift << (digits - 1))) << *shift;
    return key < 0 ? ~(size + (UINT64_C(1) << *shift) - 1) : size;
}

/* The durations or the gaps of one chunk, on their way down the trees. */
struct descent {
    const uint64_t *pools; /* per value; NULL for gaps */
    size_t count;
    uint64_t values[RKS_V3_MOST_ROWS];
    uint32_t buckets[RKS_V3_MOST_ROWS];
    uint16_t listed[RKS_V3_MOST_ROWS];
    uint32_t nodes[RKS_V3_MOST_ROWS]; /* per listed value */
};

static inline uint32_t root_bucket(const struct tree *tree, uint64_t value)
{
    uint64_t key = (uint64_t)root_key((int64_t)value, tree->root.shift);
    return tree->height ? tree->root.first_bucket + (uint32_t)(key - tree->root.low) : OUTSIDE;
}

static void enter_roots(const struct forest *forest, struct descent *restrict way)
{
    const struct tree *trees = forest->trees;
    struct tree of_gaps = trees[forest->gap_pool];
    for (size_t i = 0; way->pools && i < way->count; i++)
        way->buckets[i] = root_bucket(&trees[way->pools[i]], way->values[i]);
    for (size_t i = 0; !way->pools && i < way->count; i++)
        way->buckets[i] = root_bucket(&of_gaps, way->values[i]);
}

/* Lists the values whose tree is at least that high, and returns their number. */
static size_t list_values(const struct forest *forest, struct descent *restrict way,
                          unsigned height)
{
    const struct tree *trees = forest->trees;
    if (!way->pools && trees[forest->gap_pool].height < height) return 0;
    size_t count = 0;
    for (size_t i = 0; i < way->count; i++) {
        way->listed[count] = (uint16_t)i;
        count += !way->pools || trees[way->pools[i]].height >= height;
    }
    return count;
}

/* Takes the listed values down level by level, since a branch per value would mostly be guessed
 * wrong. Those that reach the last level stay listed, and their number is returned. */
static size_t descend(const struct forest *forest, struct descent *restrict way, size_t count)
{
    const struct node *nodes = forest->nodes.items;
    const uint32_t *children = forest->children.items;
    for (unsigned level = 0; level < forest->depth; level++) {
        size_t kept = 0;
        for (size_t k = 0; k < count; k++) {
            uint32_t node = children[way->buckets[way->listed[k]]];
            way->listed[kept] = way->listed[k];
            way->nodes[kept] = node;
            kept += node != 0;
        }
        count = kept;
        for (size_t k = 0; k < count; k++)
            way->buckets[way->listed[k]] =
                bucket_in(&nodes[way->nodes[k]], way->values[way->listed[k]]);
    }
    return count;
}

static rks_status count_values(struct forest *forest, struct descent *way, size_t part,
                               rks_error *err)
{
    uint64_t *restrict counts = forest->counts[part];
    if (forest->depth == 0) {
        enter_roots(forest, way);
        for (size_t i = 0, count = way->count; i < count; i++)
            counts[way->buckets[i]]++;
        return RKS_OK;
    }
    size_t count = list_values(forest, way, forest->depth + 1);
    for (size_t k = 0; k < count; k++) {
        size_t i = way->listed[k];
        way->buckets[i] = root_bucket(&forest->trees[way->pools ? way->pools[i] : forest->gap_pool],
                                      way->values[i]);
    }
    count = descend(forest, way, count);
    for (size_t k = 0; k < count; k++)
        counts[way->buckets[way->listed[k]]]++;
    if (!forest->keeps_leftovers) return RKS_OK;
    leftovers *kept = &forest->leftovers[part];
    if (!rks_array_reserve(kept, count)) return rks_fail_memory(err);
    for (size_t k = 0; k < count; k++)
        kept->items[kept->count++] =
            (struct leftover){way->values[way->listed[k]], way->buckets[way->listed[k]]};
    return RKS_OK;
}

/* Sets one byte of each record. */
static void give_percentiles(const struct forest *forest, struct descent *way, size_t part,
                             uint8_t *restrict records)
{
    const struct tree *trees = forest->trees;
    const uint64_t *pools = way->pools;
    uint64_t *restrict next = forest->counts[part];
    double last_gap = trees[forest->gap_pool].last;
    enter_roots(forest, way);
    if (forest->depth) descend(forest, way, list_values(forest, way, 2));
    for (size_t i = 0, count = way->count; i < count; i++)
        if (way->buckets[i] != OUTSIDE)
            records[i * RKS_V3_PCT_RECORD] =
                rks_v3_percentile(next[way->buckets[i]]++, pools ? trees[pools[i]].last : last_gap);
}

RKS_VECTORISED static void subtract(uint64_t *restrict values, const uint64_t *to,
                                    const uint64_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = to[i] - from[i];
}

static rks_status visit_chunk(struct forest *forest, const rks_v3_chunk *chunk, unsigned worker,
                              size_t part, rks_error *err)
{
    rks_v3_job *job = forest->job;
    rks_v3_scratch *scratch = &forest->scratches[worker];
    struct descent *way = &forest->descents[worker];
    rks_place place = job->ranks[chunk->rank].percentiles + chunk->index * RKS_V3_PCT_RECORD;
    size_t size = (size_t)chunk->count * RKS_V3_PCT_RECORD;
    uint8_t *records = rks_store_address(job->store, place);
    if (forest->is_last_pass && !records) {
        const void *view = NULL;
        records = scratch->percentiles;
        RKS_TRY(rks_store_view(job->store, place, size, records, &view, err));
    }
    size_t gaps = 0;
    RKS_TRY(rks_v3_load_times(job, chunk, scratch, &gaps, err));
    rks_narrow regions = rks_v3_column(scratch->chunk, RKS_PV3D_REGIONS);
    rks_narrow_copy(scratch->values, sizeof(uint64_t), &regions, 0, chunk->count);
    const struct {
        const uint64_t *pools, *from, *to;
        size_t count, byte;
    } lists[] = {
        {scratch->values, scratch->starts, scratch->ends, chunk->count, RKS_V3_PCT_IN_REGION},
        {NULL, scratch->ends, scratch->starts + 1, gaps, RKS_V3_PCT_IN_ALL_GAPS}};
    for (size_t l = 0; l < RKS_COUNT(lists); l++) {
        way->pools = lists[l].pools;
        way->count = lists[l].count;
        subtract(way->values, lists[l].to, lists[l].from, way->count);
        if (forest->is_last_pass)
            give_percentiles(forest, way, part, records + lists[l].byte);
        else
            RKS_TRY(count_values(forest, way, part, err));
    }
    return forest->is_last_pass ? rks_store_write(job->store, place, records, size, err) : RKS_OK;
}

static void count_leftovers(const struct forest *forest, leftovers *all, uint64_t *counts)
{
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct leftover one = all->items[i];
        uint32_t child = forest->children.items[one.bucket];
        if (child == 0) continue;
        one.bucket = bucket_in(&forest->nodes.items[child], one.value);
        counts[one.bucket]++;
        all->items[kept++] = one;
    }
    all->count = kept;
}

static rks_status visit_part(void *state, size_t part, unsigned worker, rks_error *err)
{
    struct forest *forest = state;
    rks_v3_job *job = forest->job;
    if (forest->has_leftovers && !forest->is_last_pass) {
        count_leftovers(forest, &forest->leftovers[part], forest->counts[part]);
        return RKS_OK;
    }
    for (size_t c = forest->part_starts[part]; c < forest->part_starts[part + 1]; c++) {
        if (job->chunks[c].kind != RKS_V3_CALLS) continue;
        RKS_TRY(rks_check_cancel(job->ctx, err));
        RKS_TRY(visit_chunk(forest, &job->chunks[c], worker, part, err));
        rks_progress_add(job->ctx, job->chunks[c].count);
    }
    return RKS_OK;
}

static uint32_t add_node(struct forest *forest, uint64_t low, struct sprout sprout)
{
    if (!rks_array_push(&forest->nodes, (struct node){.low = low}) ||
        !rks_array_push(&forest->sprouts, sprout))
        return OUTSIDE;
    return (uint32_t)forest->nodes.count - 1;
}

/* Makes the buckets as fine as the fanout allows, and sets their number. */
static void divide(struct node *node, struct sprout *sprout, bool is_root, uint64_t fanout)
{
    if (!is_root) {
        while (sprout->width >> node->shift >= fanout)
            node->shift++;
        sprout->buckets = (sprout->width >> node->shift) + 1;
        return;
    }
    int64_t least = (int64_t)node->low;
    int64_t most = (int64_t)(node->low + sprout->width);
    node->shift = 64U - (unsigned)__builtin_clzll((uint64_t)RKS_MAX(most, ~least) | 1);
    for (;; node->shift--) {
        node->low = (uint64_t)root_key(least, node->shift);
        sprout->buckets = (uint64_t)root_key(most, node->shift) - node->low + 1;
        if (sprout->buckets <= fanout || node->shift == 1) return;
    }
}

/* Gives the sprouts their buckets: the more values, the more of them. */
static rks_status add_buckets(struct forest *forest, rks_error *err)
{
    double values = 0;
    for (size_t s = 0; s < forest->sprouts.count; s++)
        values += (double)forest->sprouts.items[s].count;
    forest->has_leftovers = forest->keeps_leftovers;
    forest->keeps_leftovers = forest->depth > 0 && values < (double)forest->capacity / 2;
    double per_value = (double)forest->capacity / USUAL_PASSES / values;
    struct node *nodes = forest->nodes.items + forest->nodes.count - forest->sprouts.count;
    size_t total = forest->first_new_bucket = forest->children.count;
    for (size_t s = 0; s < forest->sprouts.count; s++) {
        struct sprout *sprout = &forest->sprouts.items[s];
        uint64_t fanout = sprout->count / 8;
        if (!forest->keeps_leftovers)
            fanout = RKS_MAX(fanout, RKS_MIN(4 * sprout->count, SMALL_FANOUT));
        fanout = RKS_MIN(fanout, (uint64_t)(per_value * (double)sprout->count));
        fanout = RKS_MAX(RKS_MIN(fanout, MOST_FANOUT), LEAST_FANOUT);
        divide(&nodes[s], sprout, forest->depth == 0, fanout);
        nodes[s].first_bucket = (uint32_t)total;
        total += sprout->buckets;
        if (forest->depth == 0) forest->trees[sprout->pool].root = nodes[s];
        forest->trees[sprout->pool].height = forest->depth + 1;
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

/* `totals` and `before` are by new bucket. New sprouts are added behind the old. */
static rks_status settle_node(struct forest *forest, struct node node, struct sprout sprout,
                              const uint64_t *totals, const uint64_t *before, rks_error *err)
{
    uint64_t position = sprout.position;
    double last = forest->trees[sprout.pool].last;
    for (size_t k = 0; k < sprout.buckets; k++) {
        size_t bucket = node.first_bucket + k;
        uint64_t count = totals[bucket - forest->first_new_bucket];
        if (count == 0) continue;
        uint64_t next = position + before[bucket - forest->first_new_bucket];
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
            uint32_t index = add_node(
                forest, low,
                (struct sprout){count, position, (UINT64_C(1) << shift) - 1, .pool = sprout.pool});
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
    uint64_t *totals = calloc(2 * added, sizeof *totals);
    if (!totals) return rks_fail_memory(err);
    for (unsigned part = 0; part < forest->parts; part++)
        for (size_t k = 0; k < added; k++)
            totals[k] += forest->counts[part][forest->first_new_bucket + k];
    rks_status st = rks_team_scan(forest->job->ctx, totals, totals + added, added, err);
    size_t old = forest->sprouts.count;
    size_t first_node = forest->nodes.count - old;
    for (size_t s = 0; st == RKS_OK && s < old; s++) {
        st = settle_node(forest, forest->nodes.items[first_node + s], forest->sprouts.items[s],
                         totals, totals + added, err);
    }
    free(totals);
    forest->sprouts.count -= old;
    memmove(forest->sprouts.items, forest->sprouts.items + old,
            forest->sprouts.count * sizeof *forest->sprouts.items);
    return st;
}

/* Plants as many pools from `*next` on as the memory allows. */
static rks_status plant(struct forest *forest, size_t *next, rks_error *err)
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
        struct sprout root = {.count = pool->count, .width = width, .pool = *next};
        if (add_node(forest, (uint64_t)pool->range.least, root) == OUTSIDE)
            return rks_fail_memory(err);
        need += RKS_MIN(width, RKS_MIN(pool->count, UINT8_MAX) * LEAST_FANOUT * USUAL_PASSES) + 4;
    }
    return RKS_OK;
}

static rks_status run_pass(struct forest *forest, uint64_t calls, rks_error *err)
{
    rks_context *ctx = forest->job->ctx;
    rks_progress_begin(ctx, forest->is_last_pass ? "Ranking durations" : "Counting durations",
                       calls);
    return rks_parallel(ctx, forest->parts, forest->parts, visit_part, forest, err);
}

static rks_status rank_pools(struct forest *forest, rks_error *err)
{
    rks_v3_job *job = forest->job;
    uint64_t calls = 0;
    for (uint32_t r = 0; r < job->rank_count; r++)
        calls += job->ranks[r].calls;
    uint64_t done = 0;
    for (size_t c = 0, part = 1; part <= forest->parts; part++) {
        for (; c < job->chunk_count && done < rks_team_share(calls, (unsigned)part, forest->parts);
             c++)
            done += job->chunks[c].kind == RKS_V3_CALLS ? job->chunks[c].count : 0;
        forest->part_starts[part] = c;
    }
    /* All processes must grow the same trees. */
    uint64_t inverted = ~(job->budget.work / (40 + 12 * (uint64_t)forest->parts) + 1);
    RKS_TRY(rks_team_max(job->ctx, &inverted, 1, err));
    forest->capacity = RKS_MIN(~inverted, UINT64_C(1) << 24);

    for (size_t next = 0; next <= forest->gap_pool;) {
        RKS_TRY(plant(forest, &next, err));
        if (forest->sprouts.count == 0) break;
        forest->is_last_pass = false;
        for (forest->depth = 0; forest->sprouts.count; forest->depth++) {
            RKS_TRY(add_buckets(forest, err));
            RKS_TRY(run_pass(forest, calls, err));
            RKS_TRY(settle(forest, err));
        }
        forest->depth--;
        forest->is_last_pass = true;
        RKS_TRY(run_pass(forest, calls, err));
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
    free(forest.scratches);
    free(forest.descents);
    free(forest.part_starts);
    free(forest.trees);
    for (unsigned part = 0; forest.leftovers && part < parts; part++)
        free(forest.leftovers[part].items);
    free(forest.leftovers);
    free(forest.nodes.items);
    free(forest.sprouts.items);
    free(forest.children.items);
    return st;
}
