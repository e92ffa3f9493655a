/* The exports that are written from a PerfMon file itself, not from its trace. Both fill a new
 * folder. */
#ifndef RKS_EXPORT_PMON_H
#define RKS_EXPORT_PMON_H

#include "base/context.h"

rks_status rks_pmon_export_callgrind(rks_context *ctx, const char *path, const char *output,
                                     rks_error *err);
rks_status rks_pmon_export_csv(rks_context *ctx, const char *path, const char *output,
                               rks_error *err);

#endif
