/* Writes an input in another tool's format. */
#ifndef RKS_JOBS_EXPORT_H
#define RKS_JOBS_EXPORT_H

#include "jobs/input.h"

/* rks_export_run() for every format but "site", which serve/ writes. */
rks_status rks_export_format(rks_context *ctx, const rks_input *input, const char *format,
                             const char *output, rks_error *err);

#endif
