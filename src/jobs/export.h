/* Writes an input in another tool's format. */
#ifndef RKS_JOBS_EXPORT_H
#define RKS_JOBS_EXPORT_H

#include "jobs/kinds.h"

/* rks_export() for every format but "site", which serve/ writes. */
rks_status rks_export_format(rks_context *ctx, const char *input, const char *format,
                             const char *output, rks_error *err);

/* What every export checks first: the input's kind, its options, and that the output is another
 * file. */
rks_status rks_export_prepare(rks_context *ctx, const char *input, const char *output,
                              const rks_kind **kind, rks_error *err);

#endif
