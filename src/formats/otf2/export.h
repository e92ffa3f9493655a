/* Writing any trace as an OTF2 archive. */
#ifndef RKS_FORMATS_OTF2_EXPORT_H
#define RKS_FORMATS_OTF2_EXPORT_H

#include "trace/trace.h"

/* Writes OUTPUT/traces.otf2 with what --begin, --end and --ranks choose. Calls that the window cuts
 * are entered at its begin and left at its end. */
rks_status rks_export_otf2(rks_context *ctx, rks_trace *trace, const char *output, rks_error *err);

#endif
