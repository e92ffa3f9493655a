/* The input is a log to report on and to compare, or else Drishti's file of thresholds. */
#include "support.h"

#include "analysis/io/drishti.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_file("input", bytes, size);
    const char *twice[] = {path, path};
    rks_context *ctx = fuzz_context();
    if (rks_context_set(ctx, "drishti", NULL, NULL) != RKS_OK) abort();
    if (rks_darshan_matches(bytes, size)) {
        if (size % 2 && rks_context_set(ctx, "hide-paths", NULL, NULL) != RKS_OK) abort();
        /* So that faults of any size are put into words. */
        if (rks_context_set(ctx, "threshold", "negligible_seconds=0", NULL) != RKS_OK) abort();
        if (rks_explain(ctx, &path, 1, NULL, NULL) == RKS_OK &&
            rks_diff(ctx, twice, 2, NULL, NULL) != RKS_OK)
            abort();
    } else {
        rks_drishti_thresholds thresholds;
        if (rks_context_set(ctx, "config", path, NULL) != RKS_OK) abort();
        if (rks_drishti_configure(ctx, &thresholds, NULL) == RKS_OK &&
            thresholds.small_requests > 1)
            abort();
    }
    rks_context_close(ctx);
    return 0;
}
