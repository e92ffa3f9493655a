/* Writes a trace for Perfetto. */
#ifndef RKS_EXPORT_PERFETTO_H
#define RKS_EXPORT_PERFETTO_H

#include "trace/trace.h"

rks_status rks_export_perfetto(rks_context *ctx, rks_trace *trace, const char *output,
                               rks_error *err);

/* Whether a file starts exactly as those that this writes do. */
bool rks_perfetto_is_export(const char *path);

#endif
