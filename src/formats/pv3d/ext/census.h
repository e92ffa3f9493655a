/* What the plan needs to know of a trace: the size of each location, and where in time the events
 * lie. A caller that reads the whole trace anyway can fill it on the way, which saves a pass. */
#ifndef RKS_FORMATS_PV3D_EXT_CENSUS_H
#define RKS_FORMATS_PV3D_EXT_CENSUS_H

#include "base/team.h"
#include "trace/pass.h"

typedef struct rks_ext_size {
    uint64_t events;
    uint64_t samples;
    uint64_t sends;
    uint64_t collectives;
    uint64_t damaged;
    uint64_t depth; /* of calls, so far */
    uint64_t most_depth;
    uint64_t last; /* the time of a location's last event */
} rks_ext_size;

typedef struct rks_ext_census rks_ext_census;

rks_status rks_ext_census_open(rks_trace *trace, rks_ext_census **out, rks_error *err);
void rks_ext_census_close(rks_ext_census *census);

/* Counts a batch of rks_reader_next() that has `position` events of its location before it, unless
 * it was counted before. Each location is for one thread of one process. */
rks_status rks_ext_census_take(rks_ext_census *census, uint32_t location, uint64_t position,
                               const rks_batch *batch, rks_error *err);
/* The same for the input of a pass. */
rks_consumer rks_ext_census_consumer(rks_ext_census *census);
/* Reads this process's share of the trace into an empty census. */
rks_status rks_ext_census_read(rks_context *ctx, rks_ext_census *census, rks_error *err);

typedef struct rks_ext_counts {
    const rks_ext_size *sizes; /* per location */
    rks_ext_size total;
    uint64_t first; /* times; both the origin if there are no events */
    uint64_t last;
    const uint64_t *probes; /* the times of an even sample of the events, ascending */
    size_t probe_count;
} rks_ext_counts;

/* Adds up over the team, once. The census keeps the arrays. */
rks_status rks_ext_census_settle(rks_context *ctx, rks_ext_census *census, rks_ext_counts *counts,
                                 rks_error *err);

#endif
