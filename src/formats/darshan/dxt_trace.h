/* A Darshan log's DXT requests as a trace. Each rank has a row for MPI-IO, then one for POSIX, and
 * more of either where requests overlap. A request's Enter has the attributes "offset" (-1 if
 * unknown), "size" and "file"; on Lustre also "layout", and for POSIX its first "ost". */
#ifndef RKS_FORMATS_DARSHAN_DXT_TRACE_H
#define RKS_FORMATS_DARSHAN_DXT_TRACE_H

#include "trace/trace.h"

/* Fails with RKS_ERR_FORMAT if the log has no requests. */
rks_status rks_dxt_open_trace(rks_context *ctx, const char *path, rks_trace **out, rks_error *err);

#endif
