/* Gathers one location's points into chunks, kind by kind. */
#ifndef RKS_FORMATS_PV3D_WRITE_POINTS_H
#define RKS_FORMATS_PV3D_WRITE_POINTS_H

#include "formats/pv3d/write/chunk_buffer.h"
#include "formats/pv3d/write/job.h"

/* Columns lie this far apart: not a power of two, which would share cache sets. */
enum { RKS_V3_POINT_STRIDE = RKS_V3_CHUNK_ROWS + 8 };

typedef struct rks_v3_point_draft {
    uint64_t *columns; /* the time, then each field */
    uint32_t count;
    uint32_t room; /* 0 until the first point of the kind */
    uint32_t fields;
    bool is_ignored;
} rks_v3_point_draft;

/* The first use of a string, by which the header's table is ordered. */
typedef struct rks_v3_string_use {
    uint64_t time;
    uint32_t location;
    uint32_t position;
    uint64_t string; /* index into the definitions; their count for none */
} rks_v3_string_use;

/* Starts with the first two members set. */
typedef struct rks_v3_points {
    const rks_v3_job *job;
    rks_v3_chunk_buffer *buffer;
    uint32_t location;
    uint32_t strings_seen;
    rks_v3_point_draft drafts[RKS_EVENT_LIMIT];
    RKS_ARRAY(rks_v3_string_use) uses;
    rks_map use_of;
} rks_v3_points;

void rks_v3_points_start(rks_v3_points *points, uint32_t location);
rks_status rks_v3_add_point(rks_v3_points *points, const rks_batch *batch, size_t event,
                            rks_error *err);
rks_status rks_v3_points_finish(rks_v3_points *points, rks_error *err);
void rks_v3_points_release(rks_v3_points *points);

/* The common case of rks_v3_add_point(). False if it is another. */
static inline bool rks_v3_try_point(rks_v3_point_draft *draft, uint64_t time,
                                    const uint64_t *fields, uint32_t first_field)
{
    if (draft->count >= draft->room) return draft->is_ignored;
    uint64_t *at = draft->columns + draft->count++;
    *at = time;
    for (size_t f = 0, count = draft->fields; f < count; f++)
        at[(f + 1) * RKS_V3_POINT_STRIDE] = fields[first_field + f];
    return true;
}

/* Fills the job's table of strings from the uses in this process. A team step. */
rks_status rks_v3_number_strings(rks_v3_job *job, const rks_v3_string_use *uses, size_t count,
                                 rks_error *err);

#endif
