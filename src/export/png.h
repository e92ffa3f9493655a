/* Draws a trace's timeline as a picture. */
#ifndef RKS_EXPORT_PNG_H
#define RKS_EXPORT_PNG_H

#include "trace/trace.h"

rks_status rks_export_png(rks_context *ctx, rks_trace *trace, const char *output, rks_error *err);

#endif
