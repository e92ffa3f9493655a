/* Follows the counters of one location, so that each Enter and Leave has a reading of them. */
#ifndef RKS_FORMATS_PV3D_WRITE_COUNTERS_H
#define RKS_FORMATS_PV3D_WRITE_COUNTERS_H

#include "trace/trace.h"

enum { RKS_V3_MOST_COUNTERS = 1 << 14 };

/* Two readings give an increment only if no step between them was broken. */
typedef struct rks_v3_reading {
    uint64_t value; /* an integer, or a double's bits */
    uint64_t breaks;
} rks_v3_reading;

typedef struct rks_v3_series {
    uint64_t time; /* of the last sample */
    uint64_t samples;
    uint8_t behaviour;
    bool is_floating;
} rks_v3_series;

/* Starts as {.trace = trace}. */
typedef struct rks_v3_counters {
    rks_trace *trace;
    uint32_t count; /* that the location samples */
    uint32_t *members;
    rks_v3_reading *readings;
    rks_v3_series *series;
    uint32_t *slots; /* per member, its place in the arrays above, or RKS_NONE */
    uint64_t broken_steps;
    double most_per_tick;
    /* Each Enter and Leave has its own samples just before it. If not, it takes the last ones at
     * or before its time, for which a second reader runs ahead. */
    bool in_step;
    rks_reader *ahead;
    rks_batch batch;
    size_t next;
} rks_v3_counters;

/* Reads a location once to find its counters, and gets ready to follow them from the start. */
rks_status rks_v3_counters_survey(rks_v3_counters *counters, uint32_t location, rks_error *err);
/* For a location that has none. */
void rks_v3_counters_clear(rks_v3_counters *counters);
/* With `in_step`, call this for each Metric event; */
void rks_v3_counters_sample(rks_v3_counters *counters, const rks_batch *batch, size_t event);
/* without, this before each Enter and Leave. */
rks_status rks_v3_counters_advance(rks_v3_counters *counters, uint64_t time, rks_error *err);
void rks_v3_counters_release(rks_v3_counters *counters);

/* Whether a member's values may fall. */
bool rks_v3_may_fall(const rks_metric_member *member);

#endif
