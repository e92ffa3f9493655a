/* A PerfMon file's call graph as a trace. */
#ifndef RKS_FORMATS_PMON_TIMELINE_H
#define RKS_FORMATS_PMON_TIMELINE_H

#include "trace/trace.h"

rks_status rks_pmon_open_trace(rks_context *ctx, const char *path, rks_trace **out, rks_error *err);

#endif
