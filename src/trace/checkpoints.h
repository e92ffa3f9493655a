/* Places at which a trace can be cut, so that a part of it is analysed without reading the rest.
 *
 * A checkpoint is a barrier or an Allreduce-like call of all ranks that no message and no request
 * crosses. Messages and collectives pair up between two checkpoints as they do in the whole trace.
 * Nobody leaves one before everybody has come, so no delay reaches across it either, and the
 * critical path passes through it. The figures for a window between two are therefore exact.
 *
 * A trace has none if its ranks have several locations or it has calling contexts, and none after
 * the first event whose meaning rests on what came long before. */
#ifndef RKS_TRACE_CHECKPOINTS_H
#define RKS_TRACE_CHECKPOINTS_H

#include "trace/source.h"

typedef struct rks_checkpoint {
    uint64_t first_enter; /* of any rank's call */
    uint64_t first_end;   /* every rank's record of the call before ends earlier than this */
    uint64_t last_leave;
} rks_checkpoint;

/* Tries collectives that are evenly spread over the run. */
typedef struct rks_checkpoint_finder rks_checkpoint_finder;

/* No location has more than `most_collectives`. `workers` may feed it at once. */
rks_status rks_checkpoint_finder_open(const rks_defs *defs, uint64_t most_collectives,
                                      unsigned workers, rks_checkpoint_finder **out,
                                      rks_error *err);
void rks_checkpoint_finder_close(rks_checkpoint_finder *finder);
/* Takes the batches of trace/calls.h in order; `is_first` begins a location. */
void rks_checkpoint_finder_take(rks_checkpoint_finder *finder, unsigned worker, uint32_t location,
                                bool is_first, const rks_batch *batch);
/* Gives the checkpoints in order, which stay the finder's, and how the clocks fared at all the
 * collectives that were tried. A team step. */
rks_status rks_checkpoint_finder_settle(rks_context *ctx, rks_checkpoint_finder *finder,
                                        const rks_checkpoint **found, size_t *count,
                                        rks_order_check *clocks, rks_error *err);

/* The checkpoints around a window, with the calls of both. */
typedef struct rks_cut_span {
    const rks_checkpoint *from; /* NULL: the start of the run */
    const rks_checkpoint *to;   /* NULL: its end */
} rks_cut_span;

rks_cut_span rks_checkpoints_around(const rks_checkpoint *all, size_t count, uint64_t begin,
                                    uint64_t end);

/* Cuts one location's events to a span. Calls that are open at a cut begin or end there. Starts as
 * {0}; the owner frees `open.items`. */
typedef struct rks_cutter {
    RKS_ARRAY(uint32_t) open;
    uint64_t entered; /* the time of the latest Enter */
    uint64_t begun;   /* and of the latest collective */
    bool has_begun;
    bool is_in_last_call;
    bool has_ended;
} rks_cutter;

/* Replaces `out` with what the span has of `in`. The first `in` may start anywhere before the span
 * if `open` has the calls that are open there. False if memory is short. */
RKS_NODISCARD bool rks_cutter_take(rks_cutter *cutter, const rks_defs *defs, rks_cut_span span,
                                   const rks_events *in, rks_events *out);

#endif
