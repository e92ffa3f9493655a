/* Chooses the clock, and cuts each level into blocks of time and bands of ranks. */
#include "base/team.h"
#include "formats/pv3d/write/job.h"
#include <math.h>
#include <stdlib.h>

enum {
    TARGET_BLOCK_BYTES = 300000,
    USUAL_MOST_BLOCKS = 1 << 17, /* or 8 times what the data needs */
    MOST_BLOCKS = 1 << 22,
    MOST_BAND_RANKS = 4096,
};

static const uint64_t LONGEST_BLOCK = UINT64_C(1) << 32;
static const uint64_t LONGEST_TRACE = UINT64_C(1) << 61;

/* How many blocks would have the target size. The doubles are those of the format's definition. */
static double ideal_blocks(const rks_v3_job *job)
{
    if (job->calls == 0) return 1;
    double cost = 12.0 + 8.0 * job->counter_count + (job->settings.derived ? 14.0 : 0.0);
    cost += 10.0 * (double)job->points / (double)job->calls;
    return fmax(1.0, (double)job->calls * cost / TARGET_BLOCK_BYTES);
}

static uint64_t most_blocks(const rks_v3_job *job)
{
    if (job->settings.block_length) return MOST_BLOCKS;
    return (uint64_t)fmin(fmax(USUAL_MOST_BLOCKS, 8 * ideal_blocks(job)), 0x1p28);
}

static void set_blocks(const rks_v3_job *job, rks_v3_level *level)
{
    uint64_t quanta = RKS_MAX(job->length >> level->shift, 1);
    uint64_t length = job->settings.block_length;
    if (!length && job->calls == 0) length = RKS_V3_BASE_BLOCK;
    if (!length) {
        double power = rint(log2(fmax(1.0, (double)quanta / ideal_blocks(job))));
        length = power >= 32 ? LONGEST_BLOCK : UINT64_C(1) << (unsigned)power;
        length = RKS_MAX(length, (uint64_t)RKS_V3_BASE_BLOCK >> level->shift);
    }
    level->format.block_length = length;
    level->format.block_count = (quanta - 1) / length + 1;
}

/* Whether the declared clock holds all events in a number of blocks that makes sense. */
static bool clock_serves(rks_v3_job *job)
{
    if (job->first_time < job->origin || job->length > LONGEST_TRACE) return false;
    for (rks_v3_level *level = job->levels; level < job->levels + job->level_count; level++) {
        set_blocks(job, level);
        const rks_pv3d_level *format = &level->format;
        if (format->block_count > most_blocks(job) ||
            (job->last_time - job->origin) >> level->shift >
                format->block_count * format->block_length)
            return false;
    }
    return true;
}

static rks_status choose_clock(rks_v3_job *job, rks_error *err)
{
    job->origin = job->defs->origin;
    job->length = job->defs->declared_length;
    if (clock_serves(job)) return RKS_OK;
    job->origin = RKS_MIN(job->origin, job->first_time);
    job->length = job->last_time - job->origin;
    if (clock_serves(job)) return RKS_OK;
    job->origin = job->first_time;
    job->length = job->last_time - job->origin;
    if (job->length > LONGEST_TRACE)
        return rks_fail(err, RKS_ERR_LIMIT, "%s: its events span more than 2^61 ticks",
                        rks_trace_name(job->trace));
    for (rks_v3_level *level = job->levels; level < job->levels + job->level_count; level++) {
        rks_pv3d_level *format = &level->format;
        set_blocks(job, level);
        if (format->block_count > most_blocks(job) && job->settings.block_length)
            return rks_fail(err, RKS_ERR_USAGE,
                            "--time-block-length %s gives more than %d blocks; choose longer ones",
                            job->settings.block_length_text, MOST_BLOCKS);
        while (format->block_count > most_blocks(job)) {
            format->block_length *= 2;
            format->block_count = (format->block_count + 1) / 2;
        }
    }
    return RKS_OK;
}

/* A band's part of a block should be small enough that a thread can hold several. */
static rks_status cut_bands(rks_v3_job *job, rks_v3_level *level, rks_error *err)
{
    uint64_t blocks =
        ((job->last_time - job->first_time) >> level->shift) / level->format.block_length + 1;
    uint64_t part = RKS_MAX(rks_v3_cached_bytes(job) / 4, 1);
    uint64_t bands = job->stored_bytes / blocks / part + 1;
    uint64_t most_bytes = job->stored_bytes / bands + 1;
    level->band_starts =
        rks_arena_alloc(&job->arena, job->rank_count + (size_t)2, sizeof(uint32_t));
    level->band_of = rks_arena_alloc(&job->arena, job->rank_count + (size_t)1, sizeof(uint32_t));
    if (!level->band_starts || !level->band_of) return rks_fail_memory(err);
    uint64_t bytes = 0;
    uint32_t band = 0;
    for (uint32_t r = 0; r < job->rank_count; r++) {
        if (bytes >= most_bytes || r - level->band_starts[band] == MOST_BAND_RANKS) {
            level->band_starts[++band] = r;
            bytes = 0;
        }
        level->band_of[r] = band;
        bytes += job->ranks[r].bytes;
    }
    level->band_count = band + 1;
    level->band_starts[level->band_count] = job->rank_count;
    return RKS_OK;
}

rks_status rks_v3_choose_blocks(rks_v3_job *job, rks_error *err)
{
    for (unsigned number = 0; number < RKS_PV3D_LEVELS; number++) {
        if (!job->settings.levels[number]) continue;
        rks_v3_level *level = &job->levels[job->level_count++];
        level->shift = 8 * number;
        level->threshold = (uint64_t)RKS_MAX(job->settings.drop_thresholds[number], 0);
        level->format.number = number;
        level->format.quant = UINT64_C(1) << level->shift;
        level->format.section_count = job->section_count;
    }
    RKS_TRY(choose_clock(job, err));
    for (rks_v3_level *level = job->levels; level < job->levels + job->level_count; level++) {
        RKS_TRY(cut_bands(job, level, err));
        /* What ends on the last boundary, or is rounded up past it, needs a further block. */
        level->cell_count = (level->format.block_count + 1) * job->section_count + 1;
        level->band_rows =
            calloc((level->band_count + (size_t)1) * level->cell_count, sizeof *level->band_rows);
        if (!level->band_rows) return rks_fail_memory(err);
    }
    return RKS_OK;
}
