/* A mutation rarely survives a checksum, so most of the reach comes from the uncompressed seeds. */
#include "support.h"

#include "formats/darshan/dxt_trace.h"
#include "formats/darshan/log.h"
#include <stdlib.h>

static void read_timeline(rks_context *ctx, const char *path)
{
    rks_darshan *log = NULL;
    rks_trace *trace = NULL;
    rks_reader *reader = NULL;
    /* Each rank costs a row, so that a few bytes could ask for minutes. */
    bool small = rks_darshan_open(ctx, path, &log, NULL) == RKS_OK && log->job.nprocs < 1000;
    rks_darshan_close(log);
    if (!small || rks_dxt_open_trace(ctx, path, &trace, NULL) != RKS_OK) return;
    if (rks_reader_open(trace, &reader, NULL) != RKS_OK) abort();
    for (uint32_t location = 0; location < rks_trace_defs(trace)->location_count; location++) {
        if (rks_reader_start(reader, location, NULL) != RKS_OK) abort();
        for (rks_batch batch = {.count = 1}; batch.count > 0;)
            if (rks_reader_next(reader, &batch, NULL) != RKS_OK) abort();
    }
    rks_reader_close(reader);
    rks_trace_close(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enum {
        ALL = RKS_DARSHAN_PRINT_BASE | RKS_DARSHAN_PRINT_TOTAL | RKS_DARSHAN_PRINT_FILE |
              RKS_DARSHAN_PRINT_PERF | RKS_DARSHAN_PRINT_INCOMPLETE
    };
    static const unsigned styles[] = {0, RKS_DARSHAN_PRINT_THREADS, RKS_DARSHAN_PRINT_JSON,
                                      RKS_DARSHAN_PRINT_CSV};
    const char *path = fuzz_file("input.darshan", bytes, size);
    const char *inputs[] = {path, path};
    char output[4096];
    snprintf(output, sizeof output, "%s/output.darshan", fuzz_folder());
    remove(output);
    FILE *sink = fopen("/dev/null", "w");
    if (!sink) abort();
    rks_context *ctx = fuzz_context();

    unsigned choice = size > 17 ? bytes[17] : 0; /* padding in the header */
    unsigned flags = ALL | styles[choice & 3];
    rks_status st = RKS_OK;
    if (rks_darshan_matches(bytes, size) &&
        rks_darshan_print(ctx, path, flags, sink, NULL) == RKS_OK)
        st = rks_darshan_print_dxt(ctx, path, flags, sink, NULL);
    if (st == RKS_OK && choice & 4) st = rks_darshan_print_diff(ctx, path, path, sink, NULL);
    if (st == RKS_OK && choice & 8)
        st = rks_darshan_merge(ctx, inputs, 2, output, choice >> 5, 0, NULL);
    read_timeline(ctx, path);
    rks_context_close(ctx);

    /* Whatever was written must be whole. */
    ctx = fuzz_context();
    if (st == RKS_OK && choice & 8 &&
        (rks_darshan_print(ctx, output, ALL, sink, NULL) != RKS_OK ||
         rks_darshan_print_dxt(ctx, output, ALL, sink, NULL) != RKS_OK || rks_context_damaged(ctx)))
        abort();
    rks_context_close(ctx);
    fclose(sink);
    return 0;
}
