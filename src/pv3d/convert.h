/* Writes a trace as PV3D. */
#ifndef RKS_PV3D_CONVERT_H
#define RKS_PV3D_CONVERT_H

#include "trace/trace.h"

extern const rks_option rks_convert_options[];

rks_status rks_pv3d_convert(rks_context *ctx, rks_trace *trace, const char *output,
                            rks_report *summary, rks_error *err);

#endif
