/* Finds the events on different ranks whose order is known, and so bounds their clocks. */
#ifndef RKS_TRACE_CLOCK_BOUNDS_H
#define RKS_TRACE_CLOCK_BOUNDS_H

#include "base/shuffle.h"
#include "trace/clock_fit.h"
#include "trace/trace.h"

/* A record of the shuffle. Its bucket is the higher rank of a pair, whose clock it bounds. */
typedef struct rks_bound_record {
    uint64_t other_rank;
    uint64_t time;
    uint64_t is_upper;
    uint64_t limit; /* folded, as rks_fold_difference() does */
    uint64_t waited;
    uint64_t shortest;
} rks_bound_record;

/* Reads the trace once. Sets the extent of each rank's clock in `clocks`, which are {0}, and gives
 * a sealed shuffle, which the caller closes also after a failure. `order` gains this process's
 * dependencies. A team step. */
rks_status rks_clock_bounds_find(rks_context *ctx, rks_trace *trace, rks_clock *clocks,
                                 rks_shuffle **bounds, rks_order_check *order, rks_error *err);

#endif
