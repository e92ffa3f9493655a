/* A chunk: up to a few thousand consecutive calls of one rank, or points of one kind, kept in the
 * store as narrow columns. Every later step of the conversion reads these. */
#ifndef RKS_FORMATS_PV3D_WRITE_CHUNK_H
#define RKS_FORMATS_PV3D_WRITE_CHUNK_H

#include "base/store.h"
#include "formats/pv3d/format.h"
#include "formats/pv3d/narrow.h"

/* A chunk of calls grows past the usual size only to keep the calls of one tick together. */
enum { RKS_V3_CHUNK_ROWS = 1024, RKS_V3_MOST_ROWS = 4 * RKS_V3_CHUNK_ROWS };

/* So many bytes past a column may be read or overwritten, which makes short copies quick. */
enum { RKS_V3_SLACK = 32 };

/* The kind of a chunk of calls; points have their rks_event_kind. */
enum { RKS_V3_CALLS = 0 };

/* A chunk of calls starts with the core columns of the format, with times in ticks. */
enum {
    RKS_V3_WAITS = RKS_PV3D_CORE_COLUMNS, /* earlier waiting calls in the chunk */
    RKS_V3_COMPUTE,                       /* ticks between calls since the chunk's first */
    RKS_V3_COUNTERS,                      /* then these for each counter of the rank: */
};
enum { RKS_V3_CALL, RKS_V3_GAP, RKS_V3_EXACT_CALL, RKS_V3_EXACT_GAP, RKS_V3_PER_COUNTER };

typedef struct rks_v3_chunk {
    rks_place place;
    uint64_t first_time; /* of the first and last start */
    uint64_t last_time;
    uint64_t last_end; /* of the last call, which need not be the latest */
    uint64_t index;    /* of the first call in its rank's sequence */
    uint64_t waits;    /* what to add to the two running columns */
    uint64_t compute;
    uint32_t size;
    uint32_t head_size; /* enough for starts, ends and regions */
    uint32_t rank;      /* within the process */
    uint16_t count;
    uint8_t kind;
    uint8_t long_levels; /* bit l: it has rows of level l's long table */
    uint16_t long_end;   /* 1 more than the last call that is such a row at any level */
    /* Per level, 1 more than the last block that its calls touch; 0 for none. */
    uint32_t reach[RKS_PV3D_LEVELS];
} rks_v3_chunk;

/* The bytes start with one of these per column. */
typedef struct rks_v3_stored_column {
    uint64_t add;
    uint32_t offset;
    uint32_t width;
} rks_v3_stored_column;

static inline rks_narrow rks_v3_column(const void *chunk, size_t column)
{
    rks_v3_stored_column stored;
    memcpy(&stored, (const uint8_t *)chunk + column * sizeof stored, sizeof stored);
    return (rks_narrow){.items = (const uint8_t *)chunk + stored.offset,
                        .add = stored.add,
                        .width = (uint8_t)stored.width};
}

/* Appends a column to a chunk of `*size` bytes so far. */
static inline void rks_v3_add_column(uint8_t *chunk, uint32_t *size, size_t column,
                                     const uint64_t *values, size_t count, uint64_t base)
{
    rks_narrow packed = rks_narrow_pack(chunk + *size, values, count, base);
    rks_v3_stored_column stored = {packed.add, *size, packed.width};
    memcpy(chunk + column * sizeof stored, &stored, sizeof stored);
    *size += (uint32_t)(count * packed.width);
}

/* The bytes of a call's 8-byte record of percentiles. `gap_pct_leave` is the next call's ENTER. */
enum {
    RKS_V3_PCT_ENTER,
    RKS_V3_PCT_LEAVE,
    RKS_V3_PCT_DURATION,
    RKS_V3_PCT_GAP_ENTER,
    RKS_V3_PCT_GAP_LENGTH,
    RKS_V3_PCT_IN_REGION,
    RKS_V3_PCT_IN_ALL_GAPS,
    RKS_V3_PCT_RECORD = 8,
    RKS_V3_PCT_GAP_LEAVE = RKS_V3_PCT_RECORD + RKS_V3_PCT_ENTER,
};

#endif
