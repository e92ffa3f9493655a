/* One pass over the chunks finds the rows of each block and the range of each column. */
#include "base/parallel.h"
#include "base/team.h"
#include "formats/pv3d/write/schema.h"
#include "formats/pv3d/write/scratch.h"
#include <stdlib.h>

enum { CHUNKS_PER_TASK = 32 };
enum { DROPPED, DUPLICATED, COUNTS };

struct tally {
    rks_v3_range *ranges; /* per level */
    rks_v3_pool *pools;
    uint64_t counts[RKS_PV3D_LEVELS][COUNTS];
};

struct survey {
    rks_v3_job *job;
    rks_v3_scratch *scratches;
    struct tally *tallies; /* per thread */
    size_t range_count;    /* per level */
};

/* One chunk at one level. */
struct probe {
    rks_v3_job *job;
    rks_v3_chunk *chunk;
    rks_v3_scratch *scratch;
    unsigned level_index;
    rks_v3_level *level;
    rks_v3_range *ranges;
    uint64_t *counts;
};

RKS_CLONED static void widen_by(rks_v3_range *range, const uint64_t *values, size_t count)
{
    int64_t least = range->least;
    int64_t most = range->most;
    for (size_t i = 0; i < count; i++) {
        least = RKS_MIN(least, (int64_t)values[i]);
        most = RKS_MAX(most, (int64_t)values[i]);
    }
    *range = (rks_v3_range){least, most};
}

static void count_rows(const struct probe *probe, size_t cell, size_t rows)
{
    const rks_v3_level *level = probe->level;
    size_t band = level->band_of[probe->chunk->rank];
    _Atomic uint32_t *count = &level->band_rows[band * level->cell_count + cell];
    if (probe->job->budget.threads > 1)
        atomic_fetch_add_explicit(count, (uint32_t)rows, memory_order_relaxed);
    else
        atomic_store_explicit(count,
                              atomic_load_explicit(count, memory_order_relaxed) + (uint32_t)rows,
                              memory_order_relaxed);
}

static void count_calls(const struct probe *probe, uint64_t block, size_t rows)
{
    count_rows(probe, block * probe->job->section_count, rows);
    uint32_t *reach = &probe->chunk->reach[probe->level_index];
    *reach = RKS_MAX(*reach, (uint32_t)block + 1);
}

static void measure_crossing(const struct probe *probe, uint16_t call, int64_t depth)
{
    uint64_t start = probe->scratch->starts[call];
    uint64_t end = probe->scratch->ends[call];
    uint64_t length = probe->level->format.block_length;
    uint64_t first = start / length;
    uint64_t last = end / length;
    rks_v3_range *ranges = probe->ranges;
    rks_v3_widen(&ranges[RKS_V3_EXTENT], (int64_t)end);
    if (last - first > probe->job->settings.span_limit) {
        count_rows(probe, probe->level->cell_count - 1, 1);
        probe->chunk->long_levels |= (uint8_t)(1U << probe->level_index);
        probe->chunk->long_end = (uint16_t)RKS_MAX(probe->chunk->long_end, call + 1);
        rks_v3_widen(&ranges[RKS_V3_LONG_DEPTHS], depth);
        return;
    }
    for (uint64_t block = first; block <= last; block++)
        count_calls(probe, block, 1);
    probe->counts[DUPLICATED] += last - first;
    rks_v3_widen(&ranges[RKS_V3_BLOCK_STARTS], (int64_t)(start - first * length));
    rks_v3_widen(&ranges[RKS_V3_BLOCK_ENDS], (int64_t)length - 1);
    rks_v3_widen(&ranges[RKS_V3_BLOCK_DEPTHS], depth);
}

static void measure_blocks(const struct probe *probe)
{
    rks_v3_scratch *scratch = probe->scratch;
    const uint16_t *kept = scratch->kept;
    const uint64_t *depths = scratch->values;
    rks_narrow column = rks_v3_column(scratch->chunk, RKS_PV3D_DEPTH);
    rks_narrow_pick(scratch->values, sizeof(uint64_t), &column, kept, scratch->kept_count);
    uint64_t length = probe->level->format.block_length;
    for (size_t k = 0; k < scratch->kept_count;) {
        uint64_t block = scratch->starts[kept[k]] / length;
        uint64_t base = block * length;
        size_t first = k;
        uint64_t latest = 0;
        uint64_t depth_bits = 0; /* as wide as the deepest */
        for (; k < scratch->kept_count && scratch->ends[kept[k]] < base + length; k++) {
            latest = RKS_MAX(latest, scratch->ends[kept[k]]);
            depth_bits |= depths[k];
        }
        if (k == first) {
            measure_crossing(probe, kept[k], (int64_t)depths[k]);
            k++;
            continue;
        }
        count_calls(probe, block, k - first);
        rks_v3_range *ranges = probe->ranges;
        rks_v3_widen(&ranges[RKS_V3_BLOCK_STARTS], (int64_t)(scratch->starts[kept[k - 1]] - base));
        rks_v3_widen(&ranges[RKS_V3_BLOCK_ENDS], (int64_t)(latest - base));
        rks_v3_widen(&ranges[RKS_V3_BLOCK_DEPTHS], (int64_t)depth_bits);
        rks_v3_widen(&ranges[RKS_V3_EXTENT], (int64_t)latest);
    }
}

