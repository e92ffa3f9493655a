/* The state of one conversion to version 3, and its steps in order. Each is a team step.
 *
 * A "rank" is a location, as in the format. Each process owns a range of them. */
#ifndef RKS_FORMATS_PV3D_WRITE_JOB_H
#define RKS_FORMATS_PV3D_WRITE_JOB_H

#include "base/output.h"
#include "base/printer.h"
#include "formats/pv3d/write/chunk.h"
#include "formats/pv3d/write/input.h"
#include "formats/pv3d/write/settings.h"
#include <stdatomic.h>

/* How memory is spent. It changes the speed, never the output. */
typedef struct rks_v3_budget {
    unsigned threads;
    uint64_t resident;    /* chunks and percentiles that stay in memory */
    uint64_t work;        /* the buffers of one step, for all threads */
    uint64_t index;       /* the list of chunks */
    uint64_t least_share; /* bytes of chunks that are worth a thread; may be 0 */
} rks_v3_budget;

typedef struct rks_v3_rank {
    size_t first_chunk; /* its calls, then its points by kind */
    uint32_t call_chunks;
    uint32_t chunk_count;
    uint64_t calls;
    uint64_t bytes;
    rks_place percentiles; /* a record per call, and one of zeros */
    uint32_t *counters;    /* the metric members that it samples */
    uint32_t counter_count;
    _Atomic uint64_t kept_end[RKS_PV3D_LEVELS]; /* 1 more than the index of its last kept call */
} rks_v3_rank;

typedef struct rks_v3_range {
    int64_t least;
    int64_t most;
} rks_v3_range;

/* Values that are ranked against each other over the whole run. */
typedef struct rks_v3_pool {
    uint64_t count;
    rks_v3_range range;
} rks_v3_pool;

/* A level while it is written. A band is a range of the process's ranks. */
typedef struct rks_v3_level {
    rks_pv3d_level format;
    unsigned shift; /* log2 of the quantum */
    uint64_t threshold;
    uint32_t band_count;
    uint32_t *band_starts; /* and the end of the last */
    uint32_t *band_of;     /* per rank */
    /* A cell is a section of a block: block * section_count + section. After the blocks' cells
     * comes one for the long table. */
    size_t cell_count;
    /* Per band and cell, its rows; later the rows before it, with one more band for the end. */
    _Atomic uint32_t *band_rows;
    uint64_t *rows;            /* per cell, of all processes */
    rks_pv3d_entry *directory; /* per block */
} rks_v3_level;

/* What the header says was wrong with the calls and counters. */
enum { RKS_V3_NEVER_LEFT, RKS_V3_STRAY, RKS_V3_MISMATCHED, RKS_V3_BROKEN_STEPS, RKS_V3_FAULTS };

typedef struct rks_v3_job {
    rks_context *ctx;
    rks_trace *trace;
    const rks_defs *defs;
    rks_v3_input input;
    uint64_t input_size;
    rks_v3_settings settings;
    rks_v3_budget budget;
    rks_arena arena;
    rks_store *store;

    uint32_t first_rank;
    uint32_t rank_count;
    uint64_t estimated_events; /* of this process */
    uint32_t counter_count;
    bool *kept_regions;
    uint64_t cut; /* the tick before which all is left out, or 0 */

    rks_v3_rank *ranks;
    rks_v3_chunk *chunks;
    size_t chunk_count;
    uint32_t largest_chunk;
    uint64_t stored_bytes;

    /* From here on all is about the whole trace. */
    uint64_t events, calls, points;
    uint64_t faults[RKS_V3_FAULTS];
    uint64_t first_time, last_time; /* of what is kept */
    uint8_t *marks;                 /* per rank of all processes */
    uint8_t section_of[RKS_EVENT_LIMIT];
    uint8_t section_kinds[RKS_EVENT_LIMIT];
    uint32_t section_count;
    rks_names strings;
    uint32_t *string_rows; /* per string of the definitions and one for none: its place above */

    uint64_t origin, length; /* the header's clock */
    rks_v3_level levels[RKS_PV3D_LEVELS];
    unsigned level_count;
    rks_v3_pool *pools;    /* durations per region, then all gaps */
    uint32_t *region_rows; /* per region, its place in the header's table */
    uint32_t *used_regions;
    uint32_t used_region_count;

    rks_output *output;
    struct rks_ext_census *census; /* filled on the way, for the extensions; or NULL */
    uint64_t spilled_bytes;
    uint64_t body_at;
    uint64_t body_size;
} rks_v3_job;

