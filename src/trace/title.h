/* A short name for a trace. */
#ifndef RKS_TRACE_TITLE_H
#define RKS_TRACE_TITLE_H

#include "trace/trace.h"

/* The last part of its path, or of the folder's for an anchor file. It is not terminated. */
const char *rks_trace_title(const rks_trace *trace, size_t *length);

#endif
