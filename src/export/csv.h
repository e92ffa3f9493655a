/* Writes a trace's calls as a table. */
#ifndef RKS_EXPORT_CSV_H
#define RKS_EXPORT_CSV_H

#include "trace/trace.h"

rks_status rks_export_csv(rks_context *ctx, rks_trace *trace, const char *output, rks_error *err);

#endif
