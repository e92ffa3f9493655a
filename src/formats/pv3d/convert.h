/* Writes a trace as a PV3D file: version 3 of docs/pv3d.md, then the extensions. */
#ifndef RKS_FORMATS_PV3D_CONVERT_H
#define RKS_FORMATS_PV3D_CONVERT_H

#include "trace/trace.h"

/* Ends with {0}. */
extern const rks_option rks_convert_options[];

/* A team step. `output` gets the format's ending unless it has one; NULL puts the file beside the
 * input. `summary`, unless NULL, is told what was written. */
rks_status rks_pv3d_convert(rks_context *ctx, rks_trace *trace, const char *output,
                            rks_report *summary, rks_error *err);

#endif
