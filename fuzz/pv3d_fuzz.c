/* A version 3 file: its header, the check, and its calls as a trace. */
#include "formats/pv3d/file.h"
#include "support.h"
#include "trace/trace.h"
#include <stdlib.h>

/* What reaches a consumer must keep the promises of a batch. */
static void read_events(rks_trace *trace)
{
    const rks_defs *defs = rks_trace_defs(trace);
    rks_reader *reader = NULL;
    if (rks_reader_open(trace, &reader, NULL) != RKS_OK) return;
    for (uint32_t location = 0; location < defs->location_count; location++) {
        rks_batch batch;
        uint64_t time = 0;
        if (rks_reader_start(reader, location, NULL) != RKS_OK) break;
        while (rks_reader_next(reader, &batch, NULL) == RKS_OK && batch.count) {
            for (size_t i = 0; i < batch.count; i++) {
                if (batch.times[i] < time || batch.args[i] >= defs->region_count) abort();
                time = batch.times[i];
            }
        }
    }
    rks_reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    rks_pv3d_file *file = NULL;
    if (rks_pv3d_open(fuzz_file("run.pv3dbin", bytes, size), 0, &file, NULL) != RKS_OK) return 0;
    rks_context *ctx = fuzz_context();
    rks_trace *trace = NULL;
    rks_pv3d_check(ctx, file, NULL);
    if (rks_pv3d_open_trace(ctx, file, &trace, NULL) == RKS_OK) read_events(trace);
    rks_trace_close(trace);
    rks_context_close(ctx);
    return 0;
}
