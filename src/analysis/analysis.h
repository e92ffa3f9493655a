/* What a trace means. */
#ifndef RKS_ANALYSIS_ANALYSIS_H
#define RKS_ANALYSIS_ANALYSIS_H

#include "trace/trace.h"

rks_status rks_analysis_report(rks_context *ctx, rks_trace *trace, rks_report *report,
                               rks_error *err);
rks_status rks_analysis_diff(rks_context *ctx, rks_trace *const *traces, size_t count,
                             rks_report *report, rks_error *err);
rks_status rks_analysis_overlay(rks_context *ctx, rks_trace *trace, rks_trace **overlay,
                                rks_error *err);

#endif