static void measure_counters(const struct probe *probe, const rks_v3_rank *rank)
{
    rks_v3_scratch *scratch = probe->scratch;
    for (size_t c = 0; c < (size_t)rank->counter_count * RKS_V3_PER_COUNTER; c++) {
        size_t scope = c % RKS_V3_PER_COUNTER;
        size_t member = rank->counters[c / RKS_V3_PER_COUNTER];
        rks_narrow column = rks_v3_column(scratch->chunk, RKS_V3_COUNTERS + c);
        if (probe->job->settings.counter_loss && scope < RKS_V3_EXACT_CALL)
            column.shift = (uint8_t)probe->level->shift;
        size_t count = column.width ? scratch->kept_count : 1;
        rks_narrow_pick(scratch->values, sizeof(uint64_t), &column, scratch->kept, count);
        size_t range = rks_v3_counter_range(probe->job, member * RKS_V3_PER_COUNTER + scope);
        widen_by(&probe->ranges[range], scratch->values, count);
    }
}

static void measure_calls(const struct probe *probe)
{
    const rks_v3_chunk *chunk = probe->chunk;
    rks_v3_scratch *scratch = probe->scratch;
    rks_v3_rank *rank = &probe->job->ranks[chunk->rank];
    rks_v3_quantise(probe->job, probe->level, 0, chunk->count, scratch);
    probe->counts[DROPPED] += chunk->count - scratch->kept_count;
    if (scratch->kept_count == 0) return;

    size_t last = scratch->kept[scratch->kept_count - 1];
    _Atomic uint64_t *kept_end = &rank->kept_end[probe->level_index];
    for (uint64_t seen = 0, end = chunk->index + last + 1;
         seen < end && !atomic_compare_exchange_weak(kept_end, &seen, end);)
        continue;
    rks_narrow waits = rks_v3_column(scratch->chunk, RKS_V3_WAITS);
    rks_narrow compute = rks_v3_column(scratch->chunk, RKS_V3_COMPUTE);
    rks_v3_range *ranges = probe->ranges;
    rks_v3_widen(&ranges[RKS_V3_ALL_WAITS], (int64_t)(chunk->waits + rks_narrow_at(&waits, last)));
    rks_v3_widen(
        &ranges[RKS_V3_ALL_COMPUTE],
        (int64_t)((chunk->compute + rks_narrow_at(&compute, last)) >> probe->level->shift));
    rks_v3_widen(&ranges[RKS_V3_EXTENT], (int64_t)scratch->starts[scratch->kept[0]]);
    measure_blocks(probe);
    measure_counters(probe, rank);
}

/* Of points whose times rks_v3_split_sparse() has split. */
static void count_sparse(const struct probe *probe, uint32_t section, rks_v3_range *times)
{
    const uint64_t *blocks = probe->scratch->starts;
    const uint16_t *lasts = probe->scratch->kept;
    size_t runs = probe->scratch->kept_count;
    for (size_t run = 0, first = 0; run < runs; first = lasts[run++] + (size_t)1) {
        count_rows(probe, blocks[first] * probe->job->section_count + section,
                   lasts[run] + 1 - first);
        rks_v3_widen(times, (int64_t)probe->scratch->ends[lasts[run]]);
    }
}

static void measure_points(const struct probe *probe)
{
    const rks_v3_job *job = probe->job;
    const rks_v3_chunk *chunk = probe->chunk;
    const void *bytes = probe->scratch->chunk;
    uint32_t section = job->section_of[chunk->kind];
    rks_v3_range *ranges = probe->ranges + rks_v3_point_range(section, 0);
    rks_narrow times = rks_v3_quanta(job, probe->level, bytes, 0);
    uint64_t length = probe->level->format.block_length;
    bool is_sparse = rks_v3_split_sparse(probe->level, &times, 0, chunk->count, probe->scratch);
    if (is_sparse) count_sparse(probe, section, &ranges[0]);
    for (size_t i = 0; !is_sparse && i < chunk->count;) {
        uint64_t block = rks_narrow_at(&times, i) / length;
        size_t end = rks_narrow_search(&times, i, chunk->count, (block + 1) * length);
        count_rows(probe, block * job->section_count + section, end - i);
        rks_v3_widen(&ranges[0], (int64_t)(rks_narrow_at(&times, end - 1) - block * length));
        i = end;
    }
    for (unsigned f = 0; f < rks_v3_field_count(chunk->kind); f++) {
        rks_narrow column = rks_v3_column(bytes, 1 + f);
        if (rks_event_layouts[chunk->kind].types[f] == RKS_TYPE_STRING)
            column.map = job->string_rows;
        if (column.width && column.width < sizeof(uint64_t) && !column.map) {
            /* It was packed as narrow as it can be. */
            rks_v3_widen(&ranges[1 + f], INT64_C(1) << (4 * column.width));
            if (rks_types[rks_event_layouts[chunk->kind].types[f]].form != RKS_FORM_SIGNED)
                continue;
        }
        size_t count = column.width ? chunk->count : 1;
        rks_narrow_copy(probe->scratch->values, sizeof(uint64_t), &column, 0, count);
        widen_by(&ranges[1 + f], probe->scratch->values, count);
    }
}

