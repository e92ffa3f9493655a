/* Estimates clock offsets between ranks that had no common clock. */
#ifndef RKS_TRACE_ALIGN_H
#define RKS_TRACE_ALIGN_H

#include "trace/trace.h"

/* Shifts each rank so that all leave barriers and other collectives of all ranks together. It
 * warns, and shifts nothing, if there are none. Reads the trace once; a team step. */
rks_status rks_trace_align_clocks(rks_context *ctx, rks_trace *trace, rks_error *err);

#endif
