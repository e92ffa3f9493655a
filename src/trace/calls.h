/* Reading with calls that always nest, so that a consumer needs only a plain stack:
 *
 *     Enter: stack[depth++] = ...      Leave: ... = stack[--depth]
 *
 * with room for `batch.most_depth` frames. Each Leave names the innermost open region, and a
 * location ends at depth 0. Sound batches pass through uncopied; otherwise:
 *
 * - A Leave of an outer call first closes the calls inside it. A Leave of no open call is dropped.
 *   Calls never left end with the location's last event. The trace gets one warning for all these.
 * - On a GPU stream those inner calls are kernels that overlap, and are entered again at once.
 * - An OpenMP task's calls stand on top of the thread's own. They are left before a switch away
 *   from the task, and entered again after the switch back.
 * - CallingContextEnter and CallingContextLeave become Enter and Leave, with their callers open
 *   around them. Between such calls the sampled functions are entered and left, so that each gets
 *   its share of the time (see contexts.c). The sample events themselves stay in the stream. */
#ifndef RKS_TRACE_CALLS_H
#define RKS_TRACE_CALLS_H

#include "trace/trace.h"

/* Deeper calls fail with RKS_ERR_LIMIT. */
enum { RKS_MOST_DEPTH = 1 << 20 };

typedef enum rks_repair {
    RKS_REPAIR_NONE,
    RKS_REPAIR_CLOSED,    /* a Leave that the trace lacks */
    RKS_REPAIR_SUSPENDED, /* a Leave at a task switch */
    RKS_REPAIR_RESUMED,   /* an Enter at a task switch: not a new call */
    RKS_REPAIR_SAMPLED,   /* a caller or a sampled function: its times are estimates */
    /* Only after rks_calls_keep_input(): */
    RKS_REPAIR_DERIVED, /* an Enter or Leave that stands for the input's event after it */
    RKS_REPAIR_STRAY,   /* a Leave of the input that is not for the stack */
} rks_repair;

typedef struct rks_calls rks_calls;

/* As rks_reader_*(). */
rks_status rks_calls_open(rks_trace *trace, rks_calls **out, rks_error *err);
rks_status rks_calls_start(rks_calls *calls, uint32_t location, rks_error *err);
rks_status rks_calls_next(rks_calls *calls, rks_batch *batch, rks_error *err);
void rks_calls_close(rks_calls *calls);

/* The reader beneath it, which stays its own. */
rks_reader *rks_calls_reader(const rks_calls *calls);

/* From now on the events with no repair, and the stray ones, are exactly the input. */
void rks_calls_keep_input(rks_calls *calls);

/* How many of this location's events were dropped so far. */
uint64_t rks_calls_dropped(const rks_calls *calls);

/* The one warning, for a consumer that keeps its own stack. Silent for a damaged location. */
void rks_calls_warn(rks_trace *trace, uint32_t location);

#endif
