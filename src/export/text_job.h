/* What the exports to text share: the scope, an output that appears whole, and its printer. */
#ifndef RKS_EXPORT_TEXT_JOB_H
#define RKS_EXPORT_TEXT_JOB_H

#include "base/printer.h"
#include "export/walk.h"

typedef struct rks_text_job {
    rks_context *ctx;
    rks_trace *trace;
    const rks_defs *defs;
    rks_scope scope;
    rks_printer out;
    const char **quoted_regions;
    rks_arena arena; /* released with the job */
} rks_text_job;

typedef void rks_quote_fn(FILE *stream, const char *text);
typedef rks_status rks_text_export_fn(rks_text_job *job, rks_error *err);

/* `quote`, unless NULL, is applied to the regions' names beforehand. */
rks_status rks_run_text_job(rks_context *ctx, rks_trace *trace, const char *path,
                            rks_quote_fn *quote, rks_text_export_fn *write, rks_error *err);

#endif