static void measure_pools(const rks_v3_job *job, const rks_v3_chunk *chunk, rks_v3_scratch *scratch,
                          rks_v3_pool *pools)
{
    rks_v3_unpack_times(job, chunk, scratch);
    size_t gaps = rks_v3_gaps(job, chunk);
    rks_narrow regions = rks_v3_column(scratch->chunk, RKS_PV3D_REGIONS);
    rks_narrow_copy(scratch->values, sizeof(uint64_t), &regions, 0, chunk->count);
    for (size_t i = 0, count = chunk->count; i < count; i++) {
        rks_v3_pool *pool = &pools[scratch->values[i]];
        int64_t length = (int64_t)(scratch->ends[i] - scratch->starts[i]);
        pool->count++;
        if (length < pool->range.least) pool->range.least = length;
        if (length > pool->range.most) pool->range.most = length;
    }
    for (size_t i = 0; i < gaps; i++)
        scratch->values[i] = scratch->starts[i + 1] - scratch->ends[i];
    pools[job->defs->region_count].count += gaps;
    widen_by(&pools[job->defs->region_count].range, scratch->values, gaps);
}

static rks_status measure_chunks(void *state, size_t task, unsigned worker, rks_error *err)
{
    struct survey *survey = state;
    rks_v3_job *job = survey->job;
    struct tally *tally = &survey->tallies[worker];
    struct probe probe = {.job = job, .scratch = &survey->scratches[worker]};
    size_t end = RKS_MIN((task + 1) * CHUNKS_PER_TASK, job->chunk_count);
    for (size_t c = task * CHUNKS_PER_TASK; c < end; c++) {
        probe.chunk = &job->chunks[c];
        RKS_TRY(rks_v3_load(job, probe.chunk, probe.chunk->size, probe.scratch, err));
        if (probe.chunk->kind == RKS_V3_CALLS)
            measure_pools(job, probe.chunk, probe.scratch, tally->pools);
        for (unsigned l = 0; l < job->level_count; l++) {
            probe.level_index = l;
            probe.level = &job->levels[l];
            probe.ranges = tally->ranges + l * survey->range_count;
            probe.counts = tally->counts[l];
            (probe.chunk->kind == RKS_V3_CALLS ? measure_calls : measure_points)(&probe);
        }
    }
    rks_progress_add(job->ctx, 1);
    return RKS_OK;
}

static void unite(rks_v3_range *range, rks_v3_range other)
{
    *range = (rks_v3_range){RKS_MIN(range->least, other.least), RKS_MAX(range->most, other.most)};
}

/* `ranges` are `stride` bytes apart. As unsigned maxima, which the team can take. */
static rks_status unite_in_team(rks_context *ctx, rks_v3_range *ranges, size_t stride, size_t count,
                                rks_error *err)
{
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t *peaks = calloc(2 * count, sizeof *peaks);
    if (!peaks) return rks_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const rks_v3_range *range = (const void *)((char *)ranges + i * stride);
        peaks[2 * i] = ~((uint64_t)range->least ^ sign);
        peaks[2 * i + 1] = (uint64_t)range->most ^ sign;
    }
    rks_status st = rks_team_max(ctx, peaks, 2 * count, err);
    for (size_t i = 0; i < count; i++)
        *(rks_v3_range *)(void *)((char *)ranges + i * stride) =
            (rks_v3_range){(int64_t)(~peaks[2 * i] ^ sign), (int64_t)(peaks[2 * i + 1] ^ sign)};
    free(peaks);
    return st;
}

