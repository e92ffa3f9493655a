/* Writes a trace's call tree for callgrind's viewers. */
#ifndef RKS_EXPORT_CALLGRIND_H
#define RKS_EXPORT_CALLGRIND_H

#include "trace/trace.h"

rks_status rks_export_callgrind(rks_context *ctx, rks_trace *trace, const char *output,
                                rks_error *err);

#endif
