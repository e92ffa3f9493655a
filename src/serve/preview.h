/* The part of a large trace that the page shows while the whole is converted: its first ranks, for
 * as long as a fixed number of events lasts. So it takes the same time for a trace of any size. */
#ifndef RKS_SERVE_PREVIEW_H
#define RKS_SERVE_PREVIEW_H

#include "trace/trace.h"

typedef struct rks_preview {
    uint64_t size;   /* of the file */
    char label[160]; /* "ranks 0 to 63 of 4,096, for the first 1.20 s" */
} rks_preview;

/* False for a trace that is converted whole about as fast. */
bool rks_preview_is_needed(const rks_context *ctx, const rks_trace *trace);

rks_status rks_preview_save(rks_context *ctx, rks_trace *trace, const char *path,
                            rks_preview *preview, rks_error *err);

#endif
