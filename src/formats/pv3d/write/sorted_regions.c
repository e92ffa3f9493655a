/* Ranks each call among those of its region by sorting. The trees of forest.h are faster, but they
 * take passes over all calls for each batch of regions that fits in memory. This takes two sorts
 * however many regions there are: by duration within each region, and back into the chunks. */
#include "base/parallel.h"
#include "base/shuffle.h"
#include "base/team.h"
#include "formats/pv3d/write/forest.h"

/* Equal durations are ranked in the order of their locations and calls. */
typedef struct by_duration {
    uint64_t duration;
    uint64_t rank;
    uint64_t index;
    uint64_t process; /* that holds the call */
} by_duration;

typedef struct by_call {
    uint64_t rank;
    uint64_t index;
    uint64_t percentile;
} by_call;

typedef struct sorter {
    rks_v3_job *job;
    rks_v3_scratch *scratches;
    rks_shuffle *durations;
    rks_shuffle *percentiles;
} sorter;

static rks_status put_durations(void *state, size_t task, unsigned worker, rks_error *err)
{
    const sorter *all = state;
    const rks_v3_job *job = all->job;
    const rks_v3_chunk *chunk = &job->chunks[task];
    rks_v3_scratch *scratch = &all->scratches[worker];
    if (chunk->kind != RKS_V3_CALLS) return RKS_OK;
    RKS_TRY(rks_v3_load(job, chunk, chunk->head_size, scratch, err));
    rks_v3_unpack_times(job, chunk, scratch);
    rks_narrow regions = rks_v3_column(scratch->chunk, RKS_PV3D_REGIONS);
    for (size_t i = 0; i < chunk->count; i++) {
        by_duration call = {scratch->ends[i] - scratch->starts[i], job->first_rank + chunk->rank,
                            chunk->index + i, rks_team_rank(job->ctx)};
        rks_shuffle_put(all->durations, worker, (uint32_t)rks_narrow_at(&regions, i),
                        (const uint64_t *)&call, sizeof call / sizeof(uint64_t));
    }
    return RKS_OK;
}

static rks_status rank_part(void *state, size_t part, unsigned worker, rks_error *err)
{
    const sorter *all = state;
    rks_shuffled *record = rks_shuffle_read(all->durations, worker, part);
    const by_duration *call = (const void *)record->words;
    while (record->bucket != RKS_SHUFFLE_END) {
        uint32_t region = record->bucket;
        double last = (double)(all->job->pools[region].count - 1);
        for (uint64_t position = 0; record->bucket == region; rks_shuffle_next(record)) {
            by_call ranked = {call->rank, call->index, rks_v3_percentile(position++, last)};
            rks_shuffle_put(all->percentiles, worker, (uint32_t)call->process,
                            (const uint64_t *)&ranked, sizeof ranked / sizeof(uint64_t));
        }
    }
    return rks_shuffle_check(record, err);
}

static rks_status store_percentiles(const sorter *all, rks_error *err)
{
    rks_v3_job *job = all->job;
    rks_shuffled *record = rks_shuffle_read(all->percentiles, 0, 0);
    const by_call *ranked = (const void *)record->words;
    for (const rks_v3_chunk *chunk = job->chunks; chunk < job->chunks + job->chunk_count; chunk++) {
        if (chunk->kind != RKS_V3_CALLS) continue;
        RKS_TRY(rks_check_cancel(job->ctx, err));
        rks_place place = job->ranks[chunk->rank].percentiles + chunk->index * RKS_V3_PCT_RECORD;
        size_t size = (size_t)chunk->count * RKS_V3_PCT_RECORD;
        uint8_t *records = all->scratches->percentiles;
        const void *view;
        RKS_TRY(rks_store_view(job->store, place, size, records, &view, err));
        memmove(records, view, size);
        for (size_t i = 0; i < chunk->count; i++, rks_shuffle_next(record))
            records[i * RKS_V3_PCT_RECORD + RKS_V3_PCT_IN_REGION] = (uint8_t)ranked->percentile;
        RKS_TRY(rks_store_write(job->store, place, records, size, err));
    }
    return rks_shuffle_check(record, err);
}

static rks_status sort_twice(sorter *all, rks_error *err)
{
    rks_v3_job *job = all->job;
    rks_context *ctx = job->ctx;
    uint64_t memory = job->budget.work / 2;
    RKS_TRY(rks_shuffle_open(ctx, job->defs->region_count, memory, &all->durations, err));
    RKS_TRY(rks_shuffle_open(ctx, rks_team_size(ctx), memory, &all->percentiles, err));
    RKS_TRY(rks_parallel(ctx, job->budget.threads, job->chunk_count, put_durations, all, err));
    RKS_TRY(rks_shuffle_seal(all->durations, err));
    RKS_TRY(rks_parallel(ctx, job->budget.threads, rks_shuffle_parts(all->durations), rank_part,
                         all, err));
    RKS_TRY(rks_shuffle_seal(all->percentiles, err));
    return store_percentiles(all, err);
}

rks_status rks_v3_sort_regions(rks_v3_job *job, rks_v3_scratch *scratches, rks_error *err)
{
    sorter all = {job, scratches};
    rks_status st = sort_twice(&all, err);
    rks_shuffle_close(all.durations);
    rks_shuffle_close(all.percentiles);
    return st;
}
