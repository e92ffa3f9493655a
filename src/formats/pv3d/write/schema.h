/* Chooses a level's columns and their types from the ranges of their values. */
#ifndef RKS_FORMATS_PV3D_WRITE_SCHEMA_H
#define RKS_FORMATS_PV3D_WRITE_SCHEMA_H

#include "formats/pv3d/write/job.h"

/* A column's source is that column of the chunks, with counters by metric member, or: */
enum {
    RKS_V3_FROM_RANK = 1 << 30,
    RKS_V3_FROM_PERCENTILE, /* plus the byte of the record */
};

/* The ranges that are measured per level. */
enum {
    RKS_V3_BLOCK_STARTS,
    RKS_V3_BLOCK_ENDS,
    RKS_V3_BLOCK_DEPTHS,
    RKS_V3_LONG_DEPTHS,
    RKS_V3_ALL_WAITS,
    RKS_V3_ALL_COMPUTE,
    RKS_V3_EXTENT,
    RKS_V3_POINT_RANGES,
    RKS_V3_PER_SECTION = 1 + RKS_MOST_FIELDS,
};

static inline size_t rks_v3_point_range(uint32_t section, uint32_t column)
{
    return RKS_V3_POINT_RANGES + (size_t)section * RKS_V3_PER_SECTION + column;
}

/* `column` counts from a chunk's first of counters. */
static inline size_t rks_v3_counter_range(const rks_v3_job *job, size_t column)
{
    return rks_v3_point_range(job->section_count, 0) + column;
}

static inline size_t rks_v3_range_count(const rks_v3_job *job)
{
    return rks_v3_counter_range(job, (size_t)job->counter_count * RKS_V3_PER_COUNTER);
}

rks_status rks_v3_choose_columns(rks_v3_job *job, rks_v3_level *level, const rks_v3_range *ranges,
                                 rks_error *err);

#endif
