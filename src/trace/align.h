/* Aligns the clocks of ranks that had no common one. */
#ifndef RKS_TRACE_ALIGN_H
#define RKS_TRACE_ALIGN_H

#include "trace/trace.h"

/* Estimates each rank's offset and drift from its messages and collectives, and corrects all times
 * that are read from then on: see rks_trace_alignment(). Clocks that agree stay as they are. It
 * reads the trace once, and is a team step. */
rks_status rks_trace_align_clocks(rks_context *ctx, rks_trace *trace, rks_error *err);
/* The same only if they are apart, and rks_trace_may_repair_clocks(). */
rks_status rks_trace_repair_clocks(rks_context *ctx, rks_trace *trace, rks_error *err);

/* Makes `check` that of the whole team. */
rks_status rks_order_share(rks_context *ctx, rks_order_check *check, rks_error *err);

#endif
