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
    OUTSIDE = 0, /* the root of a pool that is not in this batch */
};

struct node {
    uint64_t low;
    uint32_t first_bucket;
    uint32_t shift;
};

/* What a node needs only until its buckets are counted. */
struct sprout {
    uint64_t count, position, width; /* its values are `low` to `low + width` */
    double last;                     /* position in the pool */
};

struct forest {
    rks_v3_job *job;
    rks_v3_scratch *scratches;
    unsigned parts;
    size_t *part_starts;
    uint64_t capacity; /* in buckets; deep trees may pass it */
    uint32_t *roots;   /* per pool */
    double *lasts;     /* the same */
    bool *is_settled;  /* per chunk: it has no value in a bucket that is still being split */
    RKS_ARRAY(struct node) nodes;
    RKS_ARRAY(struct sprout) sprouts; /* of the last nodes */
    RKS_ARRAY(uint32_t) children;     /* per bucket, its node or 0 */
    uint64_t **counts;                /* per part and bucket: values, and later the next position */
    size_t first_new_bucket;
    bool counts_durations, counts_gaps;
    bool is_last_pass;
};

static inline size_t bucket_of(const struct node *nodes, const uint32_t *children, uint32_t root,
                               uint64_t value)
{
    for (const struct node *node = &nodes[root];;) {
        size_t bucket = node->first_bucket + ((value - node->low) >> node->shift);
        if (children[bucket] == 0) return bucket;
        node = &nodes[children[bucket]];
    }
}

/* With `records` it hands out positions, and otherwise counts. Returns whether any counted. */
static inline bool visit_values(const struct forest *forest, const rks_v3_scratch *scratch,
                                size_t calls, size_t gaps, uint64_t *restrict counts,
                                uint8_t *restrict records)
{
    const struct node *nodes = forest->nodes.items;
    const uint32_t *children = forest->children.items;
    const uint32_t *roots = forest->roots;
    const double *lasts = forest->lasts;
    size_t first_new = forest->first_new_bucket;
    size_t gap_pool = forest->job->defs->region_count;
    bool counted = false;
    for (size_t i = 0; i < calls; i++) {
        size_t pool = scratch->values[i];
        if (roots[pool] == OUTSIDE) continue;
        size_t bucket =
            bucket_of(nodes, children, roots[pool], scratch->ends[i] - scratch->starts[i]);
        if (records) {
            records[i * RKS_V3_PCT_RECORD + RKS_V3_PCT_IN_REGION] =
                rks_v3_percentile(counts[bucket]++, lasts[pool]);
        } else {
            counts[bucket] += bucket >= first_new;
            counted |= bucket >= first_new;
        }
    }
    uint32_t root = roots[gap_pool];
    double last = lasts[gap_pool];
    for (size_t i = 0; root != OUTSIDE && i < gaps; i++) {
        size_t bucket = bucket_of(nodes, children, root, scratch->starts[i + 1] - scratch->ends[i]);
        if (records) {
            records[i * RKS_V3_PCT_RECORD + RKS_V3_PCT_IN_ALL_GAPS] =
                rks_v3_percentile(counts[bucket]++, last);
        } else {
            counts[bucket] += bucket >= first_new;
            counted |= bucket >= first_new;
        }
    }
    return counted;
}

