/* Estimates clock offsets between ranks that had no common clock. */
#ifndef RKS_TRACE_ALIGN_H
#define RKS_TRACE_ALIGN_H

#include "trace/trace.h"

rks_status rks_trace_align_clocks(rks_context *ctx, rks_trace *trace, rks_error *err);

#endif
