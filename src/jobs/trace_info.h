/* What `info` says of any trace. */
#ifndef RKS_JOBS_TRACE_INFO_H
#define RKS_JOBS_TRACE_INFO_H

#include "report/tree.h"
#include "trace/trace.h"

/* Whether reading all of it takes no more than a second or so. */
bool rks_trace_is_small(const rks_trace *trace);

/* Describes the definitions and reads every event; given their number, it reads none. */
rks_status rks_trace_describe(rks_trace *trace, const uint64_t *events, rks_report *report,
                              rks_error *err);

#endif