static rks_status visit_chunk(struct forest *forest, size_t index, rks_v3_scratch *scratch,
                              uint64_t *counts, rks_error *err)
{
    rks_v3_job *job = forest->job;
    const rks_v3_chunk *chunk = &job->chunks[index];
    size_t gaps = 0;
    RKS_TRY(rks_v3_load_times(job, chunk, scratch, &gaps, err));
    rks_narrow regions = rks_v3_column(scratch->chunk, RKS_PV3D_REGIONS);
    rks_narrow_copy(scratch->values, sizeof(uint64_t), &regions, 0, chunk->count);
    if (!forest->is_last_pass) {
        forest->is_settled[index] =
            !visit_values(forest, scratch, forest->counts_durations ? chunk->count : 0,
                          forest->counts_gaps ? gaps : 0, counts, NULL);
        return RKS_OK;
    }
    rks_place place = job->ranks[chunk->rank].percentiles + chunk->index * RKS_V3_PCT_RECORD;
    size_t size = (size_t)chunk->count * RKS_V3_PCT_RECORD;
    uint8_t *records = rks_store_address(job->store, place);
    if (!records) {
        const void *view = NULL;
        records = scratch->percentiles;
        RKS_TRY(rks_store_view(job->store, place, size, records, &view, err));
    }
    visit_values(forest, scratch, chunk->count, gaps, counts, records);
    return rks_store_write(job->store, place, records, size, err);
}

