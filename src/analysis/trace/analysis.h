/* What a trace means. "begin", "end" and "ranks" scope every figure. */
#ifndef RKS_ANALYSIS_TRACE_ANALYSIS_H
#define RKS_ANALYSIS_TRACE_ANALYSIS_H

#include "trace/pass.h"
#include <rankscope/report.h>

/* A team step, after which process 0 has the report. */
rks_status rks_analysis_report(rks_context *ctx, rks_trace *trace, rks_report *report,
                               rks_error *err);

/* Compares the first trace with the last, and all of them in a scaling table. */
rks_status rks_analysis_diff(rks_context *ctx, rks_trace *const *traces, size_t count,
                             rks_report *report, rks_error *err);

/* Fills `report` and, from the same analysis, gives a trace with the same locations, clock and
 * extent. Its calls are the waits, named by their kind, and "Critical path", the only region of the
 * group compute. A wait begins with the parameter "cause", the location that it waited for. That
 * event's attribute "cause_time" is a moment there: in that location's own wait if it mostly passed
 * a delay on, and otherwise in the call that made it late. The overlay does not need `trace` any
 * more. `listener`, unless NULL, shares the reading and the matching. */
rks_status rks_analysis_overlay(rks_context *ctx, rks_trace *trace, const rks_listener *listener,
                                rks_report *report, rks_trace **overlay, rks_error *err);

#endif