enum { RKS_V3_DAMAGED = 1, RKS_V3_LACKS_COUNTERS = 2 }; /* bits of `marks` */

/* Takes this process's ranks and sets the budget. */
rks_status rks_v3_share_out(rks_v3_job *job, rks_error *err);
/* Reads the trace into chunks. */
rks_status rks_v3_collect(rks_v3_job *job, rks_error *err);
/* Chooses the clock, blocks and bands. */
rks_status rks_v3_choose_blocks(rks_v3_job *job, rks_error *err);
/* Counts rows and chooses the columns' types. */
rks_status rks_v3_measure(rks_v3_job *job, rks_error *err);
/* Gives every part of the body its place. */
rks_status rks_v3_lay_out(rks_v3_job *job, rks_error *err);
/* Ranks each call among those at the same position in the other ranks' sequences. */
rks_status rks_v3_rank_across(rks_v3_job *job, rks_error *err);
/* Ranks each call among those of its region, and each gap among all. */
rks_status rks_v3_rank_pools(rks_v3_job *job, rks_error *err);
rks_status rks_v3_write_header(rks_v3_job *job, rks_error *err);
rks_status rks_v3_write_levels(rks_v3_job *job, rks_error *err);

/* The header's JSON, without padding. */
void rks_v3_print_header(const rks_v3_job *job, rks_printer *out);

/* All steps after the first, into `job->output`. It releases the chunks. */
rks_status rks_v3_write(rks_v3_job *job, rks_error *err);
/* Starts a job with its settings. Close it also after a failure. */
rks_status rks_v3_open(rks_context *ctx, rks_trace *trace, rks_v3_job *job, rks_error *err);
void rks_v3_close(rks_v3_job *job);

/* Whether so many chunks are on the disk that reading them less often beats using the cache. */
static inline bool rks_v3_has_spilled(const rks_v3_job *job)
{
    return rks_store_spilled(job->store) > job->stored_bytes / 16;
}

/* How much of the output stays in the cache while a thread builds it. */
static inline uint64_t rks_v3_cached_bytes(const rks_v3_job *job)
{
    return RKS_MIN(job->budget.work / job->budget.threads, (uint64_t)10 << 20);
}

/* How much it builds at a time. A chunk is read once for each tile that it reaches into. */
static inline uint64_t rks_v3_tile_bytes(const rks_v3_job *job)
{
    return rks_v3_has_spilled(job) ? job->budget.work / job->budget.threads
                                   : rks_v3_cached_bytes(job);
}

/* How many of a chunk's calls have one after them: all but the last of a rank. */
static inline size_t rks_v3_gaps(const rks_v3_job *job, const rks_v3_chunk *chunk)
{
    return (size_t)chunk->count - (chunk->index + chunk->count == job->ranks[chunk->rank].calls);
}

static inline void rks_v3_widen(rks_v3_range *range, int64_t value)
{
    range->least = RKS_MIN(range->least, value);
    range->most = RKS_MAX(range->most, value);
}

#define RKS_V3_EMPTY_RANGE ((rks_v3_range){INT64_MAX, INT64_MIN})

/* The fields that a kind of point stores: all but a list. */
static inline unsigned rks_v3_field_count(unsigned kind)
{
    const rks_layout *layout = &rks_event_layouts[kind];
    return layout->fixed == layout->count ? layout->count : layout->fixed - 1U;
}

#endif