static rks_status visit_part(void *state, size_t part, unsigned worker, rks_error *err)
{
    struct forest *forest = state;
    rks_v3_job *job = forest->job;
    for (size_t c = forest->part_starts[part]; c < forest->part_starts[part + 1]; c++) {
        if (job->chunks[c].kind != RKS_V3_CALLS) continue;
        RKS_TRY(rks_check_cancel(job->ctx, err));
        if (forest->is_last_pass || !forest->is_settled[c])
            RKS_TRY(visit_chunk(forest, c, &forest->scratches[worker], forest->counts[part], err));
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

/* Gives the sprouts their buckets: the more values, the more of them. */
static rks_status add_buckets(struct forest *forest, rks_error *err)
{
    double values = 0;
    for (size_t s = 0; s < forest->sprouts.count; s++)
        values += (double)forest->sprouts.items[s].count;
    double per_value = (double)forest->capacity / USUAL_PASSES / values;
    struct node *nodes = forest->nodes.items + forest->nodes.count - forest->sprouts.count;
    size_t total = forest->first_new_bucket = forest->children.count;
    for (size_t s = 0; s < forest->sprouts.count; s++) {
        const struct sprout *sprout = &forest->sprouts.items[s];
        uint64_t fanout = RKS_MAX(RKS_MIN(16 * sprout->count, SMALL_FANOUT), sprout->count / 8);
        fanout = RKS_MIN(fanout, (uint64_t)(per_value * (double)sprout->count));
        fanout = RKS_MAX(RKS_MIN(fanout, MOST_FANOUT), LEAST_FANOUT);
        while (sprout->width >> nodes[s].shift >= fanout)
            nodes[s].shift++;
        nodes[s].first_bucket = (uint32_t)total;
        total += (sprout->width >> nodes[s].shift) + 1;
    }
    size_t added = total - forest->first_new_bucket;
    if (!rks_array_reserve(&forest->children, added)) return rks_fail_memory(err);
    memset(forest->children.items + forest->first_new_bucket, 0, added * sizeof(uint32_t));
    forest->children.count = total;
    for (unsigned part = 0; part < forest->parts; part++) {
        uint64_t *counts = realloc(forest->counts[part], total * sizeof *counts);
        if (!counts) return rks_fail_memory(err);
        memset(counts + forest->first_new_bucket, 0, added * sizeof *counts);
        forest->counts[part] = counts;
    }
    return RKS_OK;
}

/* `totals` and `before` are by new bucket. New sprouts are added behind the old. */
static rks_status settle_node(struct forest *forest, struct node node, struct sprout sprout,
                              const uint64_t *totals, const uint64_t *before, rks_error *err)
{
    uint64_t position = sprout.position;
    for (size_t k = 0; k <= sprout.width >> node.shift; k++) {
        size_t bucket = node.first_bucket + k;
        uint64_t count = totals[bucket - forest->first_new_bucket];
        if (count == 0) continue;
        uint64_t next = position + before[bucket - forest->first_new_bucket];
        for (unsigned part = 0; part < forest->parts; part++) {
            uint64_t own = forest->counts[part][bucket];
            forest->counts[part][bucket] = next;
            next += own;
        }
        if (node.shift && rks_v3_percentile(position, sprout.last) !=
                              rks_v3_percentile(position + count - 1, sprout.last)) {
            struct sprout child = {count, position, (UINT64_C(1) << node.shift) - 1, sprout.last};
            uint32_t index = add_node(forest, node.low + (k << node.shift), child);
            if (index == OUTSIDE) return rks_fail_memory(err);
            forest->children.items[bucket] = index;
        }
        position += count;
    }
    return RKS_OK;
}

/* The gaps' nodes come last, from `*first_gap_sprout` on. */
static rks_status settle(struct forest *forest, size_t *first_gap_sprout, rks_error *err)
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
    size_t of_durations = 0;
    for (size_t s = 0; st == RKS_OK && s < old; s++) {
        st = settle_node(forest, forest->nodes.items[first_node + s], forest->sprouts.items[s],
                         totals, totals + added, err);
        if (s < *first_gap_sprout) of_durations = forest->sprouts.count - old;
    }
    free(totals);
    *first_gap_sprout = of_durations;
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
    memset(forest->roots, 0, pools * sizeof *forest->roots);
    memset(forest->is_settled, 0, job->chunk_count * sizeof *forest->is_settled);
    if (!rks_array_push(&forest->nodes, (struct node){0})) return rks_fail_memory(err);
    for (uint64_t need = 0; *next < pools && need < forest->capacity; ++*next) {
        const rks_v3_pool *pool = &job->pools[*next];
        if (pool->count == 0) continue;
        uint64_t width = (uint64_t)pool->range.most - (uint64_t)pool->range.least;
        forest->lasts[*next] = (double)(pool->count - 1);
        forest->roots[*next] =
            add_node(forest, (uint64_t)pool->range.least,
                     (struct sprout){pool->count, 0, width, forest->lasts[*next]});
        if (forest->roots[*next] == OUTSIDE) return rks_fail_memory(err);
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
    uint64_t inverted = ~(job->budget.work / (24 + 12 * (uint64_t)forest->parts) + 1);
    RKS_TRY(rks_team_max(job->ctx, &inverted, 1, err));
    forest->capacity = RKS_MIN(~inverted, UINT64_C(1) << 24);

    size_t gap_pool = job->defs->region_count;
    for (size_t next = 0; next <= gap_pool;) {
        RKS_TRY(plant(forest, &next, err));
        if (forest->sprouts.count == 0) break;
        size_t first_gap_sprout = forest->sprouts.count - (forest->roots[gap_pool] != OUTSIDE);
        for (forest->is_last_pass = false; forest->sprouts.count;) {
            forest->counts_durations = first_gap_sprout > 0;
            forest->counts_gaps = first_gap_sprout < forest->sprouts.count;
            RKS_TRY(add_buckets(forest, err));
            RKS_TRY(run_pass(forest, calls, err));
            RKS_TRY(settle(forest, &first_gap_sprout, err));
        }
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
                            .parts = parts,
                            .part_starts = calloc(parts + (size_t)1, sizeof *forest.part_starts),
                            .roots = calloc(pools, sizeof *forest.roots),
                            .lasts = calloc(pools, sizeof *forest.lasts),
                            .is_settled = calloc(job->chunk_count + 1, sizeof *forest.is_settled),
                            .counts = calloc(parts, sizeof *forest.counts)};
    bool has_room = forest.scratches && forest.part_starts && forest.roots && forest.lasts &&
                    forest.is_settled && forest.counts;
    rks_status st = has_room ? rank_pools(&forest, err) : rks_fail_memory(err);
    for (unsigned part = 0; forest.counts && part < parts; part++)
        free(forest.counts[part]);
    free(forest.counts);
    free(forest.scratches);
    free(forest.part_starts);
    free(forest.roots);
    free(forest.lasts);
    free(forest.is_settled);
    free(forest.nodes.items);
    free(forest.sprouts.items);
    free(forest.children.items);
    return st;
}