static rks_status add_up_pools(struct survey *survey, rks_error *err)
{
    rks_v3_job *job = survey->job;
    size_t count = job->defs->region_count + (size_t)1;
    uint64_t *sizes = calloc(count, sizeof *sizes);
    if (!sizes) return rks_fail_memory(err);
    for (size_t p = 0; p < count; p++) {
        job->pools[p].range = RKS_V3_EMPTY_RANGE;
        for (unsigned t = 0; t < job->budget.threads; t++) {
            sizes[p] += survey->tallies[t].pools[p].count;
            unite(&job->pools[p].range, survey->tallies[t].pools[p].range);
        }
    }
    rks_status st = rks_team_sum(job->ctx, sizes, count, err);
    for (size_t p = 0; p < count; p++)
        job->pools[p].count = sizes[p];
    free(sizes);
    RKS_TRY(st);
    return unite_in_team(job->ctx, &job->pools->range, sizeof *job->pools, count, err);
}

static int by_id(const void *a, const void *b, void *regions)
{
    uint64_t left = ((const rks_region *)regions)[*(const uint32_t *)a].id;
    uint64_t right = ((const rks_region *)regions)[*(const uint32_t *)b].id;
    return (left > right) - (left < right);
}

static void number_regions(rks_v3_job *job)
{
    for (uint32_t r = 0; r < job->defs->region_count; r++)
        if (job->pools[r].count) job->used_regions[job->used_region_count++] = r;
    qsort_r(job->used_regions, job->used_region_count, sizeof *job->used_regions, by_id,
            job->defs->regions);
    for (uint32_t row = 0; row < job->used_region_count; row++)
        job->region_rows[job->used_regions[row]] = row;
}

static rks_status measure(struct survey *survey, rks_error *err)
{
    rks_v3_job *job = survey->job;
    size_t all_ranges = job->level_count * survey->range_count;
    size_t pools = job->defs->region_count + (size_t)1;
    for (struct tally *t = survey->tallies; t < survey->tallies + job->budget.threads; t++) {
        t->ranges = calloc(all_ranges + 1, sizeof *t->ranges);
        t->pools = calloc(pools + 4, sizeof *t->pools); /* spares keep threads' cache lines apart */
        if (!t->ranges || !t->pools) return rks_fail_memory(err);
        for (size_t i = 0; i < all_ranges; i++)
            t->ranges[i] = RKS_V3_EMPTY_RANGE;
        for (size_t p = 0; p < pools; p++)
            t->pools[p].range = RKS_V3_EMPTY_RANGE;
    }
    size_t tasks = (job->chunk_count + CHUNKS_PER_TASK - 1) / CHUNKS_PER_TASK;
    rks_progress_begin(job->ctx, "Sizing blocks", tasks);
    RKS_TRY(rks_parallel(job->ctx, job->budget.threads, tasks, measure_chunks, survey, err));

    struct tally *total = survey->tallies;
    for (const struct tally *t = total + 1; t < total + job->budget.threads; t++)
        for (size_t i = 0; i < all_ranges; i++)
            unite(&total->ranges[i], t->ranges[i]);
    RKS_TRY(unite_in_team(job->ctx, total->ranges, sizeof *total->ranges, all_ranges, err));
    RKS_TRY(add_up_pools(survey, err));
    number_regions(job);
    for (unsigned l = 0; l < job->level_count; l++) {
        uint64_t counts[COUNTS] = {0};
        for (const struct tally *t = total; t < total + job->budget.threads; t++)
            for (size_t i = 0; i < COUNTS; i++)
                counts[i] += t->counts[l][i];
        RKS_TRY(rks_team_sum(job->ctx, counts, COUNTS, err));
        rks_v3_level *level = &job->levels[l];
        level->format.source_calls = job->calls;
        level->format.dropped = counts[DROPPED];
        level->format.duplicated = counts[DUPLICATED];
        RKS_TRY(rks_v3_choose_columns(job, level, total->ranges + l * survey->range_count, err));
    }
    return RKS_OK;
}

rks_status rks_v3_measure(rks_v3_job *job, rks_error *err)
{
    size_t pools = job->defs->region_count + (size_t)1;
    job->pools = calloc(pools, sizeof *job->pools);
    job->region_rows = rks_arena_alloc(&job->arena, pools, sizeof *job->region_rows);
    job->used_regions = rks_arena_alloc(&job->arena, pools, sizeof *job->used_regions);
    struct survey survey = {.job = job,
                            .scratches = rks_v3_scratches(job),
                            .tallies = calloc(job->budget.threads, sizeof *survey.tallies),
                            .range_count = rks_v3_range_count(job)};
    bool has_room =
        job->pools && job->region_rows && job->used_regions && survey.scratches && survey.tallies;
    rks_status st = has_room ? measure(&survey, err) : rks_fail_memory(err);
    for (unsigned t = 0; survey.tallies && t < job->budget.threads; t++) {
        free(survey.tallies[t].ranges);
        free(survey.tallies[t].pools);
    }
    free(survey.tallies);
    free(survey.scratches);
    return st;
}
