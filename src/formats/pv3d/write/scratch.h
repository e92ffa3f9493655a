/* One thread's view of one chunk, with its times unpacked. */
#ifndef RKS_FORMATS_PV3D_WRITE_SCRATCH_H
#define RKS_FORMATS_PV3D_WRITE_SCRATCH_H

#include "formats/pv3d/write/job.h"

typedef struct rks_v3_scratch {
    const void *chunk;
    size_t kept_count;
    uint16_t kept[RKS_V3_MOST_ROWS];
    uint64_t starts[RKS_V3_MOST_ROWS + 1];
    uint64_t ends[RKS_V3_MOST_ROWS];
    uint64_t values[RKS_V3_MOST_ROWS];
    uint8_t percentiles[(RKS_V3_MOST_ROWS + 1) * RKS_V3_PCT_RECORD];
    uint8_t *buffer; /* for a chunk that is not in memory */
} rks_v3_scratch;

/* One for each of the job's threads; NULL if memory is short. Release them with free(). */
rks_v3_scratch *rks_v3_scratches(const rks_v3_job *job);

/* Points `chunk` at the first `size` bytes. */
static inline rks_status rks_v3_load(const rks_v3_job *job, const rks_v3_chunk *chunk, size_t size,
                                     rks_v3_scratch *scratch, rks_error *err)
{
    return rks_store_view(job->store, chunk->place, size, scratch->buffer, &scratch->chunk, err);
}

/* Asks for bytes of the store that will be read soon. */
static inline void rks_v3_prefetch(const rks_v3_job *job, rks_place place, size_t size)
{
    const char *bytes = rks_store_address(job->store, place);
    for (size_t at = 0; bytes && at < size; at += 64)
        __builtin_prefetch(bytes + at, 0, 2);
}

/* Fills `starts` and `ends`, in ticks, from a chunk of calls whose head is loaded. The start after
 * the last is that of the next chunk. */
void rks_v3_unpack_times(const rks_v3_job *job, const rks_v3_chunk *chunk, rks_v3_scratch *scratch);

/* A loaded chunk's column of times, in quanta from the origin. */
static inline rks_narrow rks_v3_quanta(const rks_v3_job *job, const rks_v3_level *level,
                                       const void *chunk, size_t column)
{
    rks_narrow times = rks_v3_column(chunk, column);
    times.add -= job->origin;
    times.shift = (uint8_t)level->shift;
    return times;
}

/* Cuts the points from `first` to `end - 1` into runs of one block each, if these are so short that
 * this beats a search per block; otherwise it returns false. Counting from `first`, it fills
 * `starts` with their blocks and `ends` with their quanta in those, and lists each run's last point
 * in `kept`. `times` is from rks_v3_quanta(). */
bool rks_v3_split_sparse(const rks_v3_level *level, const rks_narrow *times, size_t first,
                         size_t end, rks_v3_scratch *scratch);

/* For the loaded calls `first` to `end - 1`, fills `starts` and `ends` in quanta, and lists in
 * `kept` those that the level does not drop. */
void rks_v3_quantise(const rks_v3_job *job, const rks_v3_level *level, size_t first, size_t end,
                     rks_v3_scratch *scratch);

#endif
