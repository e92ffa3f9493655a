/* Takes the values of the chunks down the trees. */
#include "formats/pv3d/write/forest.h"

#include "base/parallel.h"

static inline uint32_t root_bucket(const struct tree *tree, uint64_t value)
{
    uint64_t key = (uint64_t)root_key((int64_t)value, tree->root.shift);
    return tree->height ? tree->root.first_bucket + (uint32_t)(key - tree->root.low) : OUTSIDE;
}

RKS_CLONED static void enter_roots(const struct forest *forest, struct descent *restrict way)
{
    const struct tree *trees = forest->trees;
    struct tree of_gaps = trees[forest->gap_pool];
    uint32_t *restrict buckets = way->buckets;
    for (size_t i = 0; way->pools && i < way->count; i++)
        buckets[i] = root_bucket(&trees[way->pools[i]], way->values[i]);
    for (size_t i = 0; !way->pools && i < way->count; i++)
        buckets[i] = root_bucket(&of_gaps, way->values[i]);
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
RKS_CLONED static size_t descend(const struct forest *forest, struct descent *restrict way,
                                 size_t count, unsigned levels)
{
    const struct node *nodes = forest->nodes.items;
    const uint32_t *children = forest->children.items;
    for (unsigned level = 0; level < levels; level++) {
        for (size_t k = 0; k < count; k++)
            way->nodes[k] = children[way->buckets[way->listed[k]]];
        size_t kept = 0;
        for (size_t k = 0; k < count; k++) {
            uint32_t node = way->nodes[k];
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

static size_t list_all(struct descent *restrict way)
{
    uint16_t index = 0;
    for (size_t i = 0; i < way->count; i++)
        way->listed[i] = index++;
    return way->count;
}

RKS_CLONED static rks_status count_values(struct forest *forest, struct descent *way, size_t part,
                                          rks_error *err)
{
    uint64_t *restrict counts = forest->counts[part];
    if (forest->depth == 0) {
        enter_roots(forest, way);
        for (size_t i = 0, count = way->count; i < count; i++)
            counts[way->buckets[i]]++;
        return RKS_OK;
    }
    size_t count = forest->reached ? list_all(way) : list_values(forest, way, forest->depth + 1);
    for (size_t k = 0; !forest->reached && k < count; k++) {
        size_t i = way->listed[k];
        way->buckets[i] = root_bucket(&forest->trees[way->pools ? way->pools[i] : forest->gap_pool],
                                      way->values[i]);
    }
    count = descend(forest, way, count, forest->reached ? 1 : forest->depth);
    for (size_t k = 0; k < count; k++)
        counts[way->buckets[way->listed[k]]]++;
    if (!forest->keeps_leftovers) return RKS_OK;
    leftovers *kept = &forest->leftovers[part];
    if (!rks_array_reserve(kept, count)) return rks_fail_memory(err);
    uint32_t first = forest->reached ? (uint32_t)(way->buckets - forest->reached[part]) : 0;
    for (size_t k = 0; k < count; k++) {
        uint32_t i = way->listed[k];
        kept->items[kept->count++] = (struct leftover){way->values[i], way->buckets[i], first + i};
    }
    return RKS_OK;
}

/* Sets one byte of each record. */
RKS_CLONED static void give_percentiles(const struct forest *forest, struct descent *way,
                                        size_t part, uint8_t *restrict records)
{
    const struct tree *trees = forest->trees;
    const uint64_t *pools = way->pools;
    uint64_t *restrict next = forest->counts[part];
    double last_gap = trees[forest->gap_pool].last;
    const uint32_t *buckets = way->buckets;
    if (!forest->reached) enter_roots(forest, way);
    if (!forest->reached && forest->depth)
        descend(forest, way, list_values(forest, way, 2), forest->depth);
    for (size_t i = 0, count = way->count; i < count; i++)
        if (buckets[i] != OUTSIDE)
            records[i * RKS_V3_PCT_RECORD] =
                rks_v3_percentile(next[buckets[i]]++, pools ? trees[pools[i]].last : last_gap);
}

RKS_CLONED static void subtract(uint64_t *restrict values, const uint64_t *to, const uint64_t *from,
                                size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = to[i] - from[i];
}

static rks_status visit_chunk(struct forest *forest, const rks_v3_chunk *chunk, unsigned worker,
                              size_t part, uint32_t *reached, rks_error *err)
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
    RKS_TRY(rks_v3_load(job, chunk, chunk->head_size, scratch, err));
    bool needs_values = !reached || !forest->is_last_pass;
    if (needs_values) rks_v3_unpack_times(job, chunk, scratch);
    size_t gaps = rks_v3_gaps(job, chunk);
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
        way->buckets = reached ? reached + l * chunk->count : way->own_buckets;
        if (needs_values) subtract(way->values, lists[l].to, lists[l].from, way->count);
        if (forest->is_last_pass)
            give_percentiles(forest, way, part, records + lists[l].byte);
        else
            RKS_TRY(count_values(forest, way, part, err));
    }
    return forest->is_last_pass ? rks_store_write(job->store, place, records, size, err) : RKS_OK;
}

static void count_leftovers(const struct forest *forest, size_t part)
{
    leftovers *all = &forest->leftovers[part];
    uint64_t *counts = forest->counts[part];
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct leftover one = all->items[i];
        uint32_t child = forest->children.items[one.bucket];
        if (child == 0) continue;
        one.bucket = bucket_in(&forest->nodes.items[child], one.value);
        counts[one.bucket]++;
        if (forest->reached) forest->reached[part][one.index] = one.bucket;
        all->items[kept++] = one;
    }
    all->count = kept;
}

static rks_status visit_part(void *state, size_t part, unsigned worker, rks_error *err)
{
    struct forest *forest = state;
    rks_v3_job *job = forest->job;
    if (forest->has_leftovers && !forest->is_last_pass) {
        count_leftovers(forest, part);
        return RKS_OK;
    }
    uint32_t *reached = forest->reached ? forest->reached[part] : NULL;
    for (size_t c = forest->part_starts[part]; c < forest->part_starts[part + 1]; c++) {
        if (job->chunks[c].kind != RKS_V3_CALLS) continue;
        RKS_TRY(rks_check_cancel(job->ctx, err));
        RKS_TRY(visit_chunk(forest, &job->chunks[c], worker, part, reached, err));
        if (reached) reached += (size_t)2 * job->chunks[c].count;
        rks_progress_add(job->ctx, job->chunks[c].count);
    }
    return RKS_OK;
}

rks_status rks_v3_visit_forest(struct forest *forest, uint64_t calls, rks_error *err)
{
    rks_context *ctx = forest->job->ctx;
    rks_progress_begin(ctx, forest->is_last_pass ? "Ranking durations" : "Counting durations",
                       calls);
    return rks_parallel(ctx, forest->parts, forest->parts, visit_part, forest, err);
}
