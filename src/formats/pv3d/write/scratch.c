#include "formats/pv3d/write/scratch.h"

#include <stdlib.h>

rks_v3_scratch *rks_v3_scratches(const rks_v3_job *job)
{
    unsigned threads = job->budget.threads;
    rks_v3_scratch *all = malloc(threads * (sizeof *all + job->largest_chunk) + RKS_V3_SLACK);
    for (size_t t = 0; all && t < threads; t++)
        all[t].buffer = (uint8_t *)(all + threads) + t * job->largest_chunk;
    return all;
}

static void unpack(rks_v3_scratch *scratch, size_t first, size_t end, uint64_t origin)
{
    rks_narrow starts = rks_v3_column(scratch->chunk, RKS_PV3D_STARTS);
    rks_narrow ends = rks_v3_column(scratch->chunk, RKS_PV3D_ENDS);
    starts.add -= origin;
    ends.add -= origin;
    rks_narrow_copy(scratch->starts + first, sizeof(uint64_t), &starts, first, end - first);
    rks_narrow_copy(scratch->ends + first, sizeof(uint64_t), &ends, first, end - first);
}

void rks_v3_unpack_times(const rks_v3_job *job, const rks_v3_chunk *chunk, rks_v3_scratch *scratch)
{
    /* The passes take one chunk of calls after the other. */
    const rks_v3_chunk *next = chunk + 1;
    const rks_v3_chunk *end = job->chunks + job->chunk_count;
    if (next < end && next->kind != RKS_V3_CALLS)
        next =
            job->chunks + job->ranks[next->rank].first_chunk + job->ranks[next->rank].chunk_count;
    if (next < end) rks_v3_prefetch(job, next->place, next->head_size);
    unpack(scratch, 0, chunk->count, 0);
    if (rks_v3_gaps(job, chunk) == chunk->count)
        scratch->starts[chunk->count] = chunk[1].first_time;
}

RKS_CLONED static void split_times(uint64_t *restrict blocks, uint64_t *restrict times,
                                   size_t count, unsigned shift)
{
    for (size_t i = 0; i < count; i++) {
        blocks[i] = times[i] >> shift;
        times[i] &= (UINT64_C(1) << shift) - 1;
    }
}

/* Without a branch per value, which would often be guessed wrong. */
RKS_CLONED static size_t list_runs(const uint64_t *restrict values, size_t count,
                                   uint16_t *restrict lasts)
{
    size_t runs = 0;
    for (size_t first = 0; first + 1 < count; first += 64) {
        size_t pairs = RKS_MIN(count - 1 - first, (size_t)64);
        uint64_t changes = 0;
        for (uint64_t i = 0; i < pairs; i++)
            changes |= (uint64_t)(values[first + i] != values[first + i + 1]) << i;
        for (; changes; changes &= changes - 1)
            lasts[runs++] = (uint16_t)(first + (size_t)__builtin_ctzll(changes));
    }
    lasts[runs] = (uint16_t)(count - 1);
    return runs + 1;
}

bool rks_v3_split_sparse(const rks_v3_level *level, const rks_narrow *times, size_t first,
                         size_t end, rks_v3_scratch *scratch)
{
    enum { FEW_PER_BLOCK = 16 };
    uint64_t length = level->format.block_length;
    if (first == end || (length & (length - 1))) return false;
    unsigned shift = (unsigned)__builtin_ctzll(length);
    uint64_t blocks = ((rks_narrow_at(times, end - 1) - rks_narrow_at(times, first)) >> shift) + 1;
    if ((end - first) / FEW_PER_BLOCK >= blocks) return false;
    rks_narrow_copy(scratch->ends, sizeof(uint64_t), times, first, end - first);
    split_times(scratch->starts, scratch->ends, end - first, shift);
    scratch->kept_count = list_runs(scratch->starts, end - first, scratch->kept);
    return true;
}

/* Returns how many calls are shorter than the threshold, and lists all. Times are below 2^62. */
RKS_CLONED static size_t count_short(const uint64_t *restrict starts, const uint64_t *restrict ends,
                                     uint16_t *restrict kept, size_t first, size_t end,
                                     uint64_t threshold)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        count += (ends[i] - starts[i] - threshold) >> 63;
    uint16_t index = (uint16_t)first;
    for (size_t k = 0; count == 0 && k < end - first; k++)
        kept[k] = index++;
    return count;
}

RKS_CLONED static void shift_times(uint64_t *restrict starts, uint64_t *restrict ends, size_t count,
                                   unsigned shift, bool rounds_up)
{
    uint64_t almost = (UINT64_C(1) << shift) - 1;
    /* The start's remainder goes, so that the length alone is rounded. */
    for (size_t i = 0; rounds_up && i < count; i++)
        ends[i] += almost - (starts[i] & almost);
    for (size_t i = 0; i < count; i++) {
        starts[i] >>= shift;
        ends[i] >>= shift;
    }
}

void rks_v3_quantise(const rks_v3_job *job, const rks_v3_level *level, size_t first, size_t end,
                     rks_v3_scratch *scratch)
{
    uint64_t *starts = scratch->starts;
    uint64_t *ends = scratch->ends;
    uint64_t threshold = level->threshold;
    unpack(scratch, first, end, job->origin);
    size_t kept = end - first;
    if (count_short(starts, ends, scratch->kept, first, end, threshold)) {
        kept = 0;
        for (size_t i = first; i < end; i++) {
            scratch->kept[kept] = (uint16_t)i;
            kept += ends[i] - starts[i] >= threshold;
        }
    }
    scratch->kept_count = kept;
    shift_times(starts + first, ends + first, end - first, level->shift, job->settings.rounds_up);
}
