/* The `series` levels of a row that has too many samples to fetch. */
#ifndef RKS_FORMATS_PV3D_EXT_SERIES_H
#define RKS_FORMATS_PV3D_EXT_SERIES_H

#include "formats/pv3d/ext/draft.h"

enum { RKS_EXT_SERIES_LEVELS = 8 };

typedef struct rks_ext_reading {
    uint64_t time;
    double last;
    double least;
    double most;
    bool is_set;
} rks_ext_reading;

typedef struct rks_ext_series_level {
    unsigned shift;
    uint64_t bucket;
    rks_ext_reading *readings;    /* per counter, in the open bucket */
    RKS_ARRAY(uint32_t) counters; /* that have one */
    rks_ext_sheet sheet;
    uint64_t begin; /* of the tile being filled */
} rks_ext_series_level;

/* Starts as {0}. */
typedef struct rks_ext_series {
    uint32_t row;
    unsigned level_count;                               /* 0 if this row needs none */
    rks_ext_series_level levels[RKS_EXT_SERIES_LEVELS]; /* coarsest first */
} rks_ext_series;

rks_status rks_ext_series_begin(rks_ext_series *series, const rks_ext_plan *plan, uint32_t row,
                                rks_error *err);
/* Only for a row with levels. */
rks_status rks_ext_series_add(rks_ext_series *series, uint32_t counter, uint64_t time, double value,
                              rks_ext_outlet *out, rks_error *err);
rks_status rks_ext_series_end(rks_ext_series *series, rks_ext_outlet *out, rks_error *err);
void rks_ext_series_release(rks_ext_series *series);

#endif
